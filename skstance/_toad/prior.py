"""The stance head's logits for each row, to which TOAD's network adds what it learns."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from skstance._encoder.reader import Reader
from skstance._encoder.runtime import Runtime
from skstance._input.rows import Rows
from skstance._stance_head.fitting import measure_similarity
from skstance._stance_head.head import StanceHead, measure_trust
from skstance._training.examples import Examples
from skstance.embeddings._base import EmbeddedRows


@dataclass(frozen=True)
class Prior:
    head: StanceHead
    sentence: Reader | None

    def score_roles(self, rows: Rows, summaries: Tensor, runtime: Runtime) -> Tensor:
        similarity = measure_similarity(self.sentence, rows, runtime) if self.sentence else None
        with torch.no_grad():
            return self.head.score_roles(summaries, similarity)

    def weigh(self, verdicts: Tensor, examples: Examples) -> None:
        """Scale the head by how well it fits the labels. Few steps could not undo a wrong one."""
        rows = examples.labeled_training_rows()
        logits = verdicts[rows] @ self.head.role_of_class
        self.head.role_of_class *= measure_trust(
            logits, examples.targets[rows], examples.weights[rows]
        )

    def attach(self, inputs: EmbeddedRows, verdicts: Tensor) -> EmbeddedRows:
        return replace(inputs, summaries=None, priors=verdicts @ self.head.role_of_class)
