"""F_avg, the official score of SemEval-2016 Task 6."""

from typing import Any

from sklearn.metrics import make_scorer
from sklearn.utils.validation import _check_sample_weight

from skstance._input.alignment import refuse_misaligned
from skstance._input.labels import read_labels
from skstance.metrics._outcomes import read_outcomes


def f_avg(
    y_true: Any,
    y_pred: Any,
    *,
    neutral_label: Any = "auto",
    stance_labels: Any = None,
    sample_weight: Any = None,
) -> float:
    """Compute the mean of the F1 scores of favor and against, over all rows pooled.

    No other class has an F1 of its own, but mistakes on it lower those two. A stance
    that is neither true nor predicted for any row scores 0.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_rows,)
        True and predicted labels.
    neutral_label : label, None or "auto", default="auto"
        The neutral class, or None if there is none. "auto" knows the usual names (NONE, neutral,
        neither...), takes two other labels to be favor and against, and refuses to choose among
        three numbers.
    stance_labels : pair of labels, default=None
        Those of favor and against, where neither their names nor ``neutral_label`` tells them.
    sample_weight : array-like of shape (n_rows,), default=None
        Weights of the rows.

    Returns
    -------
    float
        From 0 to 1.

    Examples
    --------
    >>> from skstance.metrics import f_avg
    >>> round(f_avg(["FAVOR", "AGAINST", "NONE"], ["FAVOR", "AGAINST", "AGAINST"]), 3)
    0.833
    >>> round(f_avg([1, 0, 2], [1, 0, 0], neutral_label=2), 3)
    0.833
    """
    refuse_misaligned(y_true=y_true, sample_weight=sample_weight)
    # A score in a search must not pass over rows unseen.
    read_labels(y_true, name="y_true")
    outcomes, _ = read_outcomes(y_true, neutral_label, stance_labels, y_pred=y_pred)
    weights = _check_sample_weight(sample_weight, outcomes.true, ensure_non_negative=True)
    return float(outcomes.f_avg(outcomes.confusion(weights=weights)))


def make_f_avg_scorer(*, neutral_label: Any = "auto", stance_labels: Any = None) -> Any:
    """Make a scorer of :func:`f_avg` for labels whose roles must be named.

    Examples
    --------
    >>> from skstance.metrics import make_f_avg_scorer
    >>> scoring = make_f_avg_scorer(neutral_label=2)
    """
    return make_scorer(f_avg, neutral_label=neutral_label, stance_labels=stance_labels)


f_avg_scorer = make_f_avg_scorer()
