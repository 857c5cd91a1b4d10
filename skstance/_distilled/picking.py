"""Spending a budget on the rows that the student is least sure of."""

from typing import Any

import numpy as np
from sklearn.base import clone

from skstance._base.answers import measure_margins
from skstance._distilled.lessons import Lessons
from skstance._distilled.plan import Plan
from skstance._distilled.teaching import teach

_ROUNDS = 4


def ask_the_least_sure(lessons: Lessons, student: Any, plan: Plan) -> None:
    """The student learns between rounds, so that each finds the doubts that are left."""
    scout, candidates = clone(student).set_params(label_roles=None), plan.candidates
    for size in filter(None, map(len, np.array_split(range(plan.n_picked), _ROUNDS))):
        rows, (known, y) = lessons.rows.take(candidates), lessons.write_targets()
        if len(set(y.probabilities.argmax(1) if len(known) else ())) > 1:
            teach(scout, lessons.rows.take(known), y, plan.weights[known])
        else:
            scout.fit(rows.as_frame())
        margins = measure_margins(scout.predict_proba(rows.as_frame()))
        # Rows of the very same margin read alike, as retweets do, so one of them will do.
        chosen = np.unique(margins, return_index=True)[1][:size]
        lessons.ask(candidates[chosen])
        if not len(candidates := candidates[~np.isin(margins, margins[chosen])]):
            return
