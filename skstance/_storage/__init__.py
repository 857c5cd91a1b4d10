"""The format of pickles: one function, the public name of a class, and plain data.

A change to what is stored needs a new version and a migration; the models in tests/stored show
when. Everything that shapes an answer is stored, so that today's defaults are free to change.
"""

from copy import deepcopy
from dataclasses import dataclass
from itertools import takewhile
from pkgutil import resolve_name
from typing import Any, ClassVar, Self

from skstance._storage import format_1
from skstance._storage.plain import converter

FORMAT_VERSION = 2


@dataclass(frozen=True)
class _Format:
    """It comes first in a pickle, so it is checked before anything else is rebuilt."""

    version: int

    def __reduce__(self) -> tuple[Any, ...]:
        return check_format, (self.version,)

    def __call__(self, kind: str | type) -> Any:
        return object.__new__(resolve_name(kind) if isinstance(kind, str) else kind)


def check_format(version: int) -> _Format:
    """Return what restores objects of a format. Every release has this name: it must never move."""
    if version > FORMAT_VERSION:
        raise ValueError(
            f"This model is stored in format {version}, and this release of skstance reads up to "
            f"format {FORMAT_VERSION}. Upgrade skstance."
        )
    return _Format(version)


class Stored:
    """Pickles in our format, in place of scikit-learn's."""

    # The attributes that hold helper objects, with their types. They are stored as plain data.
    _parts: ClassVar[dict[str, Any]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _Format(FORMAT_VERSION), (_public_name(type(self)),), self.__getstate__()

    def __getstate__(self) -> dict[str, Any]:
        state = {"_format": _Format(FORMAT_VERSION), **vars(self)}
        for name in filter(state.__contains__, self._parts):
            state[name] = converter.unstructure(state[name], self._parts[name])
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        if state.pop("_format", _Format(1)).version == 1:
            format_1.migrate({kind.__name__ for kind in type(self).__mro__}, state)
            # Parameters that came later act only in a new fit, which gets today's defaults.
            for name in getattr(self, "_parameter_constraints", ()):
                state.setdefault(name, getattr(type(self), name, None))
        for name in filter(state.__contains__, self._parts):
            state[name] = converter.structure(state[name], self._parts[name])
        vars(self).update(state)

    # Copies do not go through the format, which would read all of an encoder's weights.
    def __copy__(self) -> Self:
        vars(twin := object.__new__(type(self))).update(vars(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = object.__new__(type(self))
        vars(twin).update(deepcopy(vars(self), memo))
        return twin


def _public_name(kind: type) -> str | type:
    """Return the name that users import a class by. Their own classes are left to pickle."""
    path = list(takewhile(lambda part: not part.startswith("_"), kind.__module__.split(".")))
    if path[:1] == ["skstance"] and hasattr(resolve_name(".".join(path)), kind.__name__):
        return f"{'.'.join(path)}:{kind.__name__}"
    return kind
