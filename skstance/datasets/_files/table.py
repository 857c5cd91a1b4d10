"""What every kind of file is read into, and the limits on its size."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skstance._input.columns import Column, find_named, is_number_or_date, read_name

MAX_COLUMNS, MAX_CELLS, MAX_DEPTH = 5000, 200_000_000, 20
# Posts compress about tenfold. A file may expand to so many bytes, and so many times its size.
FREE_BYTES, MAX_EXPANSION = 100_000_000, 200
ROWS_TO_SEARCH = 100


class NoHeaderError(ValueError):
    """A file or sheet has no row that names a column of texts."""


@dataclass(frozen=True)
class Table:
    """Columns are fetched one by one, so that those not asked for cost nothing."""

    names: list[Any]
    numbers: pd.Index  # each row's place in the file, under the name "line", "row" or "record"
    fetch: Callable[[int], Any]
    widths: NDArray[np.intp] | None = None  # of the rows of a text file, which may end early

    @classmethod
    def of(cls, names: list[Any], cells: pd.DataFrame) -> Self:
        return cls(names, cells.index, lambda at: cells.iloc[:, at].to_numpy())

    def column(self, at: int) -> pd.Series:
        return pd.Series(self.fetch(at), self.numbers, object, self.names[at])


def check_size(n_rows: int, n_columns: int) -> None:
    if n_columns > MAX_COLUMNS or n_rows * n_columns > MAX_CELLS:
        raise ValueError(
            f"it has {n_rows:,} rows of {n_columns:,} columns, and the limits are {MAX_COLUMNS:,} "
            f"columns and {MAX_CELLS:,} cells. Save a part of it."
        )


def check_expansion(n_bytes: int, limit: int) -> None:
    if n_bytes > limit:
        raise ValueError(
            f"it expands beyond the limit of {limit:,} bytes for a file of its size. If you trust "
            "it, unpack it, or save it as CSV."
        )


def choose_one(names: list[str], given: str | None, argument: str) -> str:
    if given in names or (given is None and len(names) == 1):
        return given or names[0]
    raise ValueError(f"choose one of {names!r:.2000} with {argument}= (got {given!r}).")


def refuse_width(line: int, n_cells: int, n_columns: int) -> ValueError:
    return ValueError(
        f"line {line} has {n_cells} cell(s) where the first row has {n_columns}. Put double quotes "
        "around a text that holds the separator or a line break, and remove lines that are not "
        "rows. If quotation marks are part of the posts, pass quoted=False."
    )


def has_header(first_row: Sequence[Any], given: dict[str, Column]) -> bool:
    """Columns given by number need no header, but there may be one."""
    at = [(role, one) for role, column in given.items() for one in find_named(first_row, column)]
    is_by_number = isinstance(given.get("text"), int)
    return not is_by_number or any(read_name(first_row[one])[0] == role for role, one in at)


def choose_header(rows: Sequence[tuple[int, Sequence[Any]]], given: dict[str, Column]) -> int:
    """Return which of the rows is the header. One line may be there split in several ways."""
    ranks, reaches = {}, [(number, _reach(cells)) for number, cells in rows]
    for at, (number, cells) in enumerate(rows):
        named = {role for role, step in map(read_name, cells) if role == "text" or not step} - {
            None
        }
        roles = (named - set(given)) | {role for role in given if find_named(cells, given[role])}
        # A word such as "comment" is data if it stands among numbers, or below rows just as wide.
        above = max((reach for other, reach in reaches if other < number), default=0)
        is_below = above >= _reach(cells) > 1 or (_reach(cells) == 1 and (number - 1, 1) in reaches)
        has_text = "text" in given or ("text", 0) in map(read_name, cells)
        is_sure = has_text or len(roles) > 1
        if "text" in roles and (is_sure or not (is_below or any(map(is_number_or_date, cells)))):
            ranks[at] = len(roles), not is_below, has_text, _reach(cells), -number
    if not ranks:
        start = max((cells for number, cells in rows if number == rows[0][0]), key=len, default=[])
        raise NoHeaderError(
            f"it has no header with a column named {given.get('text', 'text')!r} or the like, and "
            f"starts with {start!r:.200}. Give text_column= its name or, with no header, its "
            "number from 0."
        )
    return max(ranks, key=ranks.__getitem__)


def _reach(cells: Sequence[Any]) -> int:
    """Count the cells up to the last that is filled."""
    return max((at for at, cell in enumerate(cells, 1) if str(cell).strip()), default=0)
