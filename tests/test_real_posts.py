"""The default models on the kinds of post that users have."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from skstance import ZeroShotClassifier
from skstance._encoder import loading
from skstance._stance_head import fitting

pytestmark = pytest.mark.real

INPUTS = Path(__file__).parent / "inputs"


@pytest.fixture(autouse=True)
def only_shipped_heads(monkeypatch):
    monkeypatch.setattr(fitting, "fit_head", lambda *_: pytest.fail("No shipped head was found."))


def predict(X, **params):
    return ZeroShotClassifier(**params).fit(X).predict(X).tolist()


def test_a_question_means_its_claim():
    rows = pd.read_csv(INPUTS / "question_topics.csv")
    assert predict(rows) == predict(rows.assign(topic=rows["as_claim"])) == rows["stance"].tolist()


@pytest.mark.parametrize("name", ["quoted_replies", "long_text"])
def test_the_authors_own_words_are_read_to_their_end(name):
    rows = pd.read_csv(INPUTS / f"{name}.csv")
    assert predict(rows) == rows["stance"].tolist()


def test_a_bare_reply_is_read_with_its_parent():
    parents = ["Wind farms are ugly and useless.", "Wind farms are wonderful, build more."]
    replies = ["Exactly, well said.", "Nonsense, you are wrong.", "What time is it there?"]
    X = pd.DataFrame([(a, b) for b in parents for a in replies], columns=["text", "context"])
    expected = ["AGAINST", "FAVOR", "NONE", "FAVOR", "AGAINST", "NONE"]
    assert predict(X, topic="wind farms") == expected


def test_the_form_of_a_topic_matters_little():
    X = [("They stole it, the count was a fraud", "Varga rigged the election")]
    X += [("The count was clean and she won fairly", "Varga rigged the election")]
    X += [("Sign it now, the world will be safer", "arms control treaty")]
    X += [("A foolish deal that leaves us defenceless", "arms control treaty")]
    for form in ("auto", "phrase", "claim"):
        assert predict(X, topic_form=form) == ["FAVOR", "AGAINST"] * 2


def test_a_topics_case_changes_nothing():
    model = ZeroShotClassifier().fit([("Build them", "Wind Farms")])
    found = model.predict_proba([("Hm, maybe", one) for one in ("Wind Farms", "WIND FARMS")])
    np.testing.assert_array_equal(*found)


def test_another_sentence_encoder_keeps_the_neutral_class():
    posts = ["Night trains are wonderful", "Scrap these awful night trains", "Soup for lunch"]
    posts += ["Parliament to vote on night trains on Thursday"]
    found = predict(posts, topic="night trains", text_encoder="intfloat/e5-small-v2")
    assert found == ["FAVOR", "AGAINST", "NONE", "NONE"]


def test_other_languages_get_the_multilingual_encoders():
    posts = ["Los trenes nocturnos son maravillosos", "Hay que eliminar esos horribles trenes"]
    posts += ["El Congreso votará el jueves sobre los trenes nocturnos"]
    model = ZeroShotClassifier(topic="los trenes nocturnos").fit(posts)
    assert (model.language_, model.encoder_) == ("es", loading.MULTILINGUAL_ENCODER)
    assert model.predict(posts).tolist() == ["FAVOR", "AGAINST", "NONE"]
    with pytest.warns(UserWarning, match="knows only English"):
        loading.choose_encoder(loading.DEFAULT_ENCODER, "es")
