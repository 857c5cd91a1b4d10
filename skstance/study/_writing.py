"""The coding sheet."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from openpyxl import Workbook, load_workbook
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from skstance._input.columns import PROBABILITY_PREFIX, WEIGHT_COLUMN, Column, free_name
from skstance._input.names import role_of
from skstance._input.roles import DEFAULT_LABELS
from skstance._language.instructions import DEFINITION_OF_ROLE, FOR_CODERS
from skstance._utils.files import MOST_IN_A_CELL, make_text_cell, replacing
from skstance.study._posts import DRAW_NOTE, Posts, SheetId, name_draw

_WIDTHS = {"id": 8, "topic": 22, "context": 45, "post": 80, "label": 14, "note": 30}
_POSTS, _CODEBOOK = "Posts", "Codebook"
_CUT = " [The rest does not fit into a cell.]"


def write_sheet(
    sample: Any,
    path: str | os.PathLike[str],
    *,
    codebook: str | Mapping[Any, str] | None = None,
    columns: Sequence[str] = (),
    text_column: Column | None = None,
) -> None:
    """Write a spreadsheet for coders, with a drop-down of the labels and their definitions.

    It does not show the model's answers. Give each coder a copy.

    Parameters
    ----------
    sample : data frame
        From :func:`draw_sample`.
    path : str or path
        An ``.xlsx`` file. One that exists is replaced only if it is a coding sheet with no label
        and no note in it.
    codebook : str or dict, default=None
        Your instructions, or a definition for each class, as for :class:`~skstance.LLMClassifier`.
    columns : list of str, default=()
        Other columns of ``sample`` to show, such as the post's link.
    text_column : str or int, default=None
        The texts' column, if it has an unusual name.
    """
    path, posts = Path(path).expanduser(), Posts.read(sample, text_column)
    if path.suffix.lower() != ".xlsx":
        raise ValueError(f"A coding sheet's name ends in .xlsx, got {path.name!r}.")
    if path.exists() and not _is_untouched(path):
        raise FileExistsError(f"{path} holds labels or other work. Choose another name.")
    for name in columns:
        if (
            name not in posts.frame
            or name in ("stance", WEIGHT_COLUMN)
            or name.startswith(PROBABILITY_PREFIX)
        ):
            raise ValueError(
                f"columns must be of the sample, and not the model's answers: {name!r}."
            )
    rows, blank = posts.rows, [""] * len(posts.rows)
    table = {"id": _make_ids(posts), "topic": rows.topics}
    table |= {"context": rows.all_contexts} if any(rows.all_contexts) else {}
    table |= {"post": rows.texts, "label": blank, "note": blank}
    for name in columns:
        values = posts.frame[name].astype(object)
        table[free_name(name, [*table, *_WIDTHS])] = [
            "" if pd.isna(one) is True else str(one) for one in values
        ]

    book, definitions = Workbook(write_only=True), _define(posts, codebook)
    sheet = _add_sheet(book, _POSTS, table, [_WIDTHS.get(name, 20) for name in table])
    choices = DataValidation(
        "list",
        formula1=f"{_CODEBOOK}!$A$2:$A${len(definitions) + 1}",
        allow_blank=True,
        showErrorMessage=True,
    )
    letter = get_column_letter(list(table).index("label") + 1)
    choices.add(f"{letter}2:{letter}{len(rows) + 1}")
    sheet.data_validations.append(choices)
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(table))}{len(rows) + 1}"
    notes = [*FOR_CODERS, *(codebook.splitlines() if isinstance(codebook, str) else ())]
    meanings = {
        "label": [*definitions, *[""] * len(notes)],
        "meaning": [*definitions.values(), *notes],
    }
    _add_sheet(book, _CODEBOOK, meanings, [14, 100])
    with replacing(path) as draft:
        book.save(draft)


def _make_ids(posts: Posts) -> list[str]:
    weights = np.asarray(posts.frame.get(WEIGHT_COLUMN, np.ones(len(posts.keys))), float)
    if not (len(weights) and (weights > 0).all() and posts.is_readable.all()):
        raise ValueError(
            "Each row needs a text, a topic and any weight. Pass draw_sample's result."
        )
    # Its parts may go to different coders, so a draw is named when it is whole.
    draw = posts.frame.attrs.get(DRAW_NOTE, name_draw(weights))
    return [str(SheetId(key, draw, one)) for key, one in zip(posts.keys, weights, strict=True)]


def _define(posts: Posts, codebook: str | Mapping[Any, str] | None) -> dict[str, str]:
    given = (
        {str(key): one for key, one in codebook.items()} if isinstance(codebook, Mapping) else {}
    )
    names = [*posts.read_probabilities().columns, *given] or DEFAULT_LABELS.values()
    return {one: given.get(one) or DEFINITION_OF_ROLE.get(str(role_of(one)), "") for one in names}


def _add_sheet(book: Workbook, title: str, table: dict[str, list[str]], widths: list[int]) -> Any:
    sheet = book.create_sheet(title)
    sheet.freeze_panes = "A2"
    for at, width in enumerate(widths, 1):
        sheet.column_dimensions[get_column_letter(at)].width = width
    for number, row in enumerate([list(table), *zip(*table.values(), strict=True)]):
        fitting = (
            one if len(one) <= MOST_IN_A_CELL else one[: MOST_IN_A_CELL - len(_CUT)] + _CUT
            for one in row
        )
        cells = [make_text_cell(sheet, text) for text in fitting]
        for cell, name in zip(cells, table, strict=True):
            cell.alignment = Alignment(wrap_text=name != "id", vertical="top")
            cell.font = Font(name="Calibri", size=11, bold=not number)
        sheet.append(cells)
    return sheet


def _is_untouched(path: Path) -> bool:
    try:
        book = load_workbook(path)
        header, *rows = book[_POSTS].values
        filled = {
            name
            for row in rows
            for name, cell in zip(header, row, strict=True)
            if cell not in (None, "")
        }
    except Exception:
        return False
    # A coder may have added a column, or a sheet.
    return book.sheetnames == [_POSTS, _CODEBOOK] and filled <= {"id", "topic", "context", "post"}
