"""The table of a trend, which can draw itself."""

from typing import Any

import pandas as pd

from skstance._input.names import role_of
from skstance._utils.plots import AS_TEXT, make_axes


class Trend(pd.DataFrame):
    """What is derived from it is a plain frame again."""

    def plot(self, stance: Any = None, ax: Any = None) -> Any:
        """Draw each group's share of one stance, by default that in favor, and return the axes."""
        classes = self.index.unique("stance").tolist()
        if stance is None:
            stance = next((one for one in classes if role_of(one) == "favor"), None)
        if stance not in classes:
            raise ValueError(f"Name the stance to draw, one of {classes}.")
        table, ax = self.xs(stance, level="stance"), ax or make_axes((7, 4))
        *groups, time = table.index.names
        lines, names = [], []
        for name, part in table.groupby(level=groups if groups[1:] else groups[0], sort=False):
            times = part.index.get_level_values(time)
            (line,) = ax.plot(times, part["share"])
            ax.fill_between(
                times, part["low"], part["high"], color=line.get_color(), alpha=0.2, lw=0
            )
            ax.plot(times, part["predicted_share"], ".", color=line.get_color(), alpha=0.6)
            lines.append(line)
            names.append(str(name) + " (too few labels)" * bool(part["share"].isna().all()))
        (dots,) = ax.plot([], [], ".", color="gray")
        legend = ax.legend([*lines, dots], [*names, "uncorrected count"], frameon=False)
        for text in legend.get_texts():
            text.set(**AS_TEXT)
        if isinstance(times, pd.DatetimeIndex):
            from matplotlib.dates import ConciseDateFormatter

            ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator()))
        ax.set_xlabel(time, **AS_TEXT)
        ax.set_ylabel(f"Share of {stance}", **AS_TEXT)
        ax.set_ylim(0, 1)
        return ax
