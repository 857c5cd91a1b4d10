"""The estimator."""

from functools import partial
from typing import Any

import numpy as np
import torch
from sklearn.utils import Bunch

from skstance._base.neural import FineTuningClassifier
from skstance._crab.module import CRAB, GAINS, CRABConfig
from skstance._crab.negation import add_reworded_rows
from skstance._crab.roles import ask_linear_model
from skstance._crab.starting_weights import start_combined_branch, start_topic_branch
from skstance._encoder.encoder import Encoder
from skstance._encoder.layers import divide_encoder
from skstance._encoder.loading import SMALL_ENCODER, load_encoder
from skstance._encoder.reader import Reader
from skstance._encoder.readers import Readers, View, ViewedRows
from skstance._encoder.reproducibility import seeded
from skstance._encoder.runtime import Runtime
from skstance._encoder.top import TopConfig, start_training
from skstance._input.roles import find_roles, opposite_classes, warn_of_roles
from skstance._input.topics import common_topics
from skstance._training.batches import run_module
from skstance._training.calibration import fit_temperature
from skstance._training.examples import Examples
from skstance._training.net import Step, Task
from skstance._training.subtasks import can_learn_stt, explain_lost_stt, label_subtasks
from skstance._utils.parameters import (
    Count,
    NameOrPath,
    NotNegative,
    Share,
    parameters,
)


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
    encoder : str or path, default="MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
        The Hugging Face encoder of the combined branch, by name or folder. Its own code is never
        run. Entailment (NLI) models do far better than others on unseen and negated topics.
    text_encoder : str, path or None, default="sentence-transformers/all-MiniLM-L6-v2"
        The frozen sentence encoder of the text branch. The combined branch also gets its
        similarity of text and topic, and a linear map of its text vector for each of
        ``topics_``. With None the text branch shares ``encoder``, and neither is added.
    revision, text_revision : str, default=None
        The two encoders' commits, tags or branches.
    trainable_layers : "auto", "all" or int, default="auto"
        How many of the encoder's top layers to fine-tune. Those below run once for each row.
        "all", or as many as there are, trains the embeddings too. "auto" is 3 or, with a
        warning, 0 for a kind of encoder that cannot be cut in two.
    template, text_template, max_length, topic, preprocessor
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
    direct_effect_weight : float, default=1
        How much of the text's direct effect is subtracted. 1 gives the paper's total indirect
        effect, and 0 the fused score. A new value takes effect at the next ``fit``.
    topic_effect_weight : float, default=0
        The same for the topic's direct effect, which is what its class shares suggest.
    negation_rate : float, default=0.6
        The share of training rows that are also shown with the topic negated in English and the
        stance reversed. Half as many are shown with the topic reworded to the same sense.
    prefit_head : bool, default=True
        Whether the combined branch starts as a logistic regression on the untouched encoder.
    label_roles : list of {"favor", "against", "neutral"}, default=None
        The role of each class, in sorted class order. None goes by the usual names or, failing
        that, by an entailment encoder's evidence where that is clear.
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
        The share of rows held out to calibrate the probabilities, and for ``monitor``. Equal
        texts stay together. Where this is under 30 rows, none are held out and neither is done.
    monitor : {"loss", "f_avg"} or None, default=None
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
    >>> model = CRABClassifier(random_state=0).fit(*load_sample(return_X_y=True))
    >>> text = "Night trains are wonderful, run more of them"
    >>> model.predict([(text, "night trains"), (text, "scrapping night trains")]).tolist()
    ['FAVOR', 'AGAINST']
    """

    text_encoder: NameOrPath | None = SMALL_ENCODER
    text_revision: str | None = None
    hidden_size: Count = 64
    text_branch: bool = True
    gradient_reversal: bool = True
    fused_weight: NotNegative = 1.0
    tmt_weight: NotNegative = 0.1
    stt_weight: NotNegative = 0.2
    direct_effect_weight: NotNegative = 1.0
    topic_effect_weight: NotNegative = 0.0
    negation_rate: Share = 0.6
    prefit_head: bool = True
    batch_size: Count = 32

    _module_class = CRAB
    _choose_topics = staticmethod(common_topics)

    def get_effects(self, X: Any) -> Bunch:
        """Return the causal effects on each class's score, for each row.

        Returns
        -------
        Bunch of arrays of shape (n_rows, n_classes)
            ``total``; ``direct``, of the text alone; ``indirect``, which is their difference; and
            ``topic``, the direct effect of the topic alone. The logits are ``(total -
            direct_effect_weight * direct - topic_effect_weight * topic) / temperature_``.
        """
        total, direct, topic = self._compute(X, "effects").astype(np.float64).swapaxes(0, 1)
        return Bunch(total=total, direct=direct, indirect=total - direct, topic=topic)

    def _train(self, examples: Examples, runtime: Runtime) -> None:
        encoder = load_encoder(self.encoder, self.revision)
        top = self._set_readers(encoder)
        whole = Reader.of(encoder, self.max_length)
        evidence = partial(ask_linear_model, examples, whole, self._wording(), runtime)
        self.label_roles_ = roles = find_roles(self.classes_, self.label_roles, evidence)
        self._warn_of_unknown_roles()
        if opposite_classes(roles):
            examples = add_reworded_rows(examples, roles, self.negation_rate)
        targets = torch.from_numpy(label_subtasks(examples, roles))
        inputs = self._readers.read(examples.rows, runtime)

        def losses(step: Step) -> dict[str, torch.Tensor]:
            is_mentioned, has_stance = targets[:, step.rows].to(runtime.device)
            return module.losses(step.output, step.stance_loss, is_mentioned, has_stance)

        with seeded(examples.seed, runtime.device):
            self.module_ = module = CRAB(self._configure(top))
            with start_training(module.top, top, runtime, inputs.views.values()):
                start_topic_branch(module, inputs, examples)
                if self.prefit_head:
                    start_combined_branch(module, inputs, examples)
                self._fine_tune(module, Task(examples, inputs, losses), runtime)
        self._calibrate(inputs, examples)

    def _set_readers(self, encoder: Encoder) -> Encoder | None:
        """Return the part of the encoder that is to be trained."""
        main, top = divide_encoder(encoder, self.trainable_layers, self.max_length)
        views = {"pair": View("pair", self._wording(), False), "text": View("text", None, False)}
        readers = Readers(main, None, views, self.topics_)
        self._readers = readers.with_sentence_encoder(self.text_encoder, self.text_revision)
        self.revision_, self.text_revision_ = self._readers.revisions
        return top

    def _calibrate(self, inputs: ViewedRows, examples: Examples) -> None:
        if len(rows := np.flatnonzero(examples.is_validation)):
            logits = run_module(self.module_, inputs, "logits", torch.from_numpy(rows))
            temperature = fit_temperature(logits, examples.labels[rows], examples.weights[rows])
            self.module_.temperature.fill_(temperature)
        self.temperature_ = self.module_.temperature.item()

    def _warn_of_unknown_roles(self) -> None:
        lost = explain_lost_stt(self.label_roles_) if self.text_branch and self.stt_weight else []
        if self.negation_rate and not opposite_classes(self.label_roles_):
            lost.append(
                "Negated topics are not taught, as it is unclear which class is the opposite of "
                "which (negation_rate=0 accepts this)."
            )
        warn_of_roles(*lost)

    def _configure(self, top: Encoder | None) -> CRABConfig:
        readers, roles = self._readers, self.label_roles_
        return CRABConfig(
            top=TopConfig.describe(top, readers.main, self.encoder_dropout),
            pair_size=readers.main.encoder.width,
            text_size=readers.sentence.encoder.width if readers.sentence else None,
            n_classes=len(roles),
            n_topics=1 + len(readers.topics),
            hidden_size=int(self.hidden_size),
            dropout=self.dropout,
            text_branch=bool(self.text_branch),
            gradient_reversal=bool(self.gradient_reversal),
            fused_weight=self.fused_weight,
            tmt_weight=self.tmt_weight,
            stt_weight=self.stt_weight if can_learn_stt(roles) else 0.0,
            direct_effect_weight=self.direct_effect_weight,
            topic_effect_weight=self.topic_effect_weight,
            gains=GAINS,
        )
