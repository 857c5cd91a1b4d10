"""Handing probabilities and weights to any student."""

from typing import Any

import numpy as np

from skstance._base.classifier import Classifier
from skstance._base.composite import Weights, fit_member, weight_argument
from skstance._input.rows import Rows
from skstance._training.examples import SoftLabels


def teach(student: Any, rows: Rows, y: SoftLabels, weights: Weights) -> None:
    if isinstance(student, Classifier):
        student.fit(rows.as_frame(), y, weights)
    elif weight_argument(student):
        at, labels = np.nonzero(y.probabilities)
        shares = weights[at] * y.probabilities[at, labels]
        fit_member(student, rows.take(at), y.classes[labels], shares)
    else:
        fit_member(student, rows, y.classes[y.probabilities.argmax(1)])
