"""Warnings that point at the user's own line."""

import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from traceback import walk_stack


def warn(message: str) -> None:
    names = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(sys._getframe()))
    outside = (
        level
        for level, name in enumerate(names, 1)
        if not name.startswith(("skstance.", "contextlib"))
    )
    warnings.warn(message, stacklevel=next(outside, 1))


_tally: ContextVar[Counter[str] | None] = ContextVar("tally", default=None)


def warn_of_rows(n_rows: int, problem: str) -> None:
    """Warn that so many rows have the problem; within `one_tally`, only at its end."""
    if (tally := _tally.get()) is not None:
        tally[problem] += n_rows
    elif n_rows:
        warn(f"{n_rows:,} row(s) {problem}")


@contextmanager
def one_tally() -> Iterator[None]:
    token = _tally.set(tally := Counter[str]())
    try:
        yield
    finally:
        _tally.reset(token)
    for problem, n_rows in tally.items():
        warn_of_rows(n_rows, problem)
