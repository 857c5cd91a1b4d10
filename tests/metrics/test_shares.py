import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from scipy.stats import binomtest
from sklearn.frozen import FrozenEstimator
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

from skstance.baselines import NGramClassifier
from skstance.metrics import estimate_shares

CLASSES = np.array(["AGAINST", "FAVOR", "NONE"], dtype=object)
N_ROWS = 2000
RNG = np.random.default_rng(0)
CODES = RNG.choice(3, N_ROWS, p=[0.05, 0.6, 0.35])
TRUE = pd.Series(CLASSES[CODES])
TRUTH = np.bincount(CODES) / N_ROWS
FEATURES = 2 * np.eye(3)[CODES] + RNG.normal(size=(N_ROWS, 3))
# A good classifier, with a liking for the rare class.
PROBABILITIES = pd.DataFrame(softmax(2 * FEATURES + [2, 0, 0], axis=1), columns=CLASSES)
PREDICTED = PROBABILITIES.idxmax(axis=1)
Y = TRUE.where(TRUE.index < 100)


def simulate(estimate, n_samples, chances=None):
    rng = np.random.default_rng(1)
    samples = (rng.choice(N_ROWS, 100, replace=False, p=chances) for _ in range(n_samples))
    tables = [estimate(TRUE[sample].reindex(TRUE.index)) for sample in samples]
    tables = [
        table.droplevel(0).drop(columns="reason").reindex(CLASSES, fill_value=0) for table in tables
    ]
    share, low, high = (np.array([t[name] for t in tables]) for name in ("share", "low", "high"))
    return share.mean(0), ((low <= TRUTH) & (high >= TRUTH)).mean(0), (high - low).mean(0)


def test_intervals_cover_where_counting_is_far_off():
    mean, coverage, width = simulate(lambda y: estimate_shares(PROBABILITIES, y=y), 300)
    assert estimate_shares(PROBABILITIES)["predicted_share"].iloc[0] > 3 * TRUTH[0]
    np.testing.assert_allclose(mean, TRUTH, atol=0.01)
    assert coverage.min() >= 0.93
    assert width[1] < 0.85 * np.ptp(binomtest(60, 100).proportion_ci(method="wilson"))


def test_an_estimator_that_learns_by_heart_is_cross_fitted():
    model = KNeighborsClassifier(1)
    _, coverage, width = simulate(
        lambda y: estimate_shares(model, FEATURES, y, groups=[0] * N_ROWS), 60
    )
    assert coverage.min() >= 0.9
    assert width[1] > 0.1
    assert not hasattr(model, "classes_")


def test_weights_undo_an_uneven_sample():
    chances = np.where(PREDICTED == "NONE", 1.0, 3.0)
    mean, coverage, _ = simulate(
        lambda y: estimate_shares(PREDICTED, y=y, sample_weight=1 / chances),
        200,
        chances / chances.sum(),
    )
    np.testing.assert_allclose(mean, TRUTH, atol=0.01)
    assert coverage.min() >= 0.92


def test_useless_predictions_give_wilsons_interval():
    row = estimate_shares(["NONE"] * N_ROWS, y=Y).loc["(all)", "FAVOR"]
    count = int((Y == "FAVOR").sum())
    assert row["share"] == pytest.approx(count / 100)
    expected = binomtest(count, 100).proportion_ci(method="wilson")
    assert (row["low"], row["high"]) == pytest.approx(expected, abs=0.002)


@given(st.integers(20, 60), st.integers(0, 2**32 - 1))
def test_shares_sum_to_one_and_lie_within_their_bounds(n_labels, seed):
    rng = np.random.default_rng(seed)
    true, predicted = (rng.choice(CLASSES, 60, p=rng.dirichlet([0.3] * 3)) for _ in range(2))
    table = estimate_shares(predicted, y=[*true[:n_labels], *[None] * (60 - n_labels)])
    assert table["share"].sum() == pytest.approx(1)
    assert (np.diff(table.assign(a=0, b=1)[["a", "low", "share", "high", "b"]]) >= 0).all()
    assert (table["high"] > table["low"]).all()


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({}, "Too few labels: 0"),
        ({"y": TRUE.where(TRUE.index < 19)}, "Too few labels: 19"),
        ({"y": Y, "sample_weight": [500] + [1] * (N_ROWS - 1)}, "uneven weights"),
        ({"y": TRUE.where(PROBABILITIES["NONE"] > 0.95)}, "Draw them at random"),
    ],
)
def test_without_a_usable_sample_there_is_a_reason_and_no_estimate(options, reason):
    table = estimate_shares(PROBABILITIES, **options)
    assert table[["share", "low", "high"]].isna().all(axis=None)
    assert table["reason"].str.contains(reason).all()
    np.testing.assert_allclose(table["predicted_share"], PREDICTED.value_counts(True).sort_index())


@pytest.mark.parametrize("library", [pd, pl])
def test_groups_are_topics_or_any_columns(library):
    weeks = [1] * 90 + [2] * (N_ROWS - 90)
    topics = ["trams", "Drones", " Trams", "Drones"] * (N_ROWS // 4)
    X = library.DataFrame({"text": ["a"] * N_ROWS, "topic": topics, "week": weeks})
    by_topic = estimate_shares(PREDICTED, X, Y)
    assert by_topic["n_labeled"].xs("NONE", level="stance").to_dict() == {"Drones": 50, "trams": 50}
    alone = estimate_shares(PREDICTED[::2], y=Y[::2])
    np.testing.assert_allclose(by_topic.loc["trams", "low"], alone["low"])

    by_both = estimate_shares(PREDICTED, X, Y, groups=["topic", "week"]).xs("NONE", level="stance")
    assert by_both["low"].notna().tolist() == [True, False, True, False]
    by_week = estimate_shares(PREDICTED, X, Y, groups="week")
    pd.testing.assert_frame_equal(by_week, estimate_shares(PREDICTED, y=Y, groups=X["week"]))


def test_a_topic_column_of_another_name_is_found_as_the_classifiers_find_it():
    X = pd.DataFrame({"text": "a", "politician": ["Varga", "Tanaka"] * (N_ROWS // 2)})
    assert estimate_shares(PREDICTED, X, Y).index.unique("topic").tolist() == ["Tanaka", "Varga"]


def test_rows_go_by_position_and_dates_stay_dates():
    weeks = pd.Series(pd.period_range("2024-01-01", periods=2, freq="W").repeat(N_ROWS // 2))
    with pytest.raises(ValueError, match="same index in a different order"):
        estimate_shares(PREDICTED, y=Y[::-1])
    table = estimate_shares(PREDICTED, y=Y.set_axis(-Y.index), groups=weeks.set_axis([5] * N_ROWS))
    assert table.loc[(weeks[0], "FAVOR"), "n_labeled"] == 100


@pytest.mark.parametrize("gap", ["NA", "nan", "?", "", " ", -1, "-1"])
def test_placeholders_are_no_class(gap):
    found = estimate_shares(PREDICTED, y=Y.astype(object).fillna(gap))
    pd.testing.assert_frame_equal(found, estimate_shares(PREDICTED, y=Y))


def test_neutral_and_none_are_one_class():
    found = estimate_shares(PROBABILITIES, y=Y.replace("NONE", "Neutral"))
    pd.testing.assert_frame_equal(found, estimate_shares(PROBABILITIES, y=Y))


def test_integer_labels_may_have_become_floats():
    y = pd.Series(CODES).where(TRUE.index < 100)
    coded = estimate_shares(PROBABILITIES.to_numpy().argmax(1), y=y)
    np.testing.assert_allclose(coded["low"], estimate_shares(PREDICTED, y=Y)["low"])
    assert coded.index.get_level_values("stance").tolist() == [0, 1, 2]


def test_estimators_of_each_kind(posts, zero_shot):
    X, y = posts
    some = [label if row % 2 else None for row, label in enumerate(y)]
    learned = estimate_shares(NGramClassifier(n_features=2**12), X, some)
    np.testing.assert_allclose(learned["share"], 1 / 3, atol=0.02)
    fitted = NGramClassifier(n_features=2**12).fit(X, y)
    frozen = estimate_shares(FrozenEstimator(fitted), X, some)
    np.testing.assert_allclose(frozen["predicted_share"], 1 / 3)
    assert estimate_shares(zero_shot(), X)["predicted_share"].sum() == pytest.approx(3)
    hard = estimate_shares(LinearSVC(), FEATURES, Y, groups=[0] * N_ROWS)
    assert hard["low"].notna().all()


def test_a_sample_of_one_class_is_no_error(posts):
    table = estimate_shares(NGramClassifier(), posts[0], ["NONE"] * 90 + [None] * 270)
    assert (table["share"] == 1).all()
    assert (table["low"] < 0.95).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": Y[:100]}, "100 labels for 2000 rows.* None for"),
        ({"y": Y.replace("FAVOR", "pro")}, "same names"),
        ({"y": pd.Series(CODES)}, "same names"),
        ({"y": Y.astype(object).fillna(99)}, "mixes strings and numbers: row 100"),
        ({"y": Y.fillna("99")}, "mixes strings and numbers: row 100"),
        ({"y": Y.mask(Y.index == 500, "FAVOR.")}, "Row 500 of y .* slip"),
        ({"y": Y, "sample_weight": np.zeros(N_ROWS)}, "Row 0 has a label"),
        ({"groups": "week"}, "must name columns of X"),
        ({"groups": np.zeros(5)}, "5 values for 2000 rows"),
        ({"groups": [None] * N_ROWS}, "Row 0 has no group"),
        ({"model": PROBABILITIES.to_numpy()}, "columns=classifier.classes_"),
        ({"model": 2 * PROBABILITIES}, "sum to 1"),
        ({"model": LinearSVC()}, "Pass them as X"),
        ({"confidence": 95}, "'confidence' parameter"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        estimate_shares(**{"model": PREDICTED} | options)
