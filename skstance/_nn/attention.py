"""Summing a sequence's states by attention."""

import torch
from torch import Tensor


def attend(scores: Tensor, states: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Return the weighted sum of each row's real tokens, and the weights."""
    # Not softmax, whose gradient rounds differently with each count of threads.
    weights = scores.masked_fill(~mask, -torch.inf).log_softmax(-1).exp()
    return (weights[:, :, None] * states).sum(1), weights
