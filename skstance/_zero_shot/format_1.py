"""What models stored in format 1 have in place of a stance head: a rule on two verdicts."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from transformers.activations import get_activation

from skstance._input.roles import ROLES


@dataclass(frozen=True)
class RuleConfig:
    width: int
    n_verdicts: int
    activation: str
    favor_bonus: float
    similarity_bonus: float
    usual_similarity: float
    side_slope: float
    neutral_slope: float


class VerdictRule(nn.Module):
    """It has the methods of a `StanceHead`, and reads the vectors for favor and for against."""

    threshold: Tensor
    center: Tensor
    scale: Tensor
    role_of_class: Tensor

    def __init__(self, config: RuleConfig, n_classes: int) -> None:
        super().__init__()
        self.config, width = config, config.width
        self.hidden, self.output = nn.Linear(width, width), nn.Linear(width, config.n_verdicts)
        sizes = {"threshold": [], "center": [2 * width], "scale": []}
        for name, size in (sizes | {"role_of_class": [len(ROLES), n_classes]}).items():
            self.register_buffer(name, torch.zeros(size))

    def standardize(self, summaries: Tensor) -> Tensor:
        return (summaries - self.center) / self.scale

    def relate(self, similarity: Tensor) -> Tensor:
        return similarity - self.config.usual_similarity

    def score_roles(self, summaries: Tensor, similarity: Tensor | None) -> Tensor:
        rule, hidden = self.config, self.hidden(summaries.unflatten(1, (2, -1)))
        scores = self.output(get_activation(rule.activation)(hidden))
        favor, against = (scores[..., 0] - scores[..., 1:].logsumexp(-1)).unbind(1)
        favor = favor + rule.favor_bonus
        side = rule.side_slope * (favor - against)
        evidence = torch.maximum(favor, against) - self.threshold
        if similarity is not None:
            evidence += rule.similarity_bonus * self.relate(similarity)
        return torch.stack([side, -side, side.abs() - rule.neutral_slope * evidence], dim=1)
