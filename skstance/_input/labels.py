"""Reading y."""

import unicodedata
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d


def spelling_key(name: str) -> str:
    """Return what is left of a name when case, spacing and Unicode form are ignored."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def read_labels(y: Any, *, n_rows: int | None = None, name: str = "y") -> NDArray[Any]:
    """Return y as a one-dimensional array with no missing label."""
    if y is None:
        raise ValueError(f"This estimator requires {name} to be passed, but the target y is None.")
    # As objects first, because numpy would turn a NaN among strings into the label "nan".
    given = column_or_1d(np.asarray(y, dtype=object), warn=True)
    if n_rows is not None and len(given) != n_rows:
        raise ValueError(f"{name} has {len(given)} labels for {n_rows} rows; they must match.")
    for row, (label, is_missing) in enumerate(zip(given, pd.isna(given), strict=True)):
        if is_missing or (isinstance(label, str) and not label.strip()):
            raise ValueError(
                f"Row {row} of {name} has no label ({label!r}). Drop the row, or pass it to fit "
                "in X_unlabeled. If the label was spelt 'None', read the file with "
                "keep_default_na=False."
            )
    kinds = {isinstance(label, str) for label in set(given)}
    if len(kinds) > 1:
        raise ValueError(f"{name} mixes strings and numbers. Use one kind of label.")
    labels = given if True in kinds else np.array(given.tolist())
    if labels.dtype.kind == "f":
        check_classification_targets(labels)
    return labels


def find_classes(labels: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Return the sorted classes and each label's index among them."""
    codes, classes = pd.factorize(labels, sort=True)
    seen: dict[str, Any] = {}
    for label in classes.tolist():
        if (twin := seen.setdefault(spelling_key(str(label)), label)) != label:
            raise ValueError(
                f"The labels {twin!r} and {label!r} differ only in case or spaces. "
                "Spell each class one way."
            )
    return classes, codes


def encode_labels(
    y: Any, n_rows: int, classes: NDArray[Any], name: str, name_of_classes: str
) -> NDArray[np.float64]:
    """Return y one-hot."""
    given = read_labels(y, n_rows=n_rows, name=name)
    labels = pd.Index(classes).get_indexer(pd.Index(given))
    if labels.min() < 0:
        raise ValueError(
            f"{name} has the label {given.tolist()[labels.argmin()]!r}, which is not among "
            f"{name_of_classes}: {classes.tolist()}."
        )
    return np.eye(len(classes))[labels]
