"""Evidence of which unnamed class is which, from what a model calls plain cases."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from skstance._input.roles import Roles
from skstance._input.rows import Rows
from skstance._language.probes import PROBES


def ask_probes(
    compute_logits: Callable[[Rows], NDArray[np.float32]], candidates: list[Roles]
) -> NDArray[np.float64]:
    """Mark the assignment under which most of each role's cases get the class of that role."""
    logits = {role: compute_logits(rows) for role, rows in PROBES.items()}
    n_classes = len(candidates[0])
    found: Roles = [None] * n_classes
    for role in list(PROBES)[:n_classes]:
        votes = np.bincount(logits[role].argmax(1))
        if votes.max() > len(logits[role]) / 2:
            found[votes.argmax()] = role
    if n_classes == 2:
        # Two classes are opposites only if neutral cases fall between them.
        favor, against, neutral = (np.diff(one).mean() for one in logits.values())
        if not min(favor, against) < neutral < max(favor, against):
            return np.zeros(len(candidates))
    return np.array([roles == found for roles in candidates], dtype=float)
