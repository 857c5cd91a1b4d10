"""How far coders agree with each other, and with the model."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from skstance._input.columns import Column
from skstance.study._posts import Posts
from skstance.study._reading import Paths, read_coders

_RESAMPLES = 2000


def coder_agreement(
    paths: Paths,
    scored: pd.DataFrame | None = None,
    *,
    confidence: float = 0.95,
    encoding: str | None = None,
    text_column: Column | None = None,
    random_state: Any = 0,
) -> pd.DataFrame:
    """Return Krippendorff's alpha among the coders, and between the model and each of them.

    Alpha is 1 where they always agree, and 0 where they do so only as often as by chance. It is of
    the posts on the sheets, whatever chance each had to be drawn.

    Parameters
    ----------
    paths, encoding, text_column
        As in :func:`read_sheets`.
    scored : pandas.DataFrame, default=None
        From :func:`~skstance.annotate`, for the model's answers.
    confidence : float, default=0.95
        The level of the intervals, which come from resampling the posts.
    random_state : int, RandomState or None, default=0
        Seeds that.

    Returns
    -------
    pandas.DataFrame
        The rows "coders", if there are several, and "model and <coder>". The columns are ``alpha``,
        ``low``, ``high``, the share of pairs of labels that ``agree``, and ``n_posts`` with two
        labels or more.
    """
    posts = None if scored is None else Posts.read(scored, text_column)
    table = read_coders(paths, posts, encoding)[0].map(str, na_action="ignore")
    tables = {"coders": table} if table.shape[1] > 1 else {}
    if posts and (chances := posts.read_probabilities().set_axis(posts.keys).dropna()).shape[1]:
        answers = chances[~chances.index.duplicated()].idxmax(axis=1).reindex(table.index)
        tables |= {f"model and {name}": pd.concat([answers, table[name]], axis=1) for name in table}
    if not tables:
        raise ValueError("Agreement needs two coders' sheets, or one and annotate's result.")
    rng = check_random_state(random_state)
    rows = {name: _summarize(one, confidence, rng) for name, one in tables.items()}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("between")


def _summarize(
    table: pd.DataFrame, confidence: float, rng: np.random.RandomState
) -> dict[str, Any]:
    labels = table[table.count(axis=1) > 1].to_numpy(object)
    if not len(labels):
        return dict.fromkeys(["alpha", "low", "high", "agree"], np.nan) | {"n_posts": 0}
    codes, classes = pd.factorize(labels.ravel())
    counts = (codes.reshape(*labels.shape, 1) == np.arange(len(classes))).sum(1)
    # Posts with the same counts are alike, so only how many there are of each is resampled.
    patterns, n_posts = np.unique(counts, axis=0, return_counts=True)
    resampled = rng.multinomial(len(labels), n_posts / len(labels), _RESAMPLES)
    (alpha, agree), (alphas, _) = (measure_alpha(patterns, one) for one in (n_posts, resampled))
    low, high = pd.Series(alphas).quantile([(1 - confidence) / 2, (1 + confidence) / 2])
    return {"alpha": alpha, "low": low, "high": high, "agree": agree, "n_posts": len(labels)}


def measure_alpha(counts: NDArray[np.int64], n_posts: NDArray[np.int64]) -> tuple[Any, Any]:
    """Return the nominal alpha and the agreement, from each kind of post's count of each class."""
    totals = n_posts @ counts
    n = totals.sum(-1)
    agree = n_posts @ ((counts * (counts - 1)).sum(1) / (counts.sum(1) - 1)) / n
    by_chance = (totals * (totals - 1)).sum(-1) / (n * (n - 1))
    with np.errstate(invalid="ignore"):
        return (agree - by_chance) / (1 - by_chance), agree
