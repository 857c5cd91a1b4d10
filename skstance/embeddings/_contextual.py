"""Frozen token states of a transformer."""

from collections.abc import Iterator
from typing import ClassVar, Literal

import torch
from torch import Tensor

from skstance._encoder.encoder import Encoder
from skstance._encoder.loading import load_encoder
from skstance._encoder.pairs import encode_pairs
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

    _parts: ClassVar = {"encoder_": Encoder, "wording_": Wording}

    def _reads_entailment(self) -> bool:
        return self.encoder_.reads_entailment

    def _fit(self, rows: Rows, settings: Settings, runtime: Runtime) -> None:
        self.encoder_ = load_encoder(settings.encoder, settings.revision)
        self.revision_ = self.encoder_.revision
        self.wording_, self.max_length_ = settings.wording, settings.max_length
        sample = rows.take(range(0, len(rows), -(-len(rows) // _ROWS_FOR_PROJECTION)))
        states = [parts for _, parts in sorted(self._encode(sample, runtime))]
        tokens = torch.cat([torch.cat(parts) for parts in states])
        # The opening token carries most of the stance, so it counts as much as all the others.
        weights = torch.ones(len(tokens))
        lengths = torch.tensor([len(text) + len(topic) for text, topic in states])
        weights[lengths.cumsum(0) - lengths] = lengths - 1.0
        mean, projection = fit_projection(tokens, self.n_components, weights)
        self.mean_, self.projection_ = mean.numpy(), projection.numpy()

    def _embed(self, rows: Rows, runtime: Runtime) -> EmbeddedRows:
        mean, projection = torch.tensor(self.mean_), torch.tensor(self.projection_)
        texts, topics = {}, {}
        for index, (text, topic) in self._encode(rows, runtime):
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
        )

    def _locate_tokens(self, text: str, topic: str) -> tuple[str, list[tuple[int, int]]]:
        premises, (before, after) = self.wording_.write_premises([text]), self.wording_.frame
        hypotheses = self.wording_.write_hypotheses([topic])
        (pair,) = self.encoder_.tokenize(premises, hypotheses, self.max_length_)
        plain, spans = self.encoder_.tokenizer.locate(premises[0], self.max_length_)
        shifted = ((start - len(before), end - len(before)) for start, end in spans)
        is_special = pair.special_tokens_mask[: pair.sequence_ids.index(1)]
        spans = [(0, 0) if special else next(shifted) for special in is_special]
        return plain[len(before) :].removesuffix(after), spans

    def _encode(self, rows: Rows, runtime: Runtime) -> Iterator[tuple[int, list[Tensor]]]:
        premises = self.wording_.write_premises(rows.texts)
        hypotheses = self.wording_.write_hypotheses(rows.topics)
        for index, (states, boundary) in encode_pairs(
            self.encoder_, premises, hypotheses, self.max_length_, runtime
        ):
            yield index, list(torch.from_numpy(states).tensor_split([boundary]))
