"""Test rows that cannot be answered by a shortcut in the text."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils import _safe_indexing, check_random_state

from skstance._input.alignment import refuse_misaligned
from skstance._input.labels import find_classes, read_labels
from skstance._input.rows import read_columns

_N_MODELS = 3


def tweet_only_failed(
    X: Any, y: Any, X_train: Any, y_train: Any, *, estimator: Any = None, random_state: Any = 0
) -> tuple[Any, NDArray[Any]]:
    """Return the test rows that three models which never see the topic all get wrong.

    Each model is trained on its own bootstrap sample of each class's training rows.

    Parameters
    ----------
    X, y
        The test rows and their labels.
    X_train, y_train
        The training rows and their labels.
    estimator : classifier of plain texts, default=None
        None is a logistic regression on TF-IDF of character 2- to 5-grams.
    random_state : int, RandomState or None, default=0
        Seeds the samples.

    Returns
    -------
    X, y
        The chosen rows, in the form that X has, and their labels.

    Examples
    --------
    >>> from skstance.robustness import tweet_only_failed
    >>> train = [("so good", "trams"), ("so bad", "trams")], ["FAVOR", "AGAINST"]
    >>> test = [("good", "trams"), ("good", "banning trams")], ["FAVOR", "AGAINST"]
    >>> tweet_only_failed(*test, *train)[0]
    [('good', 'banning trams')]
    """
    texts, labels = _read(X, y, "X", "y")
    training_texts, training_labels = _read(X_train, y_train, "X_train", "y_train")
    if estimator is None:
        vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
        estimator = make_pipeline(
            vectorizer, LogisticRegression(alpha=0.1, solver="lbfgs", max_iter=1000)
        )
    rng, (classes, codes) = check_random_state(random_state), find_classes(training_labels)
    _require_known(labels, classes)
    by_class = [np.flatnonzero(codes == code) for code in range(len(classes))]
    failed = np.ones(len(labels), dtype=bool)
    for _ in range(_N_MODELS):
        rows = np.concatenate([rng.choice(part, len(part)) for part in by_class])
        model = clone(estimator).fit([training_texts[row] for row in rows], training_labels[rows])
        failed &= model.predict(texts) != labels
    return _safe_indexing(X, np.flatnonzero(failed)), labels[failed]


def pmi_tail(
    X: Any, y: Any, X_train: Any, y_train: Any, *, threshold: float = 0.5, min_count: int = 10
) -> tuple[Any, NDArray[Any]]:
    """Return the test rows that hold no word which, in training, gives their label away.

    Parameters
    ----------
    X, y
        The test rows and their labels.
    X_train, y_train
        The training rows and their labels.
    threshold : float, default=0.5
        A word gives a label away if their pointwise mutual information, ``log2(P(label | word)
        / P(label))``, is above this.
    min_count : int, default=10
        Words in fewer training rows give nothing away.

    Returns
    -------
    X, y
        The chosen rows, in the form that X has, and their labels.

    Examples
    --------
    >>> from skstance.robustness import pmi_tail
    >>> train = [("so good", "trams"), ("so bad", "trams")], ["FAVOR", "AGAINST"]
    >>> test = [("good", "trams"), ("so not bad", "trams")], ["FAVOR", "FAVOR"]
    >>> pmi_tail(*test, *train, min_count=1)[0]
    [('so not bad', 'trams')]
    """
    texts, labels = _read(X, y, "X", "y")
    training_texts, training_labels = _read(X_train, y_train, "X_train", "y_train")
    classes, codes = find_classes(training_labels)
    _require_known(labels, classes)
    vectorizer = CountVectorizer(binary=True)
    is_of_class = np.eye(len(classes))[codes]
    joint = vectorizer.fit_transform(training_texts).T @ is_of_class
    counts = joint.sum(1, keepdims=True)
    is_cue = (counts >= min_count) & (joint / counts > 2**threshold * is_of_class.mean(0))
    cues = vectorizer.transform(texts) @ is_cue
    in_tail = cues[labels[:, None] == classes] == 0
    return _safe_indexing(X, np.flatnonzero(in_tail)), labels[in_tail]


def _read(X: Any, y: Any, X_name: str, y_name: str) -> tuple[list[str], NDArray[Any]]:
    refuse_misaligned(**{X_name: X, y_name: y})
    texts = read_columns(X, name=X_name).texts
    return texts, read_labels(y, n_rows=len(texts), name=y_name)


def _require_known(labels: NDArray[Any], classes: NDArray[Any]) -> None:
    if unknown := set(labels.tolist()) - set(classes.tolist()):
        raise ValueError(f"y has labels that y_train lacks: {sorted(unknown)}.")
