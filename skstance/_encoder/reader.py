"""Running rows through the part of an encoder that is not trained."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from skstance._encoder.batching import padded_length
from skstance._encoder.encoder import Encoder
from skstance._encoder.families import Pooling, pooling_of
from skstance._encoder.pairs import encode_pairs
from skstance._encoder.runtime import Runtime
from skstance._encoder.spill import SpillFile

# "vector": all layers are frozen. "states": the lower ones are. "ids": none is.
Gives = Literal["vector", "states", "ids"]


class TokenRows:
    """An array of shape (tokens, features) for each row."""

    def __init__(self, rows: list[Any], max_length: int, middles: list[Any] | None = None) -> None:
        self.rows, self.max_length = rows, max_length
        self.lengths = torch.tensor(list(map(len, rows)))
        self.middles = middles or [np.zeros(0, np.float16)] * len(rows)

    def split(self, n_parts: int) -> list[TokenRows]:
        size = len(self.rows) // n_parts
        parts = (slice(start, start + size) for start in range(0, len(self.rows), size))
        return [TokenRows(self.rows[part], self.max_length, self.middles[part]) for part in parts]

    def take_middles(self, indices: Tensor, device: torch.device) -> Tensor:
        middles = np.stack([self.middles[index] for index in indices.tolist()])
        return torch.from_numpy(middles).to(device).float()

    def take(self, indices: Tensor, device: torch.device) -> tuple[Tensor, Tensor]:
        """Return the padded rows, and a mask that is true at their real tokens."""
        lengths, first = self.lengths[indices], self.rows[0]
        length = min(padded_length(int(lengths.max())), self.max_length)
        dtype = np.float32 if first.dtype.kind == "f" else first.dtype
        padded = np.zeros((len(indices), length, first.shape[1]), dtype)
        for row, index in zip(padded, indices.tolist(), strict=True):
            row[: len(self.rows[index])] = self.rows[index]
        mask = torch.arange(length) < lengths[:, None]
        return torch.from_numpy(padded).to(device), mask.to(device)


@dataclass(frozen=True)
class Reader:
    """The frozen part of an encoder, which gives what the trained part starts from."""

    encoder: Encoder
    gives: Gives
    max_length: int
    pooling: Pooling  # of a pair; a text alone is always summed up by its mean
    taps: tuple[int, ...]  # the layers whose `middles` are kept of a pair

    @classmethod
    def of(cls, encoder: Encoder, max_length: int, gives: Gives = "vector") -> Self:
        # An entailment model sums up as it was trained to. Others do better by their mean.
        pooling = pooling_of(encoder.config) if encoder.reads_entailment else "mean"
        return cls(encoder, gives, int(max_length), pooling, ())

    def with_taps(self, whole: Encoder) -> Self:
        """Also read the layers half and three quarters up, or the last frozen one if it is lower.

        They tell reports from opinions, which the last layer of an entailment model no longer does.
        """
        wanted = whole.n_layers // 2, 3 * whole.n_layers // 4
        taps = {min(tap, self.encoder.n_layers) for tap in wanted if self.gives != "ids"}
        return replace(self, taps=tuple(sorted(taps)))

    def read(
        self, texts: Sequence[str], hypotheses: Sequence[str] | None, runtime: Runtime
    ) -> TokenRows:
        if self.gives == "ids":
            encodings = self.encoder.tokenize(texts, hypotheses, self.max_length)
            ids = [np.array([tokens.ids, tokens.type_ids], np.int64).T for tokens in encodings]
            return TokenRows(ids, self.encoder.max_length)
        is_pooled, taps = self.gives == "vector", self.taps if hypotheses else ()
        pooling = (self.pooling if hypotheses else "mean") if is_pooled else None
        spill = SpillFile(runtime.cache_folder)
        rows: list[Any] = [None] * len(texts)
        middles = rows.copy()
        for index, encoded in encode_pairs(
            self.encoder, texts, hypotheses, self.max_length, runtime, taps, pooling
        ):
            parts = encoded.states, encoded.middles
            rows[index], middles[index] = parts if is_pooled else map(spill.keep, parts)
        return TokenRows(rows, 1 if is_pooled else self.encoder.max_length, middles)

    def read_vectors(
        self, texts: Sequence[str], hypotheses: Sequence[str] | None, runtime: Runtime
    ) -> NDArray[np.float32]:
        """Return each row's vector from the last frozen layer, followed by its `middles`."""
        read = replace(self, gives="vector").read(texts, hypotheses, runtime)
        return np.hstack([np.concatenate(read.rows), np.stack(read.middles)], dtype=np.float32)
