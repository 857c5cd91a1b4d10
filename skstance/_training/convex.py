"""Fitting a linear model to its optimum, which needs no epochs, batches or rate."""

from collections.abc import Callable, Iterable, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from skstance._encoder.reproducibility import on_one_thread
from skstance._training.examples import Examples


def fit_logistic(
    compute_logits: Callable[[], Tensor],
    examples: Examples,
    rows: Tensor,
    parameters: Iterable[nn.Parameter],
    penalized: Sequence[Tensor],
    penalty: float = 1.0,
) -> None:
    """Minimise the rows' summed cross-entropy, plus half the penalty times the squared weights."""
    targets, weights = (
        torch.from_numpy(one)[rows].float() for one in (examples.targets, examples.weights)
    )
    optimizer = torch.optim.LBFGS(
        parameters, max_iter=100, history_size=10, line_search_fn="strong_wolfe"
    )

    def objective() -> Tensor:
        optimizer.zero_grad()
        errors = cross_entropy(compute_logits(), targets, reduction="none")
        size = sum(one.square().sum() for one in penalized)
        loss = (errors @ weights + penalty * size / 2) / len(rows)
        loss.backward()
        return loss

    with on_one_thread():
        optimizer.step(objective)
    optimizer.zero_grad()
