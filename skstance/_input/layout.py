"""A user's table as rows for a model, read a slice at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skstance._input.columns import (
    CONTEXT_COLUMN,
    PROBLEM_COLUMN,
    Column,
    ColumnFinder,
    find_named,
    read_name,
    take_sample,
)
from skstance._input.names import spelling_key
from skstance._input.rows import Rows, hash_rows, is_frame, mend_unicode

NO_TEXT, NO_TOPIC = "no text", "no topic"
# In a frame's attrs, the name of its texts.
TEXT_NOTE = "text_column"
_ROWS_PER_SLICE = 20_000
# More than a student's default budget, and enough of each topic.
_POSTS_FOR_FIT, _POSTS_OF_EACH_TOPIC = 25_000, 100


def as_pandas(posts: Any) -> pd.DataFrame:
    posts = posts.to_pandas() if hasattr(posts, "to_pandas") else posts
    if isinstance(posts, pd.DataFrame):
        return posts
    if isinstance(posts, pd.Series):
        return posts.to_frame("text")
    if isinstance(posts, list | tuple | np.ndarray) and np.ndim(posts[:1]) in (1, 2):
        return pd.DataFrame(
            list(posts), columns=["text", "topic"][: np.ndim(posts[:1])], dtype=object
        )
    raise TypeError(
        f"posts must be a data frame, texts or (text, topic) pairs, got {type(posts).__name__}. "
        "read_stance(path, keep_columns='all') reads a file."
    )


@dataclass(frozen=True)
class Layout:
    """The positions of a table's columns, and the topics to ask each post about."""

    text: int
    topic: int | None
    context: int | None
    topics: list[str]  # empty where each post has its own

    @classmethod
    def find(
        cls,
        posts: pd.DataFrame,
        topics: str | Sequence[str] | None,
        text_column: Column | None,
        models_topic: str | None,
        topic_column: Column | None = None,
    ) -> Self:
        asked = [] if topics is None else _check_topics(topics)
        names = list(posts.columns)
        if text_column is None and (noted := posts.attrs.get(TEXT_NOTE)) in names:
            text_column = names.index(noted)
        given = {} if text_column is None else {"text": text_column}
        if topic_column is not None:
            given["topic"] = topic_column
        elif "topic" in names and PROBLEM_COLUMN in names:
            # `annotate` adds its own beside the user's "target" or "question".
            given["topic"] = "topic"
        remedy = (
            "Choose the texts with text_column=, and the topics with topics= or a 'topic' column."
        )
        finder = ColumnFinder(
            names, lambda at: take_sample(posts.iloc[:, at]), remedy, bool(models_topic), given
        )
        try:
            if (text := finder.find("text")) is None:
                raise finder.refuse("text")
            topic = None if asked else finder.find("topic")
            if topic is None and not (asked := asked or list(filter(None, [models_topic]))):
                raise finder.refuse("topic")
        except ValueError as error:
            raise ValueError(f"posts has {error}") from None
        contexts = [at for at in find_named(names, CONTEXT_COLUMN) if at != text]
        return cls(text, topic, contexts[0] if contexts else None, asked)

    @property
    def n_topics(self) -> int:
        return len(self.topics) or 1

    def read(self, posts: pd.DataFrame) -> Rows:
        """Return a row for each post, with "" for what it lacks."""
        texts, topics, contexts = (
            [""] * len(posts) if at is None else _read_cells(posts.iloc[:, at])
            for at in (self.text, self.topic, self.context)
        )
        return Rows(texts, topics, None if self.context is None else contexts)

    def cross(self, posts: pd.DataFrame) -> Rows:
        """Return a row for each post and topic."""
        rows = self.read(posts)
        if not self.topics:
            return rows
        repeated = rows.take(np.repeat(np.arange(len(rows)), len(self.topics)))
        return Rows(repeated.texts, self.topics * len(rows), repeated.contexts)

    def survey(self, posts: pd.DataFrame) -> tuple[NDArray[np.uint64], NDArray[np.object_]]:
        """Return a hash of each post, and why it cannot be read, if so."""
        hashes, problems = np.zeros(len(posts), np.uint64), np.full(len(posts), None)
        for start in range(0, len(posts), _ROWS_PER_SLICE):
            rows = self.read(posts.iloc[(part := slice(start, start + _ROWS_PER_SLICE))])
            hashes[part] = hash_rows(rows)
            if not self.topics:
                problems[part][[not topic for topic in rows.topics]] = NO_TOPIC
            problems[part][[not text for text in rows.texts]] = NO_TEXT
        return hashes, problems

    def sample(self, posts: pd.DataFrame) -> pd.DataFrame:
        """Return posts to fit on. A sample of the samples of parts is that of the whole."""
        hashes, problems = self.survey(posts)
        readable = np.flatnonzero(pd.isna(problems))
        order = readable[np.unique(hashes[readable], return_index=True)[1]]
        is_chosen = np.arange(len(order)) < _POSTS_FOR_FIT
        if self.topic is not None:
            topics = posts.iloc[order, self.topic].reset_index(drop=True)
            is_chosen |= topics.groupby(topics).cumcount().to_numpy() < _POSTS_OF_EACH_TOPIC
        return posts.iloc[order[is_chosen]]


def read_any_texts(X: Any) -> Rows | None:
    """Return the rows of X, unless it holds only numbers or columns of other kinds."""
    if is_frame(X):
        if TEXT_NOTE not in getattr(X, "attrs", {}) and (
            "text" not in [read_name(one)[0] for one in X.columns]
        ):
            return None
    elif not isinstance(X, list | tuple | np.ndarray | pd.Series) or not isinstance(
        np.asarray(list(X[:1]), object).flat[0], str
    ):
        return None
    posts = as_pandas(X)
    return Layout.find(posts, None, None, models_topic="any").read(posts)


def _check_topics(topics: str | Sequence[str]) -> list[str]:
    listed = [topics] if isinstance(topics, str) else list(topics)
    are_names = all(isinstance(one, str) and one.strip() for one in listed)
    if not listed or not are_names or len(set(map(spelling_key, listed))) < len(listed):
        raise ValueError(f"topics must be one or more different names, got {listed!r:.200}.")
    return listed


def _read_cells(column: pd.Series) -> list[str]:
    def read(cell: Any) -> str:
        if isinstance(cell, bytes) or not pd.api.types.is_scalar(cell):
            raise ValueError(f"The column {column.name!r} has {cell!r:.80}, which is no string.")
        # A spreadsheet turns the post "2024" into a number.
        return "" if pd.isna(cell) else str(cell)

    if isinstance(column.array, pd.arrays.ArrowStringArray):
        return list(map(str.strip, column.array.to_numpy(object, na_value="")))
    return [
        mend_unicode(cell.strip()) if isinstance(cell, str) else read(cell)
        for cell in column.tolist()
    ]
