import numpy as np
import pandas as pd
import pytest

from skstance.metrics import f_avg, stance_report

rng = np.random.default_rng(0)
TRUE = rng.choice(["FAVOR", "AGAINST", "NONE"], 300)
PREDICTED = np.where(rng.random(300) < 0.6, TRUE, rng.permutation(TRUE))
TOPICS = rng.choice(["trams", "drones"], 300)


def test_rows_are_topics_then_all_pooled():
    report = stance_report(TRUE, PREDICTED, TOPICS)
    trams = TOPICS == "trams"
    assert list(report.index) == ["drones", "trams", "(pooled)"]
    assert report.loc["trams", "f_avg"] == f_avg(TRUE[trams], PREDICTED[trams])
    assert report.loc["trams", "support_NONE"] == (TRUE[trams] == "NONE").sum()
    assert report.loc["(pooled)", "f_avg"] == f_avg(TRUE, PREDICTED)
    assert report.loc["(pooled)", "accuracy"] == (TRUE == PREDICTED).mean()
    assert report.loc["(pooled)", "support"] == 300


def test_topics_may_come_as_X():
    X = pd.DataFrame({"topic": TOPICS, "text": "a post"}, index=range(300, 0, -1))
    expected = stance_report(TRUE, PREDICTED, TOPICS)
    for topics in (X, X["topic"], X[["topic"]], X[["text", "topic"]].to_numpy().tolist()):
        pd.testing.assert_frame_equal(stance_report(TRUE, PREDICTED, topics), expected)


def test_the_interval_is_that_of_resampling_rows():
    samples = np.random.default_rng(1).integers(300, size=(1000, 300))
    expected = np.quantile([f_avg(TRUE[rows], PREDICTED[rows]) for rows in samples], [0.05, 0.95])
    row = stance_report(TRUE, PREDICTED, confidence=0.9).iloc[0]
    assert [row["f_avg_low"], row["f_avg_high"]] == pytest.approx(expected, abs=0.006)


def test_two_classes():
    row = stance_report([0, 0, 1, 1], [0, 1, 1, 1]).iloc[0]
    assert row["f_avg"] == row["macro_f1"] == pytest.approx((2 / 3 + 4 / 5) / 2)


def test_topics_must_match_the_labels():
    with pytest.raises(ValueError, match="299 topics for 300 labels"):
        stance_report(TRUE, PREDICTED, TOPICS[1:])


def test_macro_f1_leads_with_the_recall_of_none_beside_it():
    true = ["FAVOR", "AGAINST", "NONE", "NONE", "FAVOR", "AGAINST"]
    guessed = ["FAVOR", "NONE", "NONE", "FAVOR", "FAVOR", "AGAINST"]
    report = stance_report(true, guessed, list("aaaabb"))
    assert report.columns[0] == "macro_f1"
    # No row on the second topic is neutral, and that costs it nothing.
    assert report["macro_f1"].tolist() == pytest.approx([7 / 18, 1, (0.8 + 2 / 3 + 0.5) / 3])
    assert report["neutral_recall"].tolist() == pytest.approx([0.5, float("nan"), 0.5], nan_ok=True)


@pytest.mark.parametrize("gap", [None, np.nan, "NA", "nan", "?", " ", -1, "-1"])
def test_rows_with_no_label_are_passed_over(gap):
    is_labeled = (np.arange(300) % 3 == 0) & (TOPICS == "trams")
    y = np.where(is_labeled, TRUE.astype(object), np.array(gap, dtype=object))
    expected = stance_report(TRUE[is_labeled], PREDICTED[is_labeled], TOPICS[is_labeled])
    pd.testing.assert_frame_equal(stance_report(y, PREDICTED, TOPICS), expected)


def test_classes_with_no_sides_have_no_f_avg():
    row = stance_report([0, 1, 2], [0, 1, 2], neutral_label=None).iloc[0]
    assert (row["macro_f1"], row.filter(like="f_avg").isna().tolist()) == (1, [True] * 3)


def test_indexes_in_another_order_are_refused():
    y = pd.Series(TRUE)
    with pytest.raises(ValueError, match=r"y_pred.loc\[y_true.index\]"):
        stance_report(y, y[::-1])
    assert stance_report(y, y[::-1].loc[y.index])["accuracy"].item() == 1
    assert stance_report(y, y.set_axis(range(5, 305)))["accuracy"].item() == 1
