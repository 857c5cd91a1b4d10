"""The register of everything that the process keeps to save time."""

from collections.abc import Callable
from functools import lru_cache
from typing import cast

_clearers: list[Callable[[], None]] = []


def on_clear(clear: Callable[[], None]) -> Callable[[], None]:
    _clearers.append(clear)
    return clear


def cached[**P, T](maxsize: int) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """An `lru_cache` that `clear_cache` empties."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        wrapper = lru_cache(maxsize)(function)
        on_clear(wrapper.cache_clear)
        return cast(Callable[P, T], wrapper)

    return decorate


def clear_cache() -> None:
    """Free all that this process keeps to save time: encoded rows, encoders and word vectors.

    Fitted models keep their own weights and go on working. Folders given as ``memory`` are
    untouched.
    """
    for clear in _clearers:
        clear()
