"""What plots share."""

from typing import Any

# Users' words are never read as formulas.
AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}


def make_axes(size: tuple[float, float]) -> Any:
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError("Plots need matplotlib. Install skstance[plot].") from error
    return pyplot.subplots(figsize=size, layout="constrained")[1]
