import math

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, log_loss
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_validate
from sklearn.pipeline import Pipeline
from skorch.callbacks import EarlyStopping, EpochScoring, LRScheduler

from skstance import LeaveOneTopicOut, TweetPreprocessor, Unlabeled
from skstance.embeddings import ContextualEmbeddings
from skstance.metrics import f_avg_scorer


def test_it_learns_and_its_methods_agree(fitted, posts):
    X, y = posts
    probabilities = fitted.predict_proba(X)
    assert fitted.score(X, y) > 0.9
    assert fitted.label_roles_ == ["against", "favor", "neutral"]
    np.testing.assert_allclose(probabilities.sum(1), 1)
    np.testing.assert_array_equal(fitted.classes_[probabilities.argmax(1)], fitted.predict(X))
    np.testing.assert_array_equal(fitted.decision_function(X).argmax(1), probabilities.argmax(1))
    assert fitted.get_representations(X).shape == (len(X), 32)


def test_one_topic_two_classes_and_plain_texts(toad, posts):
    texts, y = [text for text, _ in posts[0]], np.array(posts[1]) == "FAVOR"
    model = toad(topic="trams", max_epochs=8).fit(texts, y)
    assert model.score(texts, y) > 0.9
    assert model.predict(texts).dtype == bool
    np.testing.assert_array_equal(model.decision_function(texts) > 0, model.predict(texts))
    assert model.history_[-1, "rho"] == 0


def test_a_topic_for_every_row(toad, posts):
    X = [(text, f"topic {n}") for n, (text, _) in enumerate(posts[0] * 6)]
    model = toad().fit(X, posts[1] * 6)
    assert len(model.topics_) > 1500
    assert model.score(X, posts[1] * 6) > 0.9


def test_weights_shift_the_probabilities(toad, posts):
    X, y = [("oh", "trams")] * 40, ["FAVOR", "AGAINST"] * 20
    by_class = toad(class_weight={"FAVOR": 9}, max_epochs=40).fit(X, y)
    by_row = toad(class_weight=None, max_epochs=40).fit(X, y, sample_weight=[9, 1] * 20)
    for model in (by_class, by_row):
        assert model.predict_proba(X[:1])[0, 1] == pytest.approx(0.9, abs=0.06)


def test_the_schedules_follow_appendix_a1(toad, posts):
    settings = {"warmup_epochs": 2, "max_epochs": 5, "adversary_weight": 1.0, "patience": None}
    history = toad(gamma=14, alpha=10, beta=0.25, **settings).fit(*posts).history_
    progress = [0, 0, 1 / 5, 2 / 5, 3 / 5]
    assert history[:, "rho"] == pytest.approx([2 / (1 + math.exp(-14 * p)) - 1 for p in progress])
    assert history[:, "learning_rate"] == pytest.approx(
        [0.01 / (1 + 10 * p) ** 0.25 for p in progress]
    )


@pytest.mark.parametrize("warmup_epochs", [0, 3])
def test_early_stopping_keeps_the_best_epoch_with_the_adversary_on(toad, posts, warmup_epochs):
    X, y = posts
    # Wrong on purpose, so that every epoch is worse than the one before.
    y_val = [{"FAVOR": "AGAINST", "AGAINST": "NONE", "NONE": "FAVOR"}[label] for label in y]
    model = toad(max_epochs=20, patience=2, warmup_epochs=warmup_epochs, learning_rate=0.003)
    model.fit(X, y, X_val=X, y_val=y_val)
    kept = model.history_[model.best_epoch_ - 1]
    assert (model.best_epoch_, len(model.history_)) == (warmup_epochs + 1, warmup_epochs + 3)
    assert kept["rho"] > 0
    assert log_loss(y_val, model.predict_proba(X)) == pytest.approx(kept["valid_loss"], rel=1e-4)


def test_monitoring_f_avg_needs_roles(toad, posts):
    X, y = posts[0], np.unique(posts[1], return_inverse=True)[1]
    with pytest.warns(UserWarning, match="label_roles"):
        toad(monitor="f_avg").fit(X, y)
    model = toad(monitor="f_avg", label_roles=["against", "favor", "neutral"], max_epochs=6).fit(
        X, y
    )
    assert model.best_epoch_ == np.argmax(model.history_[:, "valid_f_avg"]) + 1


def test_a_warm_up_that_never_ends_is_reported(toad, posts):
    with pytest.warns(UserWarning, match="adversary never starts"):
        toad(warmup_epochs=2).fit(*posts)


def test_the_adversary_hides_the_topic_without_collapsing_the_model(toad, posts):
    X, y = posts
    topics = [topic for _, topic in X]

    def leakage(adversary):
        model = toad(adversary=adversary, adversary_weight=1.0, max_epochs=15, patience=None).fit(
            X, y
        )
        assert model.score(X, y) > 0.9
        vectors = model.get_representations(X)
        probe = LogisticRegression(alpha=20).fit(vectors, topics)
        return probe.score(vectors, topics)

    assert leakage("confusion") < leakage(None) - 0.1


def test_a_diagonal_transformation_stays_diagonal(toad, posts):
    matrix = toad(transformation="diagonal").fit(*posts).module_.transformation
    assert torch.equal(matrix, matrix.diagonal().diag())
    assert not torch.equal(matrix, torch.eye(32))


def test_without_the_transformation_its_matrix_stays_the_identity(toad, posts, fitted):
    assert torch.equal(toad(transformation=False).fit(*posts).module_.transformation, torch.eye(32))
    assert not torch.equal(fitted.module_.transformation, torch.eye(32))


class TestUnlabeledRows:
    @pytest.fixture
    def unlabeled(self, posts):
        # As many as X has, which is when scikit-learn would slice them.
        return [
            (f"{text} https://example.org", f"boats {n}") for n, (text, _) in enumerate(posts[0])
        ]

    @staticmethod
    def count(model):
        return sum(topic.startswith("boats") for topic in model.topics_)

    def test_they_train_the_model_unless_switched_off(self, toad, posts, unlabeled):
        X, y = posts
        plain = toad().fit(X, y).predict_proba(X)
        assert not np.allclose(toad().fit(X, y, X_unlabeled=unlabeled).predict_proba(X), plain)
        ignored = toad(use_unlabeled=False).fit(X, y, X_unlabeled=unlabeled)
        np.testing.assert_array_equal(ignored.predict_proba(X), plain)

    @pytest.mark.parametrize("routing", [False, True])
    def test_they_arrive_whole_in_every_fold(self, toad, posts, unlabeled, routing):
        pipeline = Pipeline([("clean", TweetPreprocessor()), ("toad", toad(max_epochs=1))])
        params = {"X_unlabeled" if routing else "toad__X_unlabeled": Unlabeled(unlabeled)}
        cv = LeaveOneTopicOut()
        with config_context(enable_metadata_routing=routing):
            folds = cross_validate(pipeline, *posts, cv=cv, params=params, return_estimator=True)
            search = GridSearchCV(
                pipeline,
                {"toad__dropout": [0.1]},
                cv=cv,
                scoring=lambda model, X, y: self.count(model[-1]),
            ).fit(*posts, **params)
        assert [self.count(model[-1]) for model in folds["estimator"]] == [360] * 3
        assert search.best_score_ == self.count(search.best_estimator_[-1]) == 360

    def test_both_ways_to_preprocess_them_agree(self, toad, posts, unlabeled):
        X, y = posts
        inside = toad(preprocessor=TweetPreprocessor()).fit(X, y, X_unlabeled=Unlabeled(unlabeled))
        raw = toad(preprocessor=None).fit(X, y, X_unlabeled=unlabeled)
        steps = [("clean", TweetPreprocessor()), ("toad", toad(preprocessor=None))]
        with config_context(enable_metadata_routing=True):
            pipeline = Pipeline(steps, transform_input=["X_unlabeled"])
            pipeline.fit(X, y, X_unlabeled=Unlabeled(unlabeled))
        np.testing.assert_array_equal(pipeline.predict_proba(X), inside.predict_proba(X))
        assert not np.allclose(raw.predict_proba(X), inside.predict_proba(X))


def test_searches_and_out_of_fold_probabilities(toad, posts):
    X, y = pd.DataFrame(posts[0], columns=["tweet", "target"]), pd.Series(posts[1])
    grid = {"embeddings__n_components": [1, 32]}
    model = toad(embeddings=ContextualEmbeddings(), max_epochs=5)
    search = GridSearchCV(model, grid, cv=LeaveOneTopicOut(), scoring=f_avg_scorer).fit(X, y)
    assert search.best_params_ == {"embeddings__n_components": 32}
    probabilities = cross_val_predict(model, X, y, cv=LeaveOneTopicOut(), method="predict_proba")
    assert (search.classes_[probabilities.argmax(1)] == y).mean() > 0.6


def test_skorch_callbacks_work_and_are_not_changed(toad, posts):
    stop = EarlyStopping(threshold=1e9, threshold_mode="abs", patience=2)
    halve = LRScheduler("StepLR", step_size=1, gamma=0.5)
    callbacks = [EpochScoring("accuracy", name="accuracy"), halve, stop]
    history = toad(callbacks=callbacks, max_epochs=9, alpha=0).fit(*posts).history_
    assert history[:, "learning_rate"] == [0.01, 0.005, 0.0025]
    assert 0.5 < history[-1, "accuracy"] <= 1
    assert stop.misses_ == 0


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"adversary": "strong"}, "'adversary' parameter"),
        ({"template": "I like it"}, "{topic}"),
        ({"embeddings": ContextualEmbeddings(n_components=0)}, "'n_components' parameter"),
    ],
)
def test_bad_parameters_are_named(toad, posts, params, message):
    with pytest.raises(ValueError, match=message):
        toad(**params).fit(*posts)


def test_neutral_weight_scales_the_neutral_odds_alone(toad, posts):
    X, y = posts
    change = toad(neutral_weight=0.25).fit(X, y).decision_function(X) - toad().fit(
        X, y
    ).decision_function(X)
    np.testing.assert_allclose(change, np.tile([0, 0, math.log(0.25)], (len(X), 1)), atol=1e-5)


def test_neutral_weight_is_off_where_the_neutral_class_is_unclear(toad, posts):
    X, y = posts[0], [0, 1, 2, 3] * 90
    with pytest.warns(UserWarning, match="neutral_weight is not applied"):
        model = toad(neutral_weight=0.25).fit(X, y)
    np.testing.assert_array_equal(model.predict_proba(X), toad().fit(X, y).predict_proba(X))


def test_macro_f1_picks_the_epoch_without_roles(toad, posts):
    X, y = posts[0], np.unique(posts[1], return_inverse=True)[1]
    model = toad(monitor="macro_f1", max_epochs=6).fit(X[:80], y[:80], X_val=X[80:], y_val=y[80:])
    scores = model.history_[:, "valid_macro_f1"]
    assert model.best_epoch_ == np.argmax(scores) + 1
    assert max(scores) == pytest.approx(f1_score(y[80:], model.predict(X[80:]), average="macro"))
