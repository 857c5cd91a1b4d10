"""Showing a student where its topic ends.

Posts found by keyword are all on the topic, so from those alone it gives any post a side. Shown
posts off the topic too, it tells them by the keyword, and calls any post without one neutral. So
it is shown as many of the topic's own posts with their keywords cut out.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skstance._base.composite import Weights
from skstance._distilled.keywords import drop_keywords, find_keywords, measure_words
from skstance._distilled.plan import Plan, mark_other_texts
from skstance._input.labels import encode_labels
from skstance._input.rows import Rows, group_strings
from skstance._training.examples import SoftLabels

# Of each kind: for each row of a topic, and beside its weight of 1.
_ADDED_FOR_EACH, _WEIGHT_OF_ADDED = 0.3, 0.3

Course = tuple[Rows, SoftLabels, Weights]


def add_boundary_rows(course: Course, plan: Plan, y: NDArray[Any], neutral: int) -> Course:
    """Add both kinds of row for each topic that has no labels."""
    rows, targets, weights = course
    labeled, unlabeled = map(plan.rows.take, (range(len(y)), range(len(y), len(plan.rows))))
    labels = encode_labels(y, len(y), targets.classes, "y", "the teacher's classes")
    # An unlabeled text is the teacher's to judge, and may be held out.
    can_lend = (labels[:, neutral] > 0) & mark_other_texts(labeled, unlabeled)
    texts, _ = group_strings(labeled.take(np.flatnonzero(can_lend)).texts)
    usual_shares, rng = measure_words(labeled.texts), np.random.default_rng(0)

    lent_texts, lent_topics, cut_texts, originals = [], [], [], []
    for own in _group_by_new_topic(rows, labeled):
        count = min(int(_ADDED_FOR_EACH * len(own)), len(texts))
        lent_texts += [texts[at] for at in rng.choice(len(texts), count, replace=False)]
        lent_topics += [rows.topics[own[0]]] * count
        keywords = find_keywords(rows.take(own).texts, usual_shares)
        for at in rng.choice(own, count, replace=False):
            if text := drop_keywords(rows.texts[at], keywords):
                cut_texts.append(text)
                originals.append(at)

    added = Rows(lent_texts, lent_topics) + replace(rows.take(originals), texts=cut_texts)
    certain = np.eye(len(targets.classes))[[neutral] * len(lent_texts)]
    probabilities = np.r_[targets.probabilities, certain, targets.probabilities[originals]]
    return (
        rows + added,
        SoftLabels(targets.classes, probabilities),
        np.r_[weights, np.full(len(added), _WEIGHT_OF_ADDED)],
    )


def _group_by_new_topic(rows: Rows, labeled: Rows) -> list[NDArray[np.intp]]:
    """Return the places of the rows of each topic that has no labels."""
    known, topics = np.split(group_strings(labeled.topics + rows.topics)[1], [len(labeled)])
    places = pd.Series(topics).groupby(topics).indices
    return [np.asarray(places[topic]) for topic in np.setdiff1d(topics, known)]
