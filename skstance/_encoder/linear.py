"""Faster linear layers for a frozen encoder on a CPU, from the oneDNN library inside torch."""

from typing import Any

import torch
from torch import Tensor, nn

from skstance._encoder.batching import TOKENS_PER_BATCH

# Some other kinds read their linear layers' weights directly.
_KINDS = ("bert", "deberta-v2", "distilbert", "mpnet", "roberta", "xlm-roberta")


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


def pack_linear_layers(model: Any) -> None:
    """Swap in packed layers where the CPU has bfloat16. The results are the same."""
    if model.config.model_type in _KINDS and torch.cpu._is_avx512_bf16_supported():
        for name, layer in list(model.named_modules()):
            if type(layer) is nn.Linear and layer.weight.dtype == torch.bfloat16:
                parent, _, child = name.rpartition(".")
                setattr(model.get_submodule(parent), child, _PackedLinear(layer))
