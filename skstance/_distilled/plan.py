"""Dividing a budget: which rows the teacher is asked about, and how much each counts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skstance._base.composite import Weights
from skstance._input.labels import find_classes
from skstance._input.names import spelling_key
from skstance._input.rows import Rows, group_strings, hash_rows
from skstance._training.examples import split_rows

Places = NDArray[np.intp]

# At full weight, these rows drown what a small student should learn of the topics to come.
_WEIGHT_OF_MISMATCH, _WEIGHT_OF_OTHER_TOPIC = 0.3, 0.1
# A student that picks must encode every candidate, and hold them all in its cache.
_CANDIDATES_FOR_EACH, _MOST_CANDIDATES = 5, 5000


@dataclass(frozen=True)
class Plan:
    rows: Rows  # labelled, then unlabeled, then mismatched
    weights: Weights
    is_held_out: NDArray[np.bool_]  # drawn at random, to measure agreement on
    certain: Places  # asked about in any case
    candidates: Places
    n_picked: int  # of the candidates


@dataclass(frozen=True)
class Planner:
    budget: int | None
    mismatch_rate: float
    can_pick: bool
    validation_fraction: float | None
    seed: int

    def plan(self, labeled: Rows, y: NDArray[Any], weights: Weights | None, pool: Rows) -> Plan:
        weights = np.ones(len(labeled)) if weights is None else weights
        if not pool:
            marks = split_rows(labeled, find_classes(y)[1], self.validation_fraction, self.seed)
            return Plan(labeled, weights, marks, np.zeros(0, np.intp), np.zeros(0, np.intp), 0)
        _, topics = group_strings(labeled.topics + pool.topics)
        is_to_come = np.isin(topics[: len(labeled)], topics[len(labeled) :])
        weights = weights * np.where(is_to_come, 1, _WEIGHT_OF_OTHER_TOPIC)

        rate = self.mismatch_rate if topics.any() else 0
        drawn, spare = self._draw(pool, rate)
        marks = split_rows(
            drawn, np.zeros(len(drawn), np.intp), self.validation_fraction, self.seed
        )
        marks &= mark_other_texts(drawn, labeled)
        mismatched = _mismatch(drawn, labeled, rate)
        # The student must not meet a held-out text under another topic either.
        spare, mismatched = (
            one.take(np.flatnonzero(mark_other_texts(one, drawn.take(np.flatnonzero(marks)))))
            for one in (spare, mismatched)
        )
        room = self.budget and self.budget - len(drawn)
        mismatched = mismatched.take(range(len(mismatched))[:room])

        sizes = [len(one) for one in (labeled, drawn, spare, mismatched)]
        is_held_out = np.pad(marks, (len(labeled), len(spare) + len(mismatched)))
        is_candidate = np.repeat([False, bool(spare), True, False], sizes) & ~is_held_out
        return Plan(
            labeled + drawn + spare + mismatched,
            np.r_[weights, np.repeat([1, 1, _WEIGHT_OF_MISMATCH], sizes[1:])],
            is_held_out,
            np.flatnonzero(~is_candidate)[len(labeled) :],
            np.flatnonzero(is_candidate),
            int((~marks).sum()) if spare else 0,
        )

    def _draw(self, pool: Rows, rate: float) -> tuple[Rows, Rows]:
        """Return the distinct rows that the budget pays for, and others to pick in their place."""
        # By a hash, so that folds and refits draw the same posts wherever they stand.
        _, order = np.unique(hash_rows(pool, self.seed), return_index=True)
        most = max(int(self.budget / (1 + rate)), 1) if self.budget else len(order)
        last = min(_CANDIDATES_FOR_EACH * most, _MOST_CANDIDATES) if self.can_pick else most
        return pool.take(np.sort(order[:most])), pool.take(order[most:last])


def mark_other_texts(rows: Rows, others: Rows) -> NDArray[np.bool_]:
    taken = set(map(spelling_key, others.texts))
    return np.array([spelling_key(text) not in taken for text in rows.texts], bool)


def _mismatch(own: Rows, others: Rows, rate: float) -> Rows:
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
