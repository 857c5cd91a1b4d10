"""Handing rows, probabilities and weights to any estimator."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from skstance._base.classifier import Classifier
from skstance._input.rows import Rows, group_strings
from skstance._training.examples import SoftLabels

# At full weight, these rows drown what a small student should learn of the topics to come.
_WEIGHT_OF_MISMATCH, _WEIGHT_OF_OTHER_TOPIC = 0.3, 0.1


def tell_roles(estimator: Any, roles: Sequence[str | None] | None) -> None:
    """Give one of our classifiers the roles, unless it has its own."""
    if not isinstance(estimator, Classifier) or roles is None or None in roles:
        return
    if estimator.label_roles is None and getattr(estimator, "labels", None) is None:
        estimator.set_params(label_roles=roles)


def mismatch(own: Rows, others: Rows, rate: float) -> Rows:
    """Pair each topic of `own` with texts on other topics, `rate` times as many as it has."""
    rows = own + others
    topics, topic_of_row = group_strings(rows.topics)
    # Not from the fit's seed, so that fits share their encodings.
    rng, pairs = np.random.default_rng(0), []
    for topic, count in enumerate(np.bincount(topic_of_row[: len(own)])):
        if wanted := int(rate * count):
            pool = np.flatnonzero(topic_of_row != topic)
            chosen = rng.choice(pool, min(wanted, len(pool)), replace=False)
            pairs += [(rows.texts[index], topics[topic]) for index in chosen]
    return Rows([text for text, _ in pairs], [topic for _, topic in pairs])


def weigh_rows(
    labeled: Rows, weights: NDArray[np.float64], unlabeled: Rows, mismatched: Rows
) -> NDArray[np.float64]:
    if unlabeled:
        _, topics = group_strings(labeled.topics + unlabeled.topics)
        is_to_come = np.isin(topics[: len(labeled)], topics[len(labeled) :])
        weights = weights * np.where(is_to_come, 1, _WEIGHT_OF_OTHER_TOPIC)
    return np.append(weights, [1.0] * len(unlabeled) + [_WEIGHT_OF_MISMATCH] * len(mismatched))


def teach(student: Any, rows: Rows, y: SoftLabels, weights: NDArray[np.float64]) -> None:
    if isinstance(student, Classifier):
        student.fit(rows.as_frame(), y, weights)
    elif _weight_argument(student):
        at, labels = np.nonzero(y.probabilities)
        shares = weights[at] * y.probabilities[at, labels]
        fit_weighted(student, rows.take(at), y.classes[labels], shares)
    else:
        student.fit(rows.as_frame(), y.classes[y.probabilities.argmax(1)])


def fit_weighted(estimator: Any, rows: Rows, y: Any, weights: NDArray[np.float64] | None) -> None:
    options = {} if weights is None else {_weight_argument(estimator) or "sample_weight": weights}
    with config_context(enable_metadata_routing=False):
        estimator.fit(rows.as_frame(), y, **options)


def _weight_argument(estimator: Any) -> str | None:
    """Return the name under which `fit` takes sample weights, if it does."""
    if not isinstance(estimator, Pipeline):
        return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None
    name, last = estimator.steps[-1]
    return (inner := _weight_argument(last)) and f"{name}__{inner}"
