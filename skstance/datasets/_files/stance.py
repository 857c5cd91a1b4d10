"""The public reader."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from skstance._input.columns import Column, ColumnFinder, find_named, free_name, take_sample
from skstance._input.layout import TEXT_NOTE
from skstance.datasets._files.cells import read_kept, read_stances, read_texts, read_topics
from skstance.datasets._files.formats import TableReader, read_arrow
from skstance.datasets._files.table import Table, check_size, refuse_width

_REMEDY = "Choose one with {role}_column=."


def read_stance(
    path: str | os.PathLike[str] | pa.Table,
    *,
    default_topic: str | None = None,
    text_column: Column | None = None,
    topic_column: Column | None = None,
    label_column: Column | None = None,
    keep_columns: Literal["all"] | Sequence[Column] = (),
    encoding: str | None = None,
    quoted: bool | None = None,
    sheet: str | None = None,
    member: str | None = None,
) -> tuple[pd.DataFrame, pd.Series | None]:
    """Read posts, their topics and any labels from a file.

    A title above the header, empty rows and repeats of the header are skipped. Every other row
    is returned, or else named in an error.

    Parameters
    ----------
    path : str, path or pyarrow.Table
        By its suffix: Excel or OpenDocument, Parquet, or JSON. Any other file is text separated
        by commas, tabs, semicolons or bars. It may be inside a ``.gz``, ``.bz2``, ``.xz`` or
        ``.zip`` file. A folder is read as Parquet files.
    default_topic : str, default=None
        The topic of rows that have none, as in a file with no topic column.
    text_column, topic_column, label_column : str or int, default=None
        The columns' names, dotted paths in nested data, or numbers from 0. With a number for the
        texts, no header is needed. None finds them by their names and values.
    keep_columns : list or "all", default=()
        Other columns to put in X, such as an id or a date, with their values as they are. From
        text files they are strings. One whose name is taken gets the suffix ``_original``.
    encoding : str, default=None
        A text file's encoding. None reads UTF-8, UTF-16 and UTF-32, and refuses other bytes.
    quoted : bool, default=None
        Whether double quotes enclose cells, as in standard CSV, or are part of the texts. None
        tells from the file.
    sheet : str, default=None
        A workbook's sheet. None takes the one that has a column of texts.
    member : str, default=None
        The file within a zip archive that holds several.

    Returns
    -------
    X : pandas.DataFrame
        ``text`` and ``topic``. Topics that differ only in case or spacing get their commonest
        spelling, and so do labels.
    y : pandas.Series or None
        Strings, integers or booleans; None where the file has no labels. An empty label, or one
        such as ``NA`` or ``?``, is missing. The label ``None`` is not, and nor is any text.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> from skstance.datasets import read_stance
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder) / "posts.csv"
    ...     _ = path.write_text("Tweet;Stance\\nMore trams, please;Favor\\nNA;None\\n")
    ...     X, y = read_stance(path, default_topic="trams")
    >>> X["text"].tolist(), y.tolist()
    (['More trams, please', 'NA'], ['Favor', 'None'])
    """
    named = {"text": text_column, "topic": topic_column, "label": label_column}
    given = {role: column for role, column in named.items() if column is not None}
    for role, column in given.items():
        if type(column) is not int and not (isinstance(column, str) and column.strip()):
            raise ValueError(f"{role}_column must be a name, a number or None, got {column!r}.")
    if default_topic is not None and not (isinstance(default_topic, str) and default_topic.strip()):
        raise ValueError(f"default_topic must be a name or None, got {default_topic!r}.")
    reader = TableReader(given, encoding, quoted, sheet, member)
    is_table = isinstance(path, pa.Table)
    with _naming("the table" if is_table else path):
        table = read_arrow(path) if is_table else reader.read(Path(path).expanduser())
        return _take_columns(table, given, default_topic, keep_columns)


def read_whole_table(path: Path, text_column: Column | None, **options: Any) -> pd.DataFrame:
    """Return all columns under their own names, for work that hands them back."""
    given = {} if text_column is None else {"text": text_column}
    with _naming(path):
        table = TableReader(given, **options).read(path)
        text = _find_text(_make_finder(table, given, False))
        _refuse_short_rows(table, [text])
        is_post = ~_is_no_post(table, read_texts(table.column(text)))
        columns: dict[Any, pd.Series] = {}
        for at in _find_kept(table, "all", []):
            columns[free_name(table.names[at], columns)] = read_kept(table.column(at)[is_post])
    whole = pd.DataFrame(columns).reset_index(drop=True)
    whole.attrs[TEXT_NOTE] = whole.columns[text]
    return whole


@contextmanager
def _naming(source: object) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"Cannot read {source}: {error}") from error


def _make_finder(table: Table, given: dict[str, Column], has_default: bool) -> ColumnFinder:
    if not len(table.numbers):
        raise ValueError("it has no rows of posts.")
    return ColumnFinder(
        table.names, lambda at: take_sample(table.fetch(at)), _REMEDY, has_default, given
    )


def _find_text(finder: ColumnFinder) -> int:
    if (text := finder.find("text")) is None:
        raise finder.refuse("text")
    return text


def _take_columns(
    table: Table, given: dict[str, Column], default_topic: str | None, kept: Sequence[Column]
) -> tuple[pd.DataFrame, pd.Series | None]:
    has_default = default_topic is not None
    text = _find_text(finder := _make_finder(table, given, has_default))
    if (topic := finder.find("topic")) is None and not has_default:
        raise finder.refuse("topic", "Or give all rows one topic with default_topic=.")
    label = finder.find("label")
    used = [at for at in (text, topic, label) if at is not None]
    _refuse_short_rows(table, used)

    texts = read_texts(table.column(text))
    is_post = ~_is_no_post(table, texts)
    if not texts[is_post].fillna("").astype(bool).any():
        raise ValueError(f"the column {texts.name!r} is empty. Name another with text_column=.")
    X = {"text": texts[is_post].infer_objects(), "topic": default_topic}
    if topic is not None:
        X["topic"] = read_topics(table.column(topic)[is_post], default_topic, "topic" in given)
    for at in _find_kept(table, kept, used):
        # Its own names are taken where other columns were chosen, and files may repeat a name.
        X[free_name(table.names[at], X)] = read_kept(table.column(at)[is_post])
    y = None if label is None else read_stances(table.column(label)[is_post])
    return pd.DataFrame(X).reset_index(drop=True), y


def _find_kept(table: Table, kept: Sequence[Column], used: list[int]) -> list[int]:
    if isinstance(kept, str) and kept == "all":
        check_size(len(table.numbers), len(table.names))
        return [at for at in range(len(table.names)) if at not in used]
    found = {
        one: find_named(table.names, one) for one in ([kept] if isinstance(kept, str) else kept)
    }
    for name, places in found.items():
        if len(places) != 1:
            raise ValueError(
                f"keep_columns must name columns of {table.names!r:.600}, got {name!r}."
            )
    return [at for (at,) in found.values()]


def _refuse_short_rows(table: Table, used: list[int]) -> None:
    """A row may end early, but one that ends with its text may go on in the next line."""
    n_named = max(at for at, name in enumerate(table.names, 1) if str(name).strip())
    fewest = min(n_named, max(used[0] + 1, *used) + 1)
    if table.widths is not None and (is_short := table.widths < fewest).any():
        at = is_short.argmax()
        raise refuse_width(table.numbers[at], table.widths[at], len(table.names))


def _is_no_post(table: Table, texts: pd.Series) -> NDArray[np.bool_]:
    """Mark empty rows, and the header where it recurs in files that were joined."""
    keys = texts.fillna("").to_numpy(object)
    name = str(texts.name).strip()
    is_empty = keys == ""
    is_header = ((keys == name) | (keys == f"\ufeff{name}")) & (len(table.names) > 1)
    for at, name in enumerate(table.names):
        if len(rows := np.flatnonzero(is_empty | is_header)):
            cells = table.column(at).iloc[rows].fillna("").tolist()
            cells = [str(cell).strip(" \t\ufeff") for cell in cells]
            is_empty[rows] &= [not cell for cell in cells]
            is_header[rows] &= [cell == str(name).strip() for cell in cells]
    return is_empty | is_header
