"""A torch module as plain data, and back."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import torch

from skstance._reproducibility import seeded


def pack_module(module: Any) -> dict[str, Any]:
    weights = {name: weight.cpu().numpy() for name, weight in module.state_dict().items()}
    return {"config": asdict(module.config), "weights": weights}


def unpack_module(packed: dict[str, Any], build: Callable[..., torch.nn.Module]) -> torch.nn.Module:
    with seeded(0):
        module = build(**packed["config"])
    module.load_state_dict({name: torch.tensor(array) for name, array in packed["weights"].items()})
    return module.eval()
