"""Cross-validation over topics."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import BaseCrossValidator, GroupKFold

from skstance._input.rows import group_strings, read_rows
from skstance._storage import Stored


class LeaveOneTopicOut(Stored, BaseCrossValidator):
    """Test on each topic in turn, training on the others.

    Topics are read from ``X``, so no ``groups`` are needed, also in nested cross-validation.
    Spellings that differ only in case or spacing are one topic.

    Parameters
    ----------
    n_splits : int, default=None
        None gives one fold per topic, in alphabetical order. A number deals whole topics into
        that many folds of about equal size.

    Examples
    --------
    >>> from skstance import LeaveOneTopicOut
    >>> X = [("More, please", "trams"), ("Too loud", "drones"), ("So smooth", "trams")]
    >>> cv = LeaveOneTopicOut()
    >>> [test.tolist() for _, test in cv.split(X)]
    [[1], [0, 2]]
    >>> cv.get_fold_topics(X)
    ['drones', 'trams']
    """

    def __init__(self, n_splits: int | None = None) -> None:
        self.n_splits = n_splits

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp]]]:
        """Yield the training and test indices of each fold. ``groups`` is ignored."""
        _, topic_of_row, fold_of_topic = self._deal(X, y)
        fold_of_row = fold_of_topic[topic_of_row]
        for fold in range(fold_of_topic.max() + 1):
            yield np.flatnonzero(fold_of_row != fold), np.flatnonzero(fold_of_row == fold)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of folds. ``X`` is needed unless ``n_splits`` is set."""
        return len(self._deal(X)[0]) if self.n_splits is None else self.n_splits

    def get_fold_topics(self, X: Any) -> list[str] | list[list[str]]:
        """Return each fold's test topic or, with ``n_splits``, its list of test topics."""
        topics, _, fold_of_topic = self._deal(X)
        if self.n_splits is None:
            return topics
        return [
            [topics[index] for index in np.flatnonzero(fold_of_topic == fold)]
            for fold in range(self.n_splits)
        ]

    def _deal(self, X: Any, y: Any = None) -> tuple[list[str], NDArray[np.intp], NDArray[np.intp]]:
        """Return the topics, each row's topic and each topic's fold."""
        n_splits = self.n_splits
        if n_splits is not None and (not isinstance(n_splits, Integral) or n_splits < 2):
            raise ValueError(f"n_splits must be None or an integer of 2 or more, got {n_splits!r}.")
        topics, topic_of_row = group_strings(read_rows(X, y=y).topics)
        if len(topics) < (n_splits or 2):
            raise ValueError(
                f"LeaveOneTopicOut needs at least {n_splits or 2} topics, and X has {len(topics)}. "
                "Lower n_splits or, to test within a topic, use StratifiedKFold."
            )
        fold_of_topic = np.arange(len(topics))
        if n_splits is not None:
            folds = GroupKFold(n_splits).split(topic_of_row, groups=topic_of_row)
            for fold, (_, test) in enumerate(folds):
                fold_of_topic[topic_of_row[test]] = fold
        return topics, topic_of_row, fold_of_topic
