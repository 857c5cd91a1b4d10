"""Asking any model: a classifier, an object with `predict`, or a function."""

from inspect import Parameter, signature
from typing import Annotated, Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils._param_validation import HasMethods

from skstance._base.classifier import TINY, Classifier
from skstance._base.unanswered import UnansweredError
from skstance._input.labels import encode_labels, find_classes, read_some_labels
from skstance._input.rows import Rows

Answering = Annotated[Any, HasMethods(["predict"]), HasMethods(["predict_proba"]), callable]


class Answers(NamedTuple):
    classes: NDArray[Any]
    probabilities: NDArray[np.float64]  # NaN in a row that has no answer
    reasons: dict[int, str]  # why not, by row

    def over(self, classes: NDArray[Any], name: str, name_of_classes: str) -> NDArray[np.float64]:
        """Return the probabilities with a column for each of other, or more, classes."""
        table = np.zeros((len(self.probabilities), len(classes)))
        if len(self.classes):
            columns = encode_labels(self.classes, len(self.classes), classes, name, name_of_classes)
            table = self.probabilities @ columns
        table[list(self.reasons)] = np.nan
        return table


def ask(model: Any, rows: Rows, name: str) -> Answers:
    has_probabilities = hasattr(model, "predict_proba") and hasattr(model, "classes_")
    try:
        # Our own need not find the columns again, in a part of X that may look odd by chance.
        is_ours = isinstance(model, Classifier) and model.predict_proba.__module__.startswith(
            "skstance."
        )
        X = rows if is_ours else rows.as_frame()
        given = model.predict_proba(X) if has_probabilities else _predict(model, rows)
    except UnansweredError as error:
        if not has_probabilities:
            raise
        return Answers(np.asarray(model.classes_), error.probabilities, error.reasons)
    if has_probabilities:
        return Answers(np.asarray(model.classes_), np.asarray(given, dtype=float), {})
    if (given := np.asarray(given, dtype=object)).shape != (len(rows),):
        raise ValueError(
            f"{name} must give one label for each of {len(rows)} rows, and gave {given!r:.200}. A "
            "function takes (text, topic), or else one frame of all rows."
        )
    answered, labels = read_some_labels(given, name=f"the answers of {name}")
    classes, codes = find_classes(labels)
    probabilities = np.full((len(rows), len(classes)), np.nan)
    probabilities[answered] = np.eye(len(classes))[codes]
    silent = np.setdiff1d(np.arange(len(rows)), answered).tolist()
    return Answers(classes, probabilities, {at: f"{name} gave {given[at]!r}." for at in silent})


def measure_margins(probabilities: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the log-odds of each row's best class against its second."""
    second, best = np.sort(np.log(probabilities + TINY), axis=1)[:, -2:].T
    return best - second


def _predict(model: Any, rows: Rows) -> Any:
    if hasattr(model, "predict"):
        return model.predict(rows.as_frame())
    if sum(one.default is Parameter.empty for one in signature(model).parameters.values()) == 1:
        return model(rows.as_frame())
    pairs = list(zip(rows.texts, rows.topics, strict=True))
    label_of = {pair: model(*pair) for pair in dict.fromkeys(pairs)}
    return pd.Series([label_of[pair] for pair in pairs], dtype=object)
