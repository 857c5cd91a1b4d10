"""From a column's cells to texts, topics and labels, the same for every kind of file."""

import re
from collections import Counter
from typing import Any

import pandas as pd

from skstance._input.labels import spelling_key
from skstance._input.roles import role_of

# What R, pandas, databases and spreadsheets write for no value. "None" is a stance.
_NO_LABEL = {"", "na", "n/a", "#n/a", "nan", "<na>", "null"}
_NUMBER = re.compile(r"[-+\u2212]?\d+(\.\d*)?(e[-+]?\d{1,2})?")
_BOOLEANS = {"true": True, "false": False}


def read_texts(cells: pd.Series) -> pd.Series:
    """Return stripped strings, and missing values where the file has nulls."""
    strings = [
        cell.strip() if isinstance(cell, str) else _as_string(cell, cells, number)
        for number, cell in zip(cells.index, cells.tolist(), strict=True)
    ]
    # Half an emoji, left by cutting a post short, is valid in JSON but not in a string column.
    strings = [text and text.encode(errors="replace").decode() for text in strings]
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
    labels = _spell_one_way(read_texts(cells).fillna(""))
    keys = {
        label: key for label in labels.unique() if (key := spelling_key(label)) not in _NO_LABEL
    }
    if not keys:
        return None
    numbers = {
        label: float(key.replace("\u2212", "-"))
        for label, key in keys.items()
        if _NUMBER.fullmatch(key)
    }
    if 0 < len(numbers) < len(keys):
        word = next(label for label in keys if label not in numbers)
        number = next(iter(numbers))
        first_of = {label: (labels == label).idxmax() for label in (word, number)}
        raise ValueError(
            f"the labels mix words and numbers: {word!r:.80} in {cells.index.name} "
            f"{first_of[word]}, {number!r} in {first_of[number]}. Use one kind, or leave a cell "
            "empty where it has no label."
        )
    values: dict[str, Any] = {label: label for label in keys}
    if numbers:
        values = {label: int(n) if n.is_integer() else n for label, n in numbers.items()}
    elif set(keys.values()) <= set(_BOOLEANS):
        values = {label: _BOOLEANS[key] for label, key in keys.items()}
    stances = pd.Series([values.get(label) for label in labels], name="stance")
    # With gaps, pandas would turn integers into floats.
    return stances.convert_dtypes() if stances.hasnans else stances


def _as_string(cell: Any, cells: pd.Series, number: int) -> str | None:
    if isinstance(cell, bytes) or not pd.api.types.is_scalar(cell):
        raise ValueError(
            f"{cells.index.name} {number} has {cell!r:.80} in the column {cells.name!r}, where one "
            "string or number is expected."
        )
    if pd.isna(cell):
        return None
    # A spreadsheet stores every number as a float.
    return str(cell).removesuffix(".0")


def _spell_one_way(names: pd.Series) -> pd.Series:
    """Give names that differ only in case or spacing their commonest spelling."""
    commonest: dict[str, str] = {}
    counts = Counter(names.tolist()).most_common()
    spelling_of = {name: commonest.setdefault(spelling_key(name), name) for name, _ in counts}
    return names.map(spelling_of)


def _could_be_label(name: str) -> bool:
    key = spelling_key(name)
    return bool(role_of(key) or key in _BOOLEANS or re.fullmatch(r"-?\d(\.0)?", key))
