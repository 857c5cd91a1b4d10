"""Choosing how much of the text's direct effect to subtract."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from skstance._training.calibration import calibrated_loss
from skstance._training.examples import Examples

PAPERS_WEIGHT = 1.0
_WEIGHTS = np.arange(0, 4.1, 0.25)
# Rows that are held out of X share its bias, and would always argue for keeping it.
_LEAST_WITHOUT_X_VAL = 0.5


def choose_weight(rest: NDArray[Any], direct: NDArray[Any], examples: Examples) -> float:
    """Return the weight under which the validation labels are likeliest, once calibrated."""
    rows = np.flatnonzero(examples.is_validation)
    lesson = examples.labels[rows], examples.weights[rows]

    def loss(weight: float) -> float:
        # A prior, so that it takes evidence to leave the paper.
        return 2 * (weight - PAPERS_WEIGHT) ** 2 + calibrated_loss(rest - weight * direct, *lesson)

    least = _LEAST_WITHOUT_X_VAL if (examples.origins[rows] >= 0).any() else 0
    return float(min(_WEIGHTS[least <= _WEIGHTS], key=loss))
