"""The two baselines of TOAD's paper that read with conditional BiLSTMs."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from skstance._nn.attention import attend
from skstance._nn.bicond import Batch, ConditionalEncoder
from skstance._nn.perceptron import two_layers
from skstance._nn.stored import StoredModule


@dataclass(frozen=True)
class RecurrentConfig:
    input_size: int
    n_classes: int
    hidden_size: int
    dropout: float


class RecurrentOutput(NamedTuple):
    logits: Tensor


class Recurrent(StoredModule):
    def __init__(self, config: RecurrentConfig) -> None:
        super().__init__()
        self.config = config
        self.encoder = ConditionalEncoder(config.input_size, config.hidden_size)
        self.dropout = nn.Dropout(config.dropout)


class BiCond(Recurrent):
    """Augenstein et al. (2016): one tanh layer on the last state of each direction."""

    def __init__(self, config: RecurrentConfig) -> None:
        super().__init__(config)
        self.classifier = nn.Linear(2 * config.hidden_size, config.n_classes)

    def forward(self, batch: Batch) -> RecurrentOutput:
        forward, backward = self.encoder(batch)[0].chunk(2, dim=-1)
        rows = torch.arange(len(forward), device=forward.device)
        final = torch.cat([forward[rows, batch.texts.lengths - 1], backward[:, 0]], dim=-1)
        return RecurrentOutput(self.classifier(self.dropout(final)).tanh())


class CrossNet(Recurrent):
    """Xu et al. (2018): self-attention over the text's states, then a perceptron."""

    def __init__(self, config: RecurrentConfig) -> None:
        super().__init__(config)
        width = 2 * config.hidden_size
        self.attention = nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 1))
        self.classifier = two_layers(width, width, config.n_classes)

    def forward(self, batch: Batch) -> RecurrentOutput:
        states = self.encoder(batch)[0]
        aspect, _ = attend(self.attention(states)[..., 0], states, batch.texts.mask)
        return RecurrentOutput(self.classifier(self.dropout(aspect)))
