"""From a column's cells to texts, topics and labels, the same for every kind of file."""

import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import CellError

from skstance._input.labels import mark_unlabeled
from skstance._input.names import as_number, role_of, spelling_key
from skstance._input.rows import mend_unicode

_BOOLEANS = {"true": True, "false": False}


def read_texts(cells: pd.Series) -> pd.Series:
    """Return stripped strings, and missing values where the file has nulls."""
    strings = [
        mend_unicode(cell.strip()) if isinstance(cell, str) else _as_string(cell, cells, at)
        for at, cell in enumerate(cells.tolist())
    ]
    return pd.Series(strings, index=cells.index, name=cells.name, dtype=object)


def read_topics(cells: pd.Series, default: str | None, is_chosen: bool) -> pd.Series:
    topics = _spell_one_way(read_texts(cells).fillna(""))
    distinct = [topic for topic in topics.unique() if topic]
    if distinct and not is_chosen and all(map(_could_be_label, distinct)):
        raise ValueError(
            f"the column {cells.name!r} holds {distinct[:5]}, which look like labels and not "
            f"topics. Pass label_column={cells.name!r} or topic_column={cells.name!r}."
        )
    is_blank = topics == ""
    if is_blank.any() and default is None:
        raise ValueError(
            f"{cells.index.name} {is_blank.idxmax()} has no topic. Fill it in, remove it if it is "
            "not a post, or pass default_topic=."
        )
    return topics.mask(is_blank, default)


def read_stances(cells: pd.Series) -> pd.Series | None:
    """Return strings, integers or booleans, whichever all the labels are; None if there is none."""
    given = pd.Series([_as_one_label(cell) for cell in cells.tolist()], cells.index, object)
    labels = _spell_one_way(read_texts(given.rename(cells.name)).fillna(""))
    distinct = labels.unique()
    if not len(names := distinct[~mark_unlabeled(np.asarray(distinct, object))]):
        return None
    numbers = {label: number for label in names if (number := as_number(label)) is not None}
    if 0 < len(numbers) < len(names):
        word, number = next(one for one in names if one not in numbers), next(iter(numbers))
        raise ValueError(
            f"the labels mix words and numbers: {word!r:.80} in {cells.index.name} "
            f"{(labels == word).idxmax()}, {number!r} in {(labels == number).idxmax()}. Use one "
            "kind, or leave a cell empty where it has no label."
        )
    values: dict[str, Any] = {label: label for label in names}
    if numbers:
        values = {label: int(n) if n.is_integer() else n for label, n in numbers.items()}
    elif set(map(spelling_key, names)) <= set(_BOOLEANS):
        values = {label: _BOOLEANS[spelling_key(label)] for label in names}
    stances = read_kept(pd.Series(list(map(values.get, labels.tolist())), dtype=object))
    return (stances.convert_dtypes() if stances.hasnans else stances).rename("stance")


def read_kept(cells: pd.Series) -> pd.Series:
    """Give a column the type of its values, and never floats for integers with gaps."""
    values = [cell.value if isinstance(cell, CellError) else cell for cell in cells.tolist()]
    strings = {one for one in values if isinstance(one, str)}
    if strings - {""} or all(isinstance(one, str) for one in values):
        values = [mend_unicode(one) if isinstance(one, str) else one for one in values]
    else:
        # A spreadsheet's empty cell is an empty string, also among numbers and dates.
        values = [None if isinstance(one, str) else one for one in values]
    column = pd.Series(values, cells.index, object)
    kind = pd.api.types.infer_dtype(column)
    if kind == "integer" and column.dropna().abs().max() >= 2**63:
        return column
    if kind in ("integer", "boolean") and column.hasnans:
        return column.astype("Int64" if kind == "integer" else "boolean")
    return column.infer_objects()


def _as_one_label(cell: Any) -> Any:
    """Labelling tools write a list of the choices made. A failed look-up is no label."""
    if isinstance(cell, list | np.ndarray) and len(cell) <= 1:
        return next(iter(cell), None)
    return None if isinstance(cell, CellError) and cell.value == "#N/A" else cell


def _as_string(cell: Any, cells: pd.Series, at: int) -> str | None:
    if isinstance(cell, bytes) or not pd.api.types.is_scalar(cell):
        found = f"the error {cell.value}" if isinstance(cell, CellError) else f"{cell!r:.80}"
        raise ValueError(
            f"{cells.index.name} {cells.index[at]} has {found} in the column {cells.name!r}, where "
            "one string or number is expected."
        )
    return None if pd.isna(cell) else str(cell).removesuffix(".0")


def _spell_one_way(names: pd.Series) -> pd.Series:
    """Give names that differ only in case or spacing their commonest spelling."""
    commonest: dict[str, str] = {}
    counts = Counter(names.tolist()).most_common()
    spelling_of = {name: commonest.setdefault(spelling_key(name), name) for name, _ in counts}
    return names.map(spelling_of)


def _could_be_label(name: str) -> bool:
    key = spelling_key(name)
    return bool(role_of(key) or key in _BOOLEANS or re.fullmatch(r"-?\d(\.0)?", key))
