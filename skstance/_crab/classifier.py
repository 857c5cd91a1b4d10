"""The estimator."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from sklearn.utils import Bunch
from sklearn.utils.validation import check_is_fitted

from skstance._base.neural import FineTuningClassifier
from skstance._crab.module import CRAB, GAINS, CRABConfig
from skstance._crab.negation import add_reworded_rows
from skstance._crab.starting_weights import read_sample, start_combined_branch, start_topic_branch
from skstance._crab.subtraction import PAPERS_WEIGHT, choose_weight
from skstance._crab.trust import copy_weights, fit_correction, keep_a_share, overrule_head
from skstance._encoder.encoder import Encoder
from skstance._encoder.layers import divide_encoder
from skstance._encoder.readers import Readers, View, ViewedRows
from skstance._encoder.reproducibility import seeded
from skstance._encoder.runtime import Runtime
from skstance._encoder.top import TopConfig, start_training
from skstance._input.roles import opposite_classes, warn_of_roles
from skstance._input.topics import common_topics
from skstance._stance_head import correction
from skstance._stance_head.fitting import load_head, measure_similarity
from skstance._stance_head.head import StanceHead
from skstance._training.batches import run_module
from skstance._training.calibration import fit_temperature
from skstance._training.examples import Examples
from skstance._training.net import Step, Task
from skstance._training.subtasks import can_learn_stt, explain_lost_stt, label_subtasks
from skstance._utils.parameters import (
    Auto,
    Count,
    NameOrPath,
    NotNegative,
    Share,
    parameters,
)

_ROWS_FOR_ROLES = 300


@parameters
class CRABClassifier(FineTuningClassifier):
    """Detect stance with a fine-tuned encoder, less what the text alone would suggest.

    This is CRAB (Yuan, Zhao and Qin, 2022). Three branches read the text, the topic and both.
    A prediction is their fused score less the text's direct effect, so that it rests on how the
    text bears on the topic. :func:`skstance.presets.crab_paper` gives the published settings.

    If X has a ``topic_mentioned`` column, as :class:`~skstance.TMTLabeler` adds, the TMT head
    trains on it. Otherwise ``TMTLabeler()`` gives those labels.

    Parameters
    ----------
    encoder : "auto", str or path, default="auto"
        The Hugging Face encoder of the combined branch, as in :class:`~skstance.TOADClassifier`.
    stance_head : bool, default=True
        Whether the combined branch starts from the stance head, where the encoder is an entailment
        model. The fewer the labels, the less of what they teach is kept.
    text_encoder : "auto", str, path or None, default="auto"
        The frozen sentence encoder of the text branch. The combined branch also gets its
        similarity of text and topic, and a linear map of its text vector for each of
        ``topics_``. With None the text branch shares ``encoder``, and neither is added. "auto" is
        a MiniLM for the language.
    revision, text_revision : str, default=None
        The two encoders' commits, tags or branches.
    trainable_layers : "auto", "all" or int, default="auto"
        How many of the encoder's top layers to fine-tune. Those below run once for each row.
        "all", or as many as there are, trains the embeddings too. "auto" is 3 or, with a
        warning, 0 for a kind of encoder that cannot be cut in two.
    language, template, text_template, topic_form, max_length, max_windows, topic, preprocessor
        How rows are put to the encoder, as in :class:`~skstance.TOADClassifier`.
    hidden_size : int, default=64
        The width of the text branch's representation, and of the TMT and STT heads.
    dropout : float, default=0
        Dropout on the encoders' vectors.
    encoder_dropout : float, default=0
        Dropout within the layers that are trained.
    text_branch : bool, default=True
        If False, there is no text branch and so no debiasing: a plain fine-tuned classifier.
    gradient_reversal : bool, default=True
        If False, the text branch learns the two sub-tasks, where it would learn to fail them.
    fused_weight : float, default=1
        The weight of the fused score's loss. The higher it is, the more of the stance the combined
        branch leaves to the text branch, and so the more is subtracted as bias.
    tmt_weight, stt_weight : float, default=0.1 and 0.2
        The paper's lambda 1 and 2: the weights of the sub-tasks "is the topic mentioned?" and "is
        there a stance?". 0 turns one off. STT needs a class that is known to be neutral.
    direct_effect_weight : "auto" or float, default="auto"
        How much of the text's direct effect is subtracted. 1 gives the paper's total indirect
        effect, and 0 the fused score. "auto" takes what suits the validation rows, from 0.5 to 4
        or, given ``X_val``, from 0; without any it is 1. A new value takes a new ``fit``.
    topic_effect_weight : float, default=0
        The same for the topic's direct effect, which is what its class shares suggest.
    negation_rate : float, default=0.6
        The share of training rows that are also shown with the topic negated and the stance
        reversed. Half as many are shown with the topic reworded to the same sense. English only.
    prefit_head : bool, default=True
        Whether the combined branch starts as a logistic regression on the untouched encoder.
    label_roles : list of {"favor", "against", "neutral", "other"}, default=None
        The role of each class, in sorted class order. None goes by the usual names or, failing
        that, by how the stance head agrees with the labels.
    class_weight : "topic_balanced", "balanced", dict or None, default=None
        As in :class:`~skstance.TOADClassifier`. Probabilities follow the weighted classes.
    max_epochs : "auto" or int, default="auto"
        The most passes over the training rows. "auto" is 2.
    learning_rate : "auto" or float, default="auto"
        Adam's peak rate for the encoder. It rises over 6% of the steps, then falls to zero.
        "auto" is 1e-4, or 3e-5 where the whole encoder is trained.
    head_rate_factor : float, default=10
        All other weights learn at ``learning_rate`` times this.
    batch_size : int, default=32
        Rows in a training step.
    validation_fraction : float or None, default=0.1
        The share of rows held out to calibrate the probabilities, to choose how much of training
        is kept, and for ``monitor``. Equal texts stay together. Where this is under 30 rows, none
        are held out and none of that is done.
    monitor : {"loss", "macro_f1", "f_avg"} or None, default=None
        The validation score that picks the epoch to keep. None keeps the last.
    patience : int or None, default=None
        With ``monitor``, stop after so many epochs without a better score.
    callbacks, device, precision, memory, random_state, verbose
        As in :class:`~skstance.TOADClassifier`.

    Attributes
    ----------
    classes_ : ndarray
        The sorted labels.
    label_roles_ : list
        The role of each class; None where it is unknown.
    topics_ : list of str
        The topics that have parameters of their own: the 256 commonest with five rows or more.
    language_, encoder_ : str
        The language's code, and the encoder's name or folder.
    direct_effect_weight_ : float
        The weight that is used.
    temperature_ : float
        What the debiased score is divided by to give calibrated probabilities.
    revision_, text_revision_ : str or None
        The encoders' commits on the Hugging Face Hub; None for a folder.
    history_ : skorch.history.History
        Each epoch's losses and validation scores.
    best_epoch_ : int
        The epoch, from 1, whose weights were kept.
    preprocessor_, module_
        The fitted preprocessor and the torch module.

    Examples
    --------
    >>> from skstance import CRABClassifier
    >>> from skstance.datasets import load_sample
    >>> X, y = load_sample(return_X_y=True)
    >>> model = CRABClassifier(random_state=0).fit(X[::5], y[::5])
    >>> text = "Night trains are wonderful, run more of them"
    >>> model.predict([(text, "night trains"), (text, "scrapping night trains")]).tolist()
    ['FAVOR', 'AGAINST']
    """

    stance_head: bool = True
    text_encoder: NameOrPath | None = "auto"
    text_revision: str | None = None
    hidden_size: Count = 64
    text_branch: bool = True
    gradient_reversal: bool = True
    fused_weight: NotNegative = 1.0
    tmt_weight: NotNegative = 0.1
    stt_weight: NotNegative = 0.2
    direct_effect_weight: Auto | NotNegative = "auto"
    topic_effect_weight: NotNegative = 0.0
    negation_rate: Share = 0.6
    prefit_head: bool = True
    batch_size: Count = 32

    _module_class = CRAB
    _choose_topics = staticmethod(common_topics)

    @property
    def direct_effect_weight_(self) -> float:
        check_is_fitted(self)
        return self.module_.config.direct_effect_weight

    def get_effects(self, X: Any) -> Bunch:
        """Return the causal effects on each class's score, for each row.

        Returns
        -------
        Bunch of arrays of shape (n_rows, n_classes)
            ``total``; ``direct``, of the text alone; ``indirect``, which is their difference; and
            ``topic``, the direct effect of the topic alone. The logits are ``(total -
            direct_effect_weight_ * direct - topic_effect_weight * topic) / temperature_``, for
            a text of one window and no context.
        """
        total, direct, topic = self._compute(X, "effects").astype(np.float64).swapaxes(0, 1)
        return Bunch(total=total, direct=direct, indirect=total - direct, topic=topic)

    def _wants_head(self) -> bool:
        return bool(self.stance_head)

    def _has_head(self) -> bool:
        return self.module_.head is not None

    def _train(self, examples: Examples, runtime: Runtime) -> None:
        encoder = self._load_encoder()
        has_head = self.stance_head and encoder.reads_entailment
        top = self._set_readers(encoder, has_head)
        head = self._load_head(encoder, examples, runtime) if has_head else None
        roles, negation_rate = self.label_roles_, self.negation_rate * (self.language_ == "en")
        self._warn_of_unknown_roles(negation_rate)
        given = examples
        if opposite_classes(roles):
            examples = add_reworded_rows(examples, roles, negation_rate, self._wording())
        targets = torch.from_numpy(label_subtasks(examples, roles))
        inputs = self._readers.read(examples.rows, runtime)

        def losses(step: Step) -> dict[str, torch.Tensor]:
            is_mentioned, has_stance = targets[:, step.rows].to(runtime.device)
            return module.losses(step.output, step.stance_loss, is_mentioned, has_stance)

        with seeded(examples.seed, runtime.device):
            self.module_ = module = CRAB(self._configure(top, head))
            if head:
                module.start_from(head)
            if module.top and top:
                module.top.load_pretrained(top)
            start = copy_weights(module) if head else None
            with start_training(module.top, runtime, inputs.views.values()):
                start_topic_branch(module, inputs, examples)
                if head or self.prefit_head:
                    sample = overrule_head(module, read_sample(module, inputs, examples))
                    if self.prefit_head:
                        start_combined_branch(module, inputs, sample)
                self._fine_tune(module, Task(examples, inputs, losses), runtime)
            # Where the head is no guide, the labels are all there is.
            if head and start and head.is_trusted:
                fit_correction(module, sample, given, self.class_weight is not None)
                keep_a_share(module, start, inputs, given)
        self._calibrate(inputs, examples)

    def _load_head(self, encoder: Encoder, examples: Examples, runtime: Runtime) -> StanceHead:
        """Return the head with its classes assigned, and complete `label_roles_`."""
        main, sentence, wording = self._readers.main, self._readers.sentence, self._wording()
        whole = replace(main, encoder=encoder)
        head = load_head(whole, [wording], sentence, len(self.classes_), runtime)
        # Negated copies need the roles before training, so a sample is read once more for them.
        asked = np.random.default_rng(0).permutation(examples.labeled_training_rows())
        asked, verdicts = asked[: _ROWS_FOR_ROLES * (None in self.label_roles_)], torch.zeros(0, 3)
        if rows := examples.rows.take(asked):
            pairs = wording.write_premises(rows.texts), wording.write_hypotheses(rows.topics)
            similarity = measure_similarity(sentence, rows, runtime) if sentence else None
            verdicts = head.score_roles(
                torch.from_numpy(whole.read_vectors(*pairs, runtime)), similarity
            )
        self.label_roles_ = head.assign_classes(
            self.classes_, self.label_roles_, verdicts, examples.targets[asked]
        )
        return head

    def _set_readers(self, encoder: Encoder, has_head: bool) -> Encoder | None:
        """Return the part of the encoder that is to be trained."""
        main, top = divide_encoder(encoder, self.trainable_layers, self.max_length)
        views = {"pair": View("pair", self._wording(), False), "text": View("text", None, False)}
        readers = Readers(main.with_taps(encoder) if has_head else main, None, views, self.topics_)
        sentence = self._load_sentence_reader(self.text_encoder, self.text_revision)
        self._readers = readers.with_sentence_reader(sentence)
        self.revision_, self.text_revision_ = self._readers.revisions
        return top

    def _calibrate(self, inputs: ViewedRows, examples: Examples) -> None:
        module = self.module_
        if len(rows := np.flatnonzero(examples.is_validation)):
            effects = run_module(module, inputs, "effects", torch.from_numpy(rows))
            total, direct, of_topic = effects.swapaxes(0, 1)
            rest = total - self.topic_effect_weight * of_topic
            if self.direct_effect_weight == "auto":
                weight = choose_weight(rest, direct, examples)
                module.config = replace(module.config, direct_effect_weight=weight)
            logits = rest - module.config.direct_effect_weight * direct
            temperature = fit_temperature(logits, examples.labels[rows], examples.weights[rows])
            module.temperature.fill_(temperature)
        self.temperature_ = module.temperature.item()

    def _warn_of_unknown_roles(self, negation_rate: float) -> None:
        lost = explain_lost_stt(self.label_roles_) if self.text_branch and self.stt_weight else []
        if negation_rate and not opposite_classes(self.label_roles_):
            lost.append(
                "Negated topics are not taught, as it is unclear which class is the opposite of "
                "which (negation_rate=0 accepts this)."
            )
        warn_of_roles(*lost)

    def _configure(self, top: Encoder | None, head: StanceHead | None) -> CRABConfig:
        readers, roles = self._readers, self.label_roles_
        weight = self.direct_effect_weight
        text_size = readers.sentence.encoder.width if readers.sentence else None
        sizes = text_size or 0, 1 + len(readers.topics), correction.GAINS
        return CRABConfig(
            top=TopConfig.describe(top, readers.main, self.encoder_dropout),
            head=head.config if head else None,
            correction=correction.CorrectionConfig(head.config, *sizes) if head else None,
            pair_size=readers.main.encoder.width,
            text_size=text_size,
            n_classes=len(roles),
            n_topics=1 + len(readers.topics),
            hidden_size=int(self.hidden_size),
            dropout=self.dropout,
            text_branch=bool(self.text_branch),
            gradient_reversal=bool(self.gradient_reversal),
            fused_weight=self.fused_weight,
            tmt_weight=self.tmt_weight,
            stt_weight=self.stt_weight if can_learn_stt(roles) else 0.0,
            direct_effect_weight=PAPERS_WEIGHT if isinstance(weight, str) else weight,
            topic_effect_weight=self.topic_effect_weight,
            gains=GAINS,
        )
