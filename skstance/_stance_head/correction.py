"""What labels add to the stance head's verdicts: a linear model that is safe with very few."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import normalize

from skstance._input.roles import ROLES
from skstance._nn.stored import StoredModule
from skstance._stance_head.head import HeadShape, StanceHead
from skstance._training.convex import fit_logistic
from skstance._training.examples import Examples


@dataclass(frozen=True)
class Gains:
    """How freely each kind of feature may correct the verdicts, under one penalty."""

    plain_gain: float
    pair_gain: float
    similarity_gain: float
    word_gain: float


# Chosen for 16 to 128 labels, on SemEval's training split and the even rows of the dev sets.
GAINS = Gains(plain_gain=0.15, pair_gain=1.0, similarity_gain=0.3, word_gain=1.1)
# A linear model gains little from more.
MOST_ROWS = 8192
# With so many labels, a network has half of the say. Chosen on the dev sets.
_LABELS_FOR_HALF = 200


@dataclass(frozen=True)
class CorrectionConfig:
    head: HeadShape
    text_size: int  # 0 without a sentence encoder
    n_topics: int
    gains: Gains


class Features(NamedTuple):
    verdicts: Tensor  # the head's logits for the roles
    shared: Tensor  # these have weights for all topics
    own: Tensor  # and these for the row's own
    topic_ids: Tensor

    def take(self, rows: NDArray[np.intp]) -> Features:
        return Features(*(part[torch.from_numpy(rows)] for part in self))


class Correction(StoredModule):
    def __init__(self, config: CorrectionConfig) -> None:
        super().__init__()
        self.config, n_classes = config, config.head.n_classes
        self.shared = nn.Parameter(torch.zeros(len(ROLES) + 2 + config.head.n_features, n_classes))
        self.by_topic = nn.Parameter(torch.zeros(1 + config.text_size, config.n_topics, n_classes))
        # Only `fit` moves them, and no training loop around it.
        self.requires_grad_(False)

    def describe(
        self,
        head: StanceHead,
        summaries: Tensor,
        similarity: Tensor | None,
        texts: Tensor | None,
        topic_ids: Tensor,
    ) -> Features:
        """`similarity` and `texts` are a sentence encoder's, if there is one."""
        gains, verdicts = self.config.gains, head.score_roles(summaries, similarity)
        one = verdicts.new_full((len(verdicts), 1), gains.plain_gain)
        relatedness = 0 * one if similarity is None else head.relate(similarity)[:, None]
        shared = [
            gains.plain_gain * verdicts,
            one,
            gains.similarity_gain * relatedness,
            gains.pair_gain * head.standardize(summaries),
        ]
        own = one if texts is None else torch.cat([one, gains.word_gain * normalize(texts)], dim=1)
        own = own * (topic_ids > 0)[:, None]
        return Features(verdicts, torch.cat(shared, dim=1), own, topic_ids)

    def forward(self, features: Features) -> Tensor:
        _, shared, own, topic_ids = features
        for_each_topic = (own @ self.by_topic.flatten(1)).view(len(own), *self.by_topic.shape[1:])
        own_topic = topic_ids[:, None, None].expand(-1, 1, self.by_topic.shape[2])
        return shared @ self.shared + for_each_topic.gather(1, own_topic)[:, 0]

    def fit(
        self,
        head: StanceHead,
        features: Features,
        targets: NDArray[np.float64],
        weights: NDArray[np.float64],
        penalty: float = 1.0,
    ) -> None:
        start, learned = features.verdicts @ head.role_of_class, [*self.parameters()]
        self.requires_grad_(True)
        fit_logistic(lambda: start + self(features), targets, weights, learned, learned, penalty)
        self.requires_grad_(False)

    def scale(self, factor: float) -> None:
        for weight in self.parameters():
            weight.mul_(factor)


def trust_a_network(examples: Examples) -> float:
    """Return its share of the say. It fits a few labels by accident; the correction does not."""
    n_labels = len(np.unique(examples.origins[examples.labeled_training_rows()]))
    return n_labels / (n_labels + _LABELS_FOR_HALF)
