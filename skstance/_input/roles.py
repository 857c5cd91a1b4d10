"""Telling which class is in favor, against or neutral."""

from collections.abc import Callable, Mapping, Sequence
from itertools import permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skstance._input.labels import find_classes, read_labels
from skstance._input.names import role_of
from skstance._utils.messages import warn

SIDES = ("favor", "against")
ROLES = (*SIDES, "neutral")
# For a class that is known to be none of those, such as a query.
OTHER = "other"
DEFAULT_LABELS = {"favor": "FAVOR", "against": "AGAINST", "neutral": "NONE"}
NAME_THE_ROLES = "Name the classes' roles with label_roles=."

# Each class's role, or None where it is unknown.
Roles = list[str | None]
# From possible assignments of roles to the probability of each.
Evidence = Callable[[list[Roles]], NDArray[np.float64]]

_CLEAR = 0.9
_SMALL_SAMPLE = 100


def find_roles(
    classes: NDArray[Any],
    given: Sequence[str | None] | None = None,
    evidence: Evidence | None = None,
) -> Roles:
    """Return each class's role: as given, or by its name, or else as clear evidence shows."""
    if given is not None:
        if len(given) != len(classes) or not set(given) <= {*ROLES, OTHER, None}:
            raise ValueError(
                f"label_roles must give one of {[*ROLES, OTHER]} for each of the classes "
                f"{classes.tolist()}, in that order; got {list(given)}."
            )
        return [role or OTHER for role in given]
    roles = list(map(role_of, classes))
    if evidence is None or not (candidates := complete_roles(roles)):
        return roles
    chances = evidence(candidates)
    return candidates[chances.argmax()] if chances.max() > _CLEAR else roles


def read_named_classes(labels: Mapping[str, Any]) -> tuple[NDArray[Any], Roles]:
    """Return the sorted classes and their roles, from each role's label."""
    if (
        set(labels) not in (set(ROLES), set(SIDES))
        or len(set(labels.values())) < len(labels)
        or any(role_of(label) not in (None, role) for role, label in labels.items())
    ):
        raise ValueError(
            "labels must give a different, fitting name to 'favor', 'against' and optionally "
            f"'neutral', as in {DEFAULT_LABELS}; got {dict(labels)}."
        )
    classes, codes = find_classes(read_labels(list(labels.values()), name="labels"))
    return classes, [list(labels)[index] for index in codes.argsort()]


def lacks_a_side(y: Any) -> bool:
    """Whether y is a small sample of the default labels that missed one side by luck."""
    given = read_labels(y).tolist()
    return len(given) < _SMALL_SAMPLE and set(given) in ({"FAVOR", "NONE"}, {"AGAINST", "NONE"})


def warn_of_roles(*losses: str) -> None:
    """Say what is lost, if anything, because roles are unknown."""
    if losses:
        warn(" ".join([*losses, NAME_THE_ROLES]))


def complete_roles(known: Roles) -> list[Roles]:
    """Return each way to fill the gaps that gives no role twice; none if there is no gap."""
    return [
        list(roles)
        for roles in permutations(ROLES, len(known))
        if None in known
        and all(name in (None, role) for name, role in zip(known, roles, strict=True))
    ]


def can_tell_neutral(roles: Sequence[str | None]) -> bool:
    """Whether the roles tell which class is neutral, or that none is."""
    return "neutral" in roles or None not in roles or len(roles) <= 2


def side_classes(roles: Sequence[str | None]) -> NDArray[np.bool_] | None:
    """Mark favor and against, or return None where the roles do not tell which they are."""
    if set(SIDES) <= set(roles):
        return np.array([role in SIDES for role in roles])
    marks = np.array([role in (*SIDES, None) for role in roles], dtype=bool)
    return marks if marks.sum() <= len(SIDES) else None


def label_stt(codes: NDArray[np.intp], roles: Sequence[str | None]) -> NDArray[np.int64]:
    """Return 1 for each class index that is a stance, and 0 for the others."""
    return np.array([role in (*SIDES, None) for role in roles], dtype=np.int64)[codes]


def opposite_classes(roles: Sequence[str | None]) -> list[int]:
    """Return the class that each becomes when the topic is reversed; empty if that is unclear."""
    if None in roles or roles.count("favor") != 1 or roles.count("against") != 1:
        return []
    swapped = {"favor": roles.index("against"), "against": roles.index("favor")}
    return [swapped.get(str(role), index) for index, role in enumerate(roles)]
