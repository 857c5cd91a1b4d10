"""Where and how a model runs, as opposed to what it has learned."""

import os
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import torch
from joblib import Memory

from skstance._progress import Verbose


@dataclass(frozen=True)
class Runtime:
    device: torch.device
    dtype: torch.dtype
    cache_folder: Path | None
    verbose: Verbose

    @classmethod
    def resolve(
        cls,
        device: str = "auto",
        precision: str = "auto",
        memory: str | os.PathLike[str] | Memory | None = None,
        verbose: Verbose = "auto",
        cpu_will_do: bool = False,
    ) -> Self:
        """`cpu_will_do` is for a fitted model, which may have left its GPU behind."""
        chosen = _choose_device(device, cpu_will_do)
        if precision == "auto":
            precision = "bfloat16" if has_fast_bfloat16(chosen) else "float32"
        folder = memory.location if isinstance(memory, Memory) else memory
        return cls(
            chosen,
            getattr(torch, precision),
            None if folder is None else Path(folder).expanduser(),
            verbose,
        )


def _choose_device(name: str, cpu_will_do: bool) -> torch.device:
    counts = {
        "cuda": torch.cuda.device_count() if torch.cuda.is_available() else 0,
        "mps": int(torch.backends.mps.is_available()),
        "cpu": 1,
    }
    present = [kind for kind, count in counts.items() if count]
    numbered = [f"{kind}:{index}" for kind in present for index in range(counts[kind])]
    if name != "auto" and name not in present + numbered:
        if cpu_will_do and name.partition(":")[0] in counts:
            warnings.warn(f"device={name!r} is not available here; using the CPU.", stacklevel=6)
            return torch.device("cpu")
        raise ValueError(f"device={name!r} is not available here. Use 'auto' or one of {present}.")
    return torch.device(present[0] if name == "auto" else name)


def has_fast_bfloat16(device: torch.device) -> bool:
    """Emulated bfloat16 runs anywhere, but several times slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    if device.type == "mps":
        return torch.backends.mps.is_macos_or_newer(14, 0)
    return torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
