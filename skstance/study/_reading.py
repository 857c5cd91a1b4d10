"""Coders' sheets, back to the posts."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from skstance._input.columns import WEIGHT_COLUMN, Column
from skstance._input.labels import read_labels
from skstance._input.names import as_number, is_plain_neutral, spelling_key
from skstance._utils.messages import warn
from skstance.datasets import read_stance
from skstance.study._posts import Posts, SheetId

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


class DisagreementError(ValueError):
    """Coders gave some posts different labels.

    Attributes
    ----------
    rows : pandas.DataFrame
        Those posts, with a column for each coder. ``write_sheet(error.rows, path)`` makes a sheet
        on which to settle them.
    """

    rows: pd.DataFrame


def read_sheets(
    paths: Paths,
    scored: pd.DataFrame,
    *,
    settle: Literal["majority", "first"] | os.PathLike[str] | str | None = None,
    encoding: str | None = None,
    text_column: Column | None = None,
) -> pd.Series:
    """Read coders' labels back by their ids, however the sheets were sorted or saved.

    Parameters
    ----------
    paths : path or list of paths
        A file for each coder, in any format of :func:`~skstance.datasets.read_stance`. They may
        have labelled the same posts or different ones.
    scored : pandas.DataFrame
        All posts, in any order. After an uneven sample it **gains the column** ``sampling_weight``,
        which the estimates read.
    settle : "majority", "first", path or None, default=None
        What decides where coders differ: most of them, the first that gave a label, or another
        sheet. Whatever is left undecided is listed in a :class:`DisagreementError`.
    encoding : str, default=None
        That of sheets that were saved as CSV, if it is not Unicode.
    text_column : str or int, default=None
        The texts' column, if it has an unusual name.

    Returns
    -------
    pandas.Series
        A label for one row of each labelled text, and missing values for the other rows.
    """
    posts = Posts.read(scored, text_column)
    table, ids = read_coders(paths, posts, encoding)
    if n_left := len({one.key for one in ids} - set(table.index)):
        warn(
            f"{n_left} post(s) have no label. If the hard ones were skipped, estimates are biased."
        )
    labels = _settle(table, settle, posts, encoding)
    places = pd.Series(np.arange(len(posts.keys))).groupby(posts.keys).first()[labels.index]
    y = labels.set_axis(places).convert_dtypes().reindex(range(len(scored)))
    y = y.set_axis(scored.index).rename("label")

    if weight_of := _find_weights(ids):
        weights = pd.Series(posts.keys).map(weight_of)
        scored[WEIGHT_COLUMN] = weights.to_numpy()
        if scored.index.is_unique:
            y.attrs[WEIGHT_COLUMN] = scored[WEIGHT_COLUMN].dropna().to_dict()
    elif WEIGHT_COLUMN in scored:
        del scored[WEIGHT_COLUMN]
    return y


def _find_weights(ids: list[SheetId]) -> dict[str, float]:
    """Return those of the draw that holds every post, or none if all had the same chance."""
    keys = {one.key for one in ids}
    for draw in sorted({one.draw for one in ids}):
        if (weight_of := {one.key: one.weight for one in ids if one.draw == draw}).keys() == keys:
            return weight_of if draw else {}
    raise ValueError(
        "The sheets are of different samples, whose weights cannot be joined. For more labels, "
        "draw a larger one with the same settings, which holds the first, and label its new posts."
    )


def read_coders(
    paths: Paths, posts: Posts | None, encoding: str | None
) -> tuple[pd.DataFrame, list[SheetId]]:
    """Return the labels by post and coder, and every id on the sheets."""
    files = list(map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths))
    if not files or len({file.resolve() for file in files}) < len(files):
        raise ValueError(f"paths must name each coder's sheet once, got {paths!r}.")
    are_told_apart = len({file.stem for file in files}) == len(files)
    columns, ids = {}, list[SheetId]()
    for file in files:
        labels, own_ids = _read_sheet(file, posts, encoding)
        columns[file.stem if are_told_apart else str(file)] = labels
        ids += own_ids
    table = pd.DataFrame(columns, dtype=object)
    # One coder's "favor" is another's "FAVOR".
    spelling: dict[str, Any] = {}
    table = table.map(
        lambda one: spelling.setdefault(spelling_key(str(one)), one), na_action="ignore"
    )
    read_labels(table.stack().dropna(), name="the sheets' labels")
    return table, ids


def _read_sheet(
    path: Path, posts: Posts | None, encoding: str | None
) -> tuple[pd.Series, list[SheetId]]:
    named: dict[str, Any] = {
        "text_column": "post",
        "topic_column": "topic",
        "label_column": "label",
    }
    X, y = read_stance(path, **named, keep_columns=["id"], encoding=encoding)
    if y is None:
        raise ValueError(f"{path} has no label yet.")
    text_of = posts and dict(zip(posts.keys, posts.rows.texts, strict=True))
    classes = [] if posts is None else list(posts.read_probabilities().columns)
    labels, ids = dict[str, Any](), []
    for cell, text, label in zip(X.iloc[:, -1], X["text"], y.astype(object), strict=True):
        where = f"In {path}, the post {text!r:.60}"
        if (found := SheetId.parse(cell)) is None or (text_of and found.key not in text_of):
            raise ValueError(f"{where} has the id {cell!r}, which is of no post in scored.")
        if text_of and not _looks_alike(text, text_of[found.key]):
            raise ValueError(f"{where} is not that of its id. Was one column sorted alone?")
        ids.append(found)
        if not pd.isna(label):
            label = _find_class(label, classes, where)
            if labels.setdefault(found.key, label) != label:
                raise ValueError(f"{where} is there twice, with different labels.")
    return pd.Series(labels, dtype=object), ids


def _looks_alike(text: Any, original: str) -> bool:
    """Saving as CSV may lose accents and emoji, and a copy may have another link or retweeter."""
    ours, theirs = (
        set(re.findall("[a-z]{3,}", str(one)[:2000].lower())) for one in (text, original)
    )
    return 2 * len(ours & theirs) >= min(len(ours), len(theirs)) - 2


def _find_class(label: Any, classes: list[str], where: str) -> Any:
    key = spelling_key(str(label))
    found = [
        one
        for one in classes
        if spelling_key(one) == key or (is_plain_neutral(one) and is_plain_neutral(label))
    ]
    if classes and not found:
        raise ValueError(f"{where} has the label {label!r}, which is not one of {classes}.")
    return found[0] if found and isinstance(label, str) and as_number(label) is None else label


def _settle(table: pd.DataFrame, settle: Any, posts: Posts, encoding: str | None) -> pd.Series:
    labels = table.apply(lambda row: row.dropna().iloc[0], axis=1).astype(object)
    is_open = table.nunique(axis=1) > 1
    if settle in (None, "first"):
        verdicts = labels[is_open & bool(settle)]
    elif settle == "majority":
        modes = table[is_open].T.mode().T
        verdicts = modes.iloc[:, 0][modes.count(axis=1) == 1] if is_open.any() else labels[:0]
    else:
        verdicts = read_coders(settle, posts, encoding)[0].iloc[:, 0]
    labels.update(verdicts)
    if len(left := table[is_open].drop(verdicts.index, errors="ignore")):
        places = pd.Series(np.arange(len(posts.keys))).groupby(posts.keys).first()[left.index]
        rows = posts.frame.iloc[places].drop(columns=WEIGHT_COLUMN, errors="ignore")
        shown = left.assign(post=[posts.rows.texts[at][:60] for at in places])
        error = DisagreementError(
            f"The coders differ on {len(left)} of {len(table)} posts. Pass settle='majority' "
            "or 'first', or label them on a new sheet, write_sheet(error.rows, path), and pass "
            f"settle=path.\n{shown.to_string(index=False, max_rows=40)}"
        )
        error.rows = rows.assign(**{f"label_{name}": left[name].to_numpy() for name in left})
        raise error
    return labels
