from dataclasses import replace

import pytest
import torch
from torch.nn.functional import cross_entropy, pad

from skstance._nn.bicond import Batch, Tokens
from skstance._toad.module import TOAD, TOADConfig

CONFIG = TOADConfig(
    input_size=5,
    n_classes=3,
    n_topics=2,
    hidden_size=4,
    stance_hidden_size=16,
    discriminator_hidden_size=16,
    dropout=0.0,
    input_dropout=0.0,
    adversary="reversal",
    transformation=True,
    is_diagonal=False,
    residual_topic=True,
    shortcut=False,
    shortcut_gain=3.0,
    identity_weight=2.0,
    text_reconstruction_weight=1.0,
    topic_reconstruction_weight=1.0,
)
TOPIC_LABELS = torch.tensor([0, 1, 0])


def build(**changes):
    torch.manual_seed(0)
    return TOAD(replace(CONFIG, **changes))


@pytest.fixture
def batch():
    torch.manual_seed(1)
    texts = Tokens(torch.randn(3, 6, 5), torch.tensor([6, 2, 4]))
    return Batch(texts, Tokens(torch.randn(2, 3, 5), torch.tensor([1, 3])), TOPIC_LABELS)


def losses_of(module, batch, rho=0.5):
    return module.unsupervised_losses(batch, module(batch), TOPIC_LABELS, rho)


def gradient(loss, parameter):
    (result,) = torch.autograd.grad(loss, parameter, retain_graph=True, materialize_grads=True)
    return result


def test_padding_changes_nothing(batch):
    module = build()

    def with_other_padding(tokens):
        vectors = tokens.vectors.masked_fill(~tokens.mask[:, :, None], 9.0)
        return Tokens(pad(vectors, (0, 0, 0, 3), value=-7.0), tokens.lengths)

    padded = Batch(with_other_padding(batch.texts), with_other_padding(batch.topics), TOPIC_LABELS)
    torch.testing.assert_close(module(padded).logits, module(batch).logits)
    torch.testing.assert_close(losses_of(module, padded), losses_of(module, batch))
    assert not module(padded).attention[~padded.texts.mask].any()


def test_the_text_is_read_by_a_bilstm_that_starts_from_the_topics_state(batch):
    module = build()
    encoder = module.encoder
    reference = torch.nn.LSTM(5, 4, bidirectional=True)
    backward = {f"{k}_reverse": v for k, v in encoder.text_backward.state_dict().items()}
    reference.load_state_dict(encoder.text_forward.state_dict() | backward)
    _, state = encoder.topic_lstm(batch.topics.vectors[0, :1])
    expected, _ = reference(batch.texts.vectors[2, :4], state)
    output = module(batch)
    torch.testing.assert_close(output.text_states[2, :4], expected)
    attention = (expected @ state[0].flatten() / 8**0.5).softmax(0)
    torch.testing.assert_close(output.representation[2], attention @ expected)


def test_the_whole_matrix_is_applied_and_pulled_to_the_identity(batch):
    module = build()
    before = module(batch).representation
    assert losses_of(module, batch)["identity"] == 0
    module.transformation.data[0, 1] = 3.0
    after = module(batch).representation
    torch.testing.assert_close(after[:, 0], before[:, 0] + 3 * before[:, 1])
    assert losses_of(module, batch)["identity"] == 2.0 * 3**2


def test_reversal_trains_the_discriminator_and_opposes_it_by_rho(batch):
    module = build()
    reversed_loss = losses_of(module, batch, rho=0.25)["discriminator"]
    plain = cross_entropy(module.discriminator(module(batch).representation), TOPIC_LABELS)
    for weight, factor in [
        (module.discriminator[0].weight, 1),
        (module.encoder.text_forward.weight_ih_l0, -0.25),
    ]:
        assert gradient(plain, weight).any()
        torch.testing.assert_close(
            gradient(reversed_loss, weight), factor * gradient(plain, weight)
        )


def test_confusion_trains_only_the_encoder_and_the_topic_loss_only_the_discriminator(batch):
    module = build(adversary="confusion")
    losses = losses_of(module, batch)
    encoder, discriminator = module.transformation, module.discriminator[0].weight
    assert losses["confusion"] > 0
    assert gradient(losses["confusion"], encoder).any()
    assert not gradient(losses["confusion"], discriminator).any()
    assert gradient(losses["discriminator"], discriminator).any()
    assert not gradient(losses["discriminator"], encoder).any()


@pytest.mark.parametrize(
    ("change", "dropped"),
    [
        ({"adversary": None}, "discriminator"),
        ({"transformation": False}, "identity"),
        ({"identity_weight": 0}, "identity"),
        ({"text_reconstruction_weight": 0}, "text_reconstruction"),
        ({"topic_reconstruction_weight": 0}, "topic_reconstruction"),
    ],
)
def test_each_ablation_drops_its_term(batch, change, dropped):
    assert set(losses_of(build(), batch)) - set(losses_of(build(**change), batch)) == {dropped}


def test_without_the_residual_the_classifier_sees_only_the_representation(batch):
    module = build(residual_topic=False)
    output = module(batch)
    torch.testing.assert_close(output.logits, module.classifier(output.representation))


def test_the_shortcut_adds_a_term_in_the_opening_token_alone(batch):
    module = build(shortcut=True)
    before = module(batch).logits
    module.shortcut.data[0, 2] = 1.0
    change = module(batch).logits - before
    assert not change[:, :2].any()
    ratio = change[:, 2] / batch.texts.vectors[:, 0, 0]
    assert ratio[0] > 0
    torch.testing.assert_close(ratio, ratio[0].expand(3))
