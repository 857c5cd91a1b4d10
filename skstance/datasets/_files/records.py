"""JSON, flat or nested, as APIs and labelling tools write it."""

import json
import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from skstance.datasets._files.table import MAX_COLUMNS, MAX_DEPTH, Table

Record = dict[str, Any]

_ANSWERS = "annotations.choices."
_NOT_SPACE = re.compile(r"[^\s\ufeff]")
# Where X's and YouTube's APIs put a page's posts, and what a page has even when it has none.
_POSTS_OF_PAGE, _SIGNS_OF_PAGE = ("data", "statuses", "items"), {"meta", "pageInfo"}


def read_json(text: str) -> Table:
    rows, lines, names = [], [], dict[str, None]()
    for line, value in _parse(text.replace("\r\n", "\n").replace("\r", "\n")):
        try:
            records = list(map(_read_export, _list_records(value, line)))
        except (AttributeError, KeyError, TypeError) as error:
            raise ValueError(f"line {line} looks like an export, but is malformed.") from error
        for record in records:
            rows.append(row := _flatten(record, "", line))
            lines.append(line)
            names |= dict.fromkeys(row)
        if len(names) > MAX_COLUMNS:
            raise ValueError(f"by line {line} it has more keys than the limit of {MAX_COLUMNS:,}.")
    paths, numbers = list(names), pd.Index(lines, name="line")
    # Whatever a labelling task's only question is called, it asks for the label.
    questions = [path for path in paths if path.startswith(_ANSWERS)]
    shown = ["label" if [path] == questions and "label" not in names else path for path in paths]
    numbers = numbers if numbers.is_unique else pd.RangeIndex(1, len(rows) + 1, name="record")
    return Table(shown, numbers, lambda at: [row.get(paths[at]) for row in rows])


def _parse(text: str) -> Iterator[tuple[int, Any]]:
    """Yield each value with its line, whether there is one to a line or one in all."""
    decoder, line, counted, end = json.JSONDecoder(), 1, 0, 0
    while start := _NOT_SPACE.search(text, end):
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        try:
            value, end = decoder.raw_decode(text, counted)
        except json.JSONDecodeError as error:
            # A line that was cut short is noticed only in the next.
            is_cut = not text.startswith(("[", "{\n"), counted)
            where = line if is_cut else error.lineno
            raise ValueError(f"line {where} is not valid JSON: {error.msg}.") from error
        except RecursionError as error:
            raise _refuse_depth(line) from error
        yield line, value


def _list_records(value: Any, line: int) -> Iterator[Record]:
    for record in value if isinstance(value, list) else [value]:
        if not isinstance(record, dict):
            raise ValueError(f"line {line} has {record!r:.80}, which is not an object with keys.")
        is_page = "text" not in record and ("id" not in record or _SIGNS_OF_PAGE & record.keys())
        lists = [record[key] for key in _POSTS_OF_PAGE if isinstance(record.get(key), list)]
        if is_page and lists and all(isinstance(one, dict) for one in lists[0]):
            posts = lists[0]
        else:
            is_empty_page = record.keys() <= {"meta", "errors", "__twarc"}
            posts = [] if is_empty_page else [record]
        for post in posts:
            yield post
            # A YouTube thread's replies become rows of its own shape.
            if isinstance(replies := post.get("replies"), dict) and "snippet" in post:
                for reply in replies.get("comments", ()):
                    yield {"id": reply.get("id"), "snippet": {"topLevelComment": reply}}


def _read_export(record: Record) -> Record:
    """Put the whole text, and the labels that were accepted, where columns are looked for."""
    for key, inner in [("note_tweet", "text"), ("extended_tweet", "full_text")]:
        if isinstance(whole := record.get(key), dict) and inner in whole:
            record = record | {"text": whole[inner]}
    # Prodigy. A rejected label says only what the stance is not.
    if record.get("answer") in ("accept", "reject", "ignore") and {"label", "accept"} & set(record):
        label = record.get("accept", record.get("label")) if record["answer"] == "accept" else None
        return record | {"label": label}
    # Label Studio. Each question is a column, in which coders who differ leave several choices.
    if isinstance(record.get("data"), dict) and isinstance(record.get("annotations"), list):
        chosen: dict[str, list[Any]] = {}
        for coding in record["annotations"]:
            for result in () if coding.get("was_cancelled") else coding.get("result", ()):
                if choices := result.get("value", {}).get("choices"):
                    chosen.setdefault(result["from_name"], []).extend(choices)
        return record | {_ANSWERS + name: sorted(set(one)) for name, one in chosen.items()}
    return record


def _flatten(record: Record, prefix: str, line: int, depth: int = 1) -> Record:
    """Unlike pandas.json_normalize, keep every digit, and make no cell for an absent key."""
    if depth > MAX_DEPTH:
        raise _refuse_depth(line)
    flat: Record = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= _flatten(value, f"{prefix}{key}.", line, depth + 1)
        else:
            flat[prefix + key] = value
    return flat


def _refuse_depth(line: int) -> ValueError:
    return ValueError(f"line {line} is nested deeper than the limit of {MAX_DEPTH} levels.")
