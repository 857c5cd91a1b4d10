"""Whether one model's score is really above another's."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Bunch, check_random_state
from sklearn.utils._param_validation import Interval, StrOptions, validate_params

from skstance._input.labels import read_labels
from skstance.metrics._f_avg import read_outcomes


@validate_params(
    {
        "metric": [StrOptions({"f_avg", "macro_f1"})],
        "confidence": [Interval(Real, 0, 1, closed="neither")],
        "n_resamples": [Interval(Integral, 1, None, closed="left")],
        "random_state": ["random_state"],
    },
    prefer_skip_nested_validation=True,
)
def compare_models(
    y_true: Any,
    y_pred_a: Any,
    y_pred_b: Any,
    *,
    metric: str = "f_avg",
    neutral_label: Any = "auto",
    confidence: float = 0.95,
    n_resamples: int = 9999,
    random_state: Any = 0,
) -> Bunch:
    """Test whether two models' score on the same rows differs by more than chance.

    It is a paired permutation test: each row's two predictions are exchanged at random. It covers
    the sampling of test rows, which must be independent, and not that of training rows or seeds.

    Parameters
    ----------
    y_true, y_pred_a, y_pred_b : array-like of shape (n_rows,)
        The true labels, and each model's predictions.
    metric : {"f_avg", "macro_f1"}, default="f_avg"
        The score. Prefer macro-F1 where there is a neutral class.
    neutral_label : label, None or "auto", default="auto"
        As in :func:`f_avg`.
    confidence : float, default=0.95
        The level of the paired bootstrap interval of the difference.
    n_resamples : int, default=9999
        The number of permutations, and of bootstrap samples.
    random_state : int, RandomState or None, default=0
        Seeds both.

    Returns
    -------
    Bunch
        ``<metric>_a``, ``<metric>_b``, their ``difference`` (a less b) with its bounds ``low`` and
        ``high``, and the two-sided ``p_value``, which is at least ``1 / (n_resamples + 1)``.

    Examples
    --------
    >>> from skstance.metrics import compare_models
    >>> y = ["FAVOR", "AGAINST"] * 50
    >>> result = compare_models(y, y, ["FAVOR"] * 30 + y[30:])
    >>> round(result.difference, 2), result.p_value < 0.01
    (0.15, True)
    """
    true = read_labels(y_true, name="y_true")
    a = read_labels(y_pred_a, n_rows=len(true), name="y_pred_a")
    b = read_labels(y_pred_b, n_rows=len(true), name="y_pred_b")
    outcomes = read_outcomes(np.tile(true, 2), [*a.tolist(), *b.tolist()], neutral_label)
    rng, n = check_random_state(random_state), len(outcomes.classes)

    # Rows of the same three labels are alike, so counts are drawn in place of rows.
    triples = outcomes.true[: len(true)], *np.split(outcomes.predicted, 2)
    cells, counts = np.unique(np.ravel_multi_index(triples, (n, n, n)), return_counts=True)
    true_of_cell, *predicted = np.unravel_index(cells, (n, n, n))
    to_a, to_b = ((true_of_cell * n + one)[:, None] == np.arange(n * n) for one in predicted)

    def score(of_a: NDArray[Any], of_b: NDArray[Any]) -> NDArray[np.float64]:
        confusion = of_a.astype(float) @ to_a + of_b.astype(float) @ to_b
        return getattr(outcomes, metric)(confusion.reshape(-1, n, n))

    def difference(kept: NDArray[Any], exchanged: NDArray[Any]) -> NDArray[np.float64]:
        return score(kept, exchanged) - score(exchanged, kept)

    none = np.zeros_like(counts)
    score_a, score_b = score(counts, none).item(), score(none, counts).item()
    exchanged = rng.binomial(counts, 0.5, size=(n_resamples, len(counts)))
    by_chance = np.abs(difference(counts - exchanged, exchanged))
    resampled = difference(rng.multinomial(len(true), counts / len(true), n_resamples), none)
    low, high = np.quantile(resampled, [(1 - confidence) / 2, (1 + confidence) / 2]).tolist()
    n_as_large = int((by_chance >= abs(score_a - score_b) - 1e-12).sum())
    return Bunch(
        **{f"{metric}_a": score_a, f"{metric}_b": score_b},
        difference=score_a - score_b,
        low=low,
        high=high,
        p_value=(n_as_large + 1) / (n_resamples + 1),
    )
