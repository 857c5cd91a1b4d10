import pickle

import numpy as np
import pytest

from skstance import baselines
from skstance.baselines import TransformerClassifier
from skstance.baselines._heads import ProductOfExperts
from skstance.embeddings import DistilledEmbeddings


def turn_on_drones(posts):
    """The same words mean the opposite on one topic."""
    opposite = {"FAVOR": "AGAINST", "AGAINST": "FAVOR", "NONE": "NONE"}
    X = [(text.replace(topic, "it"), topic) for text, topic in posts[0]]
    return X, [opposite[y] if x[1] == "drones" else y for x, y in zip(X, posts[1], strict=True)]


@pytest.mark.parametrize("name", ["Transformer", "Stancy", "SSR", "NGram", "BiCond", "CrossNet"])
def test_the_topic_is_read(baseline, posts, name):
    X, y = turn_on_drones(posts)
    model = baseline(getattr(baselines, f"{name}Classifier"))
    if name != "NGram":
        model.set_params(max_epochs=15, validation_fraction=None)
    if hasattr(model, "embeddings"):
        model.set_params(embeddings=DistilledEmbeddings())
    assert model.fit(X, y).score(X, y) > 0.9


def test_the_text_only_model_ignores_the_topic(baseline, posts):
    model = baseline(baselines.TextOnlyClassifier).fit(*posts)
    one, other = model.predict_proba([("i love it", "trams"), ("i love it", "drones")])
    np.testing.assert_allclose(one, other, atol=1e-6)


@pytest.mark.parametrize("name", ["PoE", "LMH", "EndToEndPoE", "ConfReg"])
def test_debiasing_lowers_the_trust_in_the_text_alone(baseline, posts, name):
    X, y = posts
    plain, debiased = (
        baseline(kind, max_epochs=4, monitor=None).fit(X, y).predict_proba(X).max(1).mean()
        for kind in (TransformerClassifier, getattr(baselines, f"{name}Classifier"))
    )
    assert debiased < plain


@pytest.mark.parametrize("kind", [baselines.TANClassifier, baselines.StancyClassifier])
@pytest.mark.parametrize("layers", [0, 1])
def test_part_of_the_encoder_may_be_frozen(baseline, posts, kind, layers):
    model = baseline(kind, trainable_layers=layers, max_epochs=6).fit(*posts)
    assert model.score(*posts) > 0.6


def test_the_weights_of_the_losses_apply(baseline, posts):
    ssr = baseline(baselines.SSRClassifier, tmt_weight=0).fit(*posts)
    assert ssr.history_[0, "tmt_loss"] == 0 < ssr.history_[0, "stt_loss"]
    lmh = baseline(baselines.LMHClassifier, entropy_weight=0).fit(*posts)
    assert lmh.history_[0, "entropy_loss"] == 0


@pytest.mark.parametrize("kind", [baselines.SSRClassifier, baselines.StancyClassifier])
def test_unknown_roles_are_reported(baseline, posts, kind):
    with pytest.warns(UserWarning, match="label_roles="):
        baseline(kind).fit(posts[0], np.unique(posts[1], return_inverse=True)[1])


def test_ngrams_never_predict_a_class_of_weight_zero(baseline, posts):
    X, y = posts
    model = baseline(baselines.NGramClassifier).fit(X, y, np.array(y) != "AGAINST")
    assert set(model.predict(X)) == {"FAVOR", "NONE"}


def test_ngrams_answer_for_a_transformer_that_learned_nothing(baseline, posts):
    model = baseline(TransformerClassifier, learning_rate=1e-9, max_epochs=1)
    assert model.fit(*posts).score(*posts) < 0.6
    assert model.set_params(ngram_weight=0.4).fit(*posts).score(*posts) > 0.95
    assert (pickle.loads(pickle.dumps(model)).predict(posts[0]) == model.predict(posts[0])).all()


@pytest.mark.parametrize("kind", [baselines.PoEClassifier, baselines.LMHClassifier])
def test_a_product_of_experts_learns_what_the_text_alone_also_tells(baseline, posts, kind):
    X, y = posts
    model = baseline(kind, max_epochs=6, monitor=None).fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > 0.9


def test_the_bias_is_read_on_texts_that_it_was_not_trained_on(baseline, posts, monkeypatch):
    X, y = posts[0][::4], np.random.default_rng(0).permutation(posts[1][::4])
    seen, losses = [], ProductOfExperts.losses

    def spy(self, output, stance_loss, bias):
        seen.append(stance_loss(bias).item())
        return losses(self, output, stance_loss, bias)

    monkeypatch.setattr(ProductOfExperts, "losses", spy)
    options = {"max_epochs": 25, "validation_fraction": None}
    assert baseline(baselines.TextOnlyClassifier, **options).fit(X, y).score(X, y) > 0.6
    baseline(baselines.PoEClassifier, bias_weight=1, **options).fit(X, y)
    assert np.mean(seen) > np.log(3)
