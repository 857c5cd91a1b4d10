"""Finding a table's header row, and the text, topic and label among its columns."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from skstance._input.labels import spelling_key
from skstance._input.rows import TEXT_COLUMNS, TOPIC_COLUMNS

ROWS_TO_SEARCH = 100

_USUAL_NAMES = {
    "text": TEXT_COLUMNS,
    "topic": TOPIC_COLUMNS,
    "label": ("stance", "label"),
}
# These count only where no column has a usual name.
_RARER_NAMES = {
    "text": ("full text", "tweet text", "content", "body", "message", "sentence"),
    "topic": (),
    "label": ("stance label", "gold label"),
}


class NoHeaderError(ValueError):
    def __init__(self, first_row: object, text_column: str | None) -> None:
        super().__init__(
            f"found no header with a column named {text_column or list(TEXT_COLUMNS)!r}. It "
            f"starts with {first_row!r:.200}. Name the column of texts with text_column=, or add "
            "a header row."
        )


def is_blank(cells: Iterable[Any]) -> bool:
    return not any(str(cell).strip() for cell in cells)


@dataclass(frozen=True)
class ColumnFinder:
    # The user's column for each role, or None to go by the usual names.
    given: dict[str, str | None]

    def choose_header(self, rows: Sequence[Sequence[Any]]) -> int:
        """Return the index of the row that names most roles, the text among them."""
        ranks = {
            index: (sum(bool(self._match(row, role)) for role in self.given), _count_filled(row))
            for index, row in enumerate(rows)
            if self._match(row, "text")
        }
        best = max(ranks, key=ranks.__getitem__, default=None)
        if best is not None:
            n_roles, width = ranks[best]
            # One word such as "post", below rows just as wide, is data and not a header.
            if n_roles > 1 or width == 1 or all(_count_filled(row) < width for row in rows[:best]):
                return best
        raise NoHeaderError(next((r for r in rows if not is_blank(r)), []), self.given["text"])

    def locate(self, names: Sequence[Any]) -> dict[str, int]:
        """Return the position of each role that has a column."""
        positions = {}
        for role, given in self.given.items():
            found = self._match(names, role)
            if len(found) > 1:
                raise ValueError(
                    f"more than one column could hold the {role}: {[names[i] for i in found]}. "
                    f"Choose with {role}_column=, or rename the others."
                )
            if found:
                positions[role] = found[0]
            elif role == "text":
                raise NoHeaderError(list(names), given)
            elif given is not None:
                raise ValueError(f"{role}_column={given!r} is not among the columns {list(names)}.")
        return positions

    def _match(self, names: Sequence[Any], role: str) -> list[int]:
        keys = [spelling_key(str(name)) for name in names]
        if (given := self.given[role]) is not None:
            exact = [i for i, name in enumerate(names) if name == given]
            return exact or [i for i, key in enumerate(keys) if key == spelling_key(given)]
        taken = {spelling_key(name) for name in self.given.values() if name is not None}
        stems = {i: _stem(key) for i, key in enumerate(keys) if key not in taken}
        usual = [i for i, stem in stems.items() if stem in _USUAL_NAMES[role]]
        return usual or [i for i, stem in stems.items() if stem in _RARER_NAMES[role]]


def _stem(key: str) -> str:
    """Drop the number and the plural, as in "Target 1" or "tweets"."""
    return re.sub(r"[_-]", " ", key).rstrip("0123456789 .:").removesuffix("s")


def _count_filled(row: Sequence[Any]) -> int:
    return sum(not is_blank([cell]) for cell in row)
