import numpy as np
import pytest
from scipy.stats import permutation_test

from skstance.metrics import compare_models, f_avg

CLASSES = np.array(["AGAINST", "FAVOR", "NONE"])


def guess(true, accuracy, rng):
    return np.where(rng.random(len(true)) < accuracy, true, rng.choice(3, len(true)))


def test_the_p_value_is_that_of_exchanging_rows():
    rng = np.random.default_rng(0)
    true = rng.choice(3, 10)
    a, b = guess(true, 0.9, rng), guess(true, 0.1, rng)

    def difference(a, b):
        return f_avg(true, a, neutral_label=2) - f_avg(true, b, neutral_label=2)

    exact = permutation_test((a, b), difference, permutation_type="samples", vectorized=False)
    result = compare_models(CLASSES[true], CLASSES[a], CLASSES[b])
    assert result.difference == pytest.approx(exact.statistic)
    assert result.f_avg_a == pytest.approx(f_avg(CLASSES[true], CLASSES[a]))
    assert result.p_value == pytest.approx(exact.pvalue, abs=0.01)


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
        ((CLASSES, CLASSES, [0, 1, 2]), "mixes strings and numbers"),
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
