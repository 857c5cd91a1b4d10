"""Warnings that point at the user's own line."""

import sys
import warnings
from traceback import walk_stack


def warn(message: str) -> None:
    names = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(sys._getframe()))
    outside = (level for level, name in enumerate(names, 1) if not name.startswith("skstance."))
    warnings.warn(message, stacklevel=next(outside, 1))
