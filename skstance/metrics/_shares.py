"""Each stance's share of a set of posts, corrected for the classifier's mistakes."""

from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, validate_params
from sklearn.utils.validation import _num_samples

from skstance._input.alignment import refuse_misaligned
from skstance._input.labels import match_labels, read_some_labels
from skstance._input.rows import group_strings, is_frame, read_columns, unwrap
from skstance.metrics._cross_fitting import predict_unseen, read_predictions
from skstance.metrics._prediction_powered import Sample

MIN_LABELS = 20
_ALL = "(all)"


@validate_params(
    {
        "confidence": [Interval(Real, 0, 1, closed="neither")],
        "cv": [Interval(Integral, 2, None, closed="left")],
        "params": [dict, None],
        "random_state": ["random_state"],
    },
    prefer_skip_nested_validation=False,
)
def estimate_shares(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    groups: Any = None,
    sample_weight: Any = None,
    confidence: float = 0.95,
    cv: int = 5,
    params: dict[str, Any] | None = None,
    random_state: Any = 0,
) -> pd.DataFrame:
    """Estimate each stance's share of the posts, with confidence intervals.

    Counting predictions is biased, even for a good classifier. So the count is corrected by the
    mistakes on a **random** sample of labelled posts (prediction-powered inference). The intervals
    hold however poor the classifier is, and a better one makes them narrower.

    Parameters
    ----------
    model : estimator, array-like of shape (n_rows,) or DataFrame
        An estimator is cloned and trained ``cv`` times on the labelled rows, so that no row is
        predicted by a model that saw its label. To use one that is already trained, on other
        rows, wrap it in :class:`sklearn.frozen.FrozenEstimator`. Or give predictions from such a
        model: labels, or probabilities in a frame whose columns are the classes.
    X : list of pairs, array or data frame, default=None
        All the posts, labelled or not. With predictions, it serves only to find the groups.
    y : array-like of shape (n_rows,), default=None
        The true labels, missing (None, NaN, "NA", "?" or blank) outside the sample, as
        :func:`~skstance.datasets.read_stance` reads a partly labelled file.
    groups : str, list of str, array-like or DataFrame, default=None
        A column of X, a list of columns such as ``["topic", "week"]``, or each row's group.
        None groups by topic.
    sample_weight : array-like of shape (n_rows,), default=None
        Where rows had unequal chances to be labelled, one over each labelled row's chance. Other
        rows' weights are not read.
    confidence : float, default=0.95
        The level of each interval, taken alone.
    cv : int, default=5
        The number of folds. Each row is predicted once, whatever this is.
    params : dict, default=None
        Other arguments of the estimator's ``fit``. Draw any ``X_unlabeled`` without regard to
        which rows are labelled.
    random_state : int, RandomState or None, default=0
        Seeds the folds.

    Returns
    -------
    pandas.DataFrame
        A row for each group and stance, with the corrected ``share``, its bounds ``low`` and
        ``high``, the uncorrected ``predicted_share``, ``n_rows`` and ``n_labeled``. The first
        three are missing, and ``reason`` says why, where a group has under 20 labels or its
        labelled rows are plainly no random sample.

    Examples
    --------
    >>> from skstance.metrics import estimate_shares
    >>> predicted = ["FAVOR", "FAVOR", "FAVOR", "AGAINST", "AGAINST"] * 1000
    >>> y = ["FAVOR", "FAVOR", "AGAINST", "AGAINST", "AGAINST"] * 20 + [None] * 4900
    >>> shares = estimate_shares(predicted, y=y)
    >>> shares.loc[("(all)", "FAVOR"), ["predicted_share", "share"]].astype(float).round(2).tolist()
    [0.6, 0.4]
    """
    refuse_misaligned(predictions=model, X=X, y=y, groups=groups, sample_weight=sample_weight)
    X, is_estimator = unwrap(X), hasattr(model, "fit")
    if is_estimator and X is None:
        raise ValueError("An estimator needs the posts. Pass them as X.")
    n_rows = _num_samples(model if X is None else X)
    if not n_rows:
        raise ValueError("There are no rows; at least one is needed.")
    keys = _read_groups(_find_topics(model, X, n_rows) if groups is None else groups, X, n_rows)
    labeled, labels = read_some_labels([None] * n_rows if y is None else y, n_rows=n_rows)
    weights = _read_weights(sample_weight, labeled, n_rows)
    if is_estimator:
        rng = check_random_state(random_state)
        table = predict_unseen(
            model, X, labeled, labels, n_rows, n_folds=cv, params=params or {}, rng=rng
        )
    elif len(table := read_predictions(model)) != n_rows:
        raise ValueError(f"There are {len(table)} predictions for {n_rows} rows; they must match.")

    labels = match_labels(labels, "y", table.columns.to_numpy(), "the predictions")
    classes = sorted({*table.columns, *labels.tolist()})
    predicted = table.reindex(columns=classes, fill_value=0.0).to_numpy()
    true, weight_of_row = np.zeros_like(predicted), np.zeros(n_rows)
    true[labeled, pd.Index(classes).get_indexer(pd.Index(labels))] = 1
    weight_of_row[labeled] = weights

    parts = []
    for _, group in keys.groupby(list(keys.columns), observed=True):
        rows = group.index.to_numpy()
        known = rows[weight_of_row[rows] > 0]
        shares = weight_of_row[known] / weight_of_row[known].sum()
        sample = Sample(predicted[rows], predicted[known], true[known], shares)
        part = pd.DataFrame({"stance": classes} | _summarize(sample, confidence))
        parts.append(pd.concat([group.iloc[[0] * len(part)].reset_index(drop=True), part], axis=1))
    return pd.concat(parts).set_index([*keys.columns, "stance"])


def _summarize(sample: Sample, confidence: float) -> dict[str, Any]:
    n_rows, n_classes = sample.all_predicted.shape
    n_labeled, reason = len(sample.weights), ""
    if n_labeled < MIN_LABELS:
        reason = f"Too few labels: {n_labeled}. Label at least {MIN_LABELS} rows, drawn at random."
    elif round(sample.size) < MIN_LABELS:
        reason = f"Too few labels: their uneven weights count as {sample.size:.0f} of {MIN_LABELS}."
    elif not sample.looks_random():
        reason = (
            "The labelled rows are predicted unlike the others. Draw them at random, or give "
            "sample_weight."
        )
    share, low, high = (np.nan,) * 3 if reason else sample.estimate(confidence)
    counts = np.bincount(sample.all_predicted.argmax(1), minlength=n_classes)
    return {
        "share": share,
        "low": low,
        "high": high,
        "predicted_share": counts / n_rows,
        "n_rows": n_rows,
        "n_labeled": n_labeled,
        "reason": reason,
    }


def _find_topics(model: Any, X: Any, n_rows: int) -> pd.Series:
    """Return the topics that the model reads."""
    topic = getattr(model, "topic", None)
    if X is None or (topics := read_columns(X, topic_is_optional=bool(topic)).topics) is None:
        return pd.Series([topic or _ALL] * n_rows, name="topic", dtype=object)
    return pd.Series(topics, name="topic", dtype=object)


def _read_groups(groups: Any, X: Any, n_rows: int) -> pd.DataFrame:
    columns = list(X.columns) if is_frame(X) else []
    if isinstance(groups, str) or (isinstance(groups, list) and len(groups) < n_rows):
        names = [groups] if isinstance(groups, str) else groups
        if not names or not all(name in columns for name in names):
            raise ValueError(
                f"groups must name columns of X ({columns}), or have a value for each of the "
                f"{n_rows} rows; got {groups!r:.80}."
            )
        given = {name: X[name] for name in names}
    elif is_frame(groups):
        given = {name: groups[name] for name in groups.columns}
    else:
        given = {getattr(groups, "name", None) or "group": groups}

    keys = {}
    for name, values in given.items():
        column = pd.Series(values if isinstance(values, pd.Series) else list(values))
        if len(column) != n_rows:
            raise ValueError(f"groups has {len(column)} values for {n_rows} rows; they must match.")
        if column.isna().any():
            row = column.isna().to_numpy().argmax()
            raise ValueError(f"Row {row} has no {name}. Fill it in or drop the row.")
        if column.dtype != "category" and pd.api.types.infer_dtype(column) == "string":
            spellings, codes = group_strings(column.tolist())
            column = pd.Series(np.array(spellings, dtype=object)[codes])
        keys[name] = column.reset_index(drop=True)
    return pd.DataFrame(keys)


def _read_weights(given: Any, labeled: NDArray[np.intp], n_rows: int) -> NDArray[np.float64]:
    weights = np.ones(n_rows) if given is None else np.asarray(given, dtype=float)
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has the shape {weights.shape}, for {n_rows} rows.")
    weights = weights[labeled]
    if not (is_fine := np.isfinite(weights) & (weights > 0)).all():
        raise ValueError(
            f"Row {labeled[is_fine.argmin()]} has a label, so its sample_weight must be a number "
            f"above zero; got {weights[is_fine.argmin()]}."
        )
    return weights
