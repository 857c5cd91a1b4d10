"""The format of pickled estimators.

Pickles name classes, functions and attributes. A change to those needs a new version and a
migration in `Stored.__setstate__`; the models in tests/stored show when.
"""

from typing import Any

FORMAT_VERSION = 1


def check_format(version: int) -> int:
    """Refuse a model from the future. Pickles call this by name, so it must never move."""
    if version > FORMAT_VERSION:
        raise ValueError(
            f"This model is stored in format {version}, and this release of skstance reads up to "
            f"format {FORMAT_VERSION}. Upgrade skstance."
        )
    return version


class _FormatStamp:
    """Placed first in a pickle, it is checked before anything else is rebuilt."""

    def __init__(self) -> None:
        self.version = FORMAT_VERSION

    def __reduce__(self) -> tuple[Any, ...]:
        return check_format, (self.version,)


class Stored:
    """Stamps an estimator's pickle with our format, in place of scikit-learn's version."""

    def __getstate__(self) -> dict[str, Any]:
        return {"_format": _FormatStamp(), **vars(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        del vars(self)["_format"]
