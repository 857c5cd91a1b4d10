"""A cache folder that processes share. Whatever goes wrong with it costs time, and nothing else."""

import io
import os
import sqlite3
import time
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import diskcache
import numpy as np
from filelock import FileLock, Timeout
from joblib import Memory
from numpy.typing import NDArray

from skstance._utils.caches import on_clear
from skstance._utils.messages import warn

LIMIT_VARIABLE, _DEFAULT_GIGABYTES = "SKSTANCE_CACHE_GB", 20
_SECONDS_TO_POLL, _SECONDS_FOR_DATABASE = 0.02, 5
# A holder that takes longer is paused, or so slow that doing its work again loses little.
_SECONDS_FOR_LOCK = 30
_SECONDS_TO_AVOID = 600
_FAULTS = OSError, sqlite3.Error, diskcache.Timeout

Entry = tuple[NDArray[Any], ...]

_open_folders: dict[Path, diskcache.Cache] = {}
# When each folder or lock that failed may be tried again.
_avoided: dict[Path, float] = {}


class _BytesOnly(diskcache.Disk):
    def fetch(self, mode: int, filename: str, value: Any, read: bool) -> Any:
        """Never unpickle, whatever a damaged or foreign row says."""
        is_bytes = mode in (diskcache.core.MODE_RAW, diskcache.core.MODE_BINARY)
        return super().fetch(mode, filename, value, read) if is_bytes else None


@on_clear
def _forget_folders() -> None:
    _open_folders.clear()
    _avoided.clear()


def find_folder(memory: str | os.PathLike[str] | Memory | None) -> Path | None:
    folder = memory.location if isinstance(memory, Memory) else memory
    return None if folder is None else Path(folder).expanduser()


def read(keys: Iterable[bytes], folder: Path) -> dict[bytes, Entry]:
    """Return the entries that are there and whole. Damaged ones are deleted."""
    found = {}
    if (cache := _open(folder)) is not None:
        with _surviving(folder):
            for key in keys:
                data = cache.get(key)
                if isinstance(data, bytes) and data[:4] == _checksum(key, memoryview(data)[4:]):
                    found[key] = _from_bytes(data)
                elif key in cache:
                    cache.delete(key)
    return found


def write(entries: dict[bytes, Entry], folder: Path) -> None:
    if entries and (cache := _open(folder)) is not None:
        with _surviving(folder):
            for key in entries:
                if key not in cache:
                    data = _to_bytes(entries[key])
                    cache.set(key, _checksum(key, data) + data)


def claim_each(names: Iterable[str], folder: Path | None) -> Iterator[str]:
    """Yield each name while no other user of the folder has it, leaving busy ones for later."""
    if folder is None:
        yield from names
        return
    waiting, deadline = deque(names), time.monotonic() + _SECONDS_FOR_LOCK
    while waiting:
        name = waiting.popleft()
        # The system frees the lock of a process that dies.
        lock = FileLock(path := folder / "skstance-locks" / name)
        try:
            lock.acquire(timeout=_SECONDS_TO_POLL, poll_interval=_SECONDS_TO_POLL)
        except Timeout:
            if time.monotonic() < deadline and not _is_avoided(path):
                waiting.append(name)
                continue
            _avoid(path)
        except OSError, NotImplementedError:
            pass  # Without locks, workers may only do the same work twice.
        try:
            yield name
        finally:
            with suppress(OSError):
                lock.release()
        deadline = time.monotonic() + _SECONDS_FOR_LOCK


def _open(folder: Path) -> diskcache.Cache | None:
    path = folder / "skstance-cache-2"
    if _is_avoided(folder):
        return None
    limit = _read_limit()
    with _surviving(folder):
        cache = _open_folders.get(path)
        if (
            cache is None
            or cache.size_limit != limit
            or not (path / diskcache.core.DBNAME).exists()
        ):
            cache = diskcache.Cache(path, _SECONDS_FOR_DATABASE, _BytesOnly, size_limit=limit)
            _open_folders[path] = cache
        return cache
    return None


def _read_limit() -> int:
    given = os.environ.get(LIMIT_VARIABLE) or str(_DEFAULT_GIGABYTES)
    if not given.replace(".", "", 1).isdecimal():
        raise ValueError(f"{LIMIT_VARIABLE} must be a number of gigabytes, got {given!r}.")
    return int(float(given) * 1e9)


@contextmanager
def _surviving(folder: Path) -> Iterator[None]:
    try:
        yield
    except _FAULTS as error:
        _avoid(folder)
        _open_folders.clear()
        warn(
            f"Going on without the cache in {folder}: {error!r}. Delete it if it is damaged, or "
            "set memory to a writable folder."
        )


def _avoid(path: Path) -> None:
    _avoided[path] = time.monotonic() + _SECONDS_TO_AVOID


def _is_avoided(path: Path) -> bool:
    return time.monotonic() < _avoided.get(path, 0)


def _checksum(key: bytes, data: bytes | memoryview) -> bytes:
    """Of the key too, so that one entry cannot pass for another."""
    return zlib.crc32(data, zlib.crc32(key)).to_bytes(4)


def _to_bytes(entry: Entry) -> bytes:
    buffer = io.BytesIO()
    for array in entry:
        np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()


def _from_bytes(data: bytes) -> Entry:
    buffer, arrays = io.BytesIO(data), []
    buffer.seek(4)
    while buffer.tell() < len(data):
        arrays.append(np.load(buffer, allow_pickle=False))
    return tuple(arrays)
