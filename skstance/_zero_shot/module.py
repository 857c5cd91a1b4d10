"""The stance head's verdicts, and a linear correction learned from any labels."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor

from skstance._encoder.readers import ViewBatch
from skstance._nn.stored import StoredModule
from skstance._stance_head.correction import Correction, CorrectionConfig, Features
from skstance._stance_head.head import StanceHead
from skstance._zero_shot.format_1 import RuleConfig, VerdictRule


@dataclass(frozen=True)
class ZeroShotConfig(CorrectionConfig):
    rule: RuleConfig | None  # in place of the head


class ZeroShotOutput(NamedTuple):
    logits: Tensor


class ZeroShot(StoredModule):
    offsets: Tensor

    def __init__(self, config: ZeroShotConfig) -> None:
        super().__init__()
        self.config, n_classes = config, config.head.n_classes
        self.head: Any = (
            VerdictRule(config.rule, n_classes) if config.rule else StanceHead(config.head)
        )
        self.register_buffer("offsets", torch.zeros(n_classes))
        self.correction = Correction(config)

    def forward(self, batch: ViewBatch) -> ZeroShotOutput:
        features = self.describe(batch)
        logits = features.verdicts @ self.head.role_of_class + self.offsets
        return ZeroShotOutput(logits + self.correction(features))

    def describe(self, batch: ViewBatch) -> Features:
        pairs = [name for name in ("favor", "against") if name in batch.views]
        parts = [
            part for name in pairs for part in (batch.views[name][0][:, 0], batch.middles[name])
        ]
        sentences = batch.similarity, batch.vectors("text"), batch.topic_ids
        return self.correction.describe(self.head, torch.cat(parts, dim=1), *sentences)
