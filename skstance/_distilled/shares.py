"""Having a student answer each class as often as its teacher.

A student that is unsure falls back on the common classes, and so loses the neutral one.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

# From fewer rows, the shares are mostly chance.
LEAST_ROWS = 200
# Counts are steps, so they are smoothed over this much of the usual margin: first roughly.
_SMOOTHINGS = 0.1, 0.01


def find_offsets(logits: NDArray[Any], labels: NDArray[np.intp]) -> NDArray[np.float64]:
    """Return what to add to the logits, so that each class wins as often as it is the label."""
    wanted, offsets = np.bincount(labels, minlength=logits.shape[1]), np.zeros(logits.shape[1])
    margin = np.diff(np.sort(logits, axis=1)[:, -2:]).mean(dtype=float)
    for width in margin * np.array(_SMOOTHINGS) if margin else ():
        start = (logits + offsets) / width
        offsets += width * minimize(_measure_miss, 0 * offsets, (start, wanted), jac=True).x
    return offsets


def _measure_miss(
    offsets: NDArray[Any], logits: NDArray[Any], wanted: NDArray[Any]
) -> tuple[float, NDArray[Any]]:
    """Return a convex loss and its gradient, which is each class's count less the wanted one."""
    # The penalty keeps the offset of a class that no row has finite.
    scores, penalty = logits + offsets, offsets / 10
    loss = logsumexp(scores, axis=1).sum() - wanted @ offsets + penalty @ offsets / 2
    return loss, softmax(scores, axis=1).sum(0) - wanted + penalty
