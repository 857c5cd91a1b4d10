"""Where TOAD looks in a text."""

import re
from bisect import bisect_left
from collections import defaultdict
from typing import Any, Self

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from skstance._utils.plots import AS_TEXT
from skstance.inspection._models import as_one_row, find_classifier
from skstance.inspection._plotting import Display, wrap


def word_attention(model: Any, text: str, topic: str | None = None) -> pd.Series:
    """Return the weight that TOAD's attention gives each word of a text.

    Attention shows where the network looks, not why it decides. A contextual encoder has already
    mixed the words, and the shortcut goes around the attention.

    Parameters
    ----------
    model : fitted TOADClassifier
        Also at the end of a pipeline or search.
    text : str
        One text.
    topic : str, default=None
        None means the model's ``topic``.

    Returns
    -------
    pandas.Series
        The preprocessed words in order, as far as ``max_length`` goes, each with the sum over its
        tokens. What is missing from 1 went to the text template and the special tokens.

    Examples
    --------
    >>> from skstance import TOADClassifier
    >>> from skstance.datasets import load_sample
    >>> from skstance.inspection import word_attention
    >>> model = TOADClassifier(random_state=0).fit(*load_sample(return_X_y=True))
    >>> word_attention(model, "Trams are wonderful!", "trams").index.tolist()
    ['Trams', 'are', 'wonderful!']
    """
    toad, X = find_classifier(
        model, as_one_row(text, topic), "get_representations", "TOADClassifier"
    )
    check_is_fitted(toad)
    rows = toad._prepare_rows(toad._read_rows(X))
    weights = toad._run_once(rows, ["attention"])[0][0]
    text, spans = toad.embeddings_._locate_tokens(rows.texts[0], rows.topics[0])
    words, weights = _sum_by_word(text, spans, weights)
    return pd.Series(weights, pd.Index(words, object, name="word"), float, name="attention")


def _sum_by_word(
    text: str, spans: list[tuple[int, int]], weights: Any
) -> tuple[list[str], list[float]]:
    words = list(re.finditer(r"\S+", text))
    starts, sums = [word.start() for word in words], defaultdict[int, float](float)
    for weight, (start, end) in zip(weights.tolist(), spans, strict=False):
        if words and max(start, 0) < min(end, len(text)):
            sums[max(bisect_left(starts, end) - 1, 0)] += weight
    read = range(max(sums, default=-1) + 1)
    return [words[index][0] for index in read], [sums[index] for index in read]


class AttentionDisplay(Display):
    """A bar for each word of :func:`word_attention`.

    Parameters
    ----------
    attention : pandas.Series
        What that function returns.

    Examples
    --------
    >>> import pandas as pd
    >>> from skstance.inspection import AttentionDisplay
    >>> display = AttentionDisplay(pd.Series({"Lovely": 0.7, "trams": 0.2})).plot()
    """

    def __init__(self, attention: pd.Series) -> None:
        self.attention = attention

    @classmethod
    def from_estimator(
        cls, model: Any, text: str, topic: str | None = None, *, ax: Any = None
    ) -> Self:
        """Compute and draw."""
        return cls(word_attention(model, text, topic)).plot(ax)

    def _size(self) -> tuple[float, float]:
        return 6, 1.2 + 0.25 * len(self.attention)

    def _draw(self, ax: Any) -> None:
        places, rest = range(len(self.attention)), 1 - self.attention.sum()
        ax.barh(places, self.attention.to_numpy())
        ax.set_yticks(places, wrap(self.attention.index, 30), **AS_TEXT)
        ax.set_ylim(len(places) - 0.4, -0.6)
        ax.set_xlabel("Attention" + (f" ({rest:.0%} more is on no word)" if rest > 0.005 else ""))
