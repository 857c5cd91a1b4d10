"""A classifier's scores on the hard sets."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from skstance._input.alignment import refuse_misaligned
from skstance._input.labels import find_classes, read_labels
from skstance._input.roles import NAME_THE_ROLES, find_roles, opposite_classes
from skstance._language.hard_sets import UNRELATED_TOPICS
from skstance.metrics._outcomes import read_outcomes
from skstance.robustness._rewritten import target_negated, target_replaced
from skstance.robustness._subsets import pmi_tail, tweet_only_failed


def robustness_report(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    X_train: Any = None,
    y_train: Any = None,
    more_sets: Mapping[str, tuple[Any, Any]] | None = None,
    topic: str | None = None,
    unrelated_topics: Sequence[str] = UNRELATED_TOPICS,
    label_roles: Sequence[str] | None = None,
    random_state: Any = 0,
) -> pd.DataFrame:
    """Score a fitted classifier on test rows, and on the hard sets made from them.

    Parameters
    ----------
    estimator : fitted classifier
        Anything whose ``predict`` takes (text, topic) rows in the form that X has.
    X, y
        The test rows and their labels, with every class among them.
    X_train, y_train : default=None
        The rows that the estimator was trained on. They add Tweet-only failed and PMI-tail.
    more_sets : dict, default=None
        Other sets by name, each as ``(X, y)``, such as :func:`opinion_towards` gives.
    topic : str, default=None
        The topic of texts that come without one. None means the estimator's ``topic``.
    unrelated_topics, label_roles, random_state
        As in :func:`target_replaced`.

    Returns
    -------
    pandas.DataFrame
        A row for each set, with ``macro_f1``, ``f_avg``, ``neutral_recall``, ``accuracy``,
        ``neutral_share`` (of the predictions) and ``support``. Target Replaced has only neutral
        rows, and so neither F1 score. It is left out where no class is neutral.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> from skstance.robustness import robustness_report
    >>> X, y = [("Yes!", "trams"), ("Sure", "trams"), ("No!", "trams")], ["pro", "pro", "con"]
    >>> robustness_report(DummyClassifier().fit(X, y), X, y)["f_avg"].to_dict()
    {'Test': 0.4, 'Target Negated': 0.25}
    """
    if (X_train is None) != (y_train is None):
        raise ValueError("X_train and y_train go together. Pass both or neither.")
    classes, _ = find_classes(read_labels(y))
    roles = find_roles(classes, label_roles)
    if not opposite_classes(roles):
        raise ValueError(
            f"Cannot tell which of {classes[:5].tolist()} is in favor and which against. "
            f"{NAME_THE_ROLES}"
        )
    role_of_class = dict(zip(classes.tolist(), roles, strict=True))
    options = {
        "topic": topic or _topic_of(estimator),
        "label_roles": label_roles,
        "random_state": random_state,
    }
    if getattr(estimator, "unseen_topics", "answer") != "answer":
        # Two of the sets are there to measure just that.
        estimator = copy(estimator).set_params(unseen_topics="answer")
    sets = {"Test": (X, y)}
    if X_train is not None:
        sets["Tweet-only failed"] = tweet_only_failed(
            X, y, X_train, y_train, random_state=random_state
        )
        sets["PMI-tail"] = pmi_tail(X, y, X_train, y_train)
    sets |= more_sets or {}
    if "neutral" in roles:
        sets["Target Replaced"] = target_replaced(
            X, y, unrelated_topics=unrelated_topics, **options
        )
    sets["Target Negated"] = target_negated(X, y, **options)
    return pd.DataFrame(
        [_score(estimator, *rows, role_of_class) for rows in sets.values()],
        index=pd.Index(list(sets), name="set"),
        columns=["macro_f1", "f_avg", "neutral_recall", "accuracy", "neutral_share", "support"],
    )


def _topic_of(estimator: Any) -> Any:
    estimator = getattr(estimator, "best_estimator_", estimator)
    return getattr(estimator[-1] if isinstance(estimator, Pipeline) else estimator, "topic", None)


def _score(
    estimator: Any, X: Any, y: Any, role_of_class: dict[Any, str | None]
) -> dict[str, float]:
    if not len(y):
        return {"support": 0}
    refuse_misaligned(X=X, y=y)
    outcomes, _ = read_outcomes(read_labels(y), "auto", predictions=estimator.predict(X))
    outcomes = replace(
        outcomes, roles=list(map(role_of_class.get, outcomes.classes, outcomes.roles, strict=True))
    )
    confusion = outcomes.confusion()
    is_neutral = np.array([role == "neutral" for role in outcomes.roles])
    has_stances = confusion[~is_neutral].any()
    return {
        "macro_f1": outcomes.macro_f1(confusion).item() if has_stances else np.nan,
        "f_avg": outcomes.f_avg(confusion).item() if has_stances else np.nan,
        "neutral_recall": outcomes.neutral_recall(confusion),
        "accuracy": confusion.trace() / len(y),
        "neutral_share": confusion[:, is_neutral].sum() / len(y),
        "support": len(y),
    }
