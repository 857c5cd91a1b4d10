"""Choosing the posts for people to label."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import norm
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, StrOptions, validate_params

from skstance._input.columns import WEIGHT_COLUMN, Column
from skstance.metrics._groups import read_groups
from skstance.metrics._study import MIN_LABELS
from skstance.study._posts import DRAW_NOTE, Posts, name_draw


@validate_params(
    {
        "n": [Interval(Integral, 1, None, closed="left"), None],
        "width": [Interval(Real, 0, 1, closed="neither"), None],
        "strategy": [StrOptions({"random", "uncertain"})],
        "random_state": ["random_state"],
    },
    prefer_skip_nested_validation=True,
)
def draw_sample(
    scored: Any,
    n: int | None = None,
    *,
    width: float | None = None,
    by: Any = None,
    strategy: str = "random",
    text_column: Column | None = None,
    random_state: Any = 0,
) -> pd.DataFrame:
    """Draw posts to label, with the weights that keep estimates from them valid.

    Parameters
    ----------
    scored : data frame
        All posts with their topics, as from :func:`~skstance.annotate`.
    n : int, default=None
        How many rows to draw. The copies of a text are drawn once at most, and rows with no text
        never.
    width : float, default=None
        In place of ``n``, the widest 95% interval that you accept for a share: 0.2 is ±10 points.
        The sample's length then says how many labels that takes, for each topic and group. It
        counts on no help from the model, and on no author or text that fills much of the posts.
    by : str or list of str, default=None
        Columns whose groups each get an equal part of the sample, however small they are.
    strategy : {"random", "uncertain"}, default="random"
        "uncertain" gives posts that the model is unsure of a higher chance. That narrows the
        intervals a little, and makes the model's scores on the sample look worse than they are.
    text_column : str or int, default=None
        The texts' column, if it has an unusual name.
    random_state : int, RandomState or None, default=0
        With the same seed and settings, a larger sample holds a smaller one.

    Returns
    -------
    pandas.DataFrame
        Those rows of ``scored`` in random order, with their ``sampling_weight``.

    Examples
    --------
    >>> from skstance.datasets import load_sample
    >>> from skstance.study import draw_sample
    >>> draw_sample(load_sample().data, 16, by="topic")["topic"].value_counts().unique().tolist()
    [2]
    """
    if (n is None) == (width is None):
        raise ValueError("Give either n, the number of posts, or width, that of the intervals.")
    posts = Posts.read(scored, text_column)
    rows = np.flatnonzero(is_readable := posts.is_readable)
    if not len(rows):
        raise ValueError("scored has no row with a text and a topic.")
    keys = pd.DataFrame({0: posts.rows.topics if width else 0}, range(len(is_readable)))
    if by is not None:
        keys = keys.join(read_groups(by, posts.frame, is_readable, "by"))
    groups = keys.iloc[rows].groupby(list(keys.columns), observed=True).ngroup().to_numpy()
    texts = pd.factorize(posts.keys[rows])[0]
    available = pd.Series(texts).groupby(groups).nunique().to_numpy()
    wanted = _divide(n, available) if n else np.minimum(count_labels_for(width or 1), available)
    if not wanted.all():
        raise ValueError(f"n={n} leaves some of the {len(wanted)} groups with no label. Raise it.")

    # Each post waits a random time, the shorter the larger it is, and the first to come are drawn.
    sizes = _measure_doubt(posts)[rows] if strategy == "uncertain" else np.ones(len(rows))
    rng = check_random_state(random_state)
    waits, order = rng.exponential(size=len(rows)) / sizes, rng.random_sample(len(rows))
    firsts = pd.Series(waits).groupby([groups, texts]).min().sort_values()
    is_late = firsts.groupby(level=0).cumcount() >= wanted[firsts.index.get_level_values(0)]
    ends = firsts[is_late].groupby(level=0).min().reindex(range(len(wanted)), fill_value=np.inf)
    ends = ends.to_numpy()[groups]
    hazards = pd.Series(ends * sizes).groupby(texts).transform("mean").to_numpy()
    drawn = np.flatnonzero(waits < ends)
    drawn = drawn[np.unique(texts[drawn], return_index=True)[1]]
    drawn = drawn[np.argsort(order[drawn])]

    weights = -1 / np.expm1(-hazards[drawn])
    sample = posts.frame.iloc[rows[drawn]].assign(**{WEIGHT_COLUMN: weights})
    sample.attrs[DRAW_NOTE] = name_draw(weights)
    if posts.frame.index.is_unique and sample.attrs[DRAW_NOTE]:
        # pandas hands these on to a column of labels that is taken from the sample.
        sample.attrs[WEIGHT_COLUMN] = sample[WEIGHT_COLUMN].to_dict()
    return sample


def count_labels_for(width: float) -> int:
    """For a share of one half, whose interval is the widest."""
    return max(math.ceil((norm.ppf(0.975) / width) ** 2), MIN_LABELS)


def _divide(n: int, available: NDArray[np.int64]) -> NDArray[np.int64]:
    """Give the groups equal parts, and what a small one cannot take to the others."""
    parts = np.zeros_like(available)
    for done, group in enumerate(np.argsort(available, kind="stable")):
        parts[group] = min(available[group], (n - parts.sum()) // (len(parts) - done))
    return parts


def _measure_doubt(posts: Posts) -> NDArray[np.float64]:
    """Chances follow a label's spread (Zrnic and Candès, 2024), mixed with even ones for safety."""
    table = posts.read_probabilities()
    if not table.shape[1]:
        raise ValueError("strategy='uncertain' needs the probabilities that annotate adds.")
    spreads = np.sqrt(
        (table * (1 - table)).clip(lower=0).sum(axis=1, skipna=False).fillna(0.5).to_numpy()
    )
    return 1 + spreads / max(spreads.mean(), 1e-9)
