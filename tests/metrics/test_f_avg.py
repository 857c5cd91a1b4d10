import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.dummy import DummyClassifier
from sklearn.metrics import f1_score

from skstance.metrics import f_avg, f_avg_scorer, make_f_avg_scorer

LABELS = st.sampled_from(["FAVOR", "AGAINST", "NONE"])


@given(st.lists(st.tuples(LABELS, LABELS, st.floats(0.1, 5)), min_size=1))
def test_agrees_with_scikit_learn(rows):
    true, predicted, weights = map(list, zip(*rows, strict=True))
    options = {"labels": ["FAVOR", "AGAINST"], "average": "macro", "zero_division": 0}
    expected = f1_score(true, predicted, sample_weight=weights, **options)
    assert f_avg(true, predicted, sample_weight=weights) == pytest.approx(expected)


@pytest.mark.parametrize(("a", "b"), [(0, 1), (False, True), ("nay", "yay"), ("con", "pro")])
def test_two_classes_both_count(a, b):
    assert f_avg([a, a, b, b], [a, b, b, b]) == pytest.approx((2 / 3 + 4 / 5) / 2)


def test_the_neutral_number_is_never_guessed():
    true, predicted = [0, 1, 2, 2], [0, 1, 1, 2]
    with pytest.raises(ValueError, match="neutral_label"):
        f_avg(true, predicted)
    assert f_avg(true, predicted, neutral_label=2) == pytest.approx(5 / 6)
    assert f_avg(true, predicted, neutral_label=0) == pytest.approx(2 / 3)
    with pytest.raises(ValueError, match="stance_labels="):
        f_avg(true, predicted, neutral_label=None)
    assert f_avg(true, predicted, stance_labels=(0, 1)) == pytest.approx(5 / 6)
    assert f_avg([0, 1], [0, 1], neutral_label=2) == 1


@pytest.mark.parametrize(
    ("true", "predicted", "neutral", "message"),
    [
        (["FAVOR", "NONE"], [0, 1], "auto", "one kind of label"),
        (["FAVOR", "NONE"], ["favor", "NONE"], "auto", "only in case"),
        (["FAVOR", "AGAINST"], ["pro", "con"], "auto", "all mean favor"),
        (["FAVOR", "NONE"], ["FAVOR", "NONE"], "meh", "not one of the labels"),
        (["FAVOR", "NONE"], ["FAVOR", "NONE"], 2, "not one of the labels"),
        (["yay", "nay", "NONE"], ["FAVOR", "AGAINST", "NONE"], "auto", "no stance in common"),
        ([1, 2], [3, 4], None, "no stance in common"),
        (["FAVOR", "AGAINST", "AGAINST."], ["FAVOR"] * 3, "auto", "Row 2 of y_true .* slip"),
        (["FAVOR", "AGAINST"], ["FAVOR", "AGAINTS"], "auto", "y_pred has the label 'AGAINTS'"),
        (["FAVOR", "?"], ["FAVOR"] * 2, "auto", "Row 1 of y_true has no label"),
        ([0, 1, 2], [0, 1, 2], "2", "not one of the labels"),
        (["FAVOR"], ["FAVOR", "NONE"], "auto", "2 labels for 1 rows"),
        ([], [], "auto", "empty"),
    ],
)
def test_mismatches_are_refused(true, predicted, neutral, message):
    with pytest.raises(ValueError, match=message):
        f_avg(true, predicted, neutral_label=neutral)


def test_scorers():
    X = [[0]] * 4
    for scorer, y in [
        (f_avg_scorer, ["FAVOR", "FAVOR", "AGAINST", "NONE"]),
        (make_f_avg_scorer(neutral_label=0), [1, 1, -1, 0]),
    ]:
        assert scorer(DummyClassifier().fit(X, y), X, y) == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    "names",
    [
        ["support", "deny", "query", "comment"],
        ["agree", "disagree", "discuss", "unrelated"],
        ["FAVOR", "AGAINST", "NONE", "sarcastic"],
    ],
)
def test_with_four_classes_it_is_still_the_mean_over_two(names):
    true, predicted = ([names[at] for at in one] for one in ([0, 1, 2, 3, 3], [0, 1, 3, 1, 2]))
    assert f_avg(true, predicted) == pytest.approx((1 + 2 / 3) / 2)
