"""Whether one model's score is really above another's."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Bunch, check_random_state
from sklearn.utils._param_validation import Interval, StrOptions, validate_params

from skstance.metrics._outcomes import read_outcomes

_IMAGINED_ROWS = 2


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
    stance_labels: Any = None,
    confidence: float = 0.95,
    n_resamples: int = 9999,
    random_state: Any = 0,
) -> Bunch:
    """Test whether two models' score on the same rows differs by more than chance.

    The p-value is the larger of two. A paired permutation test is exact where the models are alike,
    and a paired bootstrap holds where they make different kinds of mistakes. Both cover the
    sampling of test rows, which must be independent, and not that of training rows or seeds.

    Parameters
    ----------
    y_true, y_pred_a, y_pred_b : array-like of shape (n_rows,)
        The true labels, and each model's predictions. Rows with no true label are passed over.
    metric : {"f_avg", "macro_f1"}, default="f_avg"
        The score. Prefer macro-F1 where there is a neutral class.
    neutral_label, stance_labels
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
    predictions = {"y_pred_a": y_pred_a, "y_pred_b": y_pred_b}
    outcomes, rows = read_outcomes(y_true, neutral_label, stance_labels, **predictions)
    rng, n = check_random_state(random_state), len(outcomes.classes)

    # Rows of the same three labels are alike, so counts are drawn in place of rows.
    triples = outcomes.true[: len(rows)], *np.split(outcomes.predicted, 2)
    cells, counts, chances = _count_cells(triples, n)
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
    resampled = difference(rng.multinomial(len(rows), chances, n_resamples), none)
    low, high = np.quantile(resampled, [(1 - confidence) / 2, (1 + confidence) / 2]).tolist()
    n_as_large = int((by_chance >= abs(score_a - score_b) - 1e-12).sum())
    n_opposed = int(2 * min((resampled <= 1e-12).sum(), (resampled >= -1e-12).sum()))
    return Bunch(
        **{f"{metric}_a": score_a, f"{metric}_b": score_b},
        difference=score_a - score_b,
        low=low,
        high=high,
        p_value=min((max(n_as_large, n_opposed) + 1) / (n_resamples + 1), 1.0),
    )


def _count_cells(triples: tuple[NDArray[np.intp], ...], n: int) -> tuple[NDArray[Any], ...]:
    """Return the kinds of row, the count of each, and its chance in the bootstrap.

    A small sample lacks some kinds by luck, and its bootstrap would run narrow. So a few rows are
    imagined, spread over all the ways in which just one model can be right.
    """
    right, wrong = np.nonzero(1 - np.eye(n))
    imagined = np.tile(right, 2), np.append(right, wrong), np.append(wrong, right)
    seen, unseen = (np.ravel_multi_index(one, (n, n, n)) for one in (triples, imagined))
    cells = np.union1d(seen, unseen)
    counts = np.bincount(np.searchsorted(cells, seen), minlength=len(cells))
    share = _IMAGINED_ROWS / len(unseen) if (triples[1] != triples[2]).any() else 0
    weights = counts + share * np.isin(cells, unseen)
    return cells, counts, weights / weights.sum()
