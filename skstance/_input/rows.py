"""The one reader of X: whatever users pass becomes checked (text, topic) rows."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import _safe_indexing

from skstance._input.alignment import refuse_misaligned
from skstance._input.columns import (
    CONTEXT_COLUMN,
    MENTION_COLUMN,
    ColumnFinder,
    find_named,
    take_sample,
)
from skstance._input.names import role_of, spelling_key
from skstance._storage import Stored

_REMEDY = "Name the right one '{role}', and drop or rename its rivals."
_ROWS_TO_TELL_A_SWAP = 10
_LONGEST_USUAL_TOPIC = 30
_SURROGATE = re.compile("[\ud800-\udfff]")


class Unlabeled(Stored):
    """Wrap unlabeled rows so that they reach ``fit`` whole in every fold.

    scikit-learn slices any argument of ``fit`` that is as long as ``X``. This wrapper has no
    length, so it is never sliced.

    Parameters
    ----------
    rows : the same forms as ``X``
        Texts with their topics.

    Examples
    --------
    >>> from skstance import Unlabeled
    >>> params = {"X_unlabeled": Unlabeled([("Bring back the night train", "rail travel")])}
    """

    def __init__(self, rows: Any) -> None:
        self.rows = rows

    def __repr__(self) -> str:
        return f"Unlabeled(<{type(self.rows).__name__}>)"


@dataclass(frozen=True)
class Rows:
    """Texts and their topics, all strings."""

    texts: list[str]
    topics: list[str]
    contexts: list[str] | None = None  # "" in a row that has none

    def __len__(self) -> int:
        return len(self.texts)

    def __add__(self, other: Rows) -> Rows:
        contexts = (
            self.all_contexts + other.all_contexts if self.contexts or other.contexts else None
        )
        return Rows(self.texts + other.texts, self.topics + other.topics, contexts)

    @property
    def all_contexts(self) -> list[str]:
        return self.contexts or [""] * len(self)

    def take(self, indices: Iterable[int]) -> Rows:
        chosen = list(indices)
        contexts = self.contexts and [self.contexts[i] for i in chosen]
        return Rows([self.texts[i] for i in chosen], [self.topics[i] for i in chosen], contexts)

    def as_frame(self) -> pd.DataFrame:
        contexts = {CONTEXT_COLUMN: self.contexts} if self.contexts else {}
        return pd.DataFrame({"text": self.texts, "topic": self.topics} | contexts, dtype=object)


@dataclass(frozen=True)
class Columns:
    """The texts of X, its topics if it has any, and how its columns lie."""

    texts: list[str]
    topics: list[str] | None
    text_position: int
    topic_position: int | None
    n_columns: int


def unwrap(X: Any) -> Any:
    X = X.rows if isinstance(X, Unlabeled) else X
    # An Arrow table's `columns` are its values and not their names.
    is_arrow = hasattr(X, "column_names") and hasattr(X, "to_pandas")
    return X.to_pandas() if is_arrow else X


def is_frame(X: Any) -> bool:
    return hasattr(X, "columns")


def read_chunks(X: Any, size: int, read: Callable[[Any], Rows]) -> Iterator[Rows]:
    """Read X a slice at a time, since a frame's strings take far more memory as Python's."""
    if isinstance(X, Rows):
        yield from (X.take(range(len(X))[at : at + size]) for at in range(0, len(X), size))
        return
    X = unwrap(X)
    shape = (len(X),) if isinstance(X, list | tuple) else getattr(X, "shape", ())
    if not shape or shape[0] <= size:
        yield read(X)
        return
    whole = None
    for start in range(0, shape[0], size):
        try:
            rows = read(_safe_indexing(X, slice(start, start + size)))
        except ValueError:
            # Only the whole of X tells the faulty row's number, or that the slice was just odd.
            whole = whole or read(X)
            rows = whole.take(range(start, min(start + size, shape[0])))
        yield rows


def read_rows(X: Any, topic: str | None = None, *, y: Any = None, name: str = "X") -> Rows:
    """Read X as rows. `topic` serves texts that come without one; `y` is only compared."""
    refuse_misaligned(**{name: X, "y": y})
    columns = read_columns(X, name=name, topic_is_optional=topic is not None)
    contexts = _read_contexts(unwrap(X), name)
    if columns.topics is None:
        if topic is None or not topic.strip():
            raise ValueError(
                f"{name} has texts but no topics. Pass (text, topic) pairs or a frame with a "
                "'topic' column, or give an estimator one topic for all texts with topic=."
            )
        return Rows(columns.texts, [topic] * len(columns.texts), contexts)
    _refuse_labels_as_topics(columns.topics, y, name)
    if y is not None:
        # Whatever its columns are called: no labelled data looks like this.
        _refuse_swapped(columns.texts, columns.topics, name)
    return Rows(columns.texts, columns.topics, contexts)


def read_columns(X: Any, *, name: str = "X", topic_is_optional: bool = True) -> Columns:
    """Find and check the text column of X, and its topic column if there is one."""
    X = unwrap(X)
    if is_frame(X):
        n_columns = len(X.columns)
        text_at, topic_at, by_name = _locate(X, name, topic_is_optional)
        texts = _take_column(X, text_at).to_list()
        topics = None if topic_at is None else _take_column(X, topic_at).to_list()
    else:
        text_at, by_name = 0, False
        texts, topics = _split_sequence(X, name)
        topic_at, n_columns = (None, 1) if topics is None else (1, 2)
    if not texts:
        raise ValueError(f"{name} has no rows; at least one is needed.")
    texts = _read_strings(texts, "text", name)
    if topics is not None:
        topics = _read_strings(topics, "topic", name)
        if blank := [topic for topic in set(topics) if not topic.strip()]:
            row = min(map(topics.index, blank))
            raise ValueError(f"Row {row} of {name} has a blank topic. Fill it in or drop the row.")
        if not by_name:
            _refuse_swapped(texts, topics, name)
    if not is_frame(X):
        _refuse_ids_and_dates({"text": texts, "topic": topics or []}, name)
    return Columns(texts, topics, text_at, topic_at, n_columns)


def _read_contexts(X: Any, name: str) -> list[str] | None:
    at = _find_column(X, CONTEXT_COLUMN, name)
    if at is None:
        return None
    values = ["" if pd.isna(value) is True else value for value in X[X.columns[at]].to_list()]
    return [value.strip() for value in _read_strings(values, "context", name)]


def read_known_mentions(X: Any, n_rows: int) -> list[bool | None]:
    """Return the topic_mentioned column of X, with None where it has no value."""
    at = _find_column(X := unwrap(X), MENTION_COLUMN, "X")
    if at is None:
        return [None] * n_rows
    values = [None if pd.isna(value) else value for value in X[X.columns[at]].to_list()]
    for row, value in enumerate(values):
        if value not in (None, False, True):
            raise ValueError(
                f"Row {row} of X has {value!r:.80} as its {MENTION_COLUMN}. Use True or False, or "
                "leave it missing."
            )
    return [None if value is None else bool(value) for value in values]


def replace_column(frame: Any, name: Any, values: list[Any]) -> Any:
    """Return a copy of a pandas or polars frame, with a column replaced or added."""
    if isinstance(frame, pd.DataFrame):
        frame = frame.copy()
        frame[name] = values
        return frame
    return frame.with_columns(type(frame[frame.columns[0]])(name, values))


def group_strings(values: Sequence[str]) -> tuple[list[str], NDArray[np.intp]]:
    """Return the sorted distinct values and each value's index, ignoring case and spacing."""
    key_of = {value: spelling_key(value) for value in dict.fromkeys(values)}
    first_spelling = {key: value for value, key in reversed(key_of.items())}
    keys = sorted(first_spelling)
    index_of = {key: index for index, key in enumerate(keys)}
    indices = np.array([index_of[key_of[value]] for value in values], dtype=np.intp)
    return [str(first_spelling[key]) for key in keys], indices


def deal_into_folds(texts: Sequence[str], n_folds: int, seed: int) -> NDArray[np.intp]:
    """Return a random fold for each text. Equal texts share one."""
    distinct, indices = group_strings(texts)
    return np.random.default_rng(seed).permutation(len(distinct))[indices] % n_folds


def hash_rows(rows: Rows, seed: int = 0) -> NDArray[np.uint64]:
    """Return a number for each row, which is the same in every process."""
    # As categories, texts would end at a NUL.
    options = {"index": False, "categorize": False, "hash_key": f"{seed:016d}"}
    return pd.util.hash_pandas_object(rows.as_frame(), **options).to_numpy()


def mend_unicode(text: str) -> str:
    """Half an emoji, left by cutting a post short, is not valid Unicode."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _take_column(frame: Any, at: int) -> Any:
    return frame.iloc[:, at] if isinstance(frame, pd.DataFrame) else frame[frame.columns[at]]


def _locate(frame: Any, name: str, topic_is_optional: bool) -> tuple[int, int | None, bool]:
    """Return the positions of text and topic, and whether any was found by its name."""

    def sample(at: int) -> list[Any]:
        return take_sample(_take_column(frame, at))

    finder = ColumnFinder(list(frame.columns), sample, _REMEDY, topic_is_optional)
    try:
        text = finder.find("text")
        # Without a named text, a "question" may as well be the post.
        topic = replace(finder, has_default_topic=topic_is_optional or text is None).find("topic")
    except ValueError as error:
        raise ValueError(f"{name} has {error}") from None
    others = [_find_column(frame, one, name) for one in (MENTION_COLUMN, CONTEXT_COLUMN)]
    rest = [at for at in range(len(finder.names)) if at not in (text, topic, *others)]
    # What has no telling name goes by position, where there are just two columns.
    is_two = len(rest) + (text is not None) + (topic is not None) <= 2
    free = list(filter(finder.could_hold_words, rest)) if is_two else []
    if text is not None:
        return text, free[0] if free and not topic_is_optional else topic, True
    if len(free) == 2 and finder.names[free[0]] != finder.names[free[1]]:
        return free[0], free[1], False
    if len(free) == 1:
        return free[0], topic, topic is not None
    raise ValueError(f"{name} has {finder.refuse('text')}")


def _find_column(X: Any, column: str, name: str) -> int | None:
    found = find_named(list(X.columns), column) if is_frame(X) else []
    if len(found) > 1:
        raise ValueError(f"{name} has more than one {column} column. Drop or rename all but one.")
    return found[0] if found else None


def _split_sequence(X: Any, name: str) -> tuple[list[Any], list[Any] | None]:
    if isinstance(X, str | bytes | Mapping) or not hasattr(X, "__getitem__"):
        raise TypeError(
            f"{name} must be a list, array or data frame of (text, topic) rows, got "
            f"{type(X).__name__}. Put a single row in a list."
        )
    rows = X.tolist() if isinstance(X, np.ndarray) else list(X)
    if not rows or not isinstance(rows[0], list | tuple | np.ndarray):
        return rows, None
    width = 1 if len(rows[0]) == 1 else 2
    for index, row in enumerate(rows):
        if not isinstance(row, list | tuple | np.ndarray) or len(row) != width:
            raise ValueError(
                f"Row {index} of {name} is not a (text, topic) pair: {row!r:.80}. "
                "For more columns, pass a data frame with 'text' and 'topic' among them."
            )
    return [row[0] for row in rows], [row[1] for row in rows] if width == 2 else None


def _read_strings(values: list[Any], role: str, name: str) -> list[str]:
    for index, value in enumerate(values):
        if not isinstance(value, str):
            raise ValueError(
                f"Row {index} of {name} has {value!r:.80} as its {role}, where a string is "
                f"expected. Fill in or drop rows with a missing {role}, and check that the "
                f"{role} column is the one you mean (labels belong in y)."
            )
    return list(map(mend_unicode, values))


def _refuse_ids_and_dates(columns: dict[str, list[str]], name: str) -> None:
    """Hold a list's columns to what a frame's would have to be."""
    samples = list(map(take_sample, columns.values()))
    finder = ColumnFinder(list(columns), samples.__getitem__, _REMEDY, False)
    for role, sample in zip(columns, samples, strict=True):
        if finder.find(role) is None:
            raise ValueError(
                f"The {role}s of {name} are counts, ids or dates, such as {sample[:3]!r:.80}. Pass "
                "(text, topic) pairs, or texts alone with topic=."
            )


def _refuse_swapped(texts: list[str], topics: list[str], name: str) -> None:
    if (
        len(texts) >= _ROWS_TO_TELL_A_SWAP
        and len(set(topics)) > 2 * len(set(texts))
        and median(map(len, topics)) > max(_LONGEST_USUAL_TOPIC, 2 * median(map(len, texts)))
    ):
        raise ValueError(
            f"{name} looks like (topic, text) rows: its texts are short and repeat. Put the text "
            "first or, in a data frame, in the column named 'text'."
        )


def refuse_topics_as_texts(rows: Rows, known_topics: list[str]) -> None:
    """Tell swapped rows, however few, by the topics that a model was trained on."""
    known = set(known_topics)
    if all(
        text in known and topic not in known and len(topic) > 2 * len(text)
        for text, topic in zip(rows.texts, rows.topics, strict=True)
    ):
        raise ValueError(
            f"X looks like (topic, text) rows: its text {rows.texts[0]!r} is a training topic. Put "
            "the text first or, in a data frame, in the column named 'text'."
        )


def _refuse_labels_as_topics(topics: list[str], y: Any, name: str) -> None:
    distinct = set(topics)
    if (len(distinct) > 1 and all(map(role_of, distinct))) or (
        y is not None and topics == list(map(str, y))
    ):
        raise ValueError(
            f"The topics of {name} are stance labels: {sorted(distinct)[:5]}. Drop that column "
            "from X, and give the real topic in a 'topic' column or with topic=."
        )
