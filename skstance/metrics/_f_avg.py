"""F_avg, the official score of SemEval-2016 Task 6."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import make_scorer
from sklearn.utils.validation import _check_sample_weight

from skstance._input.labels import find_classes, read_labels
from skstance._input.roles import find_roles, role_of, stance_classes


@dataclass(frozen=True)
class Outcomes:
    """True and predicted labels, as indices into `classes`."""

    classes: NDArray[Any]
    is_stance: NDArray[np.bool_]
    true: NDArray[np.intp]
    predicted: NDArray[np.intp]

    def confusion(self, rows: Any = slice(None), weights: Any = None) -> NDArray[Any]:
        n = len(self.classes)
        cells = self.true[rows] * n + self.predicted[rows]
        return np.bincount(cells, weights, minlength=n * n).reshape(n, n)

    def macro_f1(self, confusion: NDArray[Any]) -> NDArray[np.float64]:
        """As scikit-learn's: a class that is neither true nor predicted is left out."""
        n_present = np.count_nonzero(confusion.sum(-1) + confusion.sum(-2), axis=-1)
        return f1_by_class(confusion).sum(-1) / n_present

    def neutral_recall(self, confusion: NDArray[Any]) -> float:
        neutral = confusion[~self.is_stance]
        return neutral[:, ~self.is_stance].sum() / neutral.sum() if neutral.any() else np.nan

    def f_avg(self, confusion: NDArray[Any]) -> NDArray[np.float64]:
        # Favor and against both count even where one occurs nowhere, as in the official script.
        stances = f1_by_class(confusion)[..., self.is_stance]
        return stances.sum(-1) / max(2, stances.shape[-1])


def f1_by_class(confusion: NDArray[Any]) -> NDArray[np.float64]:
    """Return each class's F1 from a confusion matrix, or from a stack of them."""
    size = confusion.sum(-1) + confusion.sum(-2)
    return 2 * confusion.diagonal(axis1=-2, axis2=-1) / np.where(size > 0, size, 1)


def read_outcomes(y_true: Any, y_pred: Any, neutral_label: Any) -> Outcomes:
    true = read_labels(y_true, name="y_true")
    predicted = read_labels(y_pred, n_rows=len(true), name="y_pred")
    if not len(true):
        raise ValueError("y_true is empty; at least one label is needed.")
    if (true.dtype == object) != (predicted.dtype == object):
        raise ValueError(
            f"y_true has labels such as {true[0]!r} and y_pred such as {predicted[0]!r}. "
            "Use one kind of label in both."
        )
    classes, codes = find_classes(np.concatenate([true, predicted]))
    return Outcomes(classes, _find_stances(classes, neutral_label), *np.split(codes, 2))


def _find_stances(classes: NDArray[Any], neutral_label: Any) -> NDArray[np.bool_]:
    labels = classes.tolist()
    if neutral_label != "auto":
        # A fold may lack the neutral class, but then at most two classes are left, none neutral.
        is_absent = neutral_label is not None and neutral_label not in labels
        if is_absent and (len(labels) > 2 or "neutral" in map(role_of, labels)):
            raise ValueError(f"neutral_label={neutral_label!r} is not one of the labels {labels}.")
        return np.array([label != neutral_label for label in labels])
    roles = find_roles(classes)
    is_stance = stance_classes(roles)
    if is_stance is None:
        raise ValueError(
            f"Cannot tell which of the labels {labels} is neutral. Pass neutral_label= (None if "
            "no class is); for a scorer, use make_f_avg_scorer(neutral_label=...)."
        )
    for role in ("favor", "against"):
        if roles.count(role) > 1:
            twins = [label for label in labels if role_of(label) == role]
            raise ValueError(f"The labels {twins} all mean {role}. Use one name for each class.")
    return is_stance


def f_avg(
    y_true: Any, y_pred: Any, *, neutral_label: Any = "auto", sample_weight: Any = None
) -> float:
    """Compute the mean of the F1 scores of favor and against, over all rows pooled.

    The neutral class has no F1 of its own, but mistakes on it lower the other two. A stance
    that is neither true nor predicted for any row scores 0.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_rows,)
        True and predicted labels.
    neutral_label : label, None or "auto", default="auto"
        The class to leave out of the mean, or None if there is none. "auto" knows the usual
        names (NONE, neutral, neither...), takes two other labels to be favor and against, and
        refuses to choose among three numbers.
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
    outcomes = read_outcomes(y_true, y_pred, neutral_label)
    weights = _check_sample_weight(sample_weight, outcomes.true, ensure_non_negative=True)
    return float(outcomes.f_avg(outcomes.confusion(weights=weights)))


def make_f_avg_scorer(*, neutral_label: Any = "auto") -> Any:
    """Make a scorer of :func:`f_avg` for labels whose neutral class must be named.

    Examples
    --------
    >>> from skstance.metrics import make_f_avg_scorer
    >>> scoring = make_f_avg_scorer(neutral_label=2)
    """
    return make_scorer(f_avg, neutral_label=neutral_label)


f_avg_scorer = make_f_avg_scorer()
