"""What every classifier shares: the opening and close of `fit`, and predicting in chunks."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from itertools import chain
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skstance._base.reading import Reading
from skstance._input.alignment import refuse_misaligned
from skstance._input.labels import encode_labels, match_labels, read_labels
from skstance._input.names import spelling_key
from skstance._input.roles import find_roles, read_named_classes
from skstance._input.rows import Rows, group_strings, read_chunks, read_rows, refuse_topics_as_texts
from skstance._language.cleaning import CLEANER
from skstance._preprocessing.tweets import TweetPreprocessor
from skstance._storage import Stored
from skstance._training.examples import Examples, SoftLabels, read_examples
from skstance._utils.messages import one_tally, warn
from skstance._utils.parameters import ClassWeight, LabelRoles, Preprocessor, Verbose, parameters
from skstance._utils.progress import progress_bar
from skstance._utils.seeds import draw_seed

ROWS_PER_CHUNK = 4096
# Stands for a probability of 0, whose logarithm is not finite.
TINY = 1e-30


@parameters
class Classifier(Stored, ClassifierMixin, BaseEstimator, ABC):
    """A subclass's `fit` sets `classes_`, `label_roles_`, `topics_` and `preprocessor_`."""

    topic: str | None = None
    label_roles: LabelRoles = None
    verbose: Verbose = "auto"

    # Without, a job that is too dear is refused before any of it is paid for.
    _predicts_in_chunks: ClassVar[bool] = True

    @abstractmethod
    def _run(self, rows: Rows, field: str) -> NDArray[np.float32]:
        """Return the logits of preprocessed rows, or another field of a module's output."""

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

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the share of rows whose label is predicted."""
        refuse_misaligned(X=X, y=y, sample_weight=sample_weight)
        true, predicted = read_labels(y), self.predict(X)
        true = match_labels(true, "y", self.classes_, "classes_")
        return float(accuracy_score(true, predicted, sample_weight=sample_weight))

    def _compute(self, X: Any, field: str) -> NDArray[np.float32]:
        """Return one field of the module's output for every row."""
        check_is_fitted(self)
        self._validate_params()
        size = ROWS_PER_CHUNK if self._predicts_in_chunks else sys.maxsize
        # A first pass, so that a bad row is reported before the slow work and not after it.
        chunks = read_chunks(X, size, self._read_rows)
        refuse_topics_as_texts(first := next(chunks), self.topics_)
        n_rows = 0
        for rows in chain([first], chunks):
            n_rows += len(rows)
            self._check_topics(rows.topics)
        parts = []
        verbose = n_rows > len(first) and self.verbose
        with one_tally(), progress_bar("Predicting", n_rows, "row", verbose) as bar:
            is_all = n_rows == len(first)
            for rows in [first] if is_all else read_chunks(X, size, self._read_rows):
                parts.append(self._run(self._prepare_rows(rows), field))
                bar.update(len(rows))
        result = np.concatenate(parts)
        if not (is_finite := np.isfinite(result).reshape(n_rows, -1).all(1)).all():
            raise ValueError(
                f"The model's output for row {is_finite.argmin()} is not finite. Fit it again "
                "with a lower learning_rate, or with precision='float32'."
            )
        return result

    def _refuses_unseen_topics(self) -> bool:
        return getattr(self, "unseen_topics", "answer") != "answer"

    def _check_topics(self, topics: list[str]) -> None:
        if not self._refuses_unseen_topics():
            return
        taught: Any = getattr(self, "_taught_topics", self.topics_)
        known = set(map(spelling_key, taught))
        if unseen := [one for one in dict.fromkeys(topics) if spelling_key(one) not in known]:
            raise ValueError(
                f"This model was not taught the topic {unseen[0]!r:.80}, and would do no better "
                f"than a coin on it. It knows {taught!r:.200}. Fit it on that topic or, to measure "
                "it all the same, set unseen_topics='answer'."
            )

    def _prepare_rows(self, rows: Rows) -> Rows:
        return rows

    def _read_rows(self, X: Any, y: Any = None, name: str = "X") -> Rows:
        return read_rows(X, self.topic, y=y, name=name)

    @contextmanager
    def _drafting(self) -> Iterator[Self]:
        """Yield a copy to fit, and then take it over. So a fit that raises changes nothing."""
        self._validate_params()
        yield (draft := copy(self))
        self.__dict__.update(vars(draft))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        return tags


@parameters
class Learner(Classifier):
    """It reads the arguments of `fit` into examples, which a subclass learns from."""

    preprocessor: Preprocessor = "auto"
    class_weight: ClassWeight = None

    _parts: ClassVar = {"_reading": Reading}

    @abstractmethod
    def _learn(self, examples: Examples) -> None:
        """Set the fitted attributes, beyond the four that every classifier has."""

    def _name_classes(self, y: Any) -> Mapping[str, Any] | NDArray[Any] | None:
        """Return the classes, or each role's label, where they are not just those of y."""
        return None

    def _choose_topics(self, topics: list[str]) -> list[str]:
        return group_strings(topics)[0]

    def _reads_context(self) -> bool:
        return False

    def _prepare_rows(self, rows: Rows) -> Rows:
        return self._reading.prepare(rows, self.preprocessor_)

    def _fit(self, X: Any, y: Any, sample_weight: Any, **more_rows: Any) -> Self:
        refuse_misaligned(X=X, y=y, sample_weight=sample_weight)
        refuse_misaligned(X_val=more_rows.get("X_val"), y_val=more_rows.get("y_val"))
        with self._drafting() as draft:
            draft._learn(examples := draft._read_examples(X, y, sample_weight, **more_rows))
            if any(examples.given.contexts or ()) and not draft._reads_context():
                warn(
                    f"This {type(self).__name__} reads each text alone, and not the context "
                    "column. That takes a stance head, and a class for favor and for against."
                )
        return self

    def _read_examples(self, X: Any, y: Any, sample_weight: Any, **more_rows: Any) -> Examples:
        """Return the preprocessed rows of a fit, and set the four attributes."""
        is_soft, given_roles = isinstance(y, SoftLabels), self.label_roles
        rows = self._read_rows(X, None if is_soft else y)
        if not is_soft and (labels := self._name_classes(y)) is not None:
            self.classes_, given_roles = (
                read_named_classes(labels) if isinstance(labels, Mapping) else (labels, given_roles)
            )
            if y is None:
                self.label_roles_ = find_roles(self.classes_, given_roles)
                self.topics_ = self._choose_topics(rows.topics)
                self._fit_reading(rows, None, rows.topics)
                return Examples.none(self.classes_, X, rows)
            y = SoftLabels(self.classes_, encode_labels(y, len(rows), self.classes_, "y", "labels"))
        examples = read_examples(
            X,
            rows,
            y,
            sample_weight,
            **more_rows,
            read_rows=self._read_rows,
            class_weight=self.class_weight,
            validation_fraction=getattr(self, "validation_fraction", None),
            seed=draw_seed(getattr(self, "random_state", 0)),
        )
        self.classes_ = examples.classes
        self.label_roles_ = find_roles(self.classes_, given_roles)
        used = examples.labeled_training_rows()
        labels_used = self.classes_[examples.labels[used]]
        self._fit_reading(labeled := examples.rows.take(used), labels_used, examples.rows.topics)
        if hasattr(self, "unseen_topics"):
            self._taught_topics = group_strings(labeled.topics)[0]
        examples = replace(examples, rows=self._prepare_rows(examples.rows))
        self.topics_ = self._choose_topics(examples.training_rows().topics)
        return examples

    def _fit_reading(self, rows: Rows, labels: Any, topics: list[str]) -> None:
        """Fit the preprocessor, and note how the topics are spelt."""
        chosen = TweetPreprocessor() if self.preprocessor == "auto" else self.preprocessor
        quote = CLEANER.quote if getattr(chosen, "remove_quotes", True) else None
        self._reading = Reading(quote, group_strings(topics)[0])
        frame = Rows(rows.texts, rows.topics).as_frame()
        self.preprocessor_ = None if chosen is None else clone(chosen).fit(frame, labels)
