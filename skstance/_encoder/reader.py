"""Running rows through the part of an encoder that is not trained."""

from collections.abc import Sequence
from dataclasses import dataclass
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

# "vector": all layers are frozen. "states": the lower ones are. "ids": none is.
Gives = Literal["vector", "states", "ids"]


class TokenRows:
    """An array of shape (tokens, features) for each row."""

    def __init__(self, rows: list[NDArray[Any]], max_length: int) -> None:
        self.rows, self.max_length = rows, max_length
        self.lengths = torch.tensor(list(map(len, rows)))

    def split(self, n_parts: int) -> list["TokenRows"]:
        size = len(self.rows) // n_parts
        starts = range(0, len(self.rows), size)
        return [TokenRows(self.rows[start : start + size], self.max_length) for start in starts]

    def take(self, indices: Tensor, device: torch.device) -> tuple[Tensor, Tensor]:
        """Return the padded rows, and a mask that is true at their real tokens."""
        lengths, first = self.lengths[indices], self.rows[0]
        length = min(padded_length(int(lengths.max())), self.max_length)
        padded = np.zeros((len(indices), length, first.shape[1]), first.dtype)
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

    @classmethod
    def of(cls, encoder: Encoder, max_length: int, gives: Gives = "vector") -> Self:
        # An entailment model sums up as it was trained to. Others do better by their mean.
        pooling = pooling_of(encoder.config) if encoder.reads_entailment else "mean"
        return cls(encoder, gives, int(max_length), pooling)

    def read(
        self, texts: Sequence[str], hypotheses: Sequence[str] | None, runtime: Runtime
    ) -> TokenRows:
        if self.gives == "vector":
            return TokenRows(list(self.read_vectors(texts, hypotheses, runtime)[:, None]), 1)
        rows: list[NDArray[Any]]
        if self.gives == "ids":
            encodings = self.encoder.tokenize(texts, hypotheses, self.max_length)
            rows = [np.array([tokens.ids, tokens.type_ids], np.int64).T for tokens in encodings]
        else:
            entries = dict(encode_pairs(self.encoder, texts, hypotheses, self.max_length, runtime))
            rows = [entries[index].states for index in range(len(texts))]
        return TokenRows(rows, self.encoder.max_length)

    def read_vectors(
        self, texts: Sequence[str], hypotheses: Sequence[str] | None, runtime: Runtime
    ) -> NDArray[np.float32]:
        """Return one vector for each row, from the last frozen layer."""
        pooled = slice(1 if self.pooling == "opening" and hypotheses else None)
        vectors = {
            index: entry.states[pooled].mean(0, dtype=np.float32)
            for index, entry in encode_pairs(
                self.encoder, texts, hypotheses, self.max_length, runtime
            )
        }
        return np.stack([vectors[index] for index in range(len(texts))])
