"""Excel and OpenDocument."""

import io
from contextlib import suppress
from typing import Any
from zipfile import ZipFile, is_zipfile

import numpy as np
import pandas as pd
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum

from skstance._input.columns import Column
from skstance.datasets._files.extents import refuse_far_cells
from skstance.datasets._files.table import (
    ROWS_TO_SEARCH,
    NoHeaderError,
    Table,
    check_expansion,
    check_size,
    choose_header,
    choose_one,
    has_header,
)


def read_workbook(
    data: bytes, suffix: str, given: dict[str, Column], sheet: str | None, most_bytes: int
) -> Table:
    if is_zipfile(io.BytesIO(data)):
        with ZipFile(io.BytesIO(data)) as archive:
            check_expansion(sum(one.file_size for one in archive.infolist()), most_bytes)
            refuse_far_cells(archive, sheet)
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    names = [one.name for one in book.sheets_metadata if one.typ == SheetTypeEnum.WorkSheet]

    def read(name: str) -> Table:
        has_merges = suffix != ".ods"
        cells = book.get_sheet_by_name(name, load_merged_cells=has_merges)
        return _read_sheet(cells, cells.merged_cell_ranges if has_merges else None, given)

    tables = {}
    for name in names if sheet is None else ():
        with suppress(NoHeaderError):
            tables[name] = read(name)
    name = choose_one(list(tables) or names, sheet, "sheet")
    return tables.get(name) or read(name)


def _read_sheet(sheet: CalamineSheet, merged: Any, given: dict[str, Column]) -> Table:
    check_size(*(last + 1 for last in sheet.end or (0, 0)))
    rows: list[Any] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    start = [(at, row) for at, row in enumerate(rows[:ROWS_TO_SEARCH]) if any(map(str, row))]
    is_by_number = start and isinstance(given.get("text"), int)
    at, names = start[0 if is_by_number else choose_header(start, given)]
    first, cells = at + has_header(names, given), np.array(rows, dtype=object)
    for (top, left), (bottom, right) in merged or ():
        if first <= top < len(cells) and left < cells.shape[1]:
            cells[top : bottom + 1, left : right + 1] = cells[top, left]
    frame = pd.DataFrame(cells, pd.RangeIndex(1, len(cells) + 1, name="row"), dtype=object)[first:]

    def fetch(at: int) -> list[object]:
        # A spreadsheet stores every number as a float.
        return [int(one) if type(one) is float and one.is_integer() else one for one in frame[at]]

    return Table(list(names if first > at else frame.columns), frame.index, fetch)
