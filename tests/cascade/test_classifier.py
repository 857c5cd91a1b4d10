import numpy as np
import pytest
from scripted_server import by_cue, say
from sklearn.base import BaseEstimator, ClassifierMixin

from skstance import CascadeClassifier, LLMClassifier, UnansweredError
from skstance.baselines import NGramClassifier

X = [(f"post {n}", "trams") for n in range(100)]


class ByNumber(ClassifierMixin, BaseEstimator):
    """The higher a post's number, the surer it is of NONE; of its training rows, far surer."""

    classes_ = np.array(["AGAINST", "FAVOR", "NONE"], dtype=object)

    def fit(self, X, y):
        self.seen_ = [] if y is None else X["text"].tolist()
        return self

    def predict_proba(self, X):
        sure = 0.4 + X["text"].str.split().str[1].astype(int) / 250 + X["text"].isin(self.seen_) / 6
        return np.c_[(1 - sure) / 2, (1 - sure) / 2, sure]


@pytest.mark.parametrize("share", [0, 0.3, 1])
def test_the_least_sure_rows_go_to_slow_whatever_comes_with_them(share):
    asked, n = [], int(100 * share)
    model = CascadeClassifier(
        ByNumber(), lambda text, topic: asked.append(text) or "FAVOR", share=share
    )
    assert model.fit(X).answered_by(X).tolist() == ["slow"] * n + ["fast"] * (100 - n)
    assert (model.share_, asked) == (share, [])
    expected = ["FAVOR"] * n + ["NONE"] * (100 - n)
    assert model.predict(X).tolist() == expected
    assert asked == [text for text, _ in X[:n]]
    assert [model.predict([row])[0] for row in X[::9]] == expected[::9]


@pytest.mark.parametrize("X_unlabeled", [None, [(f"other {n}", "trams") for n in range(100)]])
def test_the_threshold_is_set_on_rows_that_fast_has_not_learned(X_unlabeled):
    model = CascadeClassifier(ByNumber(), lambda text, topic: "FAVOR")
    model.fit(X, ["FAVOR", "NONE"] * 50, X_unlabeled=X_unlabeled)
    new = [(f"new {n}", "trams") for n in range(100)]
    assert (model.answered_by(new) == "slow").mean() == pytest.approx(0.3, abs=0.02)


def test_members_must_share_their_labels(server):
    slow = LLMClassifier("any", base_url=server.url, labels={"favor": "pro", "against": "con"})
    with pytest.raises(ValueError, match=r"classes of slow .* not among those of fast"):
        CascadeClassifier(ByNumber(), slow).fit(X)
    with pytest.raises(ValueError, match=r"'maybe', which is not among those of fast"):
        CascadeClassifier(ByNumber(), lambda text, topic: "maybe").fit(X).predict(X)
    model = CascadeClassifier(ByNumber(), lambda text, topic: "Neutral").fit(X)
    assert set(model.predict(X)) == {"NONE"}


def test_a_row_that_slow_refuses_is_named_by_its_place_in_x(server):
    server.script = lambda request: (
        say("No.") if request.row["post"] == "post 9" else by_cue(request)
    )
    slow = LLMClassifier("refusing", base_url=server.url)
    with pytest.raises(UnansweredError, match="Row 90: the reply") as caught:
        CascadeClassifier(ByNumber(), slow).fit(X).predict(X[::-1])
    assert np.flatnonzero(np.isnan(caught.value.probabilities[:, 0])).tolist() == [90]
    assert slow.get_usage().requests == 31


def test_a_job_past_the_cap_is_refused_before_any_request(server, posts):
    fast, slow = (
        NGramClassifier(n_features=2**12),
        LLMClassifier("capped", base_url=server.url, max_requests=4500),
    )
    model = CascadeClassifier(fast, slow, share=1).fit(*posts)
    with pytest.raises(ValueError, match="5,000 more"):
        model.predict([(f"post {n}", "trams") for n in range(5000)])
    assert not server.requests
