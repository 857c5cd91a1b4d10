"""The base class for users' own classifiers."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import Tags

from skstance._base.classifier import TINY, Learner
from skstance._input.names import role_of
from skstance._input.roles import DEFAULT_LABELS
from skstance._input.rows import Rows
from skstance._training.examples import Examples
from skstance._utils.parameters import parameters


@parameters
class StanceClassifier(Learner):
    """The base of your own classifier. Write ``classify`` and, if it learns, ``learn``.

    It then reads every form of X and y that the others do, and works wherever they do.

    Parameters
    ----------
    topic, preprocessor, label_roles, class_weight, verbose
        As in :class:`~skstance.TOADClassifier`, but by default the classes are not weighted.

    Attributes
    ----------
    classes_, label_roles_, topics_, preprocessor_
        As in :class:`~skstance.TOADClassifier`. Without ``y``, the classes are AGAINST, FAVOR and
        NONE.

    Examples
    --------
    >>> from skstance import StanceClassifier
    >>> class Keyword(StanceClassifier):
    ...     def classify(self, texts, topics):
    ...         return ["AGAINST" if "ban" in text else "NONE" for text in texts]
    >>> posts = ["ban them", "lunch"]
    >>> Keyword(topic="drones").fit(posts).predict(posts).tolist()
    ['AGAINST', 'NONE']
    """

    @abstractmethod
    def classify(self, texts: list[str], topics: list[str]) -> Any:
        """Return a label for each row, or a row of probabilities in the order of ``classes_``.

        A usual name such as FAVOR stands for the class of that role, whatever ``y`` calls it.
        """

    def learn(
        self, texts: list[str], topics: list[str], y: NDArray[Any], sample_weight: NDArray[Any]
    ) -> None:
        """Set attributes from labelled rows. A classifier that has this method needs ``y``."""

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Check the (text, topic) rows, find the classes, and call ``learn``."""
        return self._fit(X, y, sample_weight)

    def _learns(self) -> bool:
        return type(self).learn is not StanceClassifier.learn

    def _name_classes(self, y: Any) -> Mapping[str, Any] | None:
        return DEFAULT_LABELS if y is None and not self._learns() else None

    def _learn(self, examples: Examples) -> None:
        # A teacher's probabilities become a weighted row for each class.
        at, labels = np.nonzero(examples.targets)
        rows, weights = examples.rows.take(at), examples.weights[at] * examples.targets[at, labels]
        self.learn(rows.texts, rows.topics, self.classes_[labels], weights)

    def _run(self, rows: Rows, field: str) -> NDArray[np.float32]:
        given, classes = self.classify(rows.texts, rows.topics), self.classes_.tolist()
        if isinstance(given, pd.DataFrame) and set(given.columns) == set(classes):
            given = given[classes]
        answers = np.asarray(given, dtype=object)
        if answers.shape == (len(rows),):
            answers = np.eye(len(classes))[list(map(self._find_class, answers))]
        if answers.shape == (len(rows), len(classes)):
            values = pd.to_numeric(answers.ravel(), errors="coerce").reshape(answers.shape)
            if (values >= 0).all() and np.allclose(values.sum(1), 1, atol=0.02):
                return np.log(values + TINY).astype(np.float32)
        raise ValueError(
            f"classify must return {len(rows)} labels, or as many rows of probabilities that sum "
            f"to 1 over {classes}; got {given!r:.200}."
        )

    def _find_class(self, answer: Any) -> int:
        classes, role = self.classes_.tolist(), role_of(answer)
        if np.isscalar(answer) and answer in classes:
            return classes.index(answer)
        if role and self.label_roles_.count(role) == 1:
            return self.label_roles_.index(role)
        raise ValueError(
            f"classify returned {answer!r:.80}, which is not among the classes {classes}. Fit on a "
            "y that has every class, and give label_roles= if it has other names for them."
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self._learns()
        return tags
