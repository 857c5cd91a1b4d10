"""Linear layers in 8-bit integers, on the kernels of oneDNN and FBGEMM that come with torch.

Each token has its own scale, so no row sways another. A few channels of a transformer are huge, and
would take the others' precision: those stay in float32 (Dettmers et al., 2022).
"""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from skstance._encoder.batching import TOKENS_PER_BATCH
from skstance._encoder.families import STACKED
from skstance._encoder.reproducibility import on_one_thread
from skstance._encoder.runtime import GONE, Runtime
from skstance._utils.caches import cached

_OUTLIERS = 14
# After each row's bytes, FBGEMM writes its scale and its least value as two float32.
_TRAILER = 8
# Narrower products gain too little.
_LEAST_WIDTH = 256


class Int8Linear(nn.Module):
    def __init__(self, layer: nn.Linear, usual_inputs: Tensor) -> None:
        super().__init__()
        weight, center = layer.weight.detach(), usual_inputs.mean(0)
        self.outliers = (usual_inputs - center).abs().amax(0).topk(_OUTLIERS).indices
        self.kept = torch.ones_like(center).index_fill_(0, self.outliers, 0)
        self.shift = -center * self.kept
        rest = weight * self.kept
        # AVX2 adds neighbouring products in 16 bits, so a pair of weights must fit into one byte.
        reach = torch.maximum(rest.abs().amax(1), (rest[:, ::2] + rest[:, 1::2]).abs().amax(1))
        self.scales = reach.clamp(min=1e-12) / 127
        rounded = rest.div_(self.scales[:, None]).round_()
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        self.packed = torch.ops.onednn.qlinear_prepack(
            nn.functional.pad(rounded.to(torch.int8), (0, _TRAILER)),
            [TOKENS_PER_BATCH["cpu"], layer.in_features + _TRAILER],
        )
        bias = (0 if layer.bias is None else layer.bias.detach()) - weight @ self.shift
        # What the outliers, a row's least value and a constant add to the product.
        self.added = torch.vstack([weight[:, self.outliers].T, rounded.sum(1) * self.scales, bias])

    def forward(self, states: Tensor) -> Tensor:
        rows = states.reshape(-1, states.shape[-1])
        small = torch.ops.quantized.embedding_bag_byte_prepack(
            torch.addcmul(self.shift, rows, self.kept)
        )
        scale, least = small[:, -_TRAILER:].contiguous().view(torch.float32).split(1, dim=1)
        weights, as_floats = (self.packed, self.scales, self.zeros), (1.0, 0, torch.float32)
        product = torch.ops.onednn.qlinear_pointwise(
            small, 1.0, 0, *weights, None, *as_floats, "none", [], ""
        )
        large = rows.gather(1, self.outliers.expand(len(rows), -1))
        others = torch.cat([large, least, torch.ones_like(least)], dim=1)
        return product.mul_(scale).addmm_(others, self.added).unflatten(0, states.shape[:-1])


@cached(maxsize=1)
def can_quantize() -> bool:
    """Return whether this CPU has the kernels, and they give the right result on a small case."""
    if not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return False
    with suppress(*GONE), torch.no_grad():
        states = torch.arange(64 * 64.0).view(64, 64).sin()
        layer: Any = nn.Linear(64, 64, bias=False, device="meta")
        layer.weight = nn.Parameter(states.square().T - 0.4)
        return torch.allclose(Int8Linear(layer, states)(states), layer(states), atol=0.2)
    return False


def will_quantize(runtime: Runtime, family: str, width: int) -> bool:
    return runtime.wants_int8 and family in STACKED and width >= _LEAST_WIDTH and can_quantize()


def quantize_linear_layers(model: nn.Module, read_samples: Callable[[], object]) -> None:
    """`read_samples` runs the model on usual posts, which show each layer's outliers."""
    layers = {name: one for name, one in model.named_modules() if type(one) is nn.Linear}
    seen = defaultdict[str, list[Tensor]](list)

    def note(name: str, layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        # Tokens, and not a pooler's vector or a table of distances.
        if inputs[0].dim() == 3:
            seen[name].append(inputs[0].flatten(0, 1))

    hooks = [one.register_forward_pre_hook(partial(note, name)) for name, one in layers.items()]
    # Rounding to integers would turn the last digit of a sum into another model.
    with on_one_thread(), torch.no_grad():
        read_samples()
        for hook in hooks:
            hook.remove()
        for name in list(seen):
            if layers[name].in_features % 4 == 0:
                model.set_submodule(name, Int8Linear(layers[name], torch.cat(seen.pop(name))))
