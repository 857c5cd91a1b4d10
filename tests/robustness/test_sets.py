import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.dummy import DummyClassifier

from skstance import robustness

X = [("Yes!", "trams"), ("No!", "Zoos are cruel"), ("I like jazz", "trams")]
Y = ["FAVOR", "AGAINST", "NONE"]


def test_negation_exchanges_favor_and_against():
    rows, y = robustness.target_negated(X, Y)
    assert y.tolist() == ["AGAINST", "FAVOR", "NONE"]
    for (text, topic), (old_text, old_topic) in zip(rows, X, strict=True):
        assert text == old_text
        assert topic.endswith(f" {old_topic}")
    assert rows[1][1].startswith("it is ")


def test_numbers_need_their_roles():
    roles = ["against", "neutral", "favor"]
    assert robustness.target_negated(X, [1, -1, 0], label_roles=roles)[1].tolist() == [-1, 1, 0]
    assert robustness.target_replaced(X, [1, -1, 0], label_roles=roles)[1].tolist() == [0, 0, 0]
    for build in (robustness.target_negated, robustness.target_replaced):
        with pytest.raises(ValueError, match="label_roles"):
            build(X, [1, -1, 0])


def test_a_replacement_is_never_one_that_the_row_mentions():
    rows, y = robustness.target_replaced(X * 9, Y * 9, unrelated_topics=["jazz", "a tram"])
    assert set(rows) == {("Yes!", "jazz"), ("No!", "jazz"), ("No!", "a tram")}
    assert y.tolist() == ["NONE"] * 18


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize("build", [robustness.target_negated, robustness.target_replaced])
def test_a_frame_keeps_its_kind_and_columns(library, build):
    texts, topics = map(list, zip(*X, strict=True))
    frame = library.DataFrame({"Target": topics, "id": [4, 5, 6], "Tweet": texts})
    result, _ = build(frame, Y)
    assert type(result) is type(frame)
    assert list(result.columns) == ["Target", "id", "Tweet"]
    assert list(zip(result["Tweet"], result["Target"], strict=True)) == build(X, Y)[0]
    assert frame["Target"].to_list() == topics


@pytest.mark.parametrize("build", [robustness.tweet_only_failed, robustness.pmi_tail])
def test_subsets_keep_the_rows_whose_words_mislead(posts, build):
    test = np.array([["we love it", "trams"], ["we love it", "roads"], ["awful", "trams"]])
    rows, y = build(test, ["FAVOR", "AGAINST", "AGAINST"], *posts)
    assert (rows.tolist(), y.tolist()) == ([["we love it", "roads"]], ["AGAINST"])
    with pytest.raises(ValueError, match="labels that y_train lacks"):
        build(test, [0, 1, 1], *posts)


def test_the_text_only_model_can_be_replaced(posts):
    estimator = DummyClassifier(strategy="constant", constant="NONE")
    assert robustness.tweet_only_failed(X, Y, *posts, estimator=estimator)[0] == X[:2]


def test_semevals_own_sets(data_home):
    rows, y = robustness.opinion_towards(data_home=data_home)
    assert len(rows) == len(y) == 425
    rows, y = robustness.donald_trump(data_home=data_home)
    assert (len(y), set(rows["topic"])) == (707, {"Donald Trump"})
