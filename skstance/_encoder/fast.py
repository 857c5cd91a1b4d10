"""The fast paths. They lean on private parts of torch and transformers, so each is optional."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

import torch
from torch import Tensor, nn

from skstance._encoder.batching import TOKENS_PER_BATCH
from skstance._encoder.families import STACKED, find_last_attention_output
from skstance._encoder.runtime import GONE, Runtime, has_fast_bfloat16
from skstance._utils.caches import on_clear

# Building the top of an encoder may run its lower layers, and so build those.
_lock = threading.RLock()
# Not an attribute of the model, which threads share.
_kept_tokens: ContextVar[int | None] = ContextVar("kept_tokens", default=None)
# Held outside their owners, since packed weights can be neither copied nor stored.
_last_used: WeakKeyDictionary[object, nn.Module] = WeakKeyDictionary()
_models: WeakValueDictionary[object, nn.Module] = WeakValueDictionary()
on_clear(_last_used.clear)
on_clear(_models.clear)


def get_fast_model(
    owner: object,
    contents: object,
    runtime: Runtime,
    build: Callable[[], Any],
) -> nn.Module:
    """Return a model that can only predict. Owners of equal `contents` share it while they live."""
    key = contents, runtime.device, runtime.dtype
    with _lock:
        if (model := _models.get(key)) is None:
            model = build()
            # Some other families read their linear layers' weights directly.
            if model.config.model_type in STACKED and can_pack(runtime.device, runtime.dtype):
                pack_linear_layers(model)
            model.to(runtime.device).eval().requires_grad_(False)
        _last_used[owner] = _models[key] = model
    return model


def allow_fewer_last_tokens(model: nn.Module) -> None:
    if step := find_last_attention_output(model):
        step.register_forward_pre_hook(_drop_tokens)


@contextmanager
def keeping_first_tokens(n_tokens: int | None) -> Iterator[None]:
    """After the last attention each token is on its own, so those that nothing reads can go."""
    token = _kept_tokens.set(n_tokens)
    try:
        yield
    finally:
        _kept_tokens.reset(token)


def _drop_tokens(module: nn.Module, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    return tuple(states[:, : _kept_tokens.get()] for states in inputs)


def without_random_weights() -> AbstractContextManager[Any]:
    with suppress(ImportError):
        from transformers.initialization import no_init_weights

        return no_init_weights()
    return nullcontext()


class _PackedLinear(nn.Module):
    """oneDNN lays its weight out for the CPU once, where nn.Linear does that in every call."""

    def __init__(self, layer: nn.Linear, activation: str = "none") -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(
            layer.weight.detach(), TOKENS_PER_BATCH["cpu"]
        )
        self.bias, self.activation = layer.bias, activation

    def forward(self, states: Tensor) -> Tensor:
        approximation = "none" if self.activation == "gelu" else ""
        return torch.ops.mkldnn._linear_pointwise(
            states, self.packed, self.bias, self.activation, [], approximation
        )


def can_pack(device: torch.device, dtype: torch.dtype) -> bool:
    """Return whether packing is faster here, and gives the right result on a small case."""
    if device.type != "cpu" or not (dtype == torch.float32 or has_fast_bfloat16(device)):
        return False
    with suppress(*GONE), torch.no_grad():
        states = torch.linspace(-1, 1, 16, dtype=dtype).view(4, 4)
        layer: Any = nn.Linear(4, 4, device="meta")
        layer.weight, layer.bias = nn.Parameter(states), nn.Parameter(states[0])
        packed, plain = _PackedLinear(layer, "gelu")(states), nn.functional.gelu(layer(states))
        is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
        return is_x86 and torch.allclose(packed, plain, atol=0.02)
    return False


def pack_linear_layers(model: nn.Module) -> None:
    for block in list(model.modules()):
        # Fused, the widest states are written once and not twice.
        is_fused = type(getattr(block, "intermediate_act_fn", None)).__name__ == "GELUActivation"
        for name, layer in list(block.named_children()):
            if type(layer) is nn.Linear:
                setattr(block, name, _PackedLinear(layer, "gelu" if is_fused else "none"))
                if is_fused:
                    block.intermediate_act_fn = nn.Identity()
