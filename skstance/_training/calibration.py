"""Temperature scaling (Guo et al., 2017), which never changes the most probable class."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax


def fit_temperature(
    logits: NDArray[Any], labels: NDArray[np.intp], weights: NDArray[np.float64]
) -> float:
    """Return the divisor of the logits that makes the labels most likely."""

    def loss(log_temperature: float) -> float:
        misfit = _cross_entropy(logits / np.exp(log_temperature), labels, weights)
        # A prior, so that a few rows that are all right do not make the model certain.
        return 2 * log_temperature**2 + misfit

    return float(np.exp(minimize_scalar(loss, bounds=(-4, 4), method="bounded").x))


def calibrated_loss(logits: NDArray[Any], labels: NDArray[np.intp], weights: NDArray[Any]) -> float:
    """Return the labels' summed cross-entropy at the temperature that suits the logits."""
    return _cross_entropy(logits / fit_temperature(logits, labels, weights), labels, weights)


def _cross_entropy(logits: NDArray[Any], labels: NDArray[np.intp], weights: NDArray[Any]) -> float:
    return float(-weights @ log_softmax(logits, axis=1)[np.arange(len(labels)), labels])
