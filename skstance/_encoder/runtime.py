"""Where and how a model runs, as opposed to what it has learned."""

import os
import re
import threading
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch
from joblib import Memory

from skstance._utils.disk import find_folder
from skstance._utils.messages import warn
from skstance._utils.parameters import Verbose

CPU = torch.device("cpu")
# What a private call raises once it is removed or changed.
GONE = AttributeError, RuntimeError, TypeError

_mps_lock = threading.RLock()


@dataclass(frozen=True)
class Runtime:
    device: torch.device
    dtype: torch.dtype
    cache_folder: Path | None
    verbose: Verbose
    wants_int8: bool = False  # in linear layers that are not being trained, where the CPU can

    @classmethod
    def resolve(
        cls,
        device: str = "auto",
        precision: str = "auto",
        memory: str | os.PathLike[str] | Memory | None = None,
        verbose: Verbose = "auto",
        cpu_will_do: bool = False,
        may_quantize: bool = False,
    ) -> Self:
        """`cpu_will_do` is for a fitted model, which may have left its GPU behind."""
        chosen = _choose_device(device, cpu_will_do)
        if precision == "auto":
            precision = (
                "bfloat16" if has_fast_bfloat16(chosen) else "int8" if may_quantize else "float32"
            )
        dtype = torch.bfloat16 if precision == "bfloat16" else torch.float32
        wants_int8 = precision == "int8" and chosen == CPU
        return cls(chosen, dtype, find_folder(memory), verbose, wants_int8)


def turn_on(device: torch.device) -> AbstractContextManager[Any]:
    """Wait for the device. MPS aborts the process when two threads use it at once."""
    return _mps_lock if device.type == "mps" else nullcontext()


def _count_devices() -> dict[str, int]:
    return {
        "cuda": torch.cuda.device_count() if torch.cuda.is_available() else 0,
        "mps": int(torch.backends.mps.is_available()),
        "cpu": 1,
    }


def _choose_device(name: str, cpu_will_do: bool) -> torch.device:
    counts = _count_devices()
    present = [kind for kind, count in counts.items() if count]
    numbered = [f"{kind}:{index}" for kind in present for index in range(counts[kind])]
    if name == "auto":
        return next(one for one in map(torch.device, present) if not _find_fault(one))
    is_present = name in present + numbered
    if is_present and not (fault := _find_fault(torch.device(name))):
        return torch.device(name)
    problem = f"device={name!r} " + (f"fails ({fault})" if is_present else "is not available here")
    if cpu_will_do and name.partition(":")[0] in counts:
        warn(f"{problem}; using the CPU.")
        return CPU
    raise ValueError(f"{problem}. Use 'auto' or one of {present}.")


def _find_fault(device: torch.device) -> str | None:
    """A GPU that this build of torch has no code for calls itself available, and then fails."""
    try:
        with turn_on(device):
            square = torch.ones(2, 2).to(device)
            (square @ square).tanh().cpu()
    except RuntimeError as error:
        return str(error).partition("\n")[0] or repr(error)
    return None


def has_fast_bfloat16(device: torch.device) -> bool:
    """Emulated bfloat16 runs anywhere, but several times slower than float32."""
    if device.type == "cuda":
        return bool(torch.version.hip) or torch.cuda.get_device_capability(device) >= (8, 0)
    if device.type == "mps":
        # M1 and M2 emulate it. An older torch does not tell the chip.
        with suppress(*GONE):
            chip = re.search(r"Apple M(\d+)", torch.backends.mps.get_name())
            return bool(chip and int(chip[1]) >= 3 and torch.backends.mps.is_macos_or_newer(14, 0))
        return False
    with suppress(*GONE):
        return (
            torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
        )
    with suppress(*GONE):
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return False
