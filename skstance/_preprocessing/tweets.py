"""Cleaning the text of posts."""

from typing import Any, ClassVar

import numpy as np

from skstance._input.rows import Rows, is_frame, read_columns, replace_column
from skstance._language.cleaning import CLEANER, Cleaner
from skstance._preprocessing.row_transformer import RowTransformer
from skstance._utils.parameters import parameters


@parameters
class TweetPreprocessor(RowTransformer):
    """Clean the texts of X, and leave its topics and other columns as they are.

    The defaults suit a transformer encoder: they drop quoted lines, URLs and HTML tags, spell out
    hashtags and HTML entities, and keep all else. Runs of white space become one space.

    A data frame comes back as the same kind of frame, pairs as an array of two columns, and
    plain texts as a one-dimensional array.

    Parameters
    ----------
    remove_quotes : bool, default=True
        Drop lines that start with ``>``, in which a reply quotes someone else, unless the text has
        no others.
    unescape_html : bool, default=True
        Turn ``&amp;`` into ``&``, and so on.
    remove_urls : bool, default=True
        Drop links.
    remove_html_tags : bool, default=True
        Drop tags such as ``<br>`` and ``<a href=...>``, and keep the words between them.
    remove_mentions : bool, default=False
        Drop ``@handles``. They are often the only sign of whom a post is about.
    split_hashtags : bool, default=True
        Drop the ``#`` and split at capitals, digits and underscores.
    remove_emoji : bool, default=False
        Drop emoji and flags.
    remove_punctuation : bool, default=False
        Drop punctuation. Marks within words close up ("don't" becomes "dont"), and marks
        between them become a space.
    lowercase : bool, default=False
        Convert to lower case.
    remove_stop_words : bool, default=False
        Drop English stop words. These include "not", "no" and "against".

    Attributes
    ----------
    n_features_in_ : int
        The number of columns seen in ``fit``.
    feature_names_in_ : ndarray of str
        Their names, where X was a frame with string names.

    Examples
    --------
    >>> from skstance import TweetPreprocessor
    >>> rows = [("Not cheap &amp; not clean #NoNewCoal https://t.co/x", "Coal")]
    >>> TweetPreprocessor().fit_transform(rows).tolist()
    [['Not cheap & not clean No New Coal', 'Coal']]
    """

    remove_quotes: bool = True
    unescape_html: bool = True
    remove_urls: bool = True
    remove_html_tags: bool = True
    remove_mentions: bool = False
    split_hashtags: bool = True
    remove_emoji: bool = False
    remove_punctuation: bool = False
    lowercase: bool = False
    remove_stop_words: bool = False

    _parts: ClassVar = {"_cleaner": Cleaner}
    _cleaner = CLEANER

    def transform(self, X: Any) -> Any:
        """Return a copy of X with its texts cleaned."""
        X = self._prepare(X)
        columns = read_columns(X)
        texts = columns.texts
        for switch, step in self._cleaner.steps.items():
            if getattr(self, switch):
                texts = list(map(step, texts))
        texts = [" ".join(text.split()) for text in texts]
        if is_frame(X):
            return replace_column(X, X.columns[columns.text_position], texts)
        if columns.topics is None:
            return np.array(texts, dtype=object)
        return np.array([texts, columns.topics], dtype=object).T


def make_paper_preprocessor() -> TweetPreprocessor:
    """Return the preprocessing of the TOAD paper's appendix A.3."""
    return TweetPreprocessor(
        remove_quotes=False,
        unescape_html=False,
        remove_html_tags=False,
        remove_mentions=True,
        remove_emoji=True,
        remove_punctuation=True,
        lowercase=True,
        remove_stop_words=True,
    )


def preprocess(rows: Rows, preprocessor: Any) -> Rows:
    """Apply any fitted transformer of X, or none."""
    if preprocessor is None:
        return rows
    given = Rows(rows.texts, rows.topics).as_frame()
    output = read_columns(preprocessor.transform(given), name="the preprocessor's output")
    if len(output.texts) != len(rows):
        raise ValueError(f"The preprocessor returned {len(output.texts)} rows for {len(rows)}.")
    return Rows(output.texts, output.topics or rows.topics, rows.contexts)
