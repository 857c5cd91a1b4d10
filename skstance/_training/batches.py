"""Batches of rows of like length."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from skorch.dataset import Dataset
from torch import Tensor

from skstance._encoder.batching import plan_batches
from skstance._encoder.runtime import CPU

# Rows are sorted within pools of so many batches, which leaves batches varied between epochs.
_BATCHES_PER_POOL = 16


class Inputs(Protocol):
    """Rows made ready for a module."""

    @property
    def lengths(self) -> Tensor: ...

    @property
    def tokens_per_batch(self) -> int: ...

    def batch(self, indices: Tensor, device: torch.device) -> Any: ...


def run_module(
    module: torch.nn.Module, inputs: Inputs, field: str, rows: Tensor | None = None
) -> NDArray[np.float32]:
    return run_fields(module, inputs, [field], rows)[0]


def run_fields(
    module: torch.nn.Module, inputs: Inputs, fields: Sequence[str], rows: Tensor | None = None
) -> list[NDArray[np.float32]]:
    """Return those fields of a module's output, for some rows or all.

    It runs on the CPU, but for any part of a transformer that it holds.
    """
    rows = torch.arange(len(inputs.lengths)) if rows is None else rows
    size = inputs.tokens_per_batch
    batches = list(map(torch.tensor, plan_batches(inputs.lengths[rows].tolist(), size)))
    with torch.inference_mode():
        outputs = (module(inputs.batch(rows[batch], CPU)) for batch in batches)
        kept = [[getattr(output, field) for field in fields] for output in outputs]
    order = torch.cat(batches).argsort()
    return [torch.cat(parts)[order].numpy() for parts in zip(*kept, strict=True)]


class LengthBatches:
    """A skorch iterator over a dataset of row indices and labels."""

    def __init__(self, dataset: Dataset, batch_size: int, lengths: Tensor, shuffle: bool) -> None:
        self.rows, self.labels = torch.as_tensor(dataset.X), torch.as_tensor(dataset.y)
        self.lengths = lengths[self.rows]
        self.batch_size, self.shuffle = batch_size, shuffle

    def __len__(self) -> int:
        return -(-len(self.rows) // self.batch_size)

    def __iter__(self) -> Iterator[tuple[Tensor, Tensor]]:
        # skorch's scoring callbacks expect unshuffled rows in their own order.
        batches = (
            self._shuffled()
            if self.shuffle
            else torch.arange(len(self.rows)).split(self.batch_size)
        )
        for batch in batches:
            yield self.rows[batch], self.labels[batch]

    def _shuffled(self) -> list[Tensor]:
        pools = torch.randperm(len(self.rows)).split(_BATCHES_PER_POOL * self.batch_size)
        order = torch.cat([pool[self.lengths[pool].argsort(stable=True)] for pool in pools])
        # Of equal size, since a last batch of one or two rows would make a wild step.
        batches = order.tensor_split(len(self))
        return [batches[index] for index in torch.randperm(len(batches))]
