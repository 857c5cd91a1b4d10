"""Each row's group, from columns of X or from values."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skstance._input.rows import group_strings, is_frame, read_columns

_ALL = "(all)"


def find_topics(model: Any, X: Any, is_post: NDArray[np.bool_]) -> pd.DataFrame:
    """Return the topics that the model reads."""
    topic = getattr(model, "topic", None) if hasattr(model, "fit") else None
    if is_frame(X) and "topic" in X.columns:
        return read_groups("topic", X, is_post, "groups")
    if X is None or (topics := read_columns(X, topic_is_optional=bool(topic)).topics) is None:
        topics = [topic or _ALL] * len(is_post)
    return read_groups(pd.Series(topics, name="topic", dtype=object), X, is_post, "groups")


def read_groups(groups: Any, X: Any, is_post: NDArray[np.bool_], argument: str) -> pd.DataFrame:
    columns, n_rows = list(X.columns) if is_frame(X) else [], len(is_post)
    if isinstance(groups, str) or (isinstance(groups, list) and len(groups) < n_rows):
        names = [groups] if isinstance(groups, str) else groups
        if not names or not all(name in columns for name in names):
            raise ValueError(
                f"{argument} must name columns of X ({columns}), or have a value for each of the "
                f"{n_rows} rows; got {groups!r:.80}."
            )
        given = {name: X[name] for name in names}
    elif is_frame(groups):
        given = {name: groups[name] for name in groups.columns}
    else:
        given = {getattr(groups, "name", None) or argument.replace("groups", "group"): groups}

    keys = {}
    for name, values in given.items():
        column = pd.Series(values if isinstance(values, pd.Series) else list(values))
        if len(column) != n_rows:
            raise ValueError(
                f"{argument} has {len(column)} values for {n_rows} rows; they must match."
            )
        column = column.reset_index(drop=True)
        is_words = column.dtype != "category" and pd.api.types.infer_dtype(column) == "string"
        # An empty cell of a text file is an empty string.
        if (is_missing := (column.isna() | (is_words and column == "")) & is_post).any():
            raise ValueError(
                f"Row {is_missing.idxmax()} has no {name}. Fill it in or drop the row."
            )
        if is_words:
            spellings, codes = group_strings(column.fillna("").tolist())
            column = pd.Series(np.array(spellings, dtype=object)[codes])
        keys[name] = column
    return pd.DataFrame(keys)
