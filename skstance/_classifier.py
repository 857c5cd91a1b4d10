"""What every stance classifier shares: reading rows, predicting in chunks, being stored."""

import os
from abc import ABC, abstractmethod
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import torch
from joblib import Memory
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags
from sklearn.utils._param_validation import HasMethods, Interval, StrOptions
from sklearn.utils.validation import check_is_fitted
from skorch.history import History

from skstance._encoder.runtime import Runtime
from skstance._modules.packing import pack_module, unpack_module
from skstance._preprocessing import TweetPreprocessor
from skstance._progress import progress_bar
from skstance._rows import Rows, read_chunks, read_columns, read_rows, refuse_topics_as_texts
from skstance._storage import Stored
from skstance._training.examples import Examples, read_examples

COUNT = Interval(Integral, 1, None, closed="left")
NOT_NEGATIVE = Interval(Real, 0, None, closed="left")
POSITIVE = Interval(Real, 0, None, closed="neither")
FRACTION = Interval(Real, 0, 1, closed="left")

_ROWS_PER_CHUNK = 4096


class StanceClassifier(Stored, ClassifierMixin, BaseEstimator, ABC):
    """A subclass's `fit` sets `classes_`, `topics_`, `preprocessor_`, `module_` and `_history`."""

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "encoder": [str, os.PathLike],
        "revision": [str, None],
        "template": [str, tuple, list],
        "text_template": [str],
        "max_length": [COUNT],
        "topic": [str, None],
        "preprocessor": [StrOptions({"auto"}), HasMethods(["fit", "transform"]), None],
        "dropout": [FRACTION],
        "hidden_size": [COUNT],
        "label_roles": ["array-like", None],
        "class_weight": [StrOptions({"topic_balanced", "balanced"}), dict, None],
        "max_epochs": [StrOptions({"auto"}), COUNT],
        "learning_rate": [POSITIVE],
        "batch_size": [COUNT],
        "validation_fraction": [FRACTION, None],
        "patience": [COUNT, None],
        "monitor": [StrOptions({"loss", "f_avg"}), None],
        "callbacks": [list, None],
        "device": [str],
        "precision": [StrOptions({"auto", "float32", "bfloat16"})],
        "memory": [str, os.PathLike, Memory, None],
        "random_state": ["random_state"],
        "verbose": [StrOptions({"auto"}), "verbose"],
    }

    @staticmethod
    @abstractmethod
    def _build_module(**config: Any) -> torch.nn.Module: ...

    @abstractmethod
    def _run(self, rows: Rows, field: str, runtime: Runtime) -> NDArray[np.float32]: ...

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each row's most probable stance, as a label of the kind seen in ``fit``."""
        best = self._compute(X, "logits").argmax(1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return each row's probabilities, with a column for each of ``classes_``."""
        return softmax(self._compute(X, "logits").astype(np.float64), axis=1)

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """Return each row's logits or, with two classes, the log-odds of ``classes_[1]``."""
        logits = self._compute(X, "logits").astype(np.float64)
        return logits[:, 1] - logits[:, 0] if len(self.classes_) == 2 else logits

    @property
    def history_(self) -> History:
        check_is_fitted(self)
        return History(self._history)

    def _compute(self, X: Any, field: str) -> NDArray[np.float32]:
        """Return one field of the module's output for every row."""
        check_is_fitted(self)
        self._validate_params()
        runtime = self._runtime(cpu_will_do=True)
        # A first pass, so that a bad row is reported before the slow work and not after it.
        chunks = read_chunks(X, _ROWS_PER_CHUNK, self._read_rows)
        refuse_topics_as_texts(first := next(chunks), self.topics_)
        n_rows = len(first) + sum(map(len, chunks))
        parts = []
        with progress_bar("Predicting", n_rows, "row", n_rows > len(first) and self.verbose) as bar:
            for rows in read_chunks(X, _ROWS_PER_CHUNK, self._read_rows):
                parts.append(self._run(preprocess(rows, self.preprocessor_), field, runtime))
                bar.update(len(rows))
        result = np.concatenate(parts)
        if not (is_finite := np.isfinite(result).reshape(n_rows, -1).all(1)).all():
            raise ValueError(
                f"The model's output for row {is_finite.argmin()} is not finite. Fit it again "
                "with a lower learning_rate, or with precision='float32'."
            )
        return result

    def _runtime(self, cpu_will_do: bool = False) -> Runtime:
        return Runtime.resolve(self.device, self.precision, self.memory, self.verbose, cpu_will_do)

    def _read_rows(self, X: Any, y: Any = None, name: str = "X") -> Rows:
        return read_rows(X, self.topic, y=y, name=name)

    def _read_examples(self, seed: int, *fit_arguments: Any) -> tuple[Examples, Any]:
        """Return the preprocessed rows of a fit, and the fitted preprocessor."""
        examples = read_examples(
            *fit_arguments,
            read_rows=self._read_rows,
            class_weight=self.class_weight,
            validation_fraction=self.validation_fraction,
            seed=seed,
        )
        preprocessor = self._fit_preprocessor(examples)
        return replace(examples, rows=preprocess(examples.rows, preprocessor)), preprocessor

    def _fit_preprocessor(self, examples: Examples) -> Any:
        if self.preprocessor is None:
            return None
        chosen = TweetPreprocessor() if self.preprocessor == "auto" else self.preprocessor
        used = examples.labeled_training_rows()
        labels = examples.classes[examples.labels[used]]
        return clone(chosen).fit(_as_frame(examples.rows.take(used)), labels)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        if "module_" in state:
            state["module_"] = pack_module(self.module_)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "module_" in state:
            self.module_ = unpack_module(state["module_"], self._build_module)


def preprocess(rows: Rows, preprocessor: Any) -> Rows:
    if preprocessor is None:
        return rows
    output = read_columns(preprocessor.transform(_as_frame(rows)), name="the preprocessor's output")
    if len(output.texts) != len(rows):
        raise ValueError(f"The preprocessor returned {len(output.texts)} rows for {len(rows)}.")
    return Rows(output.texts, output.topics or rows.topics)


def _as_frame(rows: Rows) -> pd.DataFrame:
    return pd.DataFrame({"text": rows.texts, "topic": rows.topics}, dtype=object)
