"""A prediction for every row, from a model that never saw that row's label."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import _check_method_params, check_is_fitted

from skstance._input.labels import find_classes, read_labels


def read_predictions(given: Any) -> pd.DataFrame:
    """Return a column of probabilities for each class, from labels or from such a table."""
    if not hasattr(given, "columns"):
        if np.asarray(given, dtype=object).ndim != 1:
            raise ValueError(
                "model must be an estimator, predicted labels, or probabilities with their "
                "classes: pandas.DataFrame(probabilities, columns=classifier.classes_)."
            )
        classes, codes = find_classes(read_labels(given, name="the predictions"))
        return pd.DataFrame(np.eye(len(classes))[codes], columns=classes)
    table = pd.DataFrame(np.asarray(given), columns=list(given.columns))
    values = table.apply(pd.to_numeric, errors="coerce").to_numpy(float)
    if (is_bad := ~((values >= 0).all(1) & np.isclose(values.sum(1), 1, atol=0.02))).any():
        raise ValueError(
            f"Row {is_bad.argmax()} of the probabilities is {table.iloc[is_bad.argmax()].tolist()}"
            ". Give numbers that sum to 1, with a column for each class and no other."
        )
    classes, codes = find_classes(read_labels(table.columns, name="the probabilities' columns"))
    values = values @ np.eye(len(classes))[codes]
    return pd.DataFrame(values / values.sum(1, keepdims=True), columns=classes)


def predict_unseen(
    estimator: Any,
    X: Any,
    labeled: NDArray[np.intp],
    labels: NDArray[Any],
    texts: NDArray[np.intp],
    *,
    n_folds: int,
    params: dict[str, Any],
    rng: np.random.RandomState,
) -> pd.DataFrame:
    """Cross-fit (Zrnic and Candès, 2024). All rows are dealt into folds, so each is predicted once.

    Labelled and other rows thereby meet the same models, which the correction relies on.
    The copies of a text share a fold.
    """
    if isinstance(estimator, FrozenEstimator):
        return _predict(estimator, X)
    if not len(labeled):
        try:
            check_is_fitted(estimator)
        except NotFittedError:
            estimator = clone(estimator).fit(X, None, **params)
        return _predict(estimator, X)

    fold_of_text, known = rng.randint(n_folds, size=texts.max() + 1), pd.unique(texts[labeled])
    fold_of_text[known] = rng.permutation(len(known)) % n_folds
    fold_of_row = fold_of_text[texts]
    parts = []
    for fold in np.unique(fold_of_row):
        rows, is_used = np.flatnonzero(fold_of_row == fold), fold_of_row[labeled] != fold
        if len(classes := pd.unique(labels[is_used])) < 2:
            # No classifier trains on one class. Predicting nothing costs only precision.
            part = pd.DataFrame(1.0, rows, classes if len(classes) else labels[:1])
        else:
            training = labeled[is_used]
            options = _check_method_params(X, params, training)
            model = clone(estimator).fit(_safe_indexing(X, training), labels[is_used], **options)
            part = _predict(model, _safe_indexing(X, rows))
        parts.append(part.set_axis(rows))
    return pd.concat(parts).fillna(0).sort_index()


def _predict(model: Any, X: Any) -> pd.DataFrame:
    if hasattr(model, "predict_proba"):
        return pd.DataFrame(model.predict_proba(X), columns=model.classes_)
    return read_predictions(model.predict(X))
