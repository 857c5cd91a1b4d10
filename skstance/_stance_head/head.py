"""The torch module, and how its verdicts become a classifier's classes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import log_softmax, softmax
from torch import Tensor

from skstance._input.roles import ROLES, Roles, complete_roles, find_roles
from skstance._nn.stored import StoredModule
from skstance._training.convex import fit_logistic

# Evidence of roles is read cautiously, since the head may be too sure on the user's kind of post.
_CAUTION = 0.5
LEAST_TRUST = 0.5
# It takes some dozens of labels to overrule the head.
_PENALTY_OF_DOUBT = 10.0


@dataclass(frozen=True)
class HeadShape:
    n_features: int
    n_classes: int


class StanceHead(StoredModule):
    """Reads a pair's summary: its last vector, and means of its two sides in middle layers."""

    center: Tensor
    scale: Tensor
    weight: Tensor
    bias: Tensor
    # Added to neutral's logit: a constant, and slopes on how far `relate` lies below and above 0.
    # A text far from its topic is on something else, and one very near it often just reports it.
    by_similarity: Tensor
    cosines: (
        Tensor  # the sentence encoder's mean on related pairs, and its lead over unrelated ones
    )
    role_of_class: Tensor

    def __init__(self, config: HeadShape) -> None:
        super().__init__()
        self.config, size = config, config.n_features
        sizes = {"center": [size], "scale": [size], "weight": [size, len(ROLES)]}
        sizes |= {"bias": [len(ROLES)], "by_similarity": [3], "cosines": [2]}
        for name, dimensions in (sizes | {"role_of_class": [len(ROLES), config.n_classes]}).items():
            self.register_buffer(name, torch.zeros(dimensions))

    def standardize(self, summaries: Tensor) -> Tensor:
        """Return features of a length of about 1."""
        return (summaries - self.center) / self.scale

    def relate(self, similarity: Tensor) -> Tensor:
        """Put the cosines of text and topic on one scale, whatever encoder they come from."""
        return ((similarity - self.cosines[0]) / self.cosines[1]).clamp(-1.5, 1.5)

    def score_roles(self, summaries: Tensor, similarity: Tensor | None = None) -> Tensor:
        """Return centred logits for favor, against and neutral."""
        favor, against, neutral = (self.standardize(summaries) @ self.weight + self.bias).unbind(1)
        if similarity is not None:
            (constant, below, above), nearness = self.by_similarity, self.relate(similarity)
            neutral = neutral + constant + below * (-nearness).relu() + above * nearness.relu()
        logits = torch.stack([favor, against, neutral], dim=1)
        return logits - logits.mean(1, keepdim=True)

    @property
    def is_trusted(self) -> bool:
        """Whether it knows something of every class, and the labels have not overruled it."""
        return bool(self.role_of_class.sum(0).min() > LEAST_TRUST)

    def assign_classes(
        self, classes: NDArray[Any], roles: Roles, verdicts: Tensor, targets: NDArray[np.float64]
    ) -> Roles:
        """Complete the roles from the verdicts on labelled rows. Unclear evidence still counts."""

        def evidence(candidates: list[Roles]) -> NDArray[np.float64]:
            # The last stands for classes that have nothing to do with stance.
            no_roles: Roles = [None] * len(roles)
            matrices = np.array([_as_matrix(one) for one in [*candidates, no_roles]])
            chances = log_softmax(_CAUTION * verdicts.numpy() @ matrices, axis=-1)
            return softmax((chances * targets).sum((1, 2)))[:-1]

        if None in roles:
            roles = find_roles(classes, evidence=evidence)
        matrix = _as_matrix(roles)
        if candidates := complete_roles(roles):
            named = np.array([role is not None for role in roles])
            blend = np.tensordot(evidence(candidates), list(map(_as_matrix, candidates)), 1)
            matrix = np.where(named, matrix, blend)
        self.role_of_class.copy_(torch.from_numpy(matrix))
        return roles


def measure_trust(
    logits: Tensor, targets: NDArray[np.float64], weights: NDArray[np.float64]
) -> float:
    """Return the factor, up to 1, with which a head's logits fit the labels best."""
    change = torch.zeros((), requires_grad=True)
    fit_logistic(
        lambda: (1 + change) * logits, targets, weights, [change], [change], _PENALTY_OF_DOUBT
    )
    return (1 + change).clamp(0, 1).item()


def _as_matrix(roles: Roles) -> NDArray[np.float64]:
    return np.array([[role == name for role in roles] for name in ROLES], dtype=float)
