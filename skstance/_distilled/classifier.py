"""The estimator."""

from dataclasses import field
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils._param_validation import HasMethods

from skstance._base.answers import Answering, ask
from skstance._base.classifier import TINY, Classifier
from skstance._base.composite import Composite, fit_member, tell_roles
from skstance._base.neural import ModuleClassifier
from skstance._base.record import Record, record_model
from skstance._distilled.boundary import add_boundary_rows
from skstance._distilled.lessons import Lessons
from skstance._distilled.members import choose_student, is_local, refuse_too_dear, wants_head
from skstance._distilled.picking import ask_the_least_sure
from skstance._distilled.plan import Plan, Planner
from skstance._distilled.shares import LEAST_ROWS, find_offsets
from skstance._distilled.teaching import teach
from skstance._input.alignment import refuse_misaligned
from skstance._input.rows import Rows, group_strings
from skstance._training.examples import SoftLabels
from skstance._utils.messages import warn
from skstance._utils.parameters import (
    Auto,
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

_AUTO_LABEL_WEIGHT = 0.5


@parameters
class DistilledClassifier(Composite):
    """Have a slow, accurate teacher label posts, and train a student on its answers.

    Only the student is kept. It is for posts like those that it was taught on.

    Parameters
    ----------
    teacher : classifier, object with ``predict``, or function, default=None
        None means ``ZeroShotClassifier()``, which needs no ``y``. An estimator, such as an
        :class:`~skstance.LLMClassifier`, is cloned and fitted on ``X`` and ``y``. Wrap one that is
        already trained in :class:`sklearn.frozen.FrozenEstimator`; being a parameter it is then
        stored too, so store ``student_`` alone. Any other object's ``predict`` gets a frame of
        ``text`` and ``topic``. A function takes ``(text, topic)``, or that frame. Rows on which the
        teacher answers None, or refuses, are left out with a warning.
    student : classifier, default=None
        None means ``presets.minilm_student()`` if the teacher is one of skstance's encoder models,
        and else ``ZeroShotClassifier()``, which learns from few answers. One from outside skstance
        is given a frame of ``text`` and ``topic``. It learns the probabilities through
        ``sample_weight`` or, if it takes none, the most probable labels.
    max_unlabeled : int or None, default=20000
        The budget: the most rows that the teacher is asked about, mismatched and labelled ones
        included. Repeated rows are asked about once.
    selection : {"auto", "random"}, default="auto"
        Which rows those are, where there are more. With "auto" a ``ZeroShotClassifier`` as student
        picks those that it is least sure of. Other students get a random draw.
    temperature : float, default=0.3
        What the teacher's logits are divided by. Below 1 the student follows its verdicts more
        closely, and is surer than it is; 1 passes its probabilities on as they are.
    label_weight : "auto" or float, default="auto"
        On a row that has a true label, that label's share of what the student is taught. The rest
        is the teacher's, as far as the budget lasts. "auto" is 0.5 or, for a teacher that is none
        of skstance's encoder models and has unlabeled rows to read, 1.
    mismatch_rate : float, default=0
        For each unlabeled row, so many texts on other topics are also shown with its topic. That is
        for a student that is taught on posts found by keyword, and will also meet others.
    validation_fraction : float or None, default=0.1
        The share of the unlabeled rows, or without any of all rows, that is kept from the student
        to measure ``agreement_``. Where this is under 30 rows, none are.
    match_shares : bool, default=True
        Whether to shift the student's logits until it answers each class as often as it was taught
        to, which keeps a small student from losing the neutral class. That takes 200 held-out rows,
        and a ``TOADClassifier``, an ``NGramClassifier`` or a transformer baseline.
    unseen_topics : {"auto", "refuse", "answer"}, default="auto"
        Whether to raise an error on topics that the student was not taught, or predict on them.
        "auto" answers only with a student that starts from the stance head.
    topic, label_roles, verbose
        As in :class:`~skstance.TOADClassifier`.
    random_state : int, RandomState or None, default=None
        Seeds a teacher or student whose own ``random_state`` is None, and the draw of rows. None
        draws the same rows each time, so that a refit finds the teacher's answers in its cache.

    Attributes
    ----------
    student_ : classifier
        The fitted student.
    agreement_ : float
        The share of held-out rows to which student and teacher give the same label; NaN where none
        were held out. It says nothing of whether either is right.
    n_held_out_, n_asked_ : int
        The number of those rows, and of all that the teacher was asked about.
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

    teacher: Answering | None = field(default=None, kw_only=False)
    student: Annotated[Any, HasMethods(["fit", "predict_proba"]), None] = field(
        default=None, kw_only=False
    )
    max_unlabeled: Count | None = 20_000
    selection: Literal["auto", "random"] = "auto"
    temperature: Positive = 0.3
    label_weight: Auto | Share = "auto"
    mismatch_rate: NotNegative = 0.0
    validation_fraction: Fraction | None = 0.1
    match_shares: bool = True
    unseen_topics: Auto | UnseenTopics = "auto"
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
            Posts on the topics to come. Labelled rows on other topics then count a tenth, and
            their neutral texts show a student without a stance head what is off those topics.

        Returns
        -------
        self
        """
        refuse_misaligned(X=X, y=y, sample_weight=sample_weight)
        with self._drafting() as draft:
            draft._distill(X, y, sample_weight, X_unlabeled, draw_seed(self.random_state))
        return self

    def _distill(self, X: Any, y: Any, sample_weight: Any, X_unlabeled: Any, seed: int) -> None:
        labeled, pool, labels, weights = Rows([], []), Rows([], []), np.zeros(0), None
        if y is None:
            pool = self._read_rows(X)
        else:
            labeled, labels, weights = self._read_labeled(X, y, sample_weight)
        if X_unlabeled is not None:
            pool += self._read_rows(X_unlabeled, name="X_unlabeled")

        teacher = ZeroShotClassifier() if self.teacher is None else self.teacher
        student = choose_student(teacher) if self.student is None else self.student
        teacher = self._clone(teacher, self.label_roles, seed)
        self.student_ = self._clone(student, None, seed)
        planner = self._make_planner(0 if self.random_state is None else seed)
        plan = planner.plan(labeled, labels, weights, pool)
        refuse_too_dear(teacher, len(plan.certain) + plan.n_picked)
        fit_member(teacher, labeled or plan.rows, None if y is None else labels, weights)

        label_weight = self.label_weight
        if isinstance(label_weight, str):
            label_weight = _AUTO_LABEL_WEIGHT if is_local(teacher) or not pool else 1.0
        has_roles = self.label_roles is not None
        lessons = Lessons(teacher, plan.rows, labels, self.temperature, label_weight, has_roles)
        if plan.n_picked:
            ask_the_least_sure(lessons, self.student_, plan)
        lessons.ask(plan.certain)
        if label_weight < 1 or not pool:
            left = self.max_unlabeled and self.max_unlabeled - len(lessons.list_asked())
            order = np.random.default_rng(planner.seed).permutation(len(labeled))
            lessons.ask(np.sort(order[:left]))
        self._teach(lessons, plan)
        self.topics_, _ = group_strings(plan.rows.topics)
        self._measure_agreement(lessons, plan)
        self._teacher_record = record_model(teacher)

    def _make_planner(self, seed: int) -> Planner:
        can_pick = self.selection == "auto" and isinstance(self.student_, ZeroShotClassifier)
        return Planner(
            self.max_unlabeled, self.mismatch_rate, can_pick, self.validation_fraction, seed
        )

    def _teach(self, lessons: Lessons, plan: Plan) -> None:
        known, y = lessons.write_targets()
        self.n_asked_, reasons = len(lessons.list_asked()), lessons.list_reasons()
        silence = f"The teacher gave no answer on {len(reasons):,} of {self.n_asked_:,} rows"
        if len(y.classes) < 2 or len(reasons) == self.n_asked_ > 0:
            raise ValueError(
                f"{silence}, and its classes are {y.classes.tolist()}, so it has nothing to teach. "
                + "".join(reasons[:1])
            )
        if reasons:
            warn(f"{silence}, which are left out. In the first, {reasons[0]}")
        self._adopt_classes(y.classes, lessons.teacher)
        tell_roles(self.student_, self.label_roles_)
        is_taught = ~plan.is_held_out[known]
        taught, targets = known[is_taught], SoftLabels(y.classes, y.probabilities[is_taught])
        course = plan.rows.take(taught), targets, plan.weights[taught]
        # Of two neutral classes, either may be the one for posts that are off the topic.
        has_neutral = self.label_roles_.count("neutral") == 1
        if len(lessons.y) and has_neutral and not wants_head(self.student_):
            course = add_boundary_rows(course, plan, lessons.y, self.label_roles_.index("neutral"))
        teach(self.student_, *course)
        held_out, labels = known[~is_taught], y.probabilities[~is_taught].argmax(1)
        # In the student's own weights, since it may be stored alone.
        shift = getattr(self.student_, "_shift_logits", None)
        if self.match_shares and shift and len(held_out) >= LEAST_ROWS:
            shift(find_offsets(self._run(plan.rows.take(held_out), "logits"), labels))

    def _measure_agreement(self, lessons: Lessons, plan: Plan) -> None:
        verdicts = lessons.read_teacher(self.classes_)
        held_out = np.flatnonzero(plan.is_held_out & ~np.isnan(verdicts[:, 0]))
        self.agreement_, self.n_held_out_ = np.nan, len(held_out)
        if len(held_out):
            answers = self._run(plan.rows.take(held_out), "logits")
            self.agreement_ = float(np.mean(answers.argmax(1) == verdicts[held_out].argmax(1)))

    def _describe(self) -> Record:
        # Format 1 has no record of the teacher.
        teacher = {"teacher": self._teacher_record} if hasattr(self, "_teacher_record") else {}
        return {"student": record_model(self.student_)} | teacher

    def _refuses_unseen_topics(self) -> bool:
        if self.unseen_topics == "auto":
            return not (isinstance(self.student_, ModuleClassifier) and self.student_._has_head())
        return super()._refuses_unseen_topics()

    def _run(self, rows: Rows, field: str) -> NDArray[np.float32]:
        student = self.student_
        if isinstance(student, Classifier):
            return student._run(student._prepare_rows(rows), field)
        answers = ask(student, rows, "the student")
        probabilities = answers.over(self.classes_, "the student's classes", "the teacher's")
        return np.log(probabilities + TINY).astype(np.float32)
