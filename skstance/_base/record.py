"""A model's method as data that JSON can hold."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator

Record = dict[str, Any]

# They shape no answer, and may name a private folder.
_UNRECORDED = "memory", "verbose", "api_key_variable"
_FITTED = "classes label_roles language preprocessor n_asked agreement threshold share"


def record_model(model: Any) -> Record:
    """A classifier's `_describe` adds what its parameters leave open."""
    if isinstance(model, FrozenEstimator):
        return record_model(model.estimator)
    if hasattr(model, "best_estimator_"):
        return record_model(model.best_estimator_)
    if hasattr(model, "steps"):
        return record_model(model[-1]) | {
            "earlier_steps": _plain([one for _, one in model.steps[:-1]])
        }
    if not hasattr(model, "get_params"):
        return {"class": _plain(model)}
    fitted = {
        name: getattr(model, f"{name}_") for name in _FITTED.split() if hasattr(model, f"{name}_")
    }
    return _plain(model) | _plain(
        fitted | (model._describe() if hasattr(model, "_describe") else {})
    )


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float):
        return value if np.isfinite(value) else None
    if isinstance(value, str | int | None):
        return value
    if isinstance(value, Mapping):
        return {str(key): _plain(one) for key, one in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if hasattr(value, "get_params"):
        given = value.get_params(deep=False).items()
        kept = {name: one for name, one in given if name not in _UNRECORDED}
        return {"class": type(value).__name__, "parameters": _plain(kept)}
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return getattr(value, "__name__", type(value).__name__)
