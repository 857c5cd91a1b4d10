import numpy as np
import pandas as pd
import polars as pl
import pytest

from skstance import Unlabeled
from skstance._input.rows import Rows, group_strings, read_rows

TEXTS, TOPICS = ["More, please", ""], ["trams", "drones"]
PAIRS = list(zip(TEXTS, TOPICS, strict=True))


@pytest.mark.parametrize(
    "X",
    [
        PAIRS,
        tuple(map(list, PAIRS)),
        np.array(PAIRS),
        np.array(PAIRS, dtype=object),
        pd.Series(PAIRS, index=[5, 2]),
        pd.DataFrame(PAIRS),
        pd.DataFrame({"id": [1, 2], "Target ": TOPICS, "TWEET": TEXTS}, index=[9, 9]),
        pd.DataFrame({"body": TEXTS, "issue": pd.Categorical(TOPICS)}),
        pd.DataFrame({"topic": TOPICS, "body": TEXTS}),
        pd.DataFrame({"issue": TOPICS, "post": TEXTS}),
        pl.DataFrame({"topic": TOPICS, "likes": [1, 2], "comment": TEXTS}),
        Unlabeled(PAIRS),
    ],
)
def test_every_form_gives_the_same_rows(X):
    assert read_rows(X) == Rows(TEXTS, TOPICS)


@pytest.mark.parametrize(
    "X",
    [
        TEXTS,
        np.array(TEXTS)[:, None],
        pd.Series(TEXTS),
        pl.Series(TEXTS),
        pd.DataFrame({"body": TEXTS}),
        pd.DataFrame({"text": TEXTS, "author": ["a", "b"]}),
    ],
)
def test_plain_texts_take_the_given_topic(X):
    assert read_rows(X, "trams") == Rows(TEXTS, ["trams", "trams"])


def test_a_rows_own_topic_beats_the_given_one():
    assert read_rows(PAIRS, "boats").topics == TOPICS


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (TEXTS, "no topics.*topic="),
        ([], "no rows"),
        ([("Yes", f"2024-05-{day}") for day in range(1, 30)], "topics of X are .* dates"),
        ([(str(10**18 + n), "trams") for n in range(30)], "texts of X are .* ids"),
        ([("a", "trams"), (None, "trams")], "Row 1 of X has None as its text"),
        ([("a", "trams"), ("b", np.nan)], "Row 1 of X has nan as its topic"),
        ([("a", "trams"), ("b", " ")], "Row 1 of X has a blank topic"),
        ([("a", "trams"), "bc"], "Row 1 of X is not a"),
        ([("a", "trams", "FAVOR")], "Row 0 of X is not a"),
        ([("a", "FAVOR"), ("b", "against")], "stance labels"),
        (pd.DataFrame({"text": TEXTS, "target": [0, 1]}), "labels belong in y"),
        (pd.DataFrame({"text": TEXTS, "Tweet": TEXTS, "topic": TOPICS}), "more than one text"),
        (pd.DataFrame({"text": TEXTS, "target": TOPICS, "topic": TOPICS}), "more than one topic"),
        (pd.DataFrame({"a": TEXTS, "b": TOPICS, "c": TOPICS}), "no text column"),
        ([("trams", f"A long post about them, number {n}") for n in range(12)], "text first"),
    ],
)
def test_bad_rows_are_named(X, message):
    with pytest.raises(ValueError, match=message):
        read_rows(X)


@pytest.mark.parametrize("X", [[("", f"topic {n}") for n in range(12)], [("Slow", "support")]])
def test_odd_but_sound_rows_pass(X):
    assert read_rows(X).topics == [topic for _, topic in X]


def test_topics_that_are_y_are_refused():
    with pytest.raises(ValueError, match="stance labels"):
        read_rows([("a", "yay"), ("b", "nay")], y=["yay", "nay"])


@pytest.mark.parametrize("X", ["a text", {"text": TEXTS}, iter(PAIRS), None])
def test_other_containers_are_refused(X):
    with pytest.raises(TypeError, match="must be a list"):
        read_rows(X, "trams")


def test_grouping_ignores_case_and_spacing():
    names, indices = group_strings(["City  parks", "boats", " city parks"])
    assert (names, indices.tolist()) == (["boats", "City  parks"], [1, 0, 1])
