"""The estimator."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any, Self

import torch
from sklearn.utils import Tags

from skstance._base.neural import ModuleClassifier
from skstance._encoder.entailment import load_head
from skstance._encoder.loading import SMALL_ENCODER, load_encoder
from skstance._encoder.reader import Reader
from skstance._encoder.readers import Readers, View
from skstance._encoder.reproducibility import seeded
from skstance._encoder.runtime import CPU, Runtime
from skstance._input.roles import find_roles, warn_of_roles
from skstance._input.rows import Rows
from skstance._input.topics import common_topics
from skstance._language.probes import PROBES
from skstance._language.wording import AGAINST_TEMPLATES, Wording
from skstance._nn.standardize import find_center_and_scale
from skstance._training.convex import fit_logistic
from skstance._training.examples import Examples
from skstance._utils.parameters import (
    ClassWeight,
    NameOrPath,
    Positive,
    Template,
    parameters,
)
from skstance._zero_shot.classes import blend_roles, choose_labels, role_matrix, weigh_verdicts
from skstance._zero_shot.module import RULE, ZeroShot, ZeroShotBatch, ZeroShotConfig


@parameters
class ZeroShotClassifier(ModuleClassifier):
    """Detect stance with no labels, or with a few.

    An entailment model judges two hypotheses for each row: that the author is in favor of the
    topic, and against it. The likelier one wins, and a row is neutral where both are unlikely.
    Any labels train a linear correction to those verdicts, which grows with their number. Nothing
    is drawn at random, so there is no ``random_state``.

    Parameters
    ----------
    labels : dict, default=None
        What to answer for each role, such as ``{"favor": "pro", "against": "con"}``. Without
        "neutral", every row gets a side. With ``y``, these classes are kept even if it lacks one.
        None means the classes of ``y`` or, without it, FAVOR, AGAINST and NONE; it also adds FAVOR
        or AGAINST to a ``y`` of under 100 labels that has only the other and NONE.
    encoder : str or path, default="MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
        A Hugging Face entailment (NLI) model, by name or folder. The default is English.
    text_encoder : str, path or None, default="sentence-transformers/all-MiniLM-L6-v2"
        A sentence encoder. It tells whether a text is about its topic and, given labels, what
        words mean within each of ``topics_``. The default is English.
    revision, text_revision : str, default=None
        The two encoders' commits, tags or branches.
    template, against_template : "auto", str or pair of str, default="auto"
        The hypotheses for favor and against, each as in :class:`~skstance.TOADClassifier`. Set
        both or neither. "auto" for against is ``("The author is against {topic}.", "The author
        denies that {topic}.")``.
    text_template, max_length, topic, preprocessor
        How rows are put to the encoder, as in :class:`~skstance.TOADClassifier`.
    neutral_weight : float, default=1
        A factor on the neutral class's probability. Above 1, more rows are called neutral.
    C : float, default=1
        How far labels may correct the verdicts: the inverse strength of the penalty.
    label_roles : list of {"favor", "against", "neutral"}, default=None
        The role of each class of ``y``, in sorted order. None goes by the usual names or, failing
        that, by how the verdicts agree with the labels.
    class_weight : "topic_balanced", "balanced", dict or None, default="topic_balanced"
        As in :class:`~skstance.TOADClassifier`.
    device, precision, memory, verbose
        As in :class:`~skstance.TOADClassifier`.

    Attributes
    ----------
    classes_, label_roles_, topics_, revision_, text_revision_, preprocessor_, module_
        As in :class:`~skstance.CRABClassifier`.

    Examples
    --------
    >>> from skstance import ZeroShotClassifier
    >>> posts = ["Night trains are wonderful", "Scrap these awful night trains", "Soup for lunch"]
    >>> ZeroShotClassifier(topic="night trains").fit(posts).predict(posts).tolist()
    ['FAVOR', 'AGAINST', 'NONE']
    """

    labels: Mapping[str, Any] | None = None
    text_encoder: NameOrPath | None = SMALL_ENCODER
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
        return choose_labels(self.labels, y)

    def _train(self, examples: Examples, runtime: Runtime) -> None:
        self._readers = self._make_readers()
        self.revision_, self.text_revision_ = self._readers.revisions
        self.module_ = self._start_module(runtime)
        if examples.rows:
            self._fit_correction(examples, runtime)
        roles = self.label_roles_
        if self.neutral_weight != 1 and None in roles and "neutral" not in roles:
            warn_of_roles("neutral_weight is not applied, as it is unclear which class is neutral.")
        self.module_.offsets[[role == "neutral" for role in roles]] = math.log(self.neutral_weight)

    def _make_readers(self) -> Readers:
        if (self.template == "auto") != (self.against_template == "auto"):
            raise ValueError("template and against_template are compared. Set both or neither.")
        against = AGAINST_TEMPLATES if self.against_template == "auto" else self.against_template
        views = {
            "favor": View("pair", self._wording(), False),
            "against": View("pair", Wording.read(against, self.text_template), False),
        }
        main = Reader.of(load_encoder(self.encoder, self.revision), self.max_length)
        readers = Readers(main, None, views, self.topics_)
        return readers.with_sentence_encoder(self.text_encoder, self.text_revision)

    def _read_whole(self, rows: Rows, runtime: Runtime) -> ZeroShotBatch:
        inputs = self._readers.read(rows, runtime)
        return ZeroShotBatch.of(inputs.batch(torch.arange(len(rows)), CPU))

    def _start_module(self, runtime: Runtime) -> ZeroShot:
        head, sentence = load_head(self.encoder, self._readers.main.encoder), self._readers.sentence
        sizes = sentence.encoder.width if sentence else 0, len(self.classes_), 1 + len(self.topics_)
        with seeded(0):
            module = ZeroShot(ZeroShotConfig(head.config, *sizes, RULE))
        module.head.load_state_dict(head.state_dict())
        module.role_of_class.copy_(torch.from_numpy(role_matrix(self.label_roles_)))
        probes = PROBES["neutral"], PROBES["favor"] + PROBES["against"]
        module.set_threshold(*(self._read_whole(rows, runtime) for rows in probes))
        return module.eval()

    def _fit_correction(self, examples: Examples, runtime: Runtime) -> None:
        module, batch = self.module_, self._read_whole(examples.rows, runtime)
        module.center, module.scale = find_center_and_scale(batch.pairs.flatten(1))
        features = module.describe(batch)
        evidence = partial(weigh_verdicts, features[0].numpy(), examples.targets)
        if None in self.label_roles_:
            self.label_roles_ = find_roles(self.classes_, evidence=evidence)
        module.role_of_class.copy_(torch.from_numpy(blend_roles(self.label_roles_, evidence)))
        weights = [module.shared, module.by_topic]
        fit_logistic(
            lambda: module.classify(*features, batch.topic_ids),
            examples,
            torch.arange(len(examples.rows)),
            weights,
            penalized=weights,
            penalty=1 / self.C,
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags
