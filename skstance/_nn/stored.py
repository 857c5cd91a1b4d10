"""A torch module as plain data, and back."""

from typing import Any, get_type_hints

import torch

from skstance._encoder.reproducibility import seeded
from skstance._storage.plain import converter


class StoredModule(torch.nn.Module):
    """It is built from one dataclass, its `config`, which holds all but its weights."""

    config: Any


def _pack(module: StoredModule) -> dict[str, Any]:
    weights = {name: weight.cpu().numpy() for name, weight in module.state_dict().items()}
    return {"config": converter.unstructure(module.config), "weights": weights}


def _unpack(packed: dict[str, Any], kind: Any) -> StoredModule:
    config = converter.structure(packed["config"], get_type_hints(kind.__init__)["config"])
    with seeded(0):
        module = kind(config)
    module.load_state_dict({name: torch.tensor(array) for name, array in packed["weights"].items()})
    return module.eval()


converter.register_unstructure_hook(StoredModule, _pack)
converter.register_structure_hook(StoredModule, _unpack)
