"""The estimator."""

import math
from collections.abc import Mapping
from typing import Any, Self

import torch
from sklearn.utils import Tags

from skstance._base.neural import ModuleClassifier
from skstance._encoder.reader import Reader
from skstance._encoder.readers import Readers, View
from skstance._encoder.ruler import Ruler
from skstance._encoder.runtime import CPU, Runtime
from skstance._input.roles import DEFAULT_LABELS, warn_of_roles
from skstance._input.topics import common_topics
from skstance._language.wording import Wording
from skstance._stance_head.correction import GAINS
from skstance._stance_head.fitting import load_head
from skstance._training.examples import Examples
from skstance._utils.parameters import (
    ClassWeight,
    NameOrPath,
    Positive,
    Template,
    parameters,
)
from skstance._zero_shot.module import ZeroShot, ZeroShotConfig


@parameters
class ZeroShotClassifier(ModuleClassifier):
    """Detect stance with no labels, or with a few.

    An entailment model reads each text beside the hypothesis that its author is in favor of the
    topic, and a stance head that ships with the package answers from its states. Any labels train a
    linear correction, which grows with their number. Nothing is drawn at random, so there is no
    ``random_state``.

    Parameters
    ----------
    labels : dict, default=None
        What to answer for each role, such as ``{"favor": "pro", "against": "con"}``. Without
        "neutral", every row gets a side. With ``y``, these classes are kept even if it lacks one.
        None means the classes of ``y`` or, without it, FAVOR, AGAINST and NONE; it also adds FAVOR
        or AGAINST to a ``y`` of under 100 labels that has only the other and NONE.
    encoder : "auto", str or path, default="auto"
        A Hugging Face entailment (NLI) model, as in :class:`~skstance.TOADClassifier`. Heads ship
        for the two that "auto" takes and for "MoritzLaurer/deberta-v3-large-zeroshot-v2.0". With
        another encoder or template, ``fit`` first fits one on 1,500 of the package's posts.
    text_encoder : "auto", str, path or None, default="auto"
        A sentence encoder. It tells whether a text is about its topic and, given labels, what
        words mean within each of ``topics_``. "auto" is a MiniLM for the language.
    revision, text_revision : str, default=None
        The two encoders' commits, tags or branches.
    against_template : "auto", str or pair of str, default="auto"
        A second hypothesis, for opposition, which takes a second pass. "auto" is none.
    language, template, text_template, topic_form, max_length, max_windows, topic, preprocessor
        How rows are put to the encoder, as in :class:`~skstance.TOADClassifier`.
    neutral_weight : float, default=1
        A factor on the neutral class's probability. Above 1, more rows are called neutral.
    C : float, default=1
        How far labels may correct the verdicts: the inverse strength of the penalty.
    label_roles : list of {"favor", "against", "neutral", "other"}, default=None
        The role of each class of ``y``, in sorted order. None goes by the usual names or, failing
        that, by how the verdicts agree with the labels.
    class_weight : "topic_balanced", "balanced", dict or None, default="topic_balanced"
        As in :class:`~skstance.TOADClassifier`.
    device, precision, memory, verbose
        As in :class:`~skstance.TOADClassifier`.

    Attributes
    ----------
    classes_, label_roles_, topics_, language_, encoder_, revision_, text_revision_
        As in :class:`~skstance.CRABClassifier`.
    preprocessor_, module_
        The fitted preprocessor and the torch module.

    Examples
    --------
    >>> from skstance import ZeroShotClassifier
    >>> posts = ["Night trains are wonderful", "Scrap these awful night trains", "Soup for lunch"]
    >>> ZeroShotClassifier(topic="night trains").fit(posts).predict(posts).tolist()
    ['FAVOR', 'AGAINST', 'NONE']
    """

    labels: Mapping[str, Any] | None = None
    text_encoder: NameOrPath | None = "auto"
    text_revision: str | None = None
    against_template: Template = "auto"
    neutral_weight: Positive = 1.0
    C: Positive = 1.0
    class_weight: ClassWeight = "topic_balanced"

    _module_class = ZeroShot
    _choose_topics = staticmethod(common_topics)

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Load the encoders, and learn from ``y`` if it is given.

        Parameters
        ----------
        X : list of pairs, array or data frame
            (text, topic) rows, or plain texts where ``topic`` is set. Without ``y`` they are only
            checked, so this is quick however many there are.
        y : array-like of shape (n_rows,), default=None
            Labels of any kind, of two classes or more.
        sample_weight : array-like of shape (n_rows,), default=None
            Weights of the labelled rows. Rows of weight 0 are left out altogether.

        Returns
        -------
        self
        """
        return self._fit(X, y, sample_weight)

    def _name_classes(self, y: Any) -> Mapping[str, Any] | None:
        if self.label_roles is not None and (self.labels is not None or y is None):
            raise ValueError("label_roles describes y. With labels, or no y, leave it unset.")
        if self.labels is not None:
            return self.labels
        return DEFAULT_LABELS if y is None else super()._name_classes(y)

    def _wants_head(self) -> bool:
        return True

    def _has_head(self) -> bool:
        return True

    def _wordings(self) -> dict[str, Wording]:
        if self.against_template == "auto":
            return {"favor": self._wording()}
        return {"favor": self._wording(), "against": self._wording(self.against_template)}

    def _make_ruler(self) -> Ruler:
        wordings = list(self._wordings().values())
        return Ruler.for_pairs(self._load_encoder(), self.max_length, wordings)

    def _train(self, examples: Examples, runtime: Runtime) -> None:
        self._readers = self._make_readers()
        self.revision_, self.text_revision_ = self._readers.revisions
        self._start_module(examples, runtime)
        roles = self.label_roles_
        if self.neutral_weight != 1 and None in roles and "neutral" not in roles:
            warn_of_roles("neutral_weight is not applied, as it is unclear which class is neutral.")
        self.module_.offsets[[role == "neutral" for role in roles]] = math.log(self.neutral_weight)

    def _make_readers(self) -> Readers:
        encoder = self._load_encoder()
        if not encoder.reads_entailment:
            raise ValueError(
                f"The encoder {self.encoder_!r} cannot judge hypotheses. Use an entailment (NLI) "
                "model, with 'entailment' among its labels."
            )
        main = Reader.of(encoder, self.max_length).with_taps(encoder)
        views = {name: View("pair", wording, False) for name, wording in self._wordings().items()}
        sentence = self._load_sentence_reader(self.text_encoder, self.text_revision)
        return Readers(main, None, views, self.topics_).with_sentence_reader(sentence)

    def _start_module(self, examples: Examples, runtime: Runtime) -> None:
        main, sentence = self._readers.main, self._readers.sentence
        head = load_head(
            main, list(self._wordings().values()), sentence, len(self.classes_), runtime
        )
        sizes = sentence.encoder.width if sentence else 0, 1 + len(self.topics_)
        self.module_ = module = ZeroShot(ZeroShotConfig(head.config, *sizes, GAINS, None)).eval()
        module.head = head
        if not examples.rows:
            head.assign_classes(
                self.classes_, self.label_roles_, torch.zeros(0, 3), examples.targets
            )
            return
        batch = self._readers.read(examples.rows, runtime).batch(
            torch.arange(len(examples.rows)), CPU
        )
        features = module.describe(batch)
        self.label_roles_ = head.assign_classes(
            self.classes_, self.label_roles_, features.verdicts, examples.targets
        )
        module.correction.fit(head, features, examples.targets, examples.weights, 1 / self.C)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags
