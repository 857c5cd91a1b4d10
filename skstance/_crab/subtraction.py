"""Choosing how much of the text's direct effect to subtract."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from skstance._training.calibration import fit_temperature
from skstance._training.examples import Examples

PAPERS_WEIGHT = 1.0
_WEIGHTS = np.arange(0, 4.1, 0.25)
# Rows that are held out of X share its bias, and would always argue for keeping it.
_LEAST_WITHOUT_X_VAL = 0.5


def choose_weight(rest: NDArray[Any], direct: NDArray[Any], examples: Examples) -> float:
    """Return the weight under which the validation labels are likeliest, once calibrated."""
    rows = np.flatnonzero(examples.is_validation)
    labels, weights = examples.labels[rows], examples.weights[rows]

    def loss(weight: float) -> float:
        logits = rest - weight * direct
        chances = log_softmax(logits / fit_temperature(logits, labels, weights), axis=1)
        # A prior, so that it takes evidence to leave the paper.
        return 2 * (weight - PAPERS_WEIGHT) ** 2 - weights @ chances[np.arange(len(rows)), labels]

    least = _LEAST_WITHOUT_X_VAL if (examples.origins[rows] >= 0).any() else 0
    return float(min(_WEIGHTS[least <= _WEIGHTS], key=loss))
