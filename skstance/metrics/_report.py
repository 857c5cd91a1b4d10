"""A table of scores by topic."""

from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, validate_params

from skstance._input.alignment import refuse_misaligned
from skstance._input.columns import WEIGHT_COLUMN
from skstance._input.rows import group_strings, is_frame, read_rows, unwrap
from skstance._utils.messages import warn
from skstance.metrics._outcomes import f1_by_class, read_outcomes

POOLED = "(pooled)"
_SCORES = [f"{name}{part}" for name in ("macro_f1", "f_avg") for part in ("", "_low", "_high")]


@validate_params(
    {
        "confidence": [Interval(Real, 0, 1, closed="neither")],
        "n_resamples": [Interval(Integral, 1, None, closed="left")],
        "random_state": ["random_state"],
    },
    prefer_skip_nested_validation=True,
)
def stance_report(
    y_true: Any,
    y_pred: Any,
    topics: Any = None,
    *,
    neutral_label: Any = "auto",
    stance_labels: Any = None,
    confidence: float = 0.95,
    n_resamples: int = 2000,
    random_state: Any = 0,
) -> pd.DataFrame:
    """Tabulate macro-F1, F_avg and the neutral class's recall, for each topic and for all rows.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_rows,)
        True and predicted labels. Rows with no true label are passed over.
    topics : array-like of shape (n_rows,), or X itself, default=None
        Each row's topic. None gives the pooled row alone.
    neutral_label, stance_labels
        As in :func:`f_avg`. With ``neutral_label=None`` and no sides to be told, F_avg is missing.
    confidence : float, default=0.95
        The level of the bootstrap intervals. They cover the sampling of test rows, not that
        of training rows or seeds, and run narrow where a class has only a few rows.
    n_resamples : int, default=2000
        The number of bootstrap samples.
    random_state : int, RandomState or None, default=0
        Seeds the bootstrap.

    Returns
    -------
    pandas.DataFrame
        A row for each topic, then ``"(pooled)"``. The columns are ``macro_f1`` and ``f_avg``,
        each with its ``_low`` and ``_high``; ``neutral_recall``, ``accuracy`` and ``support``; and
        ``f1_<class>`` and ``support_<class>`` for each class.

    Examples
    --------
    >>> from skstance.metrics import stance_report
    >>> y_true = ["FAVOR", "AGAINST", "FAVOR", "AGAINST"]
    >>> y_pred = ["FAVOR", "AGAINST", "AGAINST", "FAVOR"]
    >>> report = stance_report(y_true, y_pred, ["trams", "trams", "drones", "drones"])
    >>> report["macro_f1"].to_dict()
    {'drones': 0.0, 'trams': 1.0, '(pooled)': 0.5}
    """
    refuse_misaligned(y_true=y_true, y_pred=y_pred, topics=topics)
    outcomes, labeled = read_outcomes(y_true, neutral_label, stance_labels, y_pred=y_pred)
    if getattr(y_true, "attrs", {}).get(WEIGHT_COLUMN):
        warn(
            "These labels are of an uneven sample, so the scores hold for it and not for all posts."
        )
    metrics = ["macro_f1", "f_avg"][: 2 if outcomes.knows_sides or neutral_label == "auto" else 1]
    rng = check_random_state(random_state)

    def summarize(rows: Any) -> dict[str, Any]:
        confusion = outcomes.confusion(rows)
        support, f1 = confusion.sum(), f1_by_class(confusion)
        # Resampling rows only changes the cells' counts, so those are drawn directly.
        resampled = rng.multinomial(support, confusion.ravel() / support, size=n_resamples)
        scores, levels = (
            dict.fromkeys(_SCORES, np.nan),
            [(1 - confidence) / 2, (1 + confidence) / 2],
        )
        for name in metrics:
            score = getattr(outcomes, name)
            low, high = np.quantile(score(resampled.reshape(-1, *confusion.shape)), levels)
            scores |= {name: score(confusion), f"{name}_low": low, f"{name}_high": high}
        by_class = list(zip(outcomes.classes, f1, confusion.sum(1), strict=True))
        return scores | {
            "neutral_recall": outcomes.neutral_recall(confusion),
            "accuracy": confusion.trace() / support,
            **{f"f1_{label}": score for label, score, _ in by_class},
            "support": support,
            **{f"support_{label}": count for label, _, count in by_class},
        }

    pooled = summarize(slice(None))
    by_topic = {} if topics is None else _rows_by_topic(unwrap(topics), len(y_true), labeled)
    return pd.DataFrame(
        [*map(summarize, by_topic.values()), pooled],
        index=pd.Index([*by_topic, POOLED], name="topic"),
    )


def _rows_by_topic(topics: Any, n_rows: int, labeled: NDArray[np.intp]) -> dict[str, Any]:
    """Return each topic's places among the labelled rows."""
    if is_frame(topics) and len(topics.columns) == 1:
        topics = topics[topics.columns[0]]
    if not is_frame(topics) and np.asarray(topics, dtype=object).ndim == 1:
        topics = pd.DataFrame({"text": "", "topic": list(topics)})
    names, topic_of_row = group_strings(read_rows(topics, name="topics").topics)
    if len(topic_of_row) != n_rows:
        raise ValueError(f"There are {len(topic_of_row)} topics for {n_rows} labels.")
    rows = pd.Series(labeled).groupby(topic_of_row[labeled]).indices
    return {names[index]: rows[index] for index in sorted(rows)}
