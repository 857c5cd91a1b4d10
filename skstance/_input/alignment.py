"""Rows are matched by position, which is not what a pandas user may mean."""

from itertools import combinations
from typing import Any

import pandas as pd


def refuse_misaligned(**arguments: Any) -> None:
    """Refuse pandas objects whose indexes hold the same values in another order."""
    indexes = {
        name: one.index
        for name, one in arguments.items()
        if isinstance(one, pd.Series | pd.DataFrame)
    }
    for (first, ours), (second, theirs) in combinations(indexes.items(), 2):
        is_alike = len(ours) == len(theirs) and ours.nlevels == theirs.nlevels
        if is_alike and not ours.equals(theirs) and ours.symmetric_difference(theirs).empty:
            raise ValueError(
                f"{first} and {second} have the same index in a different order, so it is unclear "
                f"which rows belong together. To match by index, pass {second}.loc[{first}.index]; "
                f"by position, {second}.set_axis({first}.index)."
            )
