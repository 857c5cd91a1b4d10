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
        log_probabilities = log_softmax(logits / np.exp(log_temperature), axis=1)
        likelihood = weights @ log_probabilities[np.arange(len(labels)), labels]
        # A prior, so that a few rows that are all right do not make the model certain.
        return 2 * log_temperature**2 - likelihood

    return float(np.exp(minimize_scalar(loss, bounds=(-4, 4), method="bounded").x))


def calibrated_loss(logits: NDArray[Any], labels: NDArray[np.intp], weights: NDArray[Any]) -> float:
    """Return the labels' summed cross-entropy at the temperature that suits the logits."""
    chances = log_softmax(logits / fit_temperature(logits, labels, weights), axis=1)
    return float(-weights @ chances[np.arange(len(labels)), labels])
