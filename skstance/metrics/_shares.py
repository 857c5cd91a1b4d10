"""Each stance's share of a set of posts, corrected for the classifier's mistakes."""

from typing import Any

import numpy as np
import pandas as pd

from skstance.metrics._correction import Correction, Estimate, Floats, Sample
from skstance.metrics._study import Study, check_options

SHARE_COLUMNS = ["share", "low", "high"]
LABELS_ONLY = "labels_only_"


@check_options
def estimate_shares(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    groups: Any = None,
    cluster: Any = None,
    unit: str = "post",
    repeats: str = "merge",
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
        All the posts, labelled or not. With predictions, it serves to find groups and repeats. Of
        a frame from :func:`~skstance.annotate`, rows with no text are left out.
    y : array-like of shape (n_rows,), default=None
        The true labels, missing (None, NaN, "NA", "?" or blank) outside the sample, as
        :func:`~skstance.datasets.read_stance` reads a partly labelled file.
    groups : str, list of str, array-like or DataFrame, default=None
        A column of X, a list of columns such as ``["topic", "week"]``, or each row's group.
        None groups by topic.
    cluster : str or array-like, default=None
        A column of X such as the author, or each row's value. Posts by one author are alike, so
        without this the intervals are too narrow where some write many.
    unit : {"post", "cluster"}, default="post"
        What counts once. "cluster" gives shares of authors: each has one vote, divided among the
        stances as their posts are.
    repeats : {"merge", "keep"}, default="merge"
        "merge" counts the copies of a text in X, such as retweets, as one labelled text, whether or
        not its label was copied. "keep" is for equal texts that were labelled one by one.
    sample_weight : array-like of shape (n_rows,), default=None
        Where rows had unequal chances to be labelled, one over each labelled row's chance. Other
        rows' weights are not read. None takes those of :func:`~skstance.study.draw_sample`, if any.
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
        labelled rows are plainly no random sample. ``labels_only_share``, ``_low`` and ``_high``
        are what the labels give without the model.

    Examples
    --------
    >>> from skstance.metrics import estimate_shares
    >>> predicted = ["FAVOR", "FAVOR", "FAVOR", "AGAINST", "AGAINST"] * 1000
    >>> y = ["FAVOR", "FAVOR", "AGAINST", "AGAINST", "AGAINST"] * 20 + [None] * 4900
    >>> shares = estimate_shares(predicted, y=y)
    >>> shares.loc[("(all)", "FAVOR"), ["predicted_share", "share"]].astype(float).round(2).tolist()
    [0.6, 0.4]
    """
    study = Study.read(
        model, X, y, groups, cluster, unit, repeats, sample_weight, cv, params, random_state
    )
    keys, parts = study.keys, []
    for names, rows in study.split(keys):
        sample, reason = study.take(rows), study.find_fault(rows)
        ours, alone = (
            np.nan if reason else _bound_shares(sample, trust, confidence) for trust in (None, 0)
        )
        part = pd.DataFrame(names | {"stance": study.classes})
        part[SHARE_COLUMNS] = ours
        part["predicted_share"] = np.bincount(sample.predicted.argmax(1), sample.masses, len(part))
        part = part.assign(**study.count(rows), reason=reason)
        part[[LABELS_ONLY + name for name in SHARE_COLUMNS]] = alone
        parts.append(part)
    return pd.concat(parts).set_index([*keys.columns, "stance"])


def _bound_shares(sample: Sample, trust: float | None, confidence: float) -> Floats:
    found = [Correction(sample, at, trust=trust).estimate() for at in range(sample.true.shape[1])]
    return tabulate_shares(found, confidence)


def tabulate_shares(by_class: list[Estimate], confidence: float) -> Floats:
    """Return each class's share, scaled so that they sum to 1, and its bounds."""
    shares = np.clip([one.value for one in by_class], 0, None)
    shares /= shares.sum()
    low, high = np.array([one.bound_share(confidence) for one in by_class]).T
    return np.c_[shares, np.minimum(low, shares), np.maximum(high, shares)]
