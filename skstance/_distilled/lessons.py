"""The rows of a course, and what the teacher has said of them so far."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from skstance._base.answers import Answers, ask
from skstance._base.classifier import TINY
from skstance._distilled.plan import Places
from skstance._input.labels import encode_labels, find_classes, read_labels
from skstance._input.names import role_of
from skstance._input.roles import DEFAULT_LABELS, ROLES, lacks_a_side
from skstance._input.rows import Rows
from skstance._training.examples import SoftLabels


@dataclass
class Lessons:
    teacher: Any
    rows: Rows  # the labelled ones first
    y: NDArray[Any]
    temperature: float
    label_weight: float
    has_given_roles: bool
    asked: list[tuple[Places, Answers]] = field(default_factory=list)

    def ask(self, at: Places) -> None:
        if len(at):
            self.asked.append((at, ask(self.teacher, self.rows.take(at), "the teacher")))

    def list_asked(self) -> Places:
        return np.concatenate([np.zeros(0, np.intp), *(at for at, _ in self.asked)])

    def list_reasons(self) -> list[str]:
        return [why for _, answers in self.asked for why in answers.reasons.values()]

    def find_classes(self) -> NDArray[Any]:
        """Return the teacher's classes or, if it names none, those of the labels and answers."""
        if (classes := getattr(self.teacher, "classes_", None)) is not None:
            return np.asarray(classes)
        said = [label for _, answers in self.asked for label in answers.classes]
        known = [*self.y, *said]
        roles = set(map(role_of, known))
        if len(roles & set(ROLES)) > 1 and not self.has_given_roles:
            for label in set(said) - set(self.y):
                if not role_of(label):
                    raise ValueError(
                        f"The teacher answered {label!r:.80}, which is no stance. Have it return "
                        "None where it has no answer, or give every class a role in label_roles=."
                    )
        # A few answers may lack a side by chance, or all be alike.
        is_one_usual = len(set(known)) == 1 and known[0] in DEFAULT_LABELS.values()
        if known and not self.has_given_roles and (is_one_usual or lacks_a_side(known)):
            known = list(DEFAULT_LABELS.values())
        return find_classes(read_labels(known, name="the teacher's answers"))[0]

    def read_teacher(self, classes: NDArray[Any]) -> NDArray[np.float64]:
        """Return its probabilities for each row: NaN where it was not asked, or gave no answer."""
        table = np.full((len(self.rows), len(classes)), np.nan)
        for at, answers in self.asked:
            table[at] = answers.over(classes, "the teacher's answers", "its classes")
        return table

    def write_targets(self) -> tuple[Places, SoftLabels]:
        """Return the rows that can be taught, and what the student is to say of them."""
        classes, n_labels = self.find_classes(), len(self.y)
        if len(classes) < 2:
            return np.zeros(0, np.intp), SoftLabels(classes, np.zeros((0, len(classes))))
        targets = softmax(np.log(self.read_teacher(classes) + TINY) / self.temperature, axis=1)
        if n_labels:
            true = encode_labels(self.y, n_labels, classes, "y", "the teacher's classes")
            mixed = targets[:n_labels] + self.label_weight * (true - targets[:n_labels])
            targets[:n_labels] = np.where(np.isnan(mixed), true, mixed)
        known = np.flatnonzero(~np.isnan(targets[:, 0]))
        return known, SoftLabels(classes, targets[known])
