"""Rows of token states, of which those past a limit wait in a temporary file."""

import math
import tempfile
import threading
import weakref
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

MAX_BYTES_HELD = 2**28


class SpillFile:
    """The system deletes it however the process ends. With no folder, or a full one, rows stay."""

    def __init__(self, folder: Path | None) -> None:
        self._folder, self._n_bytes, self._lock = folder, 0, threading.Lock()
        self._file: IO[bytes] | None = None

    def keep(self, row: NDArray[Any]) -> NDArray[Any] | SpilledRow:
        self._n_bytes += row.nbytes
        if self._folder is not None and row.size and self._n_bytes > MAX_BYTES_HELD:
            with suppress(OSError), self._lock:
                if self._file is None:
                    self._file = tempfile.TemporaryFile(buffering=0, dir=self._folder)  # noqa: SIM115
                    weakref.finalize(self, self._file.close)
                offset = self._file.seek(0, 2)
                if self._file.write(row.tobytes()) == row.nbytes:
                    return SpilledRow(self, offset, row.shape, row.dtype)
        return row

    def read(self, offset: int, n_bytes: int) -> bytes:
        assert self._file is not None
        with self._lock:
            self._file.seek(offset)
            return self._file.read(n_bytes)


@dataclass(frozen=True, slots=True)
class SpilledRow:
    """It is read whenever numpy takes it for an array. A memory map would stay resident."""

    file: SpillFile
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        data = self.file.read(self.offset, math.prod(self.shape) * self.dtype.itemsize)
        return np.frombuffer(data, self.dtype).reshape(self.shape)
