import pickle
from collections import Counter
from dataclasses import dataclass

import cloudpickle
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import VotingClassifier
from sklearn.model_selection import GridSearchCV

from skstance import DistilledClassifier, LeaveOneTopicOut, StanceClassifier
from skstance.metrics import f_avg_scorer


class Keywords(StanceClassifier):
    def classify(self, texts, topics):
        cues = {"love": "FAVOR", "great": "FAVOR", "hate": "AGAINST", "awful": "AGAINST"}
        return [cues.get(text.split()[1], "NONE") for text in texts]


@dataclass(kw_only=True, eq=False, repr=False)
class Counts(StanceClassifier):
    position: int = 0

    def learn(self, texts, topics, y, sample_weight):
        self.counts_ = Counter()
        for text, label, weight in zip(texts, y, sample_weight, strict=True):
            self.counts_[text.split()[self.position], label] += weight

    def classify(self, texts, topics):
        words = [text.split()[self.position] for text in texts]
        counts = np.array([[self.counts_[word, c] + 1e-6 for c in self.classes_] for word in words])
        return counts / counts.sum(1, keepdims=True)


def answering(answers):
    return type("Fixed", (StanceClassifier,), {"classify": lambda *_: answers})(topic="trams")


def test_a_function_needs_no_labels_and_reads_any_x(posts):
    X = pd.DataFrame(posts[0], columns=["Tweet", "Target"])[["Target", "Tweet"]]
    model = Keywords().fit(X)
    assert model.predict(X).tolist() == posts[1]
    assert model.predict_proba([("#We_love it", "trams")]).round(9).tolist() == [[0, 1, 0]]


def test_usual_names_stand_for_the_classes_of_y(posts):
    X, y = posts
    renamed = [{"FAVOR": "pro", "AGAINST": "con", "NONE": "neutral"}[label] for label in y]
    assert Keywords().fit(X, renamed).predict(X).tolist() == renamed
    member = Keywords(label_roles=["against", "favor", "neutral"])
    assert VotingClassifier([("own", member)], voting="soft").fit(X, y).score(X, y) == 1


def test_one_that_learns_is_searched_stored_and_taught(posts):
    grid, options = {"position": [0, 1]}, {"cv": LeaveOneTopicOut(), "scoring": f_avg_scorer}
    search = GridSearchCV(Counts(), grid, **options).fit(*posts)
    assert (search.best_params_, search.best_score_) == ({"position": 1}, 1)
    assert pickle.loads(cloudpickle.dumps(search.best_estimator_)).score(*posts) == 1
    assert DistilledClassifier(Keywords(), Counts(position=1)).fit(posts[0]).score(*posts) == 1
    with pytest.raises(ValueError, match="requires y"):
        Counts().fit(posts[0])


def test_a_failed_fit_leaves_the_earlier_model(posts):
    model = Counts(position=1).fit(*posts)
    with pytest.raises(IndexError):
        model.fit([("a", "trams"), ("b", "trams")], ["pro", "con"])
    assert model.score(*posts) == 1


def test_a_frame_of_probabilities_goes_by_its_columns():
    model = answering(pd.DataFrame({"NONE": [0.7], "FAVOR": [0.2], "AGAINST": [0.1]})).fit(["a"])
    np.testing.assert_allclose(model.predict_proba(["a"]), [[0.1, 0.2, 0.7]], atol=1e-6)


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        (["MAYBE"], "'MAYBE', which is not among the classes"),
        ([None], "None, which is not among the classes"),
        (["FAVOR", "NONE"], "must return 1 labels"),
        ([[0.5, 0.5]], "must return 1 labels"),
        ([[2.0, -3.0, 2.0]], "probabilities that sum to 1"),
        ([[np.nan, 0.5, 0.5]], "probabilities that sum to 1"),
    ],
)
def test_bad_answers_are_named(answers, message):
    with pytest.raises(ValueError, match=message):
        answering(answers).fit(["a"]).predict(["a"])
