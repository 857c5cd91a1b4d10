"""The stance head's logits for each row, to which TOAD's network adds what it learns."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity

from skstance._encoder.reader import Reader
from skstance._encoder.runtime import Runtime
from skstance._input.rows import Rows
from skstance._input.topics import common_topics, number_topics
from skstance._stance_head.correction import (
    GAINS,
    MOST_ROWS,
    Correction,
    CorrectionConfig,
    Features,
)
from skstance._stance_head.fitting import measure_similarity, read_sentences
from skstance._stance_head.head import StanceHead, measure_trust
from skstance._training.examples import Examples
from skstance.embeddings._base import EmbeddedRows


@dataclass(frozen=True)
class Prior:
    head: StanceHead
    sentence: Reader | None
    correction: Correction
    topics: list[str]  # those that have weights of their own in the correction

    @classmethod
    def start(cls, head: StanceHead, sentence: Reader | None, examples: Examples) -> Self:
        topics = common_topics(examples.rows.take(examples.labeled_training_rows()).topics)
        sizes = sentence.encoder.width if sentence else 0, 1 + len(topics)
        return cls(head, sentence, Correction(CorrectionConfig(head.config, *sizes, GAINS)), topics)

    def score_roles(self, rows: Rows, summaries: Tensor, runtime: Runtime) -> Tensor:
        similarity = measure_similarity(self.sentence, rows, runtime) if self.sentence else None
        return self.head.score_roles(summaries, similarity)

    def weigh(self, verdicts: Tensor, examples: Examples) -> None:
        """Scale the head by how well it fits the labels. Few steps could not undo a wrong one."""
        rows = examples.labeled_training_rows()
        logits = verdicts[rows] @ self.head.role_of_class
        self.head.role_of_class *= measure_trust(
            logits, examples.targets[rows], examples.weights[rows]
        )

    def correct(self, summaries: Tensor, examples: Examples, runtime: Runtime) -> None:
        at = examples.labeled_training_rows()
        at = np.sort(np.random.default_rng(examples.seed).permutation(at)[:MOST_ROWS])
        features = self._describe(examples.rows.take(at), summaries[at], runtime)
        self.correction.fit(self.head, features, examples.targets[at], examples.weights[at])

    def attach(self, inputs: EmbeddedRows, rows: Rows, runtime: Runtime) -> EmbeddedRows:
        if inputs.summaries is None:
            return inputs
        features = self._describe(rows, inputs.summaries, runtime)
        priors = features.verdicts @ self.head.role_of_class + self.correction(features)
        return replace(inputs, summaries=None, priors=priors)

    def _describe(self, rows: Rows, summaries: Tensor, runtime: Runtime) -> Features:
        texts = similarity = None
        if self.sentence:
            texts, topics = read_sentences(self.sentence, rows, runtime)
            similarity = cosine_similarity(texts, topics)
        topic_ids = torch.tensor(number_topics(rows.topics, self.topics))
        return self.correction.describe(self.head, summaries, similarity, texts, topic_ids)
