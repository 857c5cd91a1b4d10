"""From the arguments of `fit` to checked, split and weighted rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import _check_sample_weight

from skstance._input.labels import encode_labels, find_classes, read_labels
from skstance._input.rows import Rows, group_strings

UNLABELED = -1
# A smaller validation set picks epochs by chance, and its rows are better spent on training.
_MIN_VALIDATION_ROWS = 30
# Added to each group's size, as a share of the mean size, so that no few rows dominate.
_SMOOTHING = 0.2


@dataclass(frozen=True)
class SoftLabels:
    """A y of probabilities, as a teacher gives its student."""

    classes: NDArray[Any]
    probabilities: NDArray[np.float64]


@dataclass(frozen=True)
class Examples:
    """All rows of one fit: for training, for validation and unlabeled."""

    classes: NDArray[Any]
    rows: Rows
    targets: NDArray[np.float64]  # each class's probability; all zero in an unlabeled row
    weights: NDArray[np.float64]  # in the stance loss
    is_validation: NDArray[np.bool_]
    origins: NDArray[np.intp]  # the row of X that each is or was made from, or else -1
    X: Any  # for its other columns
    given: Rows  # those of X, before any preprocessing
    seed: int

    @classmethod
    def none(cls, classes: NDArray[Any], X: Any, given: Rows) -> Examples:
        """For a fit that has no labels to learn from."""
        targets, empty = np.zeros((0, len(classes))), np.zeros(0, np.intp)
        return cls(classes, Rows([], []), targets, np.zeros(0), empty > 0, empty, X, given, 0)

    @cached_property
    def labels(self) -> NDArray[np.intp]:
        """Each row's index into `classes`, or UNLABELED."""
        return np.where(self.targets.any(1), self.targets.argmax(1), UNLABELED)

    def extend(
        self,
        rows: Rows,
        targets: NDArray[np.float64],
        *,
        weights: Any = 1.0,
        is_validation: bool = False,
        origins: Any = -1,
    ) -> Examples:
        def append(old: NDArray[Any], new: Any) -> NDArray[Any]:
            return np.append(old, np.broadcast_to(new, len(rows)))

        return replace(
            self,
            rows=self.rows + rows,
            targets=np.concatenate([self.targets, targets]),
            weights=append(self.weights, weights),
            is_validation=append(self.is_validation, is_validation),
            origins=append(self.origins, origins),
        )

    def in_windows(self, rows: Rows, origins: NDArray[np.intp]) -> Examples:
        """Give each window its row's label, and a like share of its weight."""
        return replace(
            self,
            rows=rows,
            targets=self.targets[origins],
            weights=(self.weights / np.bincount(origins))[origins],
            is_validation=self.is_validation[origins],
            origins=self.origins[origins],
        )

    def take(self, at: NDArray[np.intp]) -> Examples:
        arrays = "targets", "weights", "is_validation", "origins"
        parts = {name: getattr(self, name)[at] for name in arrays}
        return replace(self, rows=self.rows.take(at), **parts)

    def training_rows(self) -> Rows:
        return self.rows.take(np.flatnonzero(~self.is_validation))

    def labeled_training_rows(self) -> NDArray[np.intp]:
        return np.flatnonzero(~self.is_validation & (self.labels != UNLABELED))


def read_examples(
    X: Any,
    given: Rows,
    y: Any,
    sample_weight: Any,
    *,
    X_unlabeled: Any = None,
    X_val: Any = None,
    y_val: Any = None,
    read_rows: Callable[..., Rows],
    class_weight: Any,
    validation_fraction: float | None,
    seed: int,
) -> Examples:
    if (X_val is None) != (y_val is None):
        raise ValueError("X_val and y_val go together. Pass both or neither.")
    if isinstance(y, SoftLabels):
        classes, targets = y.classes, y.probabilities
    else:
        classes, labels = find_classes(read_labels(y, n_rows=len(given)))
        targets = np.eye(len(classes))[labels]
    weights = _check_sample_weight(sample_weight, targets, dtype=float, ensure_non_negative=True)
    kept = np.flatnonzero(weights)
    rows, targets, weights = given.take(kept), targets[kept], weights[kept]
    if len(present := np.flatnonzero(targets.any(0))) < 2:
        raise ValueError(
            f"Training needs at least two classes, but got {len(present)} class(es) with weight "
            f"above zero: {classes[present].tolist()}. Add rows of another class."
        )
    fraction = validation_fraction if X_val is None else None
    is_validation = split_rows(rows, targets.argmax(1), fraction, seed)
    examples = Examples(classes, rows, targets, weights, is_validation, kept, X, given, seed)
    if X_val is not None:
        rows = read_rows(X_val, y=y_val, name="X_val")
        targets = encode_labels(y_val, len(rows), classes, "y_val", "the classes of y")
        examples = examples.extend(rows, targets, is_validation=True)
    for part in map(np.flatnonzero, (~examples.is_validation, examples.is_validation)):
        if len(part):
            examples.weights[part] = weigh_rows(examples, part, class_weight)
    if X_unlabeled is not None:
        rows = read_rows(X_unlabeled, name="X_unlabeled")
        examples = examples.extend(rows, np.zeros((len(rows), len(classes))))
    return examples


def split_rows(
    rows: Rows, labels: NDArray[np.intp], fraction: float | None, seed: int
) -> NDArray[np.bool_]:
    """Mark the validation rows. Equal texts stay together, and training keeps every class."""
    wanted = (fraction or 0) * len(rows)
    _, group_of_row = group_strings(rows.texts)
    sizes = np.bincount(group_of_row)
    _, first_of_class = np.unique(labels, return_index=True)
    groups = np.random.default_rng(seed).permutation(len(sizes))
    groups = groups[~np.isin(groups, group_of_row[first_of_class]) & (sizes[groups] <= wanted / 2)]
    chosen = np.isin(group_of_row, groups[sizes[groups].cumsum() <= wanted])
    return chosen & (chosen.sum() >= _MIN_VALIDATION_ROWS)


def weigh_rows(
    examples: Examples, part: NDArray[np.intp], class_weight: Any
) -> NDArray[np.float64]:
    """Return the weights of a part of the rows under `class_weight`, with a mean of 1."""
    classes, labels, weights = examples.classes, examples.labels[part], examples.weights[part]
    if class_weight == "topic_balanced":
        cells = group_strings(examples.rows.take(part).topics)[1] * len(classes) + labels
        weights = _even_out(_even_out(weights, cells), labels)
    elif class_weight == "balanced":
        weights = weights / np.bincount(labels, weights)[labels]
    elif class_weight is not None:
        weights = weights * compute_class_weight(class_weight, classes=classes, y=classes)[labels]
    if not (weights.min() >= 0 and 0 < weights.mean() < np.inf):
        raise ValueError(f"class_weight must be finite, not negative, not all 0: {class_weight}.")
    return weights / weights.mean()


def _even_out(weights: NDArray[np.float64], groups: NDArray[np.intp]) -> NDArray[np.float64]:
    sizes = np.bincount(groups, weights)
    return weights / (sizes[groups] + _SMOOTHING * sizes[sizes > 0].mean())
