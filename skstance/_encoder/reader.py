"""Running rows through the part of an encoder that is not trained."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from skstance._encoder.batching import padded_length
from skstance._encoder.encoder import BERT_LIKE, Encoder
from skstance._encoder.layers import can_split, count_layers, split_encoder
from skstance._encoder.pairs import encode_pairs
from skstance._encoder.runtime import Runtime

_AUTO_LAYERS = 3


class TokenRows:
    """An array of shape (tokens, features) for each row."""

    def __init__(self, rows: list[NDArray[Any]], max_length: int) -> None:
        self.rows, self.max_length = rows, max_length
        self.lengths = torch.tensor(list(map(len, rows)))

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
    # "vector": all layers are frozen. "states": the lower ones are. "ids": none is.
    gives: str
    max_length: int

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
        # An entailment model sums up in its opening token. Others do better by their mean.
        pooled = slice(1 if self.encoder.reads_entailment and hypotheses else None)
        vectors = {
            index: entry.states[pooled].mean(0, dtype=np.float32)
            for index, entry in encode_pairs(
                self.encoder, texts, hypotheses, self.max_length, runtime
            )
        }
        return np.stack([vectors[index] for index in range(len(texts))])


def divide_encoder(
    encoder: Encoder, trainable_layers: int | str, max_length: int
) -> tuple[Reader, Encoder | None]:
    """Return the encoder's frozen part, and the part to train if there is one."""
    depth = count_layers(encoder)
    if isinstance(trainable_layers, str):
        named = {"all": depth, "auto": _AUTO_LAYERS if can_split(encoder) else 0}
        trainable_layers = named[trainable_layers]
    if trainable_layers == 0:
        return Reader(encoder, "vector", max_length), None
    if trainable_layers >= depth:
        return Reader(replace(encoder, weights={}), "ids", max_length), encoder
    if not can_split(encoder):
        raise ValueError(
            f"The top layers of this {encoder.config['model_type']} encoder cannot be trained "
            f"alone. Set trainable_layers to 0 or 'all', or use one of the kinds {BERT_LIKE}."
        )
    lower, top = split_encoder(encoder, trainable_layers)
    return Reader(lower, "states", max_length), top
