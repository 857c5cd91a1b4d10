"""How far topics differ in their words: appendix A.4 of the TOAD paper."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import rel_entr
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.utils._param_validation import HasMethods, StrOptions, validate_params

from skstance._input.rows import group_strings, read_columns, read_rows
from skstance._preprocessing.tweets import make_paper_preprocessor
from skstance.inspection._plotting import Display, draw_table

_MAX_TOPICS = 100


@validate_params(
    {
        "vocabulary": [StrOptions({"both", "row"})],
        "preprocessor": [StrOptions({"auto"}), HasMethods(["fit_transform"]), None],
    },
    prefer_skip_nested_validation=False,
)
def topic_divergence(
    X: Any, *, vocabulary: str = "both", preprocessor: Any = "auto"
) -> pd.DataFrame:
    """Compute the Jensen-Shannon divergence between each two topics' word distributions.

    Small samples share fewer words, so compare only topics with similar amounts of text.

    Parameters
    ----------
    X : list of pairs, array or data frame
        (text, topic) rows, on up to 100 topics.
    vocabulary : {"both", "row"}, default="both"
        "both" counts the words of either topic. "row" counts only those of the table row's topic,
        as a model trained on it would know them, and is not symmetric.
    preprocessor : "auto", transformer or None, default="auto"
        Applied before the texts are split at spaces. "auto" is that of ``presets.toad_paper()``.

    Returns
    -------
    pandas.DataFrame
        Topics by topics, in bits: from 0 for the same distribution to 1 for no word in common.

    Examples
    --------
    >>> from skstance.inspection import topic_divergence
    >>> X = [("quiet fast", "trams"), ("loud fast", "drones")]
    >>> topic_divergence(X).round(2).loc["trams"].to_dict()
    {'drones': 0.5, 'trams': 0.0}
    """
    rows = read_rows(X)
    topics, topic_of_row = group_strings(rows.topics)
    if len(topics) > _MAX_TOPICS:
        raise ValueError(f"X has {len(topics)} topics. Pass the rows of {_MAX_TOPICS} at most.")
    texts = rows.texts
    if preprocessor is not None:
        chosen = make_paper_preprocessor() if preprocessor == "auto" else clone(preprocessor)
        texts = read_columns(chosen.fit_transform(rows.as_frame())).texts
    documents = pd.Series(texts, dtype=object).groupby(topic_of_row).agg(list).map(" ".join)
    if empty := [topic for topic, text in zip(topics, documents, strict=True) if not text.split()]:
        raise ValueError(f"The topics {empty[:5]} have no words. Drop their rows.")
    counts = CountVectorizer(analyzer=str.split).fit_transform(documents)

    table = []
    for own in counts:
        # Words outside the row's vocabulary count only by their total.
        p, within = own.data / own.data.sum(), counts[:, own.indices].toarray()
        totals = np.asarray(counts.sum(1)) if vocabulary == "both" else within.sum(1, keepdims=True)
        q = within / totals.clip(1)
        nats = (rel_entr(p, (p + q) / 2) + rel_entr(q, (p + q) / 2)).sum(1)
        table.append((nats / np.log(2) + 1 - q.sum(1)) / 2)
    return pd.DataFrame(np.clip(table, 0, 1), topics, topics)


class TopicDivergenceDisplay(Display):
    """A heat map of :func:`topic_divergence`, as in Figure 2 of the TOAD paper.

    Parameters
    ----------
    divergence : pandas.DataFrame
        What that function returns.

    Examples
    --------
    >>> from skstance.datasets import load_sample
    >>> from skstance.inspection import TopicDivergenceDisplay
    >>> display = TopicDivergenceDisplay.from_data(load_sample().data)
    """

    def __init__(self, divergence: pd.DataFrame) -> None:
        self.divergence = divergence

    @classmethod
    def from_data(cls, X: Any, *, ax: Any = None, **options: Any) -> Self:
        """Compute and draw. The options are those of :func:`topic_divergence`."""
        return cls(topic_divergence(X, **options)).plot(ax)

    def _size(self) -> tuple[float, float]:
        side = max(5, 2 + 0.5 * len(self.divergence))
        return side + 1.5, side

    def _draw(self, ax: Any) -> None:
        draw_table(ax, self.divergence, "Jensen-Shannon divergence (bits)", ".2f")
