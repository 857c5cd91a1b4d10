"""Which classes the zero-shot classifier answers with."""

from collections.abc import Mapping
from typing import Any

from skstance._input.labels import read_labels
from skstance._input.roles import DEFAULT_LABELS

_SMALL_SAMPLE = 100


def choose_labels(labels: Mapping[str, Any] | None, y: Any) -> Mapping[str, Any] | None:
    """Return each role's label, or None where the classes are just those of y."""
    if labels is not None or y is None:
        return DEFAULT_LABELS if labels is None else labels
    # A small sample may lack one side, which the encoder can find all the same.
    given = read_labels(y).tolist()
    lacks_a_side = set(given) in ({"FAVOR", "NONE"}, {"AGAINST", "NONE"})
    return DEFAULT_LABELS if lacks_a_side and len(given) < _SMALL_SAMPLE else None
