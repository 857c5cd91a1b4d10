"""CSV and TSV, whether a program wrote them with quotes or posts were pasted in as they are."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

import numpy as np
import pandas as pd

from skstance._input.columns import Column
from skstance.datasets._files.table import (
    ROWS_TO_SEARCH,
    Table,
    check_size,
    choose_header,
    has_header,
    refuse_width,
)

# The first stands for none, and wins where the header is one column: commas are then text.
_SEPARATORS = "\x1f\t,;|"
_LONGEST_HEADER = 100_000  # below the csv module's limit
# So many lines in one cell, most of which would do as rows, are no post.
_LINES_TO_DOUBT, _SHARE_TO_DOUBT = 10, 0.8


def read_delimited(text: str, given: dict[str, Column], quoted: bool | None, is_csv: bool) -> Table:
    # pandas would end a cell at a NUL.
    text = text.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n")
    start = [line[:_LONGEST_HEADER] for line in text.split("\n", ROWS_TO_SEARCH)[:ROWS_TO_SEARCH]]
    at, separator, names = _find_first_row(start, given)
    check_size(1, len(names))
    is_quoted, first = '"' in start[at], at + has_header(names, given)
    # Each row then starts with a line break, as each later cell does with a separator.
    below = "".join(f"\n{rest}" for rest in text.split("\n", first)[first:])
    body = _Body(below, first + 1, separator, len(names))
    if quoted is None:
        quoted = body.tell_quoting(is_quoted and first > at, is_csv)
    return body.read(names if first > at else list(range(len(names))), quoted)


def _find_first_row(lines: list[str], given: dict[str, Column]) -> tuple[int, str, list[str]]:
    guesses = [
        (at, separator, next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
        for at, line in enumerate(lines)
        for separator in _SEPARATORS
        if line.strip()
    ]
    if not guesses or not isinstance(given.get("text"), int):
        return guesses[choose_header([(at, cells) for at, _, cells in guesses], given)]
    # With no names to go by, the separator is the one that gives most lines the first's width.
    counts = Counter((separator, len(cells)) for _, separator, cells in guesses if len(cells) > 1)
    return max(guesses[: len(_SEPARATORS)], key=lambda one: counts[one[1], len(one[2])])


class _Body:
    """pandas parses the cells. It forgives stray quotes and short rows, so those are found here."""

    def __init__(self, text: str, first_line: int, separator: str, width: int) -> None:
        self.text, self.first_line, self.separator, self.width = text, first_line, separator, width
        self.encloses_separator = False
        # A cell that opens with a quote: closed as CSV writers do, or else a stray.
        ends = f"\n{separator}"
        self.opening = re.compile(
            rf'([{ends}]) *+(?:"((?:[^"]++|"")*+)" *+(?![^{ends}])|("[^{ends}]*+))'
        )
        self.outline = self.opening.sub(self._outline, text) if '"' in text else text

    def tell_quoting(self, header_is_quoted: bool, is_csv: bool) -> bool:
        """Return whether quotation marks enclose cells, or are part of the posts."""
        has_strays = '"' in self.outline
        if not has_strays and "\r" not in self.outline:
            return True
        # By line number, whether each would do as a row by itself; None if it is blank.
        fits = [None] * self.first_line + [
            line.count(self.separator) + 1 == self.width
            if line.strip(f" {self.separator}")
            else None
            for line in self.text.split("\n")[1:]
        ]
        if has_strays and not header_is_quoted and False not in fits:
            return False
        uses_quotes = header_is_quoted or self.encloses_separator or (is_csv and self.width == 1)
        spans = [(at, row.count("\r") + 1) for at, row in self._number(self.outline) if "\r" in row]
        for start, n_lines in spans:
            filled = [one for one in fits[start : start + n_lines] if one is not None]
            share = sum(filled) / max(len(filled), 1)
            # In one column every line would do as a row, and long posts are rarely alone.
            is_long = len(filled) >= _LINES_TO_DOUBT and (self.width > 1 or len(spans) <= 2)
            if (share == 1 and (has_strays or not uses_quotes)) or (
                is_long and share >= _SHARE_TO_DOUBT
            ):
                raise ValueError(
                    f"lines {start} to {start + n_lines - 1} are either one row with line breaks "
                    "in quotes, or several rows with stray quotation marks. Pass quoted=True for "
                    "the first, or quoted=False for the second."
                )
        return True

    def read(self, names: list[str] | list[int], quoted: bool) -> Table:
        separator, text = self.separator, self.text
        rows = pd.Series(dict(self._number(self.outline if quoted else text)), dtype=object)
        widths = np.array([row.count(separator) + 1 for row in rows], int)
        is_filled = np.array([bool(row.strip(f" \t{separator}")) for row in rows], bool)
        # Some programs end every row with a separator.
        are_alike = len(set(widths[is_filled])) == 1
        for line, row in rows[is_filled & (widths > self.width)].items():
            if not are_alike or row.rstrip(f" {separator}").count(separator) >= self.width:
                raise refuse_width(line, row.count(separator) + 1, self.width)
        check_size(len(rows), widest := widths.max(initial=self.width))
        if quoted and '"' in self.outline:
            text = self.opening.sub(_enclose_stray, text)
        cells = pd.read_csv(
            io.BytesIO(f"{'x' + separator * (widest - 1)}{text}\n".encode()),
            sep=separator,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
            usecols=range(self.width),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
        cells = cells.set_axis(rows.index.rename("line"))[is_filled]
        return replace(Table.of(list(names), cells), widths=widths[is_filled])

    def _outline(self, match: re.Match[str]) -> str:
        """Shrink a quoted cell to a letter, and a carriage return for each line break in it."""
        if (inner := match[2]) is None:
            return match[0]
        n_breaks = inner.count("\n")
        self.encloses_separator |= not n_breaks and self.separator in inner
        return match[1] + "q" * bool(inner.strip()) + "\r" * n_breaks

    def _number(self, outline: str) -> Iterator[tuple[int, str]]:
        """Pair each row with its first line's number."""
        rows = outline.split("\n")[1:]
        numbers = accumulate((row.count("\r") + 1 for row in rows), initial=self.first_line)
        return zip(numbers, rows, strict=False)


def _enclose_stray(match: re.Match[str]) -> str:
    return match[0] if match[3] is None else '{}"{}"'.format(match[1], match[3].replace('"', '""'))
