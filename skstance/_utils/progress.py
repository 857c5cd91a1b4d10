"""Progress bars that show on long work and stay out of logs."""

from tqdm.auto import tqdm

from skstance._utils.parameters import Verbose

_SECONDS_BEFORE_SHOWING = 2.0


def progress_bar(description: str, total: int | None, unit: str, verbose: Verbose) -> tqdm:
    if verbose == "auto":
        # disable=None is tqdm's "only on a terminal or in a notebook".
        return tqdm(
            desc=description,
            total=total,
            unit=unit,
            leave=False,
            delay=_SECONDS_BEFORE_SHOWING,
            disable=None,
        )
    return tqdm(desc=description, total=total, unit=unit, disable=not verbose)
