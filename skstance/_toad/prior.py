"""The stance head's logits for each row, to which TOAD's network adds what it learns."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from skstance._encoder.reader import Reader
from skstance._encoder.runtime import Runtime
from skstance._input.rows import Rows
from skstance._stance_head.fitting import measure_similarity
from skstance._stance_head.head import StanceHead
from skstance.embeddings._base import EmbeddedRows


@dataclass(frozen=True)
class Prior:
    head: StanceHead
    sentence: Reader | None

    def score_roles(self, rows: Rows, summaries: Tensor, runtime: Runtime) -> Tensor:
        similarity = measure_similarity(self.sentence, rows, runtime) if self.sentence else None
        with torch.no_grad():
            return self.head.score_roles(summaries, similarity)

    def attach(self, inputs: EmbeddedRows, verdicts: Tensor) -> EmbeddedRows:
        return replace(inputs, summaries=None, priors=verdicts @ self.head.role_of_class)
