"""A linear model on word and character n-grams."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from skstance._base.classifier import Learner
from skstance._input.rows import Rows
from skstance._training.examples import Examples
from skstance._utils.parameters import (
    Count,
    Positive,
    parameters,
)
from skstance.baselines._hashing import NGrams, hash_ngrams


@parameters
class NGramClassifier(Learner):
    """Logistic regression on word 1- to 3-grams and character 2- to 5-grams.

    These are the features of SemEval-2016's baseline (Mohammad et al., 2016). Each has one weight
    for all topics and one for each topic. It needs no download, and works in any language.
    It reads the first 100,000 characters of a text, with a warning that counts longer ones.

    Parameters
    ----------
    C : float, default=10
        The inverse strength of the penalty on the weights.
    n_features : int, default=2**20
        How many weights the n-grams are hashed into, so that the model holds no text.
    topic, preprocessor, label_roles, class_weight, verbose
        As in :class:`~skstance.TOADClassifier`, but by default the classes are not weighted.

    Attributes
    ----------
    coef_, intercept_ : ndarray of shape (n_features, n_classes) and (n_classes,)
        The weights.
    classes_, label_roles_, topics_, preprocessor_
        As in :class:`~skstance.TOADClassifier`.

    Examples
    --------
    >>> from skstance.baselines import NGramClassifier
    >>> model = NGramClassifier(topic="trams").fit(["love them", "hate them"], ["pro", "con"])
    >>> model.predict(["I love it"]).tolist()
    ['pro']
    """

    C: Positive = 10.0
    n_features: Count = 2**20

    _parts: ClassVar = Learner._parts | {"_ngrams": NGrams}

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train a new model on (text, topic) rows, their labels and any weights."""
        return self._fit(X, y, sample_weight)

    def _learn(self, examples: Examples) -> None:
        self._ngrams = NGrams(max_characters=100_000, words=(1, 3), characters=(2, 5))
        features = hash_ngrams(examples.rows, self._ngrams, int(self.n_features))
        used = np.unique(features.indices)
        rows, labels, shares = sparse.find(examples.targets)
        model = LogisticRegression(alpha=1 / self.C, solver="lbfgs", max_iter=1000)
        model.fit(features[rows][:, used], labels, sample_weight=shares * examples.weights[rows])

        coef = np.zeros((features.shape[1], len(self.classes_)), np.float32)
        # A class whose rows all have weight zero is never predicted.
        intercept = np.full(len(self.classes_), -1e4, np.float32)
        sides = [[-0.5], [0.5]] if len(model.classes_) == 2 else 1
        coef[np.ix_(used, model.classes_)] = (sides * model.coef_).T
        intercept[model.classes_] = (sides * model.intercept_[:, None])[:, 0]
        self.coef_, self.intercept_ = coef, intercept

    def _run(self, rows: Rows, field: str) -> NDArray[np.float32]:
        return hash_ngrams(rows, self._ngrams, len(self.coef_)) @ self.coef_ + self.intercept_

    def _shift_logits(self, offsets: NDArray[np.float64]) -> None:
        self.intercept_ = (self.intercept_ + offsets).astype(np.float32)
