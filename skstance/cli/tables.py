"""Writing a table, so that it opens rightly and nothing in it runs."""

import csv
import datetime
import json
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from openpyxl import Workbook

from skstance._utils.files import MOST_IN_A_CELL, make_text_cell, replacing

_MOST_SHEET_ROWS = 1_048_575
# A spreadsheet keeps 15 digits.
_LARGEST_EXACT = 10**15
_OPENS_FORMULA = re.compile(r"(?!-?\d+(\.\d+)?(e[-+]?\d+)?\Z)(\s*[=+\-@]|[\t\r])")


def check_output(path: Path | None, overwrite: bool, *inputs: Any) -> None:
    if path is None:
        return
    for source in (one for one in inputs if one and one.exists()):
        if (path.exists() and path.samefile(source)) or source.resolve() in path.resolve().parents:
            raise ValueError(f"The output {path} is, or lies within, the input. Name another.")
    if path.exists() and not overwrite:
        raise FileExistsError(f"{path} exists. Name another output, or pass --overwrite.")


def check_table(table: pd.DataFrame, path: Path | None, n_copies: int = 1) -> None:
    """Refuse what the format cannot hold. This is called before the slow work too."""
    if path and (suffix := path.suffix.lower()) not in _WRITERS:
        raise ValueError(f"The output's name must end in one of {list(_WRITERS)}, got {path.name}.")
    if path and suffix == ".xlsx":
        cells = (one for _, column in table.items() for one in column if isinstance(one, str))
        if (
            len(table) * n_copies > _MOST_SHEET_ROWS
            or max(map(len, cells), default=0) > MOST_IN_A_CELL
        ):
            raise ValueError(
                f"Excel holds {_MOST_SHEET_ROWS:,} rows, and {MOST_IN_A_CELL:,} characters in a "
                "cell. Write .csv or .parquet."
            )


def write_table(table: pd.DataFrame, path: Path | None) -> None:
    check_table(table, path)
    if path is None:
        _write_csv(table, sys.stdout.buffer, "utf-8")
        return
    with replacing(path) as draft:
        _WRITERS[path.suffix.lower()](table, draft)


def _write_csv(table: pd.DataFrame, file: Any, encoding: str = "utf-8-sig") -> None:
    """Excel takes a file for UTF-8 only by its byte order mark, and a cell for text by a quote."""

    def defuse(cell: Any) -> Any:
        cell = _flatten(cell)
        return f"'{cell}" if isinstance(cell, str) and _OPENS_FORMULA.match(cell) else cell

    safe = table.copy()
    for at, kind in enumerate(table.dtypes):
        if kind.kind == "O":
            safe.isetitem(at, pd.Series(map(defuse, table.iloc[:, at]), table.index, object))
    # Quoted, since Excel splits at semicolons in many countries, and a formula could follow one.
    options = {"index": False, "lineterminator": "\r\n", "quoting": csv.QUOTE_STRINGS}
    safe.rename(columns=defuse).to_csv(file, encoding=encoding, **options)


def _write_excel(table: pd.DataFrame, path: Path) -> None:
    book = Workbook(write_only=True)
    sheet = book.create_sheet("Sheet1")

    def make_cell(value: Any) -> Any:
        if pd.isna(value := _flatten(value)):
            return None
        is_zoned = isinstance(value, datetime.datetime) and value.tzinfo is not None
        is_exact = (
            isinstance(value, int | float | np.integer | np.floating)
            and abs(float(value)) < _LARGEST_EXACT
        )
        if is_exact or (isinstance(value, datetime.date | np.bool_) and not is_zoned):
            return value
        return make_text_cell(sheet, str(value))

    sheet.append(list(map(make_cell, table.columns)))
    for row in table.itertuples(index=False):
        sheet.append(list(map(make_cell, row)))
    book.save(path)


def _write_parquet(table: pd.DataFrame, path: Path) -> None:
    table = table.rename(columns=str)
    for name in table.columns[table.dtypes == np.dtype(object)]:
        try:
            pa.array(table[name], from_pandas=True)
        except pa.ArrowException, OverflowError:
            # A spreadsheet's column may mix numbers and words, and Parquet's may not.
            table[name] = table[name].map(lambda one: str(_flatten(one)), na_action="ignore")
    table.to_parquet(path, index=False)


def _flatten(cell: Any) -> Any:
    cell = cell.tolist() if isinstance(cell, np.ndarray) else cell
    return (
        json.dumps(cell, ensure_ascii=False, default=str) if isinstance(cell, list | dict) else cell
    )


_WRITERS: dict[str, Callable[..., None]] = {
    ".csv": _write_csv,
    ".xlsx": _write_excel,
    ".parquet": _write_parquet,
}
