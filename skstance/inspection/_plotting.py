"""What the displays share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from textwrap import fill
from typing import Any, Self

import numpy as np
import pandas as pd

from skstance._utils.plots import AS_TEXT, make_axes

_MOST_CELLS_WITH_NUMBERS = 150


class Display(ABC):
    def plot(self, ax: Any = None) -> Self:
        """Draw on ``ax``, or on a new figure, and set ``ax_`` and ``figure_``."""
        if ax is None:
            ax = make_axes(self._size())
        self._draw(ax)
        self.ax_, self.figure_ = ax, ax.figure
        return self

    def _size(self) -> tuple[float, float]:
        return 7, 5

    @abstractmethod
    def _draw(self, ax: Any) -> None: ...


def wrap(names: Iterable[Any], width: int) -> list[str]:
    return [fill(str(name), width, max_lines=3, placeholder="…") for name in names]


def draw_table(ax: Any, table: pd.DataFrame, label: str, number_format: str) -> None:
    image = ax.imshow(table.to_numpy(float), cmap="Blues", vmin=0, aspect="auto")
    ax.figure.colorbar(image, ax=ax, label=label)
    names = wrap(table.columns, 20)
    slant = {"rotation": 45, "ha": "right"} if max(map(len, names)) > 3 else {}
    ax.set_xticks(range(table.shape[1]), names, **slant, **AS_TEXT)
    ax.set_yticks(range(table.shape[0]), wrap(table.index, 20), **AS_TEXT)
    if table.size <= _MOST_CELLS_WITH_NUMBERS:
        for (row, column), value in np.ndenumerate(table.to_numpy()):
            color = "white" if image.norm(value) > 0.55 else "black"
            ax.text(column, row, format(value, number_format), ha="center", va="center", c=color)
