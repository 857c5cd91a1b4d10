"""Frozen token states of a transformer."""

from collections.abc import Iterator
from typing import ClassVar, Literal

import numpy as np
import torch
from torch import Tensor

from skstance._encoder.encoder import Encoded, Encoder
from skstance._encoder.loading import load_encoder
from skstance._encoder.pairs import encode_pairs, pool
from skstance._encoder.reader import Reader
from skstance._encoder.ruler import Ruler
from skstance._encoder.runtime import Runtime
from skstance._input.rows import Rows
from skstance._language.wording import Wording
from skstance._utils.parameters import Count, parameters
from skstance.embeddings._base import EmbeddedRows, Embeddings, Sequences, Settings
from skstance.embeddings._projection import fit_projection

_ROWS_FOR_PROJECTION = 512


@parameters
class ContextualEmbeddings(Embeddings):
    """The last-layer token states of the estimator's ``encoder``, which is not trained.

    The encoder reads each text together with a hypothesis about its topic, made from the
    estimator's ``template``. The text's states feed TOAD's text LSTM. States are cached, so a
    cross-validation encodes each row once.

    Parameters
    ----------
    n_components : int, default=100
        How many principal components of the states to keep, at most the encoder's width. They
        are found on training rows.
    topic_tokens : {"ends", "hypothesis"}, default="ends"
        What feeds the topic LSTM. "ends" is the pair's opening and closing token, which sum up
        how the text bears on the topic. "hypothesis" is every token of the hypothesis, from
        which the model also learns the training topics' wording.

    Attributes
    ----------
    revision_ : str or None
        The encoder's commit on the Hugging Face Hub; None for a folder.

    Examples
    --------
    >>> from skstance import TOADClassifier
    >>> from skstance.embeddings import ContextualEmbeddings
    >>> model = TOADClassifier(embeddings=ContextualEmbeddings(n_components=64))
    """

    n_components: Count = 100
    topic_tokens: Literal["ends", "hypothesis"] = "ends"

    _parts: ClassVar = {"_reader": Reader, "wording_": Wording}

    @property
    def encoder_(self) -> Encoder:
        return self._reader.encoder

    def _reads_entailment(self) -> bool:
        return self.encoder_.reads_entailment

    def _make_ruler(self, settings: Settings) -> Ruler:
        encoder = load_encoder(settings.encoder, settings.revision)
        return Ruler.for_pairs(encoder, settings.max_length, [settings.wording])

    def _fit(self, rows: Rows, settings: Settings, runtime: Runtime) -> None:
        encoder = load_encoder(settings.encoder, settings.revision)
        self._reader = Reader.of(encoder, settings.max_length, "states")
        if settings.wants_summaries and encoder.reads_entailment:
            self._reader = self._reader.with_taps(encoder)
        self.revision_, self.wording_ = encoder.revision, settings.wording
        sample = rows.take(range(0, len(rows), -(-len(rows) // _ROWS_FOR_PROJECTION)))
        states = [_split(one) for _, one in sorted(self._encode(sample, runtime))]
        tokens = torch.cat([torch.cat(parts) for parts in states])
        # The opening token carries most of the stance, so it counts as much as all the others.
        weights = torch.ones(len(tokens))
        lengths = torch.tensor([len(text) + len(topic) for text, topic in states])
        weights[lengths.cumsum(0) - lengths] = lengths - 1.0
        mean, projection = fit_projection(tokens, self.n_components, weights)
        self.mean_, self.projection_ = mean.numpy(), projection.numpy()

    def _embed(self, rows: Rows, runtime: Runtime) -> EmbeddedRows:
        mean, projection = torch.tensor(self.mean_), torch.tensor(self.projection_)
        texts, topics, summaries = {}, {}, {}
        for index, encoded in self._encode(rows, runtime):
            text, topic = _split(encoded)
            if self._reader.taps:
                summaries[index] = np.append(
                    pool(encoded.states, self._reader.pooling).astype(np.float32), encoded.middles
                )
            vectors = (torch.cat([text, topic]) - mean) @ projection
            texts[index] = vectors[: len(text)]
            topics[index] = (
                vectors[[0, -1]] if self.topic_tokens == "ends" else vectors[len(text) :]
            )
        order = range(len(rows))
        return EmbeddedRows(
            Sequences.from_vectors([texts[index] for index in order]),
            Sequences.from_vectors([topics[index] for index in order]),
            torch.arange(len(rows)),
            torch.from_numpy(np.stack([summaries.pop(at) for at in order])) if summaries else None,
        )

    def _locate_tokens(self, text: str, topic: str) -> tuple[str, list[tuple[int, int]]]:
        premises, (before, after) = self.wording_.write_premises([text]), self.wording_.frame
        hypotheses = self.wording_.write_hypotheses([topic])
        (pair,) = self.encoder_.tokenize(premises, hypotheses, self._reader.max_length)
        plain, spans = self.encoder_.tokenizer.locate(premises[0], self._reader.max_length)
        shifted = ((start - len(before), end - len(before)) for start, end in spans)
        is_special = pair.special_tokens_mask[: pair.sequence_ids.index(1)]
        spans = [(0, 0) if special else next(shifted) for special in is_special]
        return plain[len(before) :].removesuffix(after), spans

    def _encode(self, rows: Rows, runtime: Runtime) -> Iterator[tuple[int, Encoded]]:
        premises = self.wording_.write_premises(rows.texts)
        hypotheses, reader = self.wording_.write_hypotheses(rows.topics), self._reader
        return encode_pairs(
            reader.encoder, premises, hypotheses, reader.max_length, runtime, reader.taps
        )


def _split(encoded: Encoded) -> tuple[Tensor, ...]:
    return torch.from_numpy(encoded.states).tensor_split([encoded.boundary])
