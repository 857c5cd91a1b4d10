"""Reading y, and telling which class is in favor, against or neutral."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

_USUAL_NAMES = {
    "favor": "favor favour pro for support supports agree agrees positive",
    "against": "against con anti oppose opposes disagree disagrees negative",
    "neutral": "none neutral neither unrelated",
}
_ROLE_OF_NAME = {
    **{name: role for role, names in _USUAL_NAMES.items() for name in names.split()},
    "in favor": "favor",
    "in favour": "favor",
    "no stance": "neutral",
}


def spelling_key(name: str) -> str:
    """Return what is left of a name when case, spacing and Unicode form are ignored."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def role_of(label: Any) -> str | None:
    """Return the role that a label's name implies. Numbers imply none."""
    return _ROLE_OF_NAME.get(spelling_key(label)) if isinstance(label, str) else None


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


def assign_roles(
    classes: NDArray[Any], given: Sequence[str | None] | None = None
) -> list[str | None]:
    """Return each class's role, from `given` or else from its name; None where unknown."""
    if given is None:
        return [role_of(label) for label in classes]
    if len(given) != len(classes) or not set(given) <= set(_USUAL_NAMES):
        raise ValueError(
            f"label_roles must give one of {list(_USUAL_NAMES)} for each of the classes "
            f"{classes.tolist()}, in that order; got {list(given)}."
        )
    return list(given)


def stance_classes(roles: Sequence[str | None]) -> NDArray[np.bool_] | None:
    """Mark the classes that are not neutral, or return None where the roles do not tell."""
    if "neutral" in roles or None not in roles or len(roles) <= 2:
        return np.array([role != "neutral" for role in roles], dtype=bool)
    return None


def opposite_classes(roles: Sequence[str | None]) -> list[int]:
    """Return the class that each becomes when the topic is reversed; empty if that is unclear."""
    if None in roles or roles.count("favor") != 1 or roles.count("against") != 1:
        return []
    swapped = {"favor": roles.index("against"), "against": roles.index("favor")}
    return [swapped.get(str(role), index) for index, role in enumerate(roles)]
