"""Adam for modules that compute in bfloat16."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor


class MixedPrecisionAdam(torch.optim.Adam):
    """Updates a float32 copy of each bfloat16 weight, in which small steps would round away.

    Autocast gives the same, but casts all weights and gradients into new memory in every pass,
    which on a CPU takes longer than the arithmetic.
    """

    def __init__(self, params: Any, lr: float) -> None:
        super().__init__(params, lr=lr, fused=True)
        self._weights = [weight for group in self.param_groups for weight in group["params"]]
        self._copies: list[tuple[Tensor, Tensor]] = []
        for group in self.param_groups:
            for position, weight in enumerate(group["params"]):
                if weight.dtype == torch.bfloat16 and weight.requires_grad:
                    group["params"][position] = copy = weight.detach().float()
                    copy.grad = torch.zeros_like(copy)
                    self._copies.append((weight, copy))

    def zero_grad(self, set_to_none: bool = False) -> None:
        # In place, since fresh memory for a transformer's gradients is slow to come by.
        for weight in self._weights:
            if weight.grad is not None:
                weight.grad.zero_()

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        with torch.no_grad():
            for weight, copy in self._copies:
                if weight.grad is not None and copy.grad is not None:
                    copy.grad.copy_(weight.grad)
            super().step()
            for weight, copy in self._copies:
                weight.copy_(copy)
        return loss
