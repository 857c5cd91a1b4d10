"""Seeding torch without disturbing the rest of the process."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

# torch's generators belong to the process, so threads must take turns with them.
_lock = threading.RLock()
_CPU = torch.device("cpu")


def draw_seed(random_state: int | np.random.RandomState | None) -> int:
    """Return a seed for one fit. None draws afresh, and leaves numpy's global state alone."""
    if not isinstance(random_state, np.random.RandomState):
        random_state = np.random.RandomState(random_state)
    return int(random_state.randint(2**31 - 1))


@contextmanager
def seeded(seed: int, device: torch.device = _CPU) -> Iterator[None]:
    """Seed the CPU's and the device's generators, and put their states back afterwards."""
    gpus = [] if device.type == "cpu" else [device]
    with _lock, torch.random.fork_rng(gpus, device_type=device.type):
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            state = torch.Generator(gpu).manual_seed(seed).get_state()
            torch.get_device_module(gpu).set_rng_state(state, gpu)
        yield
