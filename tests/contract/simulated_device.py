"""A second torch device that computes on the CPU, and refuses what CUDA or MPS would.

It rests on an experimental part of torch and patches others, so it needs a process of its own.
"""

import torch
import torch._dynamo  # It checks a function that is patched below.
from torch.utils import backend_registration
from torch.utils._pytree import tree_leaves, tree_map

from skstance._encoder import batching, runtime

NAME = "simulated"
aten = torch.ops.aten
# These take tensors of both devices on a real GPU too.
CROSSING = {
    *(aten.copy_, aten._to_copy, aten.to, aten.type_as, aten.lstm),
    *(aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_),
    *(aten._pack_padded_sequence, aten._pad_packed_sequence),
}
operations_run = []


class Backend(backend_registration._DummyBackendModule):
    def get_rng_state(self, device):
        return torch.zeros(1, dtype=torch.uint8)

    def set_rng_state(self, state, device):
        pass


backend_registration._setup_privateuseone_for_python_backend(NAME, Backend())
DEVICE = torch.device(NAME, 0)


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, host):
        if host.dtype == torch.float64:
            raise TypeError("MPS has no float64.")
        layout = {"strides": host.stride(), "storage_offset": host.storage_offset()}
        tensor = cls._make_wrapper_subclass(
            cls, host.shape, dtype=host.dtype, device=DEVICE, **layout
        )
        tensor.host = host
        return tensor

    def tolist(self):
        return self.host.tolist()

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        if operation is aten._has_compatible_shallow_copy_type.default:
            return False
        tensors = [one for one in tree_leaves((args, kwargs)) if isinstance(one, torch.Tensor)]
        refuse_what_a_gpu_would(operation, args, tensors)
        operations_run.append(str(operation))
        if operation in LSTM_CELL:
            return tuple(map(OnDevice, LSTM_CELL[operation](*map(on_host, args))))
        if torch.is_inference_mode_enabled():
            parts = operation.decompose(*args, **kwargs)
            if parts is not NotImplemented:
                return parts
        is_leaving = getattr(kwargs.get("device"), "type", None) == "cpu"
        if "device" in kwargs:
            kwargs["device"] = torch.device("cpu")
        result = operation(*tree_map(on_host, args), **tree_map(on_host, kwargs))
        changed = {id(on_host(one)): one for one in tensors if operation._schema.is_mutable}

        def to_device(value):
            if is_leaving or not isinstance(value, torch.Tensor):
                return value
            with torch.inference_mode(value.is_inference()):
                return changed[id(value)] if id(value) in changed else OnDevice(value)

        if operation is aten._pack_padded_sequence.default:
            return to_device(result[0]), result[1]
        return tree_map(to_device, result)


def on_host(value):
    return value.host if isinstance(value, OnDevice) else value


def refuse_what_a_gpu_would(operation, args, tensors):
    kind = operation.overloadpacket
    has_strays = any(one.dim() and not isinstance(one, OnDevice) for one in tensors)
    indexes_host = kind in (aten.index, aten.index_put_) and not isinstance(args[0], OnDevice)
    if indexes_host or (has_strays and kind not in CROSSING):
        raise RuntimeError(f"{operation} got tensors of two devices.")
    if kind in (aten.index_add, aten.index_add_) and len(on_host(args[2]).unique()) < len(args[2]):
        raise RuntimeError("CUDA adds to a repeated index in any order, so results would vary.")


def lstm_step(from_input, from_hidden, cell, input_bias, hidden_bias):
    enter, keep, new, show = (from_input + from_hidden + input_bias + hidden_bias).chunk(4, 1)
    enter, keep, new, show = gates = enter.sigmoid(), keep.sigmoid(), new.tanh(), show.sigmoid()
    next_cell = keep * cell + enter * new
    return show * next_cell.tanh(), next_cell, torch.cat(gates, 1)


def lstm_step_backward(of_hidden, of_cell, cell, next_cell, gates, has_bias):
    (enter, keep, new, show), shown = gates.chunk(4, 1), next_cell.tanh()
    of_hidden, of_cell = (0 if one is None else one for one in (of_hidden, of_cell))
    of_cell = of_cell + of_hidden * show * (1 - shown**2)
    of_gates = [
        of_cell * new * enter * (1 - enter),
        of_cell * cell * keep * (1 - keep),
        of_cell * enter * (1 - new**2),
        of_hidden * shown * show * (1 - show),
    ]
    return torch.cat(of_gates, 1), of_cell * keep, torch.cat(of_gates, 1).sum(0)


# Off the CPU, torch's LSTM calls these, which the CPU lacks.
LSTM_CELL = {
    aten._thnn_fused_lstm_cell.default: lstm_step,
    aten._thnn_fused_lstm_cell_backward_impl.default: lstm_step_backward,
}


def making_on_device(operation):
    return lambda *args, **kwargs: OnDevice(operation(*args, **kwargs | {"device": "cpu"}))


def copy_across(source, target, non_blocking=False):
    on_host(target).copy_(on_host(source))
    return target


class HostGenerator(torch.Generator):
    def __new__(cls, device="cpu"):
        return HostGenerator.__base__("cpu")


library = torch.library.Library("aten", "IMPL", "PrivateUse1")
library.impl("_copy_from", copy_across)
for factory in (
    *(aten.empty.memory_format, aten.empty_strided.default, aten.eye.default, aten.eye.m),
    *(aten.arange.default, aten.arange.start, aten.arange.start_step),
):
    library.impl(factory, making_on_device(factory))

torch.Generator = HostGenerator
torch.nn.LSTM.flatten_parameters = lambda self: None
torch._has_compatible_shallow_copy_type = lambda a, b: type(a.data) is type(b.data) is torch.Tensor
batching.TOKENS_PER_BATCH[NAME] = batching.TOKENS_PER_BATCH["cuda"]
runtime._count_devices = lambda: {NAME: 1, "cpu": 1}
