"""The error for rows that a model gave no answer on."""

import numpy as np
from numpy.typing import NDArray


class UnansweredError(ValueError):
    """Some rows got no valid answer. The others' answers are in this error, and in the cache.

    Attributes
    ----------
    reasons : dict of int to str
        What went wrong, by the row's position in X.
    probabilities : ndarray of shape (n_rows, n_classes)
        What ``predict_proba`` would have returned, with NaN in those rows.
    """

    def __init__(self, reasons: dict[int, str], probabilities: NDArray[np.float64]) -> None:
        # All arguments are passed on, so that the error can come back from a worker.
        super().__init__(reasons, probabilities)
        self.reasons, self.probabilities = reasons, probabilities

    def __str__(self) -> str:
        rows = sorted(self.reasons)
        advice = "Drop those rows or try again; this error's probabilities has the others' answers."
        if len(rows) == len(self.probabilities):
            advice = "Check the model and its settings."
        return (
            f"{len(rows):,} of {len(self.probabilities):,} rows got no answer, such as "
            f"{rows[:10]}. Row {rows[0]}: {self.reasons[rows[0]]} {advice}"
        )
