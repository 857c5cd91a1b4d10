"""The estimator."""

from dataclasses import field
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils._param_validation import HasMethods

from skstance._base.answers import Answering, Answers, ask, measure_margins
from skstance._base.classifier import TINY
from skstance._base.composite import Composite, Weights, fit_member
from skstance._base.record import Record, record_model
from skstance._base.unanswered import UnansweredError
from skstance._input.alignment import refuse_misaligned
from skstance._input.labels import find_classes
from skstance._input.rows import Rows, deal_into_folds, group_strings
from skstance._utils.parameters import Share, parameters

# They fix the share to within two points.
_ROWS_FOR_THRESHOLD = 2000
_FOLDS = 3


@parameters
class CascadeClassifier(Composite):
    """Answer with a fast classifier, and ask a slow one where that is least sure.

    ``fit`` sets the threshold, so a row's answer does not depend on the rows that come with it.

    Parameters
    ----------
    fast : classifier
        It has ``predict_proba``, and is cloned and fitted. Wrap one that is already trained in
        :class:`sklearn.frozen.FrozenEstimator`.
    slow : classifier, object with ``predict``, or function
        Such as an :class:`~skstance.LLMClassifier`, in any form that a teacher takes in
        :class:`~skstance.DistilledClassifier`. It must use the labels of ``fast``. ``fit`` asks it
        nothing.
    share : float, default=0.3
        The share of rows like those of ``fit`` that go to ``slow``. Of harder posts, more go.
    topic, label_roles, verbose
        As in :class:`~skstance.TOADClassifier`.

    Attributes
    ----------
    fast_, slow_
        The fitted members.
    threshold_ : float
        A row goes to ``slow`` where the log-odds of ``fast``'s best class against its second are
        below this.
    share_ : float
        The share of the rows of ``fit`` that are below it. Ties can make it less than ``share``.
    classes_, label_roles_, topics_
        The classes of ``fast`` and their roles, and the topics seen in ``fit``.

    Examples
    --------
    >>> from skstance import CascadeClassifier, ZeroShotClassifier
    >>> from skstance.datasets import load_sample
    >>> X, y = load_sample(return_X_y=True)
    >>> model = CascadeClassifier(ZeroShotClassifier(), lambda text, topic: "NONE", share=0.25)
    >>> (model.fit(X[::2]).answered_by(X[::2]) == "slow").mean().item()
    0.25
    """

    fast: Annotated[Any, HasMethods(["fit", "predict_proba"])] = field(kw_only=False)
    slow: Answering = field(kw_only=False)
    share: Share = 0.3

    _predicts_in_chunks = False
    __metadata_request__fit: ClassVar = {"X_unlabeled": True}

    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, X_unlabeled: Any = None
    ) -> Self:
        """Fit both members, and set the threshold on up to 2,000 rows.

        Parameters
        ----------
        X : list of pairs, array or data frame
            (text, topic) rows, or plain texts where ``topic`` is set.
        y : array-like of shape (n_rows,), default=None
            Their labels. A model is too sure of its own training rows, so ``fast`` is then fitted
            three more times, to judge rows that it has not seen.
        sample_weight : array-like of shape (n_rows,), default=None
            Weights of the labelled rows. Rows of weight 0 are left out altogether.
        X_unlabeled : the same forms as X, or Unlabeled, default=None
            Posts like those to come. They set the threshold, and those three fits are spared.

        Returns
        -------
        self
        """
        refuse_misaligned(X=X, y=y, sample_weight=sample_weight)
        with self._drafting() as draft:
            draft._fit(X, y, sample_weight, X_unlabeled)
        return self

    def answered_by(self, X: Any) -> NDArray[np.str_]:
        """Return "fast" or "slow" for each row. ``slow`` is not asked, so this costs nothing."""
        return np.where(self._compute(X, "is_unsure") > 0, "slow", "fast")

    def _fit(self, X: Any, y: Any, sample_weight: Any, X_unlabeled: Any) -> None:
        rows, y, weights = (
            (self._read_rows(X), None, None)
            if y is None
            else self._read_labeled(X, y, sample_weight)
        )
        to_come = rows if X_unlabeled is None else self._read_rows(X_unlabeled, name="X_unlabeled")
        fast, slow = (self._clone(one, self.label_roles) for one in (self.fast, self.slow))
        self.slow_ = fit_member(slow, rows, y, weights)
        self.fast_ = fit_member(clone(fast), rows, y, weights)
        self._adopt_classes(np.asarray(self.fast_.classes_), self.fast_)
        self.topics_ = group_strings(rows.topics)[0]
        if (theirs := getattr(self.slow_, "classes_", None)) is not None:
            self._align(Answers(np.asarray(theirs), np.zeros((0, len(theirs))), {}))

        sample = np.random.default_rng(0).permutation(len(to_come))[:_ROWS_FOR_THRESHOLD]
        if y is None or X_unlabeled is not None:
            margins = _judge(self.fast_, to_come.take(sample))
        else:
            margins = _judge_unseen(fast, rows, y, weights, sample)
        self.threshold_ = _find_threshold(margins, self.share)
        self.share_ = float(np.mean(margins < self.threshold_))

    def _run(self, rows: Rows, field: str) -> NDArray[np.float32]:
        probabilities = ask(self.fast_, rows, "fast").probabilities.copy()
        is_unsure = measure_margins(probabilities) < self.threshold_
        if field == "is_unsure":
            return is_unsure.astype(np.float32)
        if len(unsure := np.flatnonzero(is_unsure)):
            answers = ask(self.slow_, rows.take(unsure), "slow")
            probabilities[unsure] = self._align(answers)
            if reasons := {int(unsure[at]): why for at, why in answers.reasons.items()}:
                raise UnansweredError(reasons, probabilities)
        return np.log(probabilities + TINY).astype(np.float32)

    def _describe(self) -> Record:
        return {"fast": record_model(self.fast_), "slow": record_model(self.slow_)}

    def _align(self, answers: Answers) -> NDArray[np.float64]:
        return answers.over(self.classes_, "the classes of slow", "those of fast")


def _judge(fast: Any, rows: Rows) -> NDArray[np.float64]:
    return measure_margins(ask(fast, rows, "fast").probabilities)


def _judge_unseen(
    fast: Any, rows: Rows, y: NDArray[Any], weights: Weights | None, sample: NDArray[np.intp]
) -> NDArray[np.float64]:
    """Every fit keeps a row of each class."""
    folds = deal_into_folds(rows.texts, _FOLDS, seed=0)
    _, first_of_class = np.unique(find_classes(y)[1], return_index=True)
    if len(unseen := np.setdiff1d(sample, first_of_class)):
        sample = unseen
    parts = []
    for fold in np.unique(folds[sample]):
        used = np.union1d(np.flatnonzero(folds != fold), first_of_class)
        part = None if weights is None else weights[used]
        model = fit_member(clone(fast), rows.take(used), y[used], part)
        # A student may have met a rare topic in the other folds only.
        if "unseen_topics" in vars(model):
            model.unseen_topics = "answer"
        parts.append(_judge(model, rows.take(sample[folds[sample] == fold])))
    return np.concatenate(parts)


def _find_threshold(margins: NDArray[np.float64], share: float) -> float:
    """Lie between two rows, so that rounding does not move either across."""
    if share in (0, 1):
        return np.inf if share else 0.0
    edges = np.r_[0, np.sort(margins), 2 * margins.max() + 1]
    at = round(share * len(margins))
    return float(edges[at : at + 2].mean())
