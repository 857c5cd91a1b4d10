"""What CRAB's three branches read of each row."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from skstance._encoder.reader import Reader, TokenRows
from skstance._encoder.runtime import Runtime
from skstance._encoder.templates import Wording
from skstance._labels import spelling_key
from skstance._modules.crab import CRABBatch
from skstance._rows import Rows, group_strings

_MIN_ROWS_OF_OWN_TOPIC = 5
_MAX_OWN_TOPICS = 256


@dataclass(frozen=True)
class CRABInputs:
    pairs: TokenRows
    texts: TokenRows
    topic_vectors: Tensor | None
    topic_ids: Tensor
    dtype: torch.dtype

    @property
    def lengths(self) -> Tensor:
        return self.pairs.lengths

    @property
    def token_ids(self) -> Tensor | None:
        """The distinct ids, where the rows are ids and not states."""
        rows = [row for row in self.pairs.rows + self.texts.rows if row.dtype.kind == "i"]
        return torch.from_numpy(np.concatenate(rows)[:, 0]).unique() if rows else None

    def batch(self, indices: Tensor, device: torch.device) -> CRABBatch:
        return CRABBatch(
            self.pairs.take(indices, device),
            self.texts.take(indices, device),
            None if self.topic_vectors is None else self.topic_vectors[indices].to(device),
            self.topic_ids[indices].to(device),
            self.dtype,
        )


@dataclass(frozen=True)
class BranchReaders:
    pair: Reader
    # None where the text branch shares the pair's encoder.
    text: Reader | None
    wording: Wording
    topics: list[str]

    def read(self, rows: Rows, runtime: Runtime) -> CRABInputs:
        premises = self.wording.write_premises(rows.texts)
        pairs = self.pair.read(premises, self.wording.write_hypotheses(rows.topics), runtime)
        texts = (self.text or self.pair).read(rows.texts, None, runtime)
        vectors = None
        if self.text:
            vectors = torch.from_numpy(self.text.read_vectors(rows.topics, None, runtime))
        id_of = {spelling_key(topic): index for index, topic in enumerate(self.topics, 1)}
        ids = torch.tensor([id_of.get(spelling_key(topic), 0) for topic in rows.topics])
        return CRABInputs(pairs, texts, vectors, ids, runtime.dtype)


def common_topics(topics: list[str]) -> list[str]:
    """Return the topics with rows enough for parameters of their own."""
    names, indices = group_strings(topics)
    counts = Counter(sorted(indices.tolist())).most_common(_MAX_OWN_TOPICS)
    return [names[index] for index, count in sorted(counts) if count >= _MIN_ROWS_OF_OWN_TOPIC]
