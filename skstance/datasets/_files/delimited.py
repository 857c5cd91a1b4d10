"""CSV and TSV, whether a program wrote them with quotes or posts were pasted in as they are."""

import csv
import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from skstance.datasets._files.header import ROWS_TO_SEARCH, ColumnFinder, is_blank

# The first stands for none, and wins where the header is one column: commas are then text.
_SEPARATORS = "\x1f\t,;|"


class _Record(NamedTuple):
    lines: range
    cells: list[str]
    # Whether its quotation marks are such as no CSV writer leaves.
    has_stray_quote: bool = False


def read_delimited(
    text: str, finder: ColumnFinder, quoted: bool | None, is_csv: bool
) -> pd.DataFrame:
    """Return the cells below the header, indexed by line number."""
    lines = io.StringIO(text, newline=None).readlines()
    with _fields_of_any_size():
        guesses = [
            (index, separator, next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
            for index, line in enumerate(lines[:ROWS_TO_SEARCH])
            for separator in _SEPARATORS
        ]
        at, separator, names = guesses[finder.choose_header([cells for *_, cells in guesses])]
        body = _Body(lines, at + 1, separator, len(names))
        if quoted is None:
            records = body.read_either_way('"' in lines[at], is_csv)
        else:
            records = body.read_quoted() if quoted else body.read_plain()
    _check_widths(records, names, finder)
    rows = [(record.cells + [""] * len(names))[: len(names)] for record in records]
    numbers = pd.Index([record.lines.start + 1 for record in records], name="line")
    return pd.DataFrame(rows, index=numbers, columns=names, dtype=object)


@dataclass(frozen=True)
class _Body:
    lines: list[str]
    start: int
    separator: str
    width: int

    def read_plain(self) -> list[_Record]:
        records = (
            _Record(range(index, index + 1), self._split(index))
            for index in range(self.start, len(self.lines))
        )
        return [record for record in records if not is_blank(record.cells)]

    def read_quoted(self) -> list[_Record]:
        records, index = [], self.start
        while index < len(self.lines):
            record = self._read_record(index)
            index = record.lines.stop
            if not is_blank(record.cells):
                records.append(record)
        return records

    def read_either_way(self, header_is_quoted: bool, is_csv: bool) -> list[_Record]:
        """Tell from the file whether quotation marks enclose cells or are part of the posts."""
        records = self.read_quoted()
        has_strays = any(record.has_stray_quote for record in records)
        if has_strays and not header_is_quoted and self._fit(range(self.start, len(self.lines))):
            return self.read_plain()
        uses_quotes = (header_is_quoted or (is_csv and self.width == 1)) or any(
            len(record.lines) == 1 and len(self._split(record.lines.start)) > len(record.cells)
            for record in records
        )
        if has_strays or not uses_quotes:
            for record in records:
                if len(record.lines) > 1 and self._fit(record.lines):
                    raise ValueError(
                        f"lines {record.lines.start + 1} to {record.lines.stop} are either one row "
                        "with line breaks in quotes, or several rows with stray quotation marks. "
                        "Pass quoted=True for the first, or quoted=False for the second."
                    )
        return records

    def _read_record(self, index: int) -> _Record:
        line, plain = range(index, index + 1), self._split(index)
        if '"' not in self.lines[index]:
            return _Record(line, plain)
        onward = map(self.lines.__getitem__, range(index, len(self.lines)))
        reader = csv.reader(onward, delimiter=self.separator, skipinitialspace=True, strict=True)
        try:
            cells = next(reader)
        except csv.Error:
            cells = []
        # A stray mark may seem to close in a later row. Within one line, that is too unlikely.
        swallows_rows = reader.line_num > 1 and len(cells) != self.width == len(plain)
        if not cells or swallows_rows:
            return _Record(line, list(map(_without_quotes, plain)), has_stray_quote=True)
        # Here, a quotation mark came out of a cell that was not itself in quotes.
        is_stray = any('"' in a and a == b.strip(" ") for a, b in zip(cells, plain, strict=False))
        return _Record(range(index, index + reader.line_num), cells, is_stray)

    def _split(self, index: int) -> list[str]:
        return self.lines[index].removesuffix("\n").split(self.separator)

    def _fit(self, lines: range) -> bool:
        """Return whether each of these lines would make a whole row by itself."""
        return all(len(cells) == self.width or is_blank(cells) for cells in map(self._split, lines))


def _without_quotes(cell: str) -> str:
    cell = cell.strip()
    return cell[1:-1] if cell.count('"') == 2 and cell[0] == cell[-1] == '"' else cell


def _check_widths(records: list[_Record], names: list[str], finder: ColumnFinder) -> None:
    """Refuse rows whose cells may have slipped, or that may be part of a text."""
    used = finder.locate(names)
    n_named = max(position for position, name in enumerate(names, 1) if name.strip())
    # A row may end early, but one that ends with its text may go on in the next line.
    fewest = min(n_named, max(used["text"] + 1, *used.values()) + 1)
    are_alike = len({len(record.cells) for record in records}) == 1
    for record in records:
        cells = record.cells
        if len(cells) < fewest or (
            len(cells) > len(names) and not (are_alike and is_blank(cells[len(names) :]))
        ):
            raise ValueError(
                f"line {record.lines.start + 1} has {len(cells)} cell(s) where the header has "
                f"{len(names)}: {cells!r:.200}. Put double quotes around a text that holds the "
                "separator or a line break, and remove lines that are not rows."
            )


@contextmanager
def _fields_of_any_size() -> Iterator[None]:
    before = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(before)
