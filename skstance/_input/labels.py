"""The one reader of labels, for estimators, metrics and shares."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from skstance._input.names import as_number, is_plain_neutral, role_of, spelling_key
from skstance._input.near_misses import refuse_near_misses

# What R, pandas, Stata, databases, spreadsheets and coders write for no label. "None" is a stance.
_PLACEHOLDERS = {
    "",
    "na",
    "n/a",
    "#n/a",
    "nan",
    "<na>",
    "null",
    "?",
    ".",
    "unlabeled",
    "unlabelled",
}


def mark_unlabeled(given: NDArray[np.object_]) -> NDArray[np.bool_]:
    """Mark missing values and placeholders. -1 is one where it is the only number among names."""
    codes, distinct = pd.factorize(given)
    marks = np.array([spelling_key(str(label)) in _PLACEHOLDERS for label in distinct], bool)
    numbers = [as_number(label) for label in distinct]
    if {number for number, mark in zip(numbers, marks, strict=True) if not mark} == {-1, None}:
        marks |= [number == -1 for number in numbers]
    return np.append(marks, True)[codes]


def read_labels(y: Any, *, n_rows: int | None = None, name: str = "y") -> NDArray[Any]:
    """Return y as a one-dimensional array with no missing label."""
    given = _as_objects(y, n_rows, name)
    if (is_unlabeled := mark_unlabeled(given)).any():
        row = is_unlabeled.argmax()
        raise ValueError(
            f"Row {row} of {name} has no label ({given[row]!r}). Drop the row, or pass it to fit "
            "in X_unlabeled. If the label was spelt 'None', read the file with "
            "keep_default_na=False."
        )
    return _check(given, np.arange(len(given)), name)


def read_some_labels(
    y: Any, *, n_rows: int | None = None, name: str = "y"
) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """Return the rows that have a label, and their labels."""
    given = _as_objects(y, n_rows, name, " Give None for rows that have no label.")
    rows = np.flatnonzero(~mark_unlabeled(given))
    return rows, _check(given[rows], rows, name)


def _as_objects(y: Any, n_rows: int | None, name: str, advice: str = "") -> NDArray[np.object_]:
    if y is None:
        raise ValueError(f"This estimator requires {name} to be passed, but the target y is None.")
    # As objects first, because numpy would turn a NaN among strings into the label "nan".
    given = column_or_1d(np.asarray(y, dtype=object), warn=True)
    if n_rows is not None and len(given) != n_rows:
        raise ValueError(
            f"{name} has {len(given)} labels for {n_rows} rows; they must match.{advice}"
        )
    return given


def _check(given: NDArray[np.object_], rows: NDArray[np.intp], name: str) -> NDArray[Any]:
    """Return labels of one kind, with one name for the neutral class."""
    distinct = pd.unique(given).tolist()
    if not any(isinstance(label, str) for label in distinct):
        labels = np.array(given.tolist())
        if labels.dtype.kind == "f" and len(labels):
            check_classification_targets(labels)
        return labels
    has_both_sides = {"favor", "against"} <= set(map(role_of, distinct))
    for label in distinct:
        if not isinstance(label, str) or (has_both_sides and as_number(label) is not None):
            raise ValueError(
                f"{name} mixes strings and numbers: row {rows[given.tolist().index(label)]} has "
                f"{label!r:.80}. Use one kind of label, and None for no label."
            )
    refuse_near_misses(given, lambda at: f"Row {rows[at]} of {name}")
    if len(neutral := sorted(filter(is_plain_neutral, distinct))) > 1:
        return _rename(given, neutral, neutral[-1])
    return given


def _rename(labels: NDArray[Any], old: list[Any], new: Any) -> NDArray[Any]:
    return np.where(pd.Index(labels).isin(old), np.array(new, dtype=object), labels)


def find_classes(labels: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Return the sorted classes and each label's index among them."""
    codes, classes = pd.factorize(labels, sort=True)
    return classes, codes


def respell_neutral(labels: NDArray[Any], others: NDArray[Any]) -> NDArray[Any]:
    """Give the neutral class the name that it has among the others."""
    ours, theirs = (_having_role("neutral", one) for one in (labels, others))
    if len(ours) == len(theirs) == 1 and any(map(is_plain_neutral, ours | theirs)):
        return _rename(labels, list(ours), theirs.pop())
    return labels


def match_labels(
    labels: NDArray[Any], name: str, others: NDArray[Any], others_name: str, neutral: Any = None
) -> NDArray[Any]:
    """Return the labels in the others' names, or refuse two sets that cannot be compared."""
    if not len(labels) or not len(others):
        return labels
    labels = respell_neutral(labels, others)
    ours, theirs = (pd.unique(one).tolist() for one in (labels, others))
    both = f"{others_name} has labels such as {theirs[:9]}, and {name} such as {ours[:9]}."
    if isinstance(ours[0], str) != isinstance(theirs[0], str):
        raise ValueError(f"{both} Use one kind of label, with the same names in both.")
    joined = np.concatenate([others, labels])
    refuse_near_misses(joined, lambda at: name if at >= len(others) else others_name)
    for role in ("favor", "against", "neutral"):
        twins = sorted(_having_role(role, joined))
        is_apart = not _having_role(role, labels) & _having_role(role, others)
        is_one = role != "neutral" or (is_apart and any(map(is_plain_neutral, twins)))
        if len(twins) > 1 and is_one:
            raise ValueError(f"The labels {twins} all mean {role}. Use the same names in both.")
    # A few rows may have the one side and be given the other. More names are another scheme.
    ours, theirs = (
        {label for label in one if label != neutral and role_of(label) != "neutral"}
        for one in (ours, theirs)
    )
    is_named = {role_of(label) is not None for label in ours | theirs}
    is_other_scheme = False in is_named and (len(ours | theirs) > 2 or True in is_named)
    if ours and theirs and not ours & theirs and is_other_scheme:
        raise ValueError(f"{both} They have no stance in common. Use the same names in both.")
    return labels


def _having_role(role: str, labels: NDArray[Any]) -> set[Any]:
    return {label for label in pd.unique(labels) if role_of(label) == role}


def encode_labels(
    y: Any, n_rows: int, classes: NDArray[Any], name: str, name_of_classes: str
) -> NDArray[np.float64]:
    """Return y one-hot."""
    given = respell_neutral(read_labels(y, n_rows=n_rows, name=name), classes)
    labels = pd.Index(classes).get_indexer(pd.Index(given))
    if labels.min() < 0:
        raise ValueError(
            f"Row {labels.argmin()} of {name} has the label {given.tolist()[labels.argmin()]!r}, "
            f"which is not among {name_of_classes}: {classes.tolist()}."
        )
    return np.eye(len(classes))[labels]
