"""Stance from an entailment model's verdicts, and a linear correction learned from any labels."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from skstance._encoder.entailment import EntailmentConfig, EntailmentHead
from skstance._encoder.readers import ViewBatch
from skstance._input.roles import ROLES
from skstance._nn.stored import StoredModule

# Where a stance begins, on the way from a plainly neutral text to a plain stance.
_THRESHOLD = 0.2


@dataclass(frozen=True)
class Rule:
    favor_bonus: float
    similarity_bonus: float
    usual_similarity: float
    side_slope: float
    neutral_slope: float
    plain_gain: float
    pair_gain: float
    similarity_gain: float
    word_gain: float


RULE = Rule(
    # Fitted to the dev sets of VAST and P-Stance. Opposition is put more bluntly than support.
    favor_bonus=1.0,
    similarity_bonus=5.0,
    usual_similarity=0.12,
    side_slope=0.1,
    neutral_slope=0.6,
    # How freely each kind of feature may correct the verdicts, under one penalty. Chosen for 16 to
    # 256 labels, on SemEval's training split and P-Stance's dev set.
    plain_gain=0.15,
    pair_gain=0.2,
    similarity_gain=1.5,
    word_gain=1.1,
)


@dataclass(frozen=True)
class ZeroShotConfig:
    head: EntailmentConfig
    text_size: int  # 0 without a text encoder
    n_classes: int
    n_topics: int
    rule: Rule


class ZeroShotBatch(NamedTuple):
    pairs: Tensor  # (rows, the hypothesis for favor | against, width)
    texts: Tensor  # of length 1
    similarity: Tensor | None  # of text and topic
    topic_ids: Tensor  # 0 for a topic that has no parameters of its own

    @classmethod
    def of(cls, batch: ViewBatch) -> "ZeroShotBatch":
        pairs = torch.cat([batch.views[name][0] for name in ("favor", "against")], dim=1)
        texts, topics = batch.vectors("text"), batch.vectors("topic")
        if texts is None or topics is None:
            return cls(pairs, torch.zeros(len(pairs), 0), None, batch.topic_ids)
        texts = normalize(texts)
        return cls(pairs, texts, (texts * normalize(topics)).sum(1), batch.topic_ids)


class ZeroShotOutput(NamedTuple):
    logits: Tensor


class ZeroShot(StoredModule):
    threshold: Tensor
    role_of_class: Tensor
    offsets: Tensor
    center: Tensor
    scale: Tensor

    def __init__(self, config: ZeroShotConfig) -> None:
        super().__init__()
        self.config, self.rule, n_classes = config, config.rule, config.n_classes
        self.head = EntailmentHead(config.head)
        self.register_buffer("threshold", torch.zeros(()))
        self.register_buffer("role_of_class", torch.zeros(len(ROLES), n_classes))
        self.register_buffer("offsets", torch.zeros(n_classes))
        self.register_buffer("center", torch.zeros(2 * config.head.width))
        self.register_buffer("scale", torch.ones(()))
        self.shared = nn.Parameter(torch.zeros(len(ROLES) + 2 + 2 * config.head.width, n_classes))
        self.by_topic = nn.Parameter(torch.zeros(1 + config.text_size, config.n_topics, n_classes))

    def forward(self, batch: ViewBatch) -> ZeroShotOutput:
        features = self.describe(ZeroShotBatch.of(batch))
        return ZeroShotOutput(self.classify(*features, batch.topic_ids))

    def set_threshold(self, neutral: ZeroShotBatch, stances: ZeroShotBatch) -> None:
        """Each encoder's verdicts have their own range, which plain cases show."""
        low, high = (torch.maximum(*self._judge(one)).mean() for one in (neutral, stances))
        self.threshold.copy_(low.lerp(high, _THRESHOLD))

    def score_roles(self, batch: ZeroShotBatch) -> Tensor:
        """Return logits for favor, against and neutral, from no labels."""
        favor, against = self._judge(batch)
        side = self.rule.side_slope * (favor - against)
        evidence = torch.maximum(favor, against) - self.threshold
        if batch.similarity is not None:
            evidence += self.rule.similarity_bonus * (batch.similarity - self.rule.usual_similarity)
        return torch.stack([side, -side, side.abs() - self.rule.neutral_slope * evidence], dim=1)

    def _judge(self, batch: ZeroShotBatch) -> tuple[Tensor, Tensor]:
        favor, against = self.head(batch.pairs).unbind(1)
        return favor + self.rule.favor_bonus, against

    def describe(self, batch: ZeroShotBatch) -> tuple[Tensor, Tensor, Tensor]:
        """Return the roles' logits, the features for all topics, and those for the row's own."""
        roles = self.score_roles(batch)
        one = torch.full((len(roles), 1), self.rule.plain_gain)
        similarity = 0 * one if batch.similarity is None else batch.similarity[:, None]
        shared = [
            self.rule.plain_gain * roles,
            one,
            self.rule.similarity_gain * (similarity - self.rule.usual_similarity),
            self.rule.pair_gain * (batch.pairs.flatten(1) - self.center) / self.scale,
        ]
        own = torch.cat([one, self.rule.word_gain * batch.texts], dim=1)
        return roles, torch.cat(shared, dim=1), own * (batch.topic_ids > 0)[:, None]

    def classify(self, roles: Tensor, shared: Tensor, own: Tensor, topic_ids: Tensor) -> Tensor:
        for_each_topic = (own @ self.by_topic.flatten(1)).view(len(own), *self.by_topic.shape[1:])
        correction = shared @ self.shared + for_each_topic[torch.arange(len(own)), topic_ids]
        return roles @ self.role_of_class + self.offsets + correction
