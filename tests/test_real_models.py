import joblib
import numpy as np
import pytest
from cachetools import LRUCache
from sklearn.model_selection import cross_val_score

from skstance import CRABClassifier, LeaveOneTopicOut, TOADClassifier, ZeroShotClassifier
from skstance._encoder import cache
from skstance.datasets import fetch_semeval2016, load_sample
from skstance.metrics import f_avg_scorer

pytestmark = pytest.mark.real

X, y = load_sample(return_X_y=True)


@pytest.fixture(scope="module")
def model():
    return TOADClassifier(random_state=0).fit(X, y)


@pytest.fixture(scope="module")
def crab():
    # On codes, whose roles it must find for negation to be taught.
    codes = y.map({"NONE": 0, "AGAINST": 1, "FAVOR": 2})
    return CRABClassifier(random_state=0).fit(X[::2], codes[::2])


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
    assert ZeroShotClassifier().fit(rows).predict(rows).tolist() == ["FAVOR", "AGAINST", "NONE"]


def test_zero_shot_finds_the_roles_of_two_dozen_codes():
    few = y.groupby(y).sample(8, random_state=0).index
    named = ZeroShotClassifier().fit(X.loc[few], y[few])
    coded = ZeroShotClassifier().fit(X.loc[few], y[few].map({"AGAINST": 0, "FAVOR": 1, "NONE": 2}))
    assert coded.label_roles_ == ["against", "favor", "neutral"]
    np.testing.assert_array_equal(coded.predict_proba(X), named.predict_proba(X))
    assert f_avg_scorer(named, X, y) > 0.65


def test_the_roles_of_codes_are_found_from_the_models_answers(model):
    coded = TOADClassifier(random_state=0).fit(X, np.unique(y, return_inverse=True)[1])
    assert coded.label_roles_ == ["against", "favor", "neutral"]
    np.testing.assert_array_equal(coded.predict_proba(X), model.predict_proba(X))
    reordered = TOADClassifier(random_state=0).fit(X, y.map({"NONE": 0, "AGAINST": 1, "FAVOR": 2}))
    assert reordered.label_roles_ == ["neutral", "against", "favor"]


def test_unseen_semeval_topics_beat_a_coin(data_home):
    rows = fetch_semeval2016(subset="train", data_home=data_home).frame.sample(150, random_state=0)
    scores = cross_val_score(
        TOADClassifier(random_state=0),
        rows[["text", "topic"]],
        rows["stance"],
        cv=LeaveOneTopicOut(),
        scoring=f_avg_scorer,
    )
    assert scores.mean() > 0.5


def test_crab_reads_negated_and_unrelated_topics(crab):
    assert crab.label_roles_ == ["neutral", "against", "favor"]
    topics = ["zoos", "outlawing zoos", "cryptocurrency"]
    for text, expected in [("Zoos are wonderful places", [2, 1, 0]), ("I hate zoos", [1, 2, 0])]:
        assert crab.predict([(text, topic) for topic in topics]).tolist() == expected


@pytest.mark.parametrize("name", ["model", "crab"])
def test_a_row_alone_is_within_the_stated_tolerance(request, name, monkeypatch):
    model = request.getfixturevalue(name)
    together = model.predict_proba(X[:60])
    # Set aside and not cleared, since later tests share its rows.
    monkeypatch.setattr(cache, "_memory", LRUCache(2**28, cache._memory.getsizeof))
    alone = [model.predict_proba(X[row : row + 1])[0] for row in range(6)]
    np.testing.assert_allclose(alone, together[:6], atol=1e-2)


def test_stored_models_are_little_larger_than_their_weights(model, crab, tmp_path):
    readers = crab._readers.main, crab._readers.sentence
    for fitted, encoders in [
        (model, [model.embeddings_.encoder_, model._prior.sentence.encoder]),
        (crab, [reader.encoder for reader in readers]),
    ]:
        joblib.dump(fitted, tmp_path / "model")
        frozen = sum(weight.array.nbytes for one in encoders for weight in one.weights.values())
        trained = sum(weight.nbytes for weight in fitted.module_.parameters())
        assert (tmp_path / "model").stat().st_size < 1.2 * (frozen + trained)


def test_the_recorded_revision_pins_the_encoder(crab):
    small = {"encoder": "auto-small", "max_epochs": 1}
    pinned = TOADClassifier(revision=crab.text_revision_, **small).fit(X[::10], y[::10])
    assert pinned.embeddings_.revision_ == crab.text_revision_
    assert len(crab.revision_) == len(crab.text_revision_) == 40
