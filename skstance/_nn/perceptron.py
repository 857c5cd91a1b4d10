"""The small classifier that the papers put on a representation."""

from torch import nn


def two_layers(input_size: int, hidden_size: int, output_size: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(input_size, hidden_size), nn.ReLU(), nn.Linear(hidden_size, output_size)
    )
