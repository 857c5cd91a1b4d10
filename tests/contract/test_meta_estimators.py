"""The first two tests put every class into each kind of meta-estimator; the rest, each `fit`."""

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.model_selection import (
    GridSearchCV,
    HalvingGridSearchCV,
    cross_val_predict,
    cross_val_score,
    cross_validate,
    learning_curve,
)
from sklearn.pipeline import make_pipeline

from skstance import LeaveOneTopicOut, TMTLabeler, TweetPreprocessor
from skstance.metrics import f_avg_scorer


def make_grid(classifier):
    """Its first setting learns next to nothing."""
    if hasattr(classifier, "fast"):
        return {"fast__C": [1e-12, 1000.0]}
    if hasattr(classifier, "C"):
        return {"C": [1e-12, 1000.0]}
    return {"student__" * hasattr(classifier, "student") + "learning_rate": [1e-7, 0.005]}


@pytest.fixture(
    params=["routing off", pytest.param("routing on", marks=pytest.mark.needs("own fit"))]
)
def routing(request):
    with config_context(enable_metadata_routing=request.param == "routing on"):
        yield request.param == "routing on"


@pytest.fixture
def classifier(make_class):
    model = make_class(max_epochs=4, batch_size=16, label_roles=["against", "favor", "neutral"])
    if hasattr(model, "student"):
        model.set_params(student__max_epochs=8)
    return model.set_params(prefit_head=False) if hasattr(model, "prefit_head") else model


@pytest.fixture
def hasty(classifier):
    """For tests that compare two ways to fit, and need no accuracy."""
    names = [name for name in classifier.get_params() if name.endswith("max_epochs")]
    return classifier.set_params(**dict.fromkeys(names, 1))


@pytest.fixture
def data(posts):
    order = np.random.default_rng(0).permutation(len(posts[0]))[:180]
    X = pd.DataFrame(posts[0], columns=["Tweet", "Target"]).iloc[order]
    return X, pd.Series(posts[1]).iloc[order]


@pytest.mark.usefixtures("hasty")
def test_a_pipeline_passes_sample_weights_on(classifier, data, routing):
    X, y = data
    weights = np.where(y == "NONE", 5.0, 1.0)
    expected = classifier.fit(X, y, sample_weight=weights).predict_proba(X)
    if routing:
        classifier.set_fit_request(sample_weight=True)
    pipeline = make_pipeline(TMTLabeler(), TweetPreprocessor(), classifier)
    prefix = "" if routing else f"{pipeline.steps[-1][0]}__"
    pipeline.fit(X, y, **{f"{prefix}sample_weight": weights})
    np.testing.assert_array_equal(pipeline.predict_proba(X), expected)


@pytest.mark.usefixtures("hasty")
def test_searches_and_ensembles_hold_the_model_that_a_plain_fit_gives(classifier, data, routing):
    options, expected = (
        {"cv": 2, "scoring": "neg_log_loss"},
        classifier.fit(*data).predict_proba(data[0]),
    )
    search = GridSearchCV(classifier, {}, error_score="raise", **options).fit(*data)
    assert search.best_score_ == cross_val_score(classifier, *data, **options).mean()
    calibrated = CalibratedClassifierCV(classifier, cv=2, ensemble=False).fit(*data)
    stack = StackingClassifier([("one", classifier)], cv=2).fit(*data)
    vote = VotingClassifier([("one", classifier)], voting="soft").fit(*data)
    for inner in (
        search,
        calibrated.calibrated_classifiers_[0].estimator,
        *stack.estimators_,
        vote,
    ):
        np.testing.assert_array_equal(inner.predict_proba(data[0]), expected)


@pytest.mark.needs("quick fit", "learning")
def test_a_grid_search_nested_in_cross_validation(classifier, data):
    options = {"cv": LeaveOneTopicOut(), "scoring": f_avg_scorer, "error_score": "raise"}
    search = GridSearchCV(classifier, make_grid(classifier), **options)
    folds = cross_validate(search, *data, return_estimator=True, **options)
    assert [one.best_index_ for one in folds["estimator"]] == [1] * 3
    assert folds["test_score"].mean() > 0.5


@pytest.mark.parametrize(
    "resource", ["n_samples", pytest.param("max_epochs", marks=pytest.mark.needs("epochs"))]
)
@pytest.mark.needs("quick fit", "learning")
def test_a_halving_search(classifier, data, resource):
    limits = {"min_resources": 2, "max_resources": 4} if resource == "max_epochs" else {}
    search = HalvingGridSearchCV(
        classifier,
        make_grid(classifier),
        factor=2,
        resource=resource,
        cv=2,
        random_state=0,
        **limits,
    )
    search.set_params(scoring=f_avg_scorer, error_score="raise").fit(*data)
    assert search.n_iterations_ == 2
    ((name, values),) = search.param_grid.items()
    assert search.best_params_[name] == values[1]


@pytest.mark.needs("quick fit")
@pytest.mark.usefixtures("hasty")
def test_out_of_fold_probabilities_agree_with_the_predictions(classifier, data, routing):
    predicted, probabilities = (
        cross_val_predict(classifier, *data, cv=LeaveOneTopicOut(), method=method)
        for method in ("predict", "predict_proba")
    )
    np.testing.assert_array_equal(np.unique(data[1])[probabilities.argmax(1)], predicted)


@pytest.mark.needs("quick fit")
def test_a_learning_curve_rises(classifier, data):
    *_, scores = learning_curve(
        classifier, *data, train_sizes=[20, 90], cv=2, scoring=f_avg_scorer, error_score="raise"
    )
    assert scores[0].mean() < scores[1].mean() or scores[0].mean() == 1


@pytest.mark.parametrize("ensemble", [True, False])
@pytest.mark.needs("quick fit")
def test_calibration(classifier, data, ensemble):
    model = CalibratedClassifierCV(classifier, cv=LeaveOneTopicOut(), ensemble=ensemble)
    assert model.fit(*data).score(*data) > 0.8


@pytest.mark.needs("quick fit")
def test_a_vote_is_the_mean_of_its_members(classifier, crab, data):
    X, y = data
    members = [("one", classifier), ("other", crab(label_roles=classifier.label_roles))]
    vote = VotingClassifier(members, voting="soft").fit(X, y)
    expected = np.mean([member.fit(X, y).predict_proba(X) for _, member in members], axis=0)
    np.testing.assert_allclose(vote.predict_proba(X), expected)
    assert (vote.set_params(voting="hard").predict(X) == y).mean() > 0.8


@pytest.mark.needs("quick fit")
def test_stacking(classifier, toad, data):
    members = [("one", classifier), ("other", toad())]
    assert StackingClassifier(members, cv=LeaveOneTopicOut()).fit(*data).score(*data) > 0.8
