"""The estimator."""

from dataclasses import field
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.base import clone
from sklearn.utils import Tags
from sklearn.utils._param_validation import HasMethods
from sklearn.utils.validation import _check_sample_weight

from skstance._base.classifier import TINY, Classifier
from skstance._distilled.teaching import fit_weighted, mismatch, teach, tell_roles, weigh_rows
from skstance._input.alignment import refuse_misaligned
from skstance._input.labels import encode_labels, read_labels
from skstance._input.names import spelling_key
from skstance._input.roles import find_roles
from skstance._input.rows import Rows, group_strings
from skstance._toad.presets import toad_small
from skstance._training.examples import SoftLabels, split_rows
from skstance._utils.parameters import (
    Count,
    Fraction,
    NotNegative,
    Positive,
    RandomState,
    Share,
    UnseenTopics,
    parameters,
)
from skstance._utils.seeds import draw_seed
from skstance._zero_shot import ZeroShotClassifier

Model = Annotated[Any, HasMethods(["fit", "predict_proba"]), None]


@parameters
class DistilledClassifier(Classifier):
    """Have a slow, accurate teacher label posts, and train a small student on its probabilities.

    Only the student is kept. It is for the topics of the posts that it was taught on.

    Parameters
    ----------
    teacher : classifier, default=None
        It is cloned and fitted on ``X`` and ``y``. None means ``ZeroShotClassifier()``, which needs
        no ``y``. Wrap one that is already trained in :class:`sklearn.frozen.FrozenEstimator`; being
        a parameter it is then stored too, so store ``student_`` alone.
    student : classifier, default=None
        None means ``presets.toad_small()``; ``presets.minilm_student()`` is slower and more
        accurate. Like the teacher it may come from outside skstance, and is given a frame of
        ``text`` and ``topic``. It then learns the probabilities through ``sample_weight`` or,
        if it takes none, the most probable labels.
    temperature : float, default=0.3
        What the teacher's logits are divided by. Below 1 the student follows its verdicts more
        closely, and is surer than it is; 1 passes its probabilities on as they are.
    label_weight : float, default=0.5
        On a row that has a true label, that label's share of what the student is taught. The rest
        is the teacher's.
    mismatch_rate : float, default=0.5
        For each unlabeled row, so many texts on other topics are also shown with its topic. Posts
        found by keyword are all on topic, and would not teach what to answer for the others.
    max_unlabeled : int or None, default=20000
        The most rows without a label for the teacher to read. More are sampled down to this.
    validation_fraction : float or None, default=0.1
        The share of the unlabeled rows, or without any of all rows, that is kept from the student
        to measure ``agreement_``. Where this is under 30 rows, none are.
    unseen_topics : {"refuse", "answer"}, default="refuse"
        Whether to raise an error on topics that the student was not taught, or predict on them.
    topic, label_roles, verbose
        As in :class:`~skstance.TOADClassifier`.
    random_state : int, RandomState or None, default=None
        Seeds the sampling, and a teacher or student whose own ``random_state`` is None.

    Attributes
    ----------
    student_ : classifier
        The fitted student.
    agreement_ : float
        The share of held-out rows to which student and teacher give the same label; NaN where none
        were held out. It says nothing of whether either is right.
    n_held_out_ : int
        The number of those rows.
    classes_, label_roles_, topics_
        The teacher's classes and their roles, and the topics that the student was taught.

    Examples
    --------
    >>> from skstance import DistilledClassifier
    >>> from skstance.datasets import load_sample
    >>> X, y = load_sample(return_X_y=True)
    >>> model = DistilledClassifier(random_state=0).fit(X[::2], y[::2], X_unlabeled=X[1::2])
    >>> model.student_.classes_.tolist()
    ['AGAINST', 'FAVOR', 'NONE']
    """

    teacher: Model = field(default=None, kw_only=False)
    student: Model = field(default=None, kw_only=False)
    temperature: Positive = 0.3
    label_weight: Share = 0.5
    mismatch_rate: NotNegative = 0.5
    max_unlabeled: Count | None = 20_000
    validation_fraction: Fraction | None = 0.1
    unseen_topics: UnseenTopics = "refuse"
    random_state: RandomState = None

    __metadata_request__fit: ClassVar = {"X_unlabeled": True}

    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, X_unlabeled: Any = None
    ) -> Self:
        """Fit the teacher, and then the student.

        Parameters
        ----------
        X : list of pairs, array or data frame
            (text, topic) rows, or plain texts where ``topic`` is set.
        y : array-like of shape (n_rows,), default=None
            Their labels. Without them, X counts as unlabeled.
        sample_weight : array-like of shape (n_rows,), default=None
            Weights of the labelled rows. Rows of weight 0 are left out altogether.
        X_unlabeled : the same forms as X, or Unlabeled, default=None
            Posts on the topics to come. Labelled rows on other topics then count a tenth.

        Returns
        -------
        self
        """
        refuse_misaligned(X=X, y=y, sample_weight=sample_weight)
        with self._drafting() as draft:
            draft._distill(X, y, sample_weight, X_unlabeled, draw_seed(self.random_state))
        return self

    def _distill(self, X: Any, y: Any, sample_weight: Any, X_unlabeled: Any, seed: int) -> None:
        rows = self._read_rows(X, y)
        labeled, unlabeled = (Rows([], []), rows) if y is None else (rows, Rows([], []))
        if X_unlabeled is not None:
            unlabeled += self._read_rows(X_unlabeled, name="X_unlabeled")
        chosen = np.random.default_rng(seed).permutation(len(unlabeled))[: self.max_unlabeled]
        unlabeled = unlabeled.take(np.sort(chosen))

        teacher = self._clone(ZeroShotClassifier() if self.teacher is None else self.teacher, seed)
        self.student_ = self._clone(toad_small() if self.student is None else self.student, seed)
        tell_roles(teacher, self.label_roles)
        weights = np.ones(0)
        if y is None:
            teacher.fit(unlabeled.as_frame(), None)
        else:
            y = read_labels(y, n_rows=len(rows))
            weights = _check_sample_weight(sample_weight, y, dtype=float, ensure_non_negative=True)
            kept = np.flatnonzero(weights)
            labeled, y, weights = labeled.take(kept), y[kept], weights[kept]
            fit_weighted(teacher, labeled, y, None if sample_weight is None else weights)
        self.classes_, self.preprocessor_ = np.asarray(teacher.classes_), None
        roles = getattr(teacher, "label_roles_", None) if self.label_roles is None else None
        self.label_roles_ = roles or find_roles(self.classes_, self.label_roles)

        mismatched = mismatch(unlabeled, labeled, self.mismatch_rate)
        rows = labeled + unlabeled + mismatched
        targets, verdicts = self._ask(teacher, rows, y)
        weights = weigh_rows(labeled, weights, unlabeled, mismatched)
        self._teach(
            rows, targets, weights, verdicts, self._hold_out(labeled, unlabeled, verdicts, seed)
        )

    def _ask(
        self, teacher: Any, rows: Rows, y: Any
    ) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
        """Return what the student is to be taught, and the teacher's own verdicts."""
        logits = np.log(np.asarray(teacher.predict_proba(rows.as_frame()), dtype=float) + TINY)
        targets = softmax(logits / self.temperature, axis=1)
        verdicts = targets.argmax(1)
        if y is not None:
            true = encode_labels(y, len(y), self.classes_, "y", "the teacher's classes")
            targets[: len(y)] += self.label_weight * (true - targets[: len(y)])
        return targets, verdicts

    def _teach(
        self,
        rows: Rows,
        targets: NDArray[np.float64],
        weights: NDArray[np.float64],
        verdicts: NDArray[np.intp],
        is_held_out: NDArray[np.bool_],
    ) -> None:
        held_out = np.flatnonzero(is_held_out)
        hidden = set(map(spelling_key, rows.take(held_out).texts))
        taught = np.flatnonzero([spelling_key(text) not in hidden for text in rows.texts])
        tell_roles(self.student_, self.label_roles_)
        lessons = rows.take(taught)
        teach(self.student_, lessons, SoftLabels(self.classes_, targets[taught]), weights[taught])
        self.topics_, _ = group_strings(rows.topics)
        self.agreement_, self.n_held_out_ = np.nan, len(held_out)
        if len(held_out):
            answers = self._run(rows.take(held_out), "logits").argmax(1)
            self.agreement_ = float(np.mean(answers == verdicts[held_out]))

    def _clone(self, estimator: Any, seed: int) -> Any:
        estimator = clone(estimator)
        unset: dict[str, Any] = {
            name: seed
            for name, value in estimator.get_params().items()
            if name.rpartition("__")[2] == "random_state" and value is None
        }
        if isinstance(estimator, Classifier):
            # Now, and not after the teacher's slow work.
            estimator._validate_params()
            if estimator.verbose == "auto":
                unset["verbose"] = self.verbose
        return estimator.set_params(**unset) if unset else estimator

    def _hold_out(
        self, labeled: Rows, unlabeled: Rows, verdicts: NDArray[np.intp], seed: int
    ) -> NDArray[np.bool_]:
        """Mark the rows on which agreement is measured."""
        if not unlabeled:
            return split_rows(labeled, verdicts, self.validation_fraction, seed)
        verdicts = verdicts[len(labeled) :][: len(unlabeled)]
        marks = split_rows(unlabeled, verdicts, self.validation_fraction, seed)
        seen = set(map(spelling_key, labeled.texts))
        marks &= [spelling_key(text) not in seen for text in unlabeled.texts]
        return np.pad(marks, (len(labeled), 0))

    def _run(self, rows: Rows, field: str) -> NDArray[np.float32]:
        student = self.student_
        if isinstance(student, Classifier):
            return student._run(student._prepare_rows(rows), field)
        probabilities = np.full((len(rows), len(self.classes_)), TINY)
        columns = np.searchsorted(self.classes_, student.classes_)
        probabilities[:, columns] += student.predict_proba(rows.as_frame())
        return np.log(probabilities).astype(np.float32)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags
