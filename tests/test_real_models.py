import numpy as np
import pytest
from sklearn.model_selection import cross_val_score

from skstance import LeaveOneTopicOut, TOADClassifier
from skstance.datasets import fetch_semeval2016, load_sample
from skstance.metrics import f_avg_scorer

pytestmark = pytest.mark.real

X, y = load_sample(return_X_y=True)


@pytest.fixture(scope="module")
def model():
    return TOADClassifier(random_state=0).fit(X, y)


@pytest.mark.parametrize(
    ("topic", "favor", "against"),
    [
        ("Coach Tanaka", "Tanaka is the best coach we ever had", "Tanaka is useless, sack him"),
        ("a four-day week", "Four days is plenty, bring it in!", "A four-day week would ruin us"),
        ("Zoos are cruel", "Caging animals for show is barbaric", "Zoos treat animals wonderfully"),
        ("Sugar causes disease", "Sugar is making us all sick", "Sugar is perfectly harmless"),
    ],
)
def test_names_phrases_and_claims_need_no_rewording(model, topic, favor, against):
    rows = [(favor, topic), (against, topic), ("My bus is at nine tomorrow", topic)]
    assert model.predict(rows).tolist() == ["FAVOR", "AGAINST", "NONE"]


def test_the_roles_of_codes_are_found_from_the_models_answers(model):
    coded = TOADClassifier(random_state=0).fit(X, np.unique(y, return_inverse=True)[1])
    assert coded.label_roles_ == ["against", "favor", "neutral"]
    np.testing.assert_array_equal(coded.predict_proba(X), model.predict_proba(X))
    reordered = TOADClassifier(random_state=0).fit(X, y.map({"NONE": 0, "AGAINST": 1, "FAVOR": 2}))
    assert reordered.label_roles_ == ["neutral", "against", "favor"]


def test_unseen_semeval_topics_beat_a_coin(data_home):
    rows = fetch_semeval2016(subset="train", data_home=data_home).frame.sample(400, random_state=0)
    scores = cross_val_score(
        TOADClassifier(random_state=0),
        rows[["text", "topic"]],
        rows["stance"],
        cv=LeaveOneTopicOut(),
        scoring=f_avg_scorer,
    )
    assert scores.mean() > 0.5
