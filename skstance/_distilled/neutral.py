"""Showing a student what a post that is off its topic looks like.

Posts found by keyword are all on the topic, so from those alone it gives any post a side.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from skstance._base.composite import Weights
from skstance._distilled.plan import Plan, mark_other_texts
from skstance._input.labels import encode_labels
from skstance._input.rows import Rows, group_strings
from skstance._training.examples import SoftLabels

# For each row of a topic, and beside its weight of 1.
_BORROWED_FOR_EACH, _WEIGHT_OF_BORROWED = 0.3, 0.3

Course = tuple[Rows, SoftLabels, Weights]


def add_neutral_rows(course: Course, plan: Plan, y: NDArray[Any], neutral: int) -> Course:
    """Show each topic that has no labels with texts that are labelled neutral on the others."""
    (rows, targets, weights), n_labeled = course, len(y)
    labels = encode_labels(y, n_labeled, targets.classes, "y", "the teacher's classes")
    lent = plan.rows.take(np.flatnonzero(labels[:, neutral]))
    # An unlabeled text is the teacher's to judge, and may be held out.
    unlabeled = plan.rows.take(range(n_labeled, len(plan.rows)))
    texts, _ = group_strings(lent.take(np.flatnonzero(mark_other_texts(lent, unlabeled))).texts)
    topics, topic_of_row = group_strings(plan.rows.topics)
    counts = np.bincount(topic_of_row)
    counts[topic_of_row[:n_labeled]] = 0
    rng = np.random.default_rng(0)
    pairs = [
        (texts[at], topic)
        for topic, count in zip(topics, counts, strict=True)
        for at in rng.choice(len(texts), min(int(_BORROWED_FOR_EACH * count), len(texts)), False)
    ]
    certain = np.eye(len(targets.classes))[[neutral] * len(pairs)]
    return (
        rows + Rows([text for text, _ in pairs], [topic for _, topic in pairs]),
        SoftLabels(targets.classes, np.r_[targets.probabilities, certain]),
        np.r_[weights, np.full(len(pairs), _WEIGHT_OF_BORROWED)],
    )
