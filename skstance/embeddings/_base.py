"""What every kind of embeddings takes and gives."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from torch import Tensor

from skstance._encoder.ruler import Ruler
from skstance._encoder.runtime import Runtime
from skstance._input.rows import Rows
from skstance._language.wording import Wording
from skstance._nn.bicond import Batch, Tokens
from skstance._storage import Stored


class Settings(NamedTuple):
    """The estimator's parameters that decide what the vectors are."""

    encoder: str | os.PathLike[str]
    revision: str | None
    wording: Wording
    max_length: int
    wants_summaries: bool  # for a stance head, if the encoder can have one


class Sequences:
    """Sequences of rows of one table, stored end to end."""

    def __init__(self, table: Tensor, ids: Tensor, lengths: Sequence[int]) -> None:
        self.table, self.ids = table, ids
        self.lengths = torch.tensor(lengths)
        self.starts = self.lengths.cumsum(0) - self.lengths

    @classmethod
    def from_vectors(cls, vectors: list[Tensor]) -> Self:
        table = torch.cat(vectors)
        return cls(table, torch.arange(len(table)), list(map(len, vectors)))

    def take(self, indices: Tensor, device: torch.device) -> Tokens:
        lengths = self.lengths[indices]
        # Padding repeats the last token. No result depends on it.
        steps = torch.arange(int(lengths.max())).minimum(lengths[:, None] - 1)
        vectors = torch.embedding(self.table, self.ids[self.starts[indices, None] + steps])
        return Tokens(vectors.to(device).float(), lengths.to(device))


@dataclass(frozen=True)
class EmbeddedRows:
    texts: Sequences
    topics: Sequences
    topic_of_row: Tensor
    summaries: Tensor | None = None
    priors: Tensor | None = None
    # With no transformer to run, there is little work for each token.
    tokens_per_batch = 16384

    @property
    def lengths(self) -> Tensor:
        return self.texts.lengths

    @property
    def n_features(self) -> int:
        return self.texts.table.shape[1]

    def batch(self, indices: Tensor, device: torch.device) -> Batch:
        topics, topic_of_text = self.topic_of_row[indices].unique(return_inverse=True)
        return Batch(
            self.texts.take(indices, device),
            self.topics.take(topics, device),
            topic_of_text.to(device),
            None if self.priors is None else self.priors[indices].to(device),
        )


class Embeddings(Stored, BaseEstimator, ABC):
    """Users set its parameters; the estimator clones it and calls these methods."""

    def _reads_entailment(self) -> bool:
        """Return whether the vectors come from a model that already judges hypotheses."""
        return False

    @abstractmethod
    def _make_ruler(self, settings: Settings) -> Ruler: ...

    @abstractmethod
    def _fit(self, rows: Rows, settings: Settings, runtime: Runtime) -> None: ...

    @abstractmethod
    def _embed(self, rows: Rows, runtime: Runtime) -> EmbeddedRows: ...

    @abstractmethod
    def _locate_tokens(self, text: str, topic: str) -> tuple[str, list[tuple[int, int]]]:
        """Return the text as it is read, and the span of each token, which may lie outside it."""


class StaticEmbeddings(Embeddings):
    """One vector for each token, whatever its context. The table's last row is zero."""

    vectors_: NDArray[np.float16]
    max_length_: int

    @abstractmethod
    def _look_up(self, texts: list[str], max_tokens: int) -> list[list[int]]: ...

    def _embed(self, rows: Rows, runtime: Runtime) -> EmbeddedRows:
        index_of = {topic: index for index, topic in enumerate(dict.fromkeys(rows.topics))}
        topics = list(index_of)
        return EmbeddedRows(
            self._as_sequences(self._look_up(rows.texts, self.max_length_)),
            # A topic has no more tokens than bytes, so it is never cut.
            self._as_sequences(self._look_up(topics, 4 * max(map(len, topics)))),
            torch.tensor([index_of[topic] for topic in rows.topics]),
        )

    def _as_sequences(self, ids: list[list[int]]) -> Sequences:
        ids = [sequence or [len(self.vectors_) - 1] for sequence in ids]
        used, flat = np.unique(np.fromiter(chain.from_iterable(ids), np.intp), return_inverse=True)
        table = torch.from_numpy(self.vectors_[used]).float()
        return Sequences(table, torch.from_numpy(flat), list(map(len, ids)))
