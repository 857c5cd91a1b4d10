"""Each baseline's loss, against its formula."""

from functools import partial

import pytest
import torch
from torch.nn.functional import cosine_embedding_loss, cross_entropy, nll_loss, normalize

from skstance._encoder.readers import ViewBatch
from skstance.baselines import _heads as heads

LABELS = torch.tensor([0, 1, 2, 1])
STANCE_LOSS = partial(cross_entropy, target=LABELS)
BIAS = torch.tensor([[0.8, 0.1, 0.1], [0.3, 0.3, 0.4]] * 2)


def run(kind):
    torch.manual_seed(0)
    module, mask = kind(heads.HeadConfig(None, 8, 3, 0.0)), torch.ones(4, 5, dtype=torch.bool)
    views = [(torch.randn(4, 5, 8, requires_grad=True), mask) for _ in kind.views]
    return module, views, module(ViewBatch(dict(enumerate(views)), {}, None, None, None))


def product_loss(logits, bias):
    return nll_loss(normalize(logits.softmax(1) * bias, p=1).log(), LABELS).item()


def test_a_product_of_experts_multiplies_probabilities():
    module, _, output = run(heads.ProductOfExperts)
    loss = module.losses(output, STANCE_LOSS, BIAS.log())["stance"]
    assert loss.item() == pytest.approx(product_loss(output.logits, BIAS))


def test_a_learned_mixin_raises_the_bias_to_its_trust():
    module, _, output = run(heads.LearnedMixin)
    losses = module.losses(output, STANCE_LOSS, BIAS.log())
    bias = normalize(BIAS ** module.trust(output.vectors[0]).sigmoid(), p=1)
    assert losses["stance"].item() == pytest.approx(product_loss(output.logits, bias))
    entropy = torch.distributions.Categorical(bias).entropy().mean()
    assert losses["entropy"].item() == pytest.approx(entropy.item())


def test_the_end_to_end_bias_trains_only_itself():
    module, (_, (texts, _)), output = run(heads.EndToEndProduct)
    losses = module.losses(output, STANCE_LOSS)
    losses["stance"].backward()
    assert module.bias_head[0].weight.grad is None
    losses["bias"].backward()
    assert module.bias_head[0].weight.grad.any()
    assert texts.grad is None


def test_stancy_has_the_cosine_embedding_loss():
    module, _, output = run(heads.Stancy)
    favor = torch.tensor([1.0, 0, 0, 1])
    loss = module.losses(output, STANCE_LOSS, favor, 1 - favor)["consistency"]
    assert loss.item() == pytest.approx(
        cosine_embedding_loss(*output.vectors, 2 * favor - 1).item()
    )


def test_tan_reads_the_topic_and_no_padding():
    module, ((texts, mask), (topics, _)), _ = run(heads.TAN)
    mask[:, -1] = False
    module(
        ViewBatch({"text": (texts, mask), "topic": (topics, mask)}, {}, None, None, None)
    ).logits.sum().backward()
    assert topics.grad[:, :-1].abs().mean() > 1e-5
    assert not texts.grad[:, -1].any()
    assert not topics.grad[:, -1].any()
