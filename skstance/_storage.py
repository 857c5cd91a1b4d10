"""What makes a pickled estimator plain data."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import torch

from skstance._reproducibility import seeded

FORMAT_VERSION = 1


def check_format(version: int) -> int:
    """Refuse a model from the future. Pickles call this by name, so it must never move."""
    if version > FORMAT_VERSION:
        raise ValueError(
            f"This model is stored in format {version}, and this release of skstance reads up to "
            f"format {FORMAT_VERSION}. Upgrade skstance."
        )
    return version


class FormatStamp:
    """Placed first in a pickle, it is checked before anything else is rebuilt."""

    def __init__(self) -> None:
        self.version = FORMAT_VERSION

    def __reduce__(self) -> tuple[Any, ...]:
        return check_format, (self.version,)


def pack_module(module: Any) -> dict[str, Any]:
    weights = {name: weight.cpu().numpy() for name, weight in module.state_dict().items()}
    return {"config": asdict(module.config), "weights": weights}


def unpack_module(packed: dict[str, Any], build: Callable[..., torch.nn.Module]) -> torch.nn.Module:
    with seeded(0):
        module = build(**packed["config"])
    module.load_state_dict({name: torch.tensor(array) for name, array in packed["weights"].items()})
    return module.eval()
