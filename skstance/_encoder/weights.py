"""Pretrained weights that exist once in a process, and so once in a pickle.

joblib writes an array again wherever it occurs, but a list only once. Sharing by contents also
joins the copies that come back from parallel workers, and an encoder with its own lower half.
"""

import hashlib
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from skstance._storage.plain import converter


@dataclass(frozen=True, eq=False, repr=False)
class Weight:
    stored: list[NDArray[Any]]  # the array alone
    digest: bytes

    @property
    def array(self) -> NDArray[Any]:
        return self.stored[0]


_in_use: WeakValueDictionary[bytes, Weight] = WeakValueDictionary()


def share_weight(array: NDArray[Any]) -> Weight:
    # A read-only array is copied: it may map a file that changes, and torch wants to write.
    array = np.require(np.asarray(array), requirements=["C", "W"])
    digest = hashlib.sha256(f"{array.dtype.str}{array.shape}".encode())
    digest.update(array.data)
    return _in_use.setdefault(digest.digest(), Weight([array], digest.digest()))


converter.register_unstructure_hook(Weight, lambda weight: weight.stored)
converter.register_structure_hook(Weight, lambda stored, _: share_weight(*stored))
