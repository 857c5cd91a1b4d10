"""True and predicted labels side by side, and the scores of their confusion matrix."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skstance._input.alignment import refuse_misaligned
from skstance._input.labels import find_classes, match_labels, read_labels, read_some_labels
from skstance._input.names import is_plain_neutral, role_of
from skstance._input.roles import OTHER, SIDES, Roles, find_roles, side_classes


@dataclass(frozen=True)
class Outcomes:
    """True and predicted labels, as indices into `classes`."""

    classes: NDArray[Any]
    roles: Roles
    true: NDArray[np.intp]
    predicted: NDArray[np.intp]

    @property
    def knows_sides(self) -> bool:
        return side_classes(self.roles) is not None

    def confusion(self, rows: Any = slice(None), weights: Any = None) -> NDArray[Any]:
        n = len(self.classes)
        cells = self.true[rows] * n + self.predicted[rows]
        return np.bincount(cells, weights, minlength=n * n).reshape(n, n)

    def macro_f1(self, confusion: NDArray[Any]) -> NDArray[np.float64]:
        """As scikit-learn's: a class that is neither true nor predicted is left out."""
        n_present = np.count_nonzero(confusion.sum(-1) + confusion.sum(-2), axis=-1)
        return f1_by_class(confusion).sum(-1) / n_present

    def neutral_recall(self, confusion: NDArray[Any]) -> float:
        is_neutral = np.array([role == "neutral" for role in self.roles])
        neutral = confusion[is_neutral]
        return neutral[:, is_neutral].sum() / neutral.sum() if neutral.any() else np.nan

    def f_avg(self, confusion: NDArray[Any]) -> NDArray[np.float64]:
        if (is_side := side_classes(self.roles)) is None:
            raise ValueError(
                f"Cannot tell which of the labels {self.classes[:9].tolist()} are favor and "
                "against. Pass neutral_label= or stance_labels=(favor, against); for a scorer, "
                "give them to make_f_avg_scorer."
            )
        # Favor and against both count even where one occurs nowhere, as in the official script.
        sides = f1_by_class(confusion)[..., is_side]
        return sides.sum(-1) / max(2, sides.shape[-1])


def f1_by_class(confusion: NDArray[Any]) -> NDArray[np.float64]:
    """Return each class's F1 from a confusion matrix, or from a stack of them."""
    size = confusion.sum(-1) + confusion.sum(-2)
    return 2 * confusion.diagonal(axis1=-2, axis2=-1) / np.where(size > 0, size, 1)


def read_outcomes(
    y_true: Any, neutral_label: Any, stance_labels: Any = None, **predictions: Any
) -> tuple[Outcomes, NDArray[np.intp]]:
    """Return the outcomes of the labelled rows, for one model after another, and those rows."""
    refuse_misaligned(y_true=y_true, **predictions)
    rows, true = read_some_labels(y_true, name="y_true")
    if not len(true):
        raise ValueError("y_true is empty; at least one label is needed.")
    parts = [true]
    for name, given in predictions.items():
        predicted = read_labels(given, n_rows=len(y_true), name=name)
        parts.append(match_labels(predicted, name, true, "y_true", neutral_label)[rows])
    # Once more, since two models may name a class that y_true lacks in two ways.
    classes, codes = find_classes(read_labels(np.concatenate(parts), name="the predictions"))
    roles = _find_roles(classes, neutral_label, stance_labels)
    of_true, of_predictions = np.split(codes, [len(true)])
    return Outcomes(classes, roles, np.tile(of_true, len(predictions)), of_predictions), rows


def _find_roles(classes: NDArray[Any], neutral_label: Any, stance_labels: Any) -> Roles:
    labels, roles = classes.tolist(), find_roles(classes)
    if stance_labels is not None:
        sides = [] if isinstance(stance_labels, str) else list(stance_labels)
        # A fold may lack one side.
        if len(set(sides)) != len(SIDES) or not set(sides) & set(labels):
            raise ValueError(
                f"stance_labels must be two of the labels {labels[:9]}, got {stance_labels!r}."
            )
        side_of = dict(zip(sides, SIDES, strict=True))
        rest: Roles = ["neutral" if role == "neutral" else OTHER for role in roles]
        roles = [side_of.get(label, role) for label, role in zip(labels, rest, strict=True)]
    if neutral_label == "auto":
        return roles
    is_neutral = [
        label == neutral_label or (is_plain_neutral(label) and is_plain_neutral(neutral_label))
        for label in labels
    ]
    # A fold may lack the neutral class, but then only the sides are left.
    has_more = len(labels) > len(SIDES) or "neutral" in map(role_of, labels)
    if neutral_label is not None and not any(is_neutral) and has_more:
        raise ValueError(f"neutral_label={neutral_label!r} is not one of the labels {labels}.")
    rest = [OTHER if role == "neutral" else role for role in roles]
    return ["neutral" if mark else role for mark, role in zip(is_neutral, rest, strict=True)]
