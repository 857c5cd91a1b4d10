import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GridSearchCV, cross_validate

from skstance import LeaveOneTopicOut


def test_each_topic_is_one_fold_whatever_its_spelling():
    X = [("a", "Trams"), ("b", "drones"), ("c", "trams "), ("d", "boats")]
    cv = LeaveOneTopicOut()
    folds = [(train.tolist(), test.tolist()) for train, test in cv.split(X)]
    assert folds == [([0, 1, 2], [3]), ([0, 2, 3], [1]), ([1, 3], [0, 2])]
    assert cv.get_fold_topics(X) == ["boats", "drones", "Trams"]
    assert cv.get_n_splits(X) == 3


def test_thousands_of_topics_are_dealt_into_even_folds():
    topics = np.array([f"topic {n}" for n in np.random.default_rng(0).integers(3000, size=9000)])
    X = [("a text of some length", topic) for topic in topics]
    cv = LeaveOneTopicOut(n_splits=5)
    folds = list(cv.split(X))
    assert cv.get_n_splits() == len(folds) == 5
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(9000))
    for (train, test), names in zip(folds, cv.get_fold_topics(X), strict=True):
        assert set(topics[test]) == set(names)
        assert not set(topics[train]) & set(names)
        assert abs(len(test) - 1800) < 10


def test_nested_use_needs_no_groups(posts):
    search = GridSearchCV(DummyClassifier(), {"strategy": ["prior"]}, cv=LeaveOneTopicOut())
    result = cross_validate(search, *posts, cv=LeaveOneTopicOut(), return_estimator=True)
    assert [inner.n_splits_ for inner in result["estimator"]] == [2, 2, 2]


@pytest.mark.parametrize(
    ("n_splits", "message"), [(None, "at least 2 topics"), (3, "at least 3"), (1, "n_splits must")]
)
def test_impossible_splits_are_refused(n_splits, message):
    with pytest.raises(ValueError, match=message):
        list(LeaveOneTopicOut(n_splits).split([("a", "trams"), ("b", "Trams")]))
