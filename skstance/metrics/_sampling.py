"""How likely each row was to get a label, by its own draw or through a copy."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import brentq

from skstance._input.columns import WEIGHT_COLUMN
from skstance._input.layout import read_any_texts
from skstance._input.repeats import identify
from skstance._input.rows import group_strings, is_frame
from skstance.metrics._correction import Codes, Floats


def find_copies(X: Any, groups: Codes, labeled: Codes, labels: NDArray[Any]) -> tuple[Codes, Codes]:
    """Number the distinct texts, and the distinct pairs of text and topic."""
    own = np.arange(len(groups))
    if (rows := read_any_texts(X)) is None:
        return own, own
    texts = pd.factorize(identify(rows, with_topic=False))[0]
    # Where X names no topics the groups may be those, and a label must not cross to another.
    topics = group_strings(rows.topics)[1] if any(rows.topics) else groups
    copies = texts * (topics.max() + 1) + topics
    # Labels that differ were not copied: the text is a stand-in, such as "[deleted]".
    n_labels = pd.Series(labels).groupby(copies[labeled]).transform("nunique").to_numpy()
    is_apart = np.isin(texts, texts[labeled[n_labels > 1]])
    texts, copies = (pd.factorize(np.where(is_apart, -1 - own, one))[0] for one in (texts, copies))
    return texts, copies


def read_weights(given: Any, X: Any, y: Any, labeled: Codes, copies: Codes) -> Floats:
    """Return the labelled rows' weights: as given, or as they came from `draw_sample`."""
    if given is None and is_frame(X) and WEIGHT_COLUMN in X.columns:
        given = X[WEIGHT_COLUMN]
    elif given is None and (drawn := getattr(y, "attrs", {}).get(WEIGHT_COLUMN)):
        given = y.index.map(drawn)
    weights = np.ones(len(copies)) if given is None else np.asarray(given, dtype=float)
    if weights.shape != copies.shape:
        raise ValueError(f"sample_weight has the shape {weights.shape}, for {len(copies)} rows.")
    # A copied label may have come without its weight.
    weights = pd.Series(weights[labeled]).groupby(copies[labeled]).transform("mean").to_numpy()
    if not (is_fine := np.isfinite(weights) & (weights > 0)).all():
        raise ValueError(
            f"Row {labeled[is_fine.argmin()]} has a label, so its sample_weight must be a number "
            f"above zero; got {weights[is_fine.argmin()]}. Labels from outside an uneven sample "
            "cannot be used with it."
        )
    return weights


def spread_over_copies(
    weights: Floats, labeled: Codes, copies: Codes, is_post: NDArray[np.bool_]
) -> Floats:
    """Return each row's weight. A text with many copies had as many chances to be drawn."""
    counts = np.bincount(copies, is_post)[copies[labeled]]

    def invert_chances(log_rate: float) -> Floats:
        return 1 / (1 - (1 - np.minimum(np.exp(log_rate) / weights, 1)) ** counts)

    if (counts > 1).any():
        # The rate of sampling is that at which the labelled texts stand for all posts.
        ends = np.log(weights.min() / len(copies) / 2), np.log(2 * weights.max())
        weights = invert_chances(
            brentq(lambda rate: counts @ invert_chances(rate) - is_post.sum(), *ends)
        )
    return np.bincount(copies[labeled], weights, len(copies))[copies]
