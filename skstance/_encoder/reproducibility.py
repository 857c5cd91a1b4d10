"""Getting the same numbers from torch every time, without disturbing the rest of the process."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from skstance._encoder.runtime import CPU

# torch's generators and settings belong to the process, so threads must take turns with them.
_lock = threading.RLock()
_LOG_OF_SOFTMAX: dict[Any, Any] = {
    torch.softmax: torch.log_softmax,
    torch.nn.functional.softmax: torch.nn.functional.log_softmax,
}


@contextmanager
def seeded(seed: int, device: torch.device = CPU) -> Iterator[None]:
    """Seed the CPU's and the device's generators, and put their states back afterwards."""
    gpus = [] if device.type == "cpu" else [device]
    with _lock, torch.random.fork_rng(gpus, device_type=device.type):
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            state = torch.Generator(gpu).manual_seed(seed).get_state()
            torch.get_device_module(gpu).set_rng_state(state, gpu)
        yield


@contextmanager
def on_one_thread() -> Iterator[None]:
    """For light work whose sums round differently with each count of threads, and so of n_jobs."""
    with _lock:
        n_threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(n_threads)


class SameGradientsOnAnyThreads(TorchFunctionMode):
    """Rewrites the two steps of a transformer whose gradients vary with the count of threads.

    They vary in the last bit, but training in bfloat16 makes that a different model.
    """

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if func is torch.nn.functional.layer_norm and kwargs["bias"] is not None:
            return torch.addcmul(kwargs["bias"], func(*args, eps=kwargs["eps"]), kwargs["weight"])
        if func in _LOG_OF_SOFTMAX and args[0].dtype == torch.float32:
            return _LOG_OF_SOFTMAX[func](*args, **kwargs).exp()
        return func(*args, **kwargs)
