"""Cutting an encoder's states down to a width that a BiLSTM can learn from."""

import torch
from torch import Tensor

from skstance._encoder.reproducibility import on_one_thread

# About the spread of GloVe's values, for which TOAD's tanh reconstruction was designed.
_SPREAD = 0.5


def fit_projection(states: Tensor, n_components: int, weights: Tensor) -> tuple[Tensor, Tensor]:
    """Return the mean, and the matrix that maps centred states to their principal components."""
    # Axes of like variance would magnify the last digit of these sums.
    with on_one_thread():
        shares = (weights / weights.sum())[:, None]
        mean = (shares * states).sum(0)
        scaled = (states - mean).mul_(shares.sqrt())
        variances, axes = torch.linalg.eigh((scaled.T @ scaled).double())
    variances, axes = variances.flip(0)[:n_components], axes.flip(1)[:, :n_components]
    # An eigenvector's sign is arbitrary, and may differ between linear algebra libraries.
    axes = axes * axes.gather(0, axes.abs().argmax(0, keepdim=True)).sign()
    return mean, (axes * _SPREAD / variances.mean().clamp(min=1e-12).sqrt()).float()
