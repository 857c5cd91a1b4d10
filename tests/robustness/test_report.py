import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from skstance.robustness import robustness_report


def fit_text_only(X, y):
    words = make_column_transformer((CountVectorizer(), 0))
    return make_pipeline(words, LogisticRegression()).fit(X, y)


def test_a_model_that_ignores_the_topic_is_exposed(posts):
    X, y = np.array(posts[0]), np.array(posts[1])
    more_sets = {"First": (X[:6], y[:6])}
    report = robustness_report(fit_text_only(X, y), X, y, X_train=X, y_train=y, more_sets=more_sets)
    assert report["support"].to_dict() == {
        "Test": 360,
        "Tweet-only failed": 0,
        "PMI-tail": 0,
        "First": 6,
        "Target Replaced": 360,
        "Target Negated": 360,
    }
    np.testing.assert_array_equal(report["f_avg"], [1, np.nan, np.nan, 1, np.nan, 0])
    assert report.loc["Target Replaced", "neutral_share"] == pytest.approx(1 / 3)


def test_two_classes_and_plain_texts(crab, posts):
    texts, y = [text for text, _ in posts[0]], np.array(posts[1]) == "FAVOR"
    model = crab(topic="trams").fit(texts, y)
    with pytest.raises(ValueError, match="label_roles"):
        robustness_report(model, texts, y)
    report = robustness_report(model, texts, y, label_roles=["against", "favor"])
    assert report.index.tolist() == ["Test", "Target Negated"]
    assert report.loc["Test", "accuracy"] == model.score(texts, y)
