"""Which classes the zero-shot classifier answers with, and the role of each."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax, softmax

from skstance._input.labels import read_labels
from skstance._input.roles import DEFAULT_LABELS, ROLES, Evidence, Roles, complete_roles

_SMALL_SAMPLE = 100


def choose_labels(labels: Mapping[str, Any] | None, y: Any) -> Mapping[str, Any] | None:
    """Return each role's label, or None where the classes are just those of y."""
    if labels is not None or y is None:
        return DEFAULT_LABELS if labels is None else labels
    # A small sample may lack one side, which the encoder can find all the same.
    given = read_labels(y).tolist()
    lacks_a_side = set(given) in ({"FAVOR", "NONE"}, {"AGAINST", "NONE"})
    return DEFAULT_LABELS if lacks_a_side and len(given) < _SMALL_SAMPLE else None


def weigh_verdicts(
    role_logits: NDArray[Any], targets: NDArray[np.float64], candidates: list[Roles]
) -> NDArray[np.float64]:
    """Return how likely each assignment of roles is, by how the verdicts fit the labels."""
    matrices = np.array([role_matrix(roles) for roles in candidates])
    return softmax((log_softmax(role_logits @ matrices, axis=-1) * targets).sum((1, 2)))


def blend_roles(roles: Roles, evidence: Evidence) -> NDArray[np.float64]:
    """Return each role's probability for each class, so that unclear evidence still counts."""
    if not (candidates := complete_roles(roles)):
        return role_matrix(roles)
    return np.tensordot(evidence(candidates), list(map(role_matrix, candidates)), 1)


def role_matrix(roles: Roles) -> NDArray[np.float64]:
    return np.array([[role == name for role in roles] for name in ROLES], dtype=float)
