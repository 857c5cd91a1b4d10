"""A job's finished chunks, in an SQLite file, whose writes are whole or not there at all."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from types import FunctionType
from typing import Any

import joblib
import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

# The probabilities, and what went wrong by row.
Chunk = tuple[NDArray[np.float64], dict[int, str]]

_VERSION = 1
# What may change between a run and its resumption, since it shapes no answer of a fitted model.
_INCIDENTAL = {
    *("verbose", "memory", "device", "callbacks", "_history", "teacher", "student", "fast", "slow"),
    *("max_requests", "max_concurrent", "max_retries", "max_tokens", "timeout", "api_key_variable"),
    *("refit_time_", "cv_results_", "_teacher_record"),
}


class Checkpoint:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def read(self, start: int, shape: tuple[int, int]) -> Chunk | None:
        query = "SELECT probabilities, reasons FROM chunks WHERE start = ?"
        if (found := self._database.execute(query, [start]).fetchone()) is None:
            return None
        return np.frombuffer(found[0], "<f8").reshape(shape), dict(json.loads(found[1]))

    def write(self, start: int, chunk: Chunk) -> None:
        values = start, chunk[0].astype("<f8").tobytes(), json.dumps(list(chunk[1].items()))
        with self._database:
            self._database.execute("INSERT OR REPLACE INTO chunks VALUES (?, ?, ?)", values)


@contextmanager
def open_checkpoint(path: Path, model: str, posts: str) -> Iterator[Checkpoint]:
    """`model` and `posts` are digests. A file of anything else is refused, and left as it is."""
    path.parent.mkdir(parents=True, exist_ok=True)
    remedy = "Delete it to start afresh, or name another."
    try:
        with closing(sqlite3.connect(path, autocommit=False)) as database:
            with database:
                if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
                    database.execute("CREATE TABLE job (version, model, posts)")
                    database.execute(
                        "CREATE TABLE chunks (start PRIMARY KEY, probabilities, reasons)"
                    )
                # With no answer in it, there is nothing to keep.
                if not database.execute(
                    "SELECT version, probabilities FROM job, chunks"
                ).fetchone():
                    database.execute("DELETE FROM job")
                    database.execute("INSERT INTO job VALUES (?, ?, ?)", [_VERSION, model, posts])
                found = database.execute("SELECT version, model, posts FROM job").fetchone()
            others = "another release", "another model", "other posts or topics"
            for other, theirs, ours in zip(others, found, (_VERSION, model, posts), strict=True):
                if theirs != ours:
                    raise ValueError(f"The checkpoint {path} is of {other}. {remedy}")
            yield Checkpoint(database)
    except sqlite3.Error as error:
        raise ValueError(f"Cannot use {path} as a checkpoint: {error}. {remedy}") from error


def digest_model(value: Any) -> str:
    """Return what is the same for a model, its stored copy and a refit with the same seed."""
    if isinstance(value, BaseEstimator):
        state = value.__getstate__()
        value = {name: state[name] for name in state.keys() - _INCIDENTAL} | {
            "": type(value).__name__
        }
    if isinstance(value, FunctionType):
        code = value.__code__
        constants = [one for one in code.co_consts if isinstance(one, str | int | float)]
        value = [value.__qualname__, code.co_code, code.co_names, constants]
    if isinstance(value, Mapping):
        value = sorted((str(key), digest_model(one)) for key, one in value.items())
        return joblib.hash(str(value))
    if isinstance(value, list | tuple):
        return joblib.hash(str(list(map(digest_model, value))))
    return joblib.hash(value, coerce_mmap=True)
