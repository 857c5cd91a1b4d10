"""Faster linear layers for a frozen encoder on a CPU, from the oneDNN library inside torch."""

import torch
from torch import Tensor, nn

from skstance._encoder.batching import TOKENS_PER_BATCH
from skstance._encoder.runtime import has_fast_bfloat16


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


def can_pack(device: torch.device, dtype: torch.dtype) -> bool:
    if device.type != "cpu" or not torch.backends.mkldnn.is_available():
        return False
    is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return is_x86 and (dtype == torch.float32 or has_fast_bfloat16(device))


def pack_linear_layers(model: nn.Module) -> None:
    for name, layer in list(model.named_modules()):
        if type(layer) is nn.Linear:
            parent, _, child = name.rpartition(".")
            setattr(model.get_submodule(parent), child, _PackedLinear(layer))
