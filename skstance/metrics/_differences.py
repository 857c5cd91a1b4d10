"""Whether two groups differ in a stance's share."""

from typing import Any

import numpy as np
import pandas as pd

from skstance.metrics._correction import Codes, Correction
from skstance.metrics._shares import LABELS_ONLY, tabulate_shares
from skstance.metrics._study import Study, check_options

_COLUMNS = ["difference", "low", "high"]


@check_options
def compare_shares(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    by: Any,
    reference: Any = None,
    groups: Any = None,
    cluster: Any = None,
    unit: str = "post",
    repeats: str = "merge",
    sample_weight: Any = None,
    confidence: float = 0.95,
    cv: int = 5,
    params: dict[str, Any] | None = None,
    random_state: Any = 0,
) -> pd.DataFrame:
    """Estimate by how much each stance's share differs between groups of posts.

    Each group is corrected by its own labels, so errors that differ between them make no difference
    of opinion.

    Parameters
    ----------
    model, X, y
        As in :func:`estimate_shares`.
    by : str or array-like
        A column of X such as the party, or each row's value.
    reference : default=None
        The value that the others are compared with. None takes the first in sorted order.
    groups : str, list of str, array-like or DataFrame, default=None
        Within what to compare. None compares within each topic, unless ``by`` is "topic".
    cluster, unit, repeats, sample_weight, confidence, cv, params, random_state
        As in :func:`estimate_shares`.

    Returns
    -------
    pandas.DataFrame
        A row for each group, value and stance, with the ``difference`` of its share from the
        ``reference``'s, its bounds ``low`` and ``high``, and the same from the labels alone, as
        ``labels_only_difference`` and so on. Where those are missing, ``reason`` says why.

    Examples
    --------
    >>> from skstance.metrics import compare_shares
    >>> predicted = ["FAVOR", "AGAINST", "FAVOR", "FAVOR"] * 500
    >>> y = predicted[:100] + [None] * 1900
    >>> found = compare_shares(predicted, y=y, by=["left", "left", "right", "right"] * 500)
    >>> round(found.loc[("(all)", "right", "FAVOR"), "difference"].item(), 2)
    0.5
    """
    study = Study.read(
        model, X, y, groups, cluster, unit, repeats, sample_weight, cv, params, random_state
    )
    (name, sides), *others = study.read_columns(by, "by").items()
    levels = sides[study.is_post].drop_duplicates().sort_values().tolist()
    if others or len(levels) < 2 or reference not in [None, *levels]:
        raise ValueError(
            f"by must be one column with two values or more, and reference one of them; got "
            f"{levels[:9]} and {reference!r}."
        )
    reference = levels[0] if reference is None else reference
    keys = study.keys.drop(columns=name, errors="ignore")
    parts = []
    for names, rows in study.split(keys if keys.shape[1] else keys.assign(_=0)):
        for level in (one for one in levels if one != reference):
            pair = [rows[sides.iloc[rows] == one] for one in (level, reference)]
            faults = zip((level, reference), map(study.find_fault, pair), strict=True)
            reason = " ".join(f"{one}: {fault}" for one, fault in faults if fault)
            part = pd.DataFrame(names | {name: level, "stance": study.classes})
            for prefix, trust in [("", None), (LABELS_ONLY, 0)]:
                found = np.nan if reason else _subtract(study, pair, trust, confidence)
                part[[prefix + one for one in _COLUMNS]] = found
            parts.append(part.assign(reference=reference, reason=reason))
    table = pd.concat(parts).drop(columns="_", errors="ignore")
    return table.set_index([*keys.columns, name, "stance"])


def _subtract(study: Study, pair: list[Codes], trust: float | None, confidence: float) -> Any:
    """Join the two shares' own intervals (Zou and Donner, 2008), which suits a rare class."""
    columns, samples = range(len(study.classes)), list(map(study.take, pair))
    found = [[Correction(one, at, trust=trust).estimate() for at in columns] for one in samples]
    (ours, low, high), (theirs, their_low, their_high) = (
        tabulate_shares(one, confidence).T for one in found
    )
    # An author or a text may be in both groups.
    both, links = Correction(study.take(np.concatenate(pair)), 0, trust=0), []
    for one, other in zip(*found, strict=True):
        plus, minus = (
            both.sum_squares(np.r_[one.influence, sign * other.influence]) for sign in (1, -1)
        )
        links.append((plus - minus) / 4 / max(one.variance * other.variance, 1e-24) ** 0.5)

    def join(one: Any, other: Any) -> Any:
        return np.sqrt(one**2 + other**2 - 2 * np.clip(links, -1, 0.9) * one * other)

    below, above = join(ours - low, their_high - theirs), join(high - ours, theirs - their_low)
    return np.c_[ours - theirs, ours - theirs - below, ours - theirs + above]
