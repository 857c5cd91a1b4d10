"""The stance head's verdicts, and a linear correction learned from any labels."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from skstance._encoder.readers import ViewBatch
from skstance._input.roles import ROLES
from skstance._nn.stored import StoredModule
from skstance._stance_head.head import HeadShape, StanceHead
from skstance._zero_shot.format_1 import RuleConfig, VerdictRule


@dataclass(frozen=True)
class Gains:
    """How freely each kind of feature may correct the verdicts, under one penalty."""

    plain_gain: float
    pair_gain: float
    similarity_gain: float
    word_gain: float


# Chosen for 16 to 128 labels, on SemEval's training split and the even rows of the dev sets.
GAINS = Gains(plain_gain=0.15, pair_gain=1.0, similarity_gain=0.3, word_gain=1.1)


@dataclass(frozen=True)
class ZeroShotConfig:
    head: HeadShape
    rule: RuleConfig | None  # in place of the head
    text_size: int  # 0 without a text encoder
    n_topics: int
    gains: Gains


class ZeroShotOutput(NamedTuple):
    logits: Tensor


class ZeroShot(StoredModule):
    offsets: Tensor

    def __init__(self, config: ZeroShotConfig) -> None:
        super().__init__()
        self.config, n_classes = config, config.head.n_classes
        self.head = VerdictRule(config.rule, n_classes) if config.rule else StanceHead(config.head)
        self.register_buffer("offsets", torch.zeros(n_classes))
        self.shared = nn.Parameter(torch.zeros(len(ROLES) + 2 + config.head.n_features, n_classes))
        self.by_topic = nn.Parameter(torch.zeros(1 + config.text_size, config.n_topics, n_classes))

    def forward(self, batch: ViewBatch) -> ZeroShotOutput:
        return ZeroShotOutput(self.classify(*self.describe(batch), batch.topic_ids))

    def describe(self, batch: ViewBatch) -> tuple[Tensor, Tensor, Tensor]:
        """Return the roles' logits, the features for all topics, and those for the row's own."""
        pairs = [name for name in ("favor", "against") if name in batch.views]
        parts = [
            part for name in pairs for part in (batch.views[name][0][:, 0], batch.middles[name])
        ]
        gains, summaries, similarity = self.config.gains, torch.cat(parts, dim=1), batch.similarity
        roles, texts = self.head.score_roles(summaries, similarity), batch.vectors("text")
        one = torch.full((len(roles), 1), gains.plain_gain)
        relatedness = 0 * one if similarity is None else self.head.relate(similarity)[:, None]
        shared = [
            gains.plain_gain * roles,
            one,
            gains.similarity_gain * relatedness,
            gains.pair_gain * self.head.standardize(summaries),
        ]
        own = one if texts is None else torch.cat([one, gains.word_gain * normalize(texts)], dim=1)
        return roles, torch.cat(shared, dim=1), own * (batch.topic_ids > 0)[:, None]

    def classify(self, roles: Tensor, shared: Tensor, own: Tensor, topic_ids: Tensor) -> Tensor:
        for_each_topic = (own @ self.by_topic.flatten(1)).view(len(own), *self.by_topic.shape[1:])
        correction = shared @ self.shared + for_each_topic[torch.arange(len(own)), topic_ids]
        return roles @ self.head.role_of_class + self.offsets + correction
