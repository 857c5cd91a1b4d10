"""Encoder output, kept in bounded memory and, when asked, on disk."""

import hashlib
import io
import json
import sqlite3
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from cachetools import LRUCache
from filelock import FileLock, Timeout
from numpy.typing import NDArray

from skstance._encoder.encoder import Encoder
from skstance._encoder.runtime import Runtime
from skstance._utils.caches import on_clear

MAX_BYTES_IN_MEMORY = 2**30
_SECONDS_TO_WAIT = 0.02

Entry = tuple[NDArray[Any], ...]

_lock = threading.Lock()
_memory: LRUCache[bytes, Entry] = LRUCache(
    MAX_BYTES_IN_MEMORY, getsizeof=lambda entry: sum(array.nbytes for array in entry)
)


def make_key(encoder: Encoder, runtime: Runtime, *inputs: Any) -> bytes:
    """Return a digest of everything that an entry depends on, so no text is kept."""
    parts = encoder.fingerprint, runtime.dtype, runtime.device.type, *inputs
    return hashlib.sha256(json.dumps(parts, default=str).encode()).digest()


@on_clear
def clear_rows() -> None:
    with _lock:
        _memory.clear()


def look_up(keys: Iterable[bytes], folder: Path | None) -> dict[bytes, Entry]:
    """Return the entries that are at hand. Those in memory alone are added to the folder."""
    wanted = dict.fromkeys(keys)
    with _lock:
        found = {key: _memory[key] for key in wanted if key in _memory}
    if folder is None:
        return found
    loaded, unsaved = {}, {}
    with _database(folder) as database:
        for key in wanted:
            column = "1" if key in found else "arrays"
            row = database.execute(f"SELECT {column} FROM entries WHERE key = ?", [key]).fetchone()
            if row and key not in found:
                loaded[key] = _from_bytes(row[0])
            elif not row and key in found:
                unsaved[key] = found[key]
    store(loaded, None)
    store(unsaved, folder)
    return found | loaded


def store(entries: dict[bytes, Entry], folder: Path | None) -> None:
    with _lock:
        for key, entry in entries.items():
            if _memory.getsizeof(entry) <= _memory.maxsize:
                _memory[key] = entry
    if folder is not None and entries:
        with _database(folder) as database:
            database.executemany(
                "INSERT OR IGNORE INTO entries VALUES (?, ?)",
                ((key, _to_bytes(entry)) for key, entry in entries.items()),
            )


def compute_once(name: str, key: bytes, folder: Path | None, compute: Callable[[], Entry]) -> Entry:
    """Return one costly entry, which only one of the folder's users computes."""
    found = look_up([key], folder)
    for _ in claim_each([] if found else [name], folder):
        # Another worker may have done it meanwhile.
        found = look_up([key], folder) or {key: compute()}
        store(found, folder)
    return found[key]


def claim_each(names: Iterable[str], folder: Path | None) -> Iterator[str]:
    """Yield each name while no other user of the folder has it, leaving busy ones for later."""
    if folder is None:
        yield from names
        return
    waiting = deque(names)
    while waiting:
        name = waiting.popleft()
        # The system frees the lock of a process that dies.
        lock = FileLock(folder / "skstance-locks" / name)
        try:
            lock.acquire(timeout=_SECONDS_TO_WAIT, poll_interval=_SECONDS_TO_WAIT)
        except Timeout:
            waiting.append(name)
            continue
        try:
            yield name
        finally:
            lock.release()


@contextmanager
def _database(folder: Path) -> Iterator[sqlite3.Connection]:
    path = folder / "skstance-cache-1.sqlite"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=600)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, arrays)")
            yield database
    except (OSError, sqlite3.Error) as error:
        raise OSError(
            f"Could not use the cache {path}: {error}. Delete it if it is damaged, or set memory "
            "to a writable folder or to None."
        ) from error


def _to_bytes(entry: Entry) -> bytes:
    buffer = io.BytesIO()
    for array in entry:
        np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()


def _from_bytes(data: bytes) -> Entry:
    buffer, arrays = io.BytesIO(data), []
    while buffer.tell() < len(data):
        arrays.append(np.load(buffer, allow_pickle=False))
    return tuple(arrays)
