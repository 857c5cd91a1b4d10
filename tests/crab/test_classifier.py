import warnings
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skstance import LeaveOneTopicOut, TMTLabeler, TweetPreprocessor
from skstance._crab.subtraction import choose_weight
from skstance._encoder.loading import load_encoder
from skstance.metrics import f_avg_scorer

ROLES = ["against", "favor", "neutral"]


def arrays_of(encoder):
    return {name: weight.array for name, weight in encoder.weights.items()}


@pytest.fixture(scope="module")
def model(crab, posts):
    return crab(max_epochs=8).fit(*posts)


def test_it_learns_and_its_methods_agree(model, posts):
    X, y = posts
    probabilities, effects = model.predict_proba(X), model.get_effects(X)
    assert model.score(X, y) > 0.9
    assert model.label_roles_ == ROLES
    np.testing.assert_array_equal(model.classes_[probabilities.argmax(1)], model.predict(X))
    np.testing.assert_allclose(effects.indirect, effects.total - effects.direct)
    debiased = effects.total - model.direct_effect_weight_ * effects.direct
    expected = softmax(debiased / model.temperature_, axis=1)
    np.testing.assert_allclose(probabilities, expected, atol=1e-5)


def test_how_much_is_subtracted_changes_inference_alone(crab, posts):
    X, y = posts
    effects = crab().fit(X, y).get_effects(X)
    model = crab(direct_effect_weight=0.25, topic_effect_weight=0.5).fit(X, y)
    expected = (effects.total - 0.25 * effects.direct - 0.5 * effects.topic) / model.temperature_
    np.testing.assert_allclose(model.decision_function(X), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("bias", "origins", "expected"), [(2.5, -1, 2.5), (1, -1, 1), (0, -1, 0), (0, 0, 0.5)]
)
def test_as_much_is_subtracted_as_misleads_on_the_validation_rows(bias, origins, expected):
    rng, n = np.random.default_rng(0), 3000
    fair, direct = rng.normal(0, 2, (2, n, 3))
    labels = (fair + rng.gumbel(size=(n, 3))).argmax(1)
    rows = {"is_validation": np.ones(n), "weights": np.ones(n), "origins": np.full(n, origins)}
    examples = SimpleNamespace(labels=labels, **rows)
    assert choose_weight(fair + bias * direct, direct, examples) == expected


def test_fit_subtracts_a_bias_that_the_validation_rows_lack(crab):
    rng, cues = np.random.default_rng(0), {"FAVOR": "love", "AGAINST": "hate"}

    def make_rows(share_of_bias):
        """The topic tells the stance, and the text misleads on some rows."""
        y = rng.choice(list(cues), 600)
        told = np.where(rng.random(600) < share_of_bias, y, rng.permutation(y))
        true = np.where(rng.random(600) < 0.7, y, rng.permutation(y))
        topics = np.where(true == "FAVOR", "trams", "drones")
        return [
            (f"{cues[one]} {'oh ' * rng.integers(9)}", t)
            for one, t in zip(told, topics, strict=True)
        ], y

    biased, (X_val, y_val), unseen = make_rows(0.9), make_rows(0), make_rows(0)
    chosen, papers = (
        crab(direct_effect_weight=weight, max_epochs=4).fit(*biased, X_val=X_val, y_val=y_val)
        for weight in ("auto", 1)
    )
    assert chosen.direct_effect_weight_ > papers.direct_effect_weight_ == 1
    assert chosen.score(*unseen) > papers.score(*unseen) + 0.1
    assert crab(validation_fraction=None).fit(*biased).direct_effect_weight_ == 1


def test_the_topics_effect_is_its_class_shares(crab):
    X = [("oh", "trams")] * 100 + [("oh", "drones")] * 100
    y = ["FAVOR"] * 80 + ["AGAINST"] * 100 + ["FAVOR"] * 20
    asked = [("oh", "Trams"), ("oh", "drones")]
    kept, subtracted = (
        crab(topic_effect_weight=weight, validation_fraction=None, learning_rate=1e-4).fit(X, y)
        for weight in (0, 1)
    )
    np.testing.assert_allclose(kept.predict_proba(asked)[:, 1], [0.8, 0.2], atol=0.03)
    np.testing.assert_allclose(subtracted.predict_proba(asked)[:, 1], 0.5, atol=0.05)


@pytest.mark.parametrize("params", [{}, {"text_encoder": None}])
def test_the_text_branch_never_changes_with_the_topic(crab, posts, params):
    model = crab(**params).fit(*posts)
    topics = ["trams", "drones", "a long topic that nobody has seen"]
    effects = model.get_effects([(text, topic) for text in ("love it", "no") for topic in topics])
    direct, total = effects.direct.reshape(2, 3, 3), effects.total.reshape(2, 3, 3)
    assert np.ptp(direct, axis=1).max() < 1e-6
    assert np.ptp(direct, axis=0).min() > 1e-6
    assert np.ptp(total, axis=1).min() > 1e-3


def test_the_temperature_is_fitted_to_the_validation_rows(crab, posts):
    X, y = posts
    y_val = np.where(np.arange(len(y)) % 3, y, np.roll(y, 4))
    model = crab(max_epochs=8).fit(X, y, X_val=X, y_val=y_val)
    logits = model.decision_function(X)
    losses = [log_loss(y_val, softmax(logits * factor, axis=1)) for factor in (0.8, 1, 1.25)]
    assert np.argmin(losses) == 1
    assert model.temperature_ > 1.5


@pytest.mark.parametrize(("trainable_layers", "expected"), [(0, set()), (1, {1}), ("all", {0, 1})])
def test_just_the_chosen_layers_are_trained(crab, encoder, posts, trainable_layers, expected):
    model = crab(trainable_layers=trainable_layers).fit(*posts)
    pretrained = arrays_of(load_encoder(encoder))
    name = "encoder.layer.{}.output.dense.weight".format
    frozen = arrays_of(model._readers.main.encoder)
    trained = model.module_.top.model.state_dict() if expected else {}
    layers = [part[name(n)] for part in (frozen, trained) for n in (0, 1) if name(n) in part]
    assert len(layers) == 2
    assert {n for n in (0, 1) if not np.array_equal(layers[n], pretrained[name(n)])} == expected


@pytest.mark.parametrize("trainable_layers", [0, 1])
def test_frozen_layers_run_once_over_epochs_and_folds(crab, posts, encoded, trainable_layers):
    model = crab(trainable_layers=trainable_layers, text_encoder=None, negation_rate=0.6)
    search = GridSearchCV(
        model, {"max_epochs": [1, 2]}, cv=LeaveOneTopicOut(), scoring=f_avg_scorer
    )
    search.fit(*posts)
    assert len(encoded) == len(set(encoded)) > 2 * len(posts[0])


@pytest.mark.parametrize("architecture", ["bert", "roberta", "xlm-roberta", "deberta-v2", "albert"])
@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_each_kind_of_encoder_can_be_trained_whole(
    crab, posts, make_encoder, tmp_path, architecture, precision
):
    settings = {"trainable_layers": "all", "max_epochs": 4, "precision": precision}
    model = crab(encoder=make_encoder(tmp_path, architecture), **settings).fit(*posts)
    assert model.score(*posts) > 0.9
    assert np.isfinite(model.predict_proba([("so " * 500, "trams")])).all()


def test_a_topic_for_every_row(crab, posts):
    X = [(text, f"topic {n}") for n, (text, _) in enumerate(posts[0])]
    model = crab(max_epochs=8).fit(X, posts[1])
    assert model.topics_ == []
    assert model.score(X, posts[1]) > 0.9


class TestRoles:
    def test_one_topic_and_two_classes_have_no_stt_and_no_warning(self, crab, posts):
        rows = [(text, label) for (text, _), label in zip(*posts, strict=True) if label != "NONE"]
        texts, y = map(list, zip(*rows, strict=True))
        with warnings.catch_warnings(action="error", category=UserWarning):
            model = crab(topic="trams", negation_rate=0.2, max_epochs=8).fit(texts, y)
        assert "stt_loss" not in model.history_[-1]
        assert model.score(texts, y) > 0.9
        np.testing.assert_array_equal(
            model.decision_function(texts) > 0, model.predict(texts) == "FAVOR"
        )

    def test_an_unknown_neutral_class_turns_stt_off_and_says_so(self, crab, posts):
        X, y = posts[0], np.unique(posts[1], return_inverse=True)[1]
        with pytest.warns(UserWarning, match="STT task is off.*Negated topics.*label_roles"):
            model = crab(negation_rate=0.6).fit(X, y)
        assert "stt_loss" not in model.history_[-1]
        assert model.label_roles_ == [None] * 3

    def test_codes_with_roles_give_the_model_that_names_give(self, crab, posts):
        X, y = posts
        named = crab(negation_rate=0.6).fit(X, y)
        coded = crab(negation_rate=0.6, label_roles=ROLES)
        coded.fit(X, np.unique(y, return_inverse=True)[1])
        assert "stt_loss" in coded.history_[-1]
        np.testing.assert_array_equal(coded.predict_proba(X), named.predict_proba(X))

    def test_a_named_neutral_class_is_enough_for_stt(self, crab, posts):
        y = [{"FAVOR": "up", "AGAINST": "down"}.get(label, label) for label in posts[1]]
        assert "stt_loss" in crab().fit(posts[0], y).history_[-1]


class TestMentions:
    def test_aliases_and_known_labels_reach_the_tmt_head(self, crab, posts):
        X = pd.DataFrame([(text, "transit") for text, _ in posts[0]], columns=["a", "b"])
        y, known = posts[1], X.assign(topic_mentioned=X["a"].str.contains("trams"))
        labeler = TMTLabeler(aliases={"transit": ["tram"]})
        pipeline = make_pipeline(labeler, TweetPreprocessor(), crab()).fit(X, y)
        probabilities = pipeline.predict_proba(X)
        np.testing.assert_array_equal(crab().fit(known, y).predict_proba(X), probabilities)
        assert not np.array_equal(crab().fit(X, y).predict_proba(X), probabilities)

    def test_they_stay_with_their_rows_when_some_have_no_weight(self, crab, posts):
        X, y = pd.DataFrame(posts[0], columns=["text", "topic"]), posts[1]
        X["topic_mentioned"] = np.random.default_rng(0).random(len(X)) < 0.5
        weighted = crab().fit(X, y, sample_weight=[0] * 61 + [1] * 299)
        expected = crab().fit(X[61:], y[61:]).predict_proba(X)
        np.testing.assert_array_equal(weighted.predict_proba(X), expected)


def test_a_whole_encoder_learns_the_words_that_occur_and_keeps_the_rest(crab, encoder, posts):
    model = crab(trainable_layers="all", precision="bfloat16").fit(*posts)
    pretrained = load_encoder(encoder)
    table = model.module_.top.model.get_input_embeddings().weight.detach().numpy()
    has_changed = (table != arrays_of(pretrained)["embeddings.word_embeddings.weight"]).any(1)
    (tokens,) = pretrained.tokenizer.tokenize(["love trams z"], 3)
    assert has_changed[tokens.ids].tolist() == [True, True, False]
