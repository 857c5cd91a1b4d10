import numpy as np
import pytest
from scipy.stats import permutation_test

from skstance.metrics import compare_models, f_avg

CLASSES = np.array(["AGAINST", "FAVOR", "NONE"])


def guess(true, accuracy, rng):
    return np.where(rng.random(len(true)) < accuracy, true, rng.choice(3, len(true)))


@pytest.mark.parametrize(("accuracy", "more"), [(0.1, 0.03), (0.7, 0.01)])
def test_the_p_value_is_at_least_that_of_exchanging_rows(accuracy, more):
    rng = np.random.default_rng(0)
    true = rng.choice(3, 10)
    a, b = guess(true, 0.9, rng), guess(true, accuracy, rng)

    def difference(a, b):
        return f_avg(true, a, neutral_label=2) - f_avg(true, b, neutral_label=2)

    exact = permutation_test((a, b), difference, permutation_type="samples", vectorized=False)
    result = compare_models(CLASSES[true], CLASSES[a], CLASSES[b])
    assert result.difference == pytest.approx(exact.statistic)
    assert result.f_avg_a == pytest.approx(f_avg(CLASSES[true], CLASSES[a]))
    assert exact.pvalue - 0.01 < result.p_value < exact.pvalue + more


def test_the_level_holds_on_50_rows_where_equally_good_models_err_differently():
    rng, shares = np.random.default_rng(0), [0.6, 0.1, 0.3]

    def draw(n_rows):
        true = rng.choice(3, n_rows, p=shares)
        # Where they do not know, one says the rare class and the other the common one.
        return true, *(np.where(rng.random(n_rows) < p, true, n) for p, n in [(0.6, 1), (0.190, 0)])

    assert abs(compare_models(*draw(400_000), neutral_label=2, n_resamples=1).difference) < 0.005
    results = [compare_models(*draw(50), neutral_label=2, n_resamples=199) for _ in range(400)]
    assert np.mean([one.p_value <= 0.05 for one in results]) <= 0.05
    assert np.mean([not one.low <= 0 <= one.high for one in results]) <= 0.05


def test_equal_models_are_rarely_told_apart_and_unequal_ones_are():
    rng = np.random.default_rng(0)

    def compare(accuracy):
        true = rng.choice(3, 300)
        a, b = guess(true, accuracy, rng), guess(true, 0.5, rng)
        return compare_models(true, a, b, neutral_label=2, n_resamples=499)

    equal = [compare(0.5) for _ in range(200)]
    assert 0.01 <= np.mean([one.p_value < 0.05 for one in equal]) <= 0.09
    assert np.mean([one.low < 0 < one.high for one in equal]) > 0.9
    better = compare(0.9)
    assert better.p_value == 1 / 500
    assert 0 < better.low < better.difference < better.high


def test_a_model_does_not_differ_from_itself():
    result = compare_models(CLASSES, CLASSES[::-1], CLASSES[::-1])
    assert (result.p_value, result.low, result.high) == (1, 0, 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((CLASSES, CLASSES, CLASSES[:2]), "y_pred_b has 2 labels for 3 rows"),
        (([0, 1, 2],) * 3, "Cannot tell which"),
        ((CLASSES, CLASSES, [0, 1, 2]), "y_pred_b .* one kind of label"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        compare_models(*arguments)


def test_macro_f1_can_be_compared():
    y = ["FAVOR", "AGAINST", "NONE"] * 30
    result = compare_models(y, y, ["FAVOR", "AGAINST", "FAVOR"] * 30, metric="macro_f1")
    assert (result.macro_f1_a, result.macro_f1_b) == pytest.approx((1, 5 / 9))
    assert result.low < 4 / 9 < result.high
