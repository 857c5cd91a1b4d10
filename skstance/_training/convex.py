"""Fitting a linear model to its optimum, which needs no epochs, batches or rate."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import cross_entropy

from skstance._encoder.reproducibility import on_one_thread


def fit_logistic(
    compute_logits: Callable[[], Tensor],
    targets: NDArray[np.float64],
    weights: NDArray[np.float64],
    parameters: Iterable[Tensor],
    penalized: Sequence[Tensor],
    penalty: float = 1.0,
    compute_more_loss: Callable[[], Tensor | float] = float,
) -> None:
    """Minimise the rows' summed cross-entropy, plus half the penalty times the squared weights."""
    wanted, shares = torch.tensor(targets).float(), torch.tensor(weights).float()
    optimizer = torch.optim.LBFGS(
        parameters, max_iter=100, history_size=10, line_search_fn="strong_wolfe"
    )

    def objective() -> Tensor:
        optimizer.zero_grad()
        errors = cross_entropy(compute_logits(), wanted, reduction="none")
        size = sum(one.square().sum() for one in penalized)
        loss = (errors @ shares + penalty * size / 2 + compute_more_loss()) / len(shares)
        loss.backward()
        return loss

    with on_one_thread():
        optimizer.step(objective)
    optimizer.zero_grad()
