"""Encoder output, kept in bounded memory and, when asked, on disk."""

import hashlib
import json
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from cachetools import LRUCache

from skstance._encoder.encoder import Encoder
from skstance._encoder.runtime import Runtime
from skstance._utils import disk
from skstance._utils.caches import on_clear
from skstance._utils.disk import Entry, claim_each

MAX_BYTES_IN_MEMORY = 2**30

_lock = threading.Lock()
_memory: LRUCache[bytes, Entry] = LRUCache(
    MAX_BYTES_IN_MEMORY, getsizeof=lambda entry: sum(array.nbytes for array in entry)
)


def make_key(encoder: Encoder, runtime: Runtime, *inputs: Any) -> bytes:
    """Return a digest of everything that an entry depends on, so no text is kept."""
    parts = encoder.fingerprint, runtime.dtype, runtime.device.type, *inputs
    parts += ("quantized",) * encoder.is_quantized(runtime)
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
    store(loaded := disk.read([key for key in wanted if key not in found], folder), None)
    disk.write(found, folder)
    return found | loaded


def store(entries: dict[bytes, Entry], folder: Path | None) -> None:
    with _lock:
        for key, entry in entries.items():
            if _memory.getsizeof(entry) <= _memory.maxsize:
                _memory[key] = entry
    if folder is not None:
        disk.write(entries, folder)


def compute_once(key: bytes, folder: Path | None, compute: Callable[[], Entry]) -> Entry:
    """Return one costly entry, which only one of the folder's users computes."""
    found = look_up([key], folder)
    for _ in claim_each([] if found else [key.hex()], folder):
        # Another worker may have done it meanwhile.
        found = look_up([key], folder) or {key: compute()}
        store(found, folder)
    return found[key]
