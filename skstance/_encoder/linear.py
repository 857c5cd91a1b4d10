"""Faster linear layers for a frozen encoder on a CPU, from the oneDNN library inside torch."""


import torch
from torch import Tensor, nn

from skstance._encoder.batching import TOKENS_PER_BATCH


class _PackedLinear(nn.Module):
    """Its weight is laid out for the CPU once, where nn.Linear does that in every call."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(
            layer.weight.detach(), TOKENS_PER_BATCH["cpu"]
        )
        self.bias = layer.bias

    def forward(self, states: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(states, self.packed, self.bias, "none", [], "")


def pack_linear_layers(model: nn.Module) -> None:
    """Swap in packed layers, which give the same results, for a model in bfloat16."""
    for name, layer in list(model.named_modules()):
        if type(layer) is nn.Linear:
            parent, _, child = name.rpartition(".")
            setattr(model.get_submodule(parent), child, _PackedLinear(layer))
