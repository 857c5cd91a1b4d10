"""Telling which of three unnamed classes is which, from what a model calls plain cases."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from skstance._rows import Rows

_TOPIC = "the new stadium"
_PROBES = {
    "favor": [
        "I fully support the new stadium. Build it!",
        "The new stadium is a wonderful idea and I love it.",
        "So glad we are getting the new stadium, it will be great for everyone.",
        "I am voting yes to the new stadium.",
    ],
    "against": [
        "I strongly oppose the new stadium. Stop it!",
        "The new stadium is a terrible idea and I hate it.",
        "The new stadium is a disgraceful waste of money and must be scrapped.",
        "I am voting no to the new stadium.",
    ],
    "neutral": [
        "The train leaves at ten past four.",
        "Does anyone know a recipe for lentil soup?",
        "It may rain on Thursday.",
        "Just finished painting the kitchen.",
    ],
}


def probe_roles(
    known: list[str | None], compute_logits: Callable[[Rows], NDArray[np.float32]]
) -> list[str | None]:
    """Complete the roles, if each role's cases pick a class of their own and contradict no name."""
    found: list[str | None] = [None] * len(known)
    for role, texts in _PROBES.items():
        votes = np.bincount(compute_logits(Rows(texts, [_TOPIC] * len(texts))).argmax(1))
        if votes.max() > len(texts) / 2 and known[votes.argmax()] in (None, role):
            found[votes.argmax()] = role
    return known if None in found else found
