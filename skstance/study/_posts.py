"""A table of posts as the tools of a study read it, and the ids on a coding sheet."""

import re
import zlib
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skstance._input.columns import PROBABILITY_PREFIX, Column
from skstance._input.layout import Layout, as_pandas
from skstance._input.repeats import identify
from skstance._input.rows import Rows

# In a sample's attrs, the name of an uneven draw.
DRAW_NOTE = "draw"
_ID = re.compile(r"(p[0-9a-f]{16})(?:-(d[0-9a-f]{8})-w([0-9.e+]+))?")


@dataclass(frozen=True)
class Posts:
    frame: pd.DataFrame
    rows: Rows
    keys: NDArray[np.object_]  # the same for the copies of a text on one topic

    @classmethod
    def read(cls, table: Any, text_column: Column | None) -> Self:
        frame = as_pandas(table)
        rows = Layout.find(frame, None, text_column, None).read(frame)
        keys = [f"p{number:016x}" for number in identify(rows, with_topic=True).tolist()]
        return cls(frame, rows, np.array(keys, dtype=object))

    @property
    def is_readable(self) -> NDArray[np.bool_]:
        return np.array(list(map(all, zip(self.rows.texts, self.rows.topics, strict=True))), bool)

    def read_probabilities(self) -> pd.DataFrame:
        """Return a column for each class, if a model has annotated the posts."""
        names = [one for one in self.frame.columns if str(one).startswith(PROBABILITY_PREFIX)]
        table = self.frame[[one for one in names if not one.endswith("_original")]]
        table = table.apply(pd.to_numeric, errors="coerce")
        return table.rename(columns=lambda name: name.removeprefix(PROBABILITY_PREFIX))


def name_draw(weights: NDArray[np.float64]) -> str:
    """Return "" where all had the same chance."""
    is_even = np.ptp(weights) <= 1e-9 * weights.max()
    return "" if is_even else f"d{zlib.crc32(np.sort(weights).tobytes()):08x}"


class SheetId(NamedTuple):
    """It holds the weight too, which so survives any sorting, hiding or deleting of columns."""

    key: str
    draw: str  # "" for a sample in which all had the same chance
    weight: float

    def __str__(self) -> str:
        return f"{self.key}-{self.draw}-w{self.weight:.6g}" if self.draw else self.key

    @classmethod
    def parse(cls, cell: Any) -> Self | None:
        match = _ID.fullmatch(str(cell).strip().lower())
        return match and cls(match[1], match[2] or "", float(match[3] or 1))
