"""TOAD as a scikit-learn classifier."""

from dataclasses import replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
import torch
from numpy.typing import NDArray

from skstance._base.neural import EmbeddingClassifier
from skstance._encoder.reproducibility import seeded
from skstance._encoder.runtime import Runtime
from skstance._input.roles import can_tell_neutral, warn_of_roles
from skstance._input.rows import Rows, group_strings
from skstance._stance_head.correction import trust_a_network
from skstance._stance_head.fitting import load_head
from skstance._toad.callbacks import AdversarialSchedule, DiscriminatorF1
from skstance._toad.module import SHORTCUT_GAIN, TOAD, TOADConfig
from skstance._toad.prior import Prior
from skstance._training.examples import Examples
from skstance._training.net import Step, Task
from skstance._utils.messages import warn
from skstance._utils.parameters import (
    Auto,
    ClassWeight,
    Count,
    CountOrZero,
    Fraction,
    Monitor,
    NameOrPath,
    NotNegative,
    Positive,
    UnseenTopics,
    parameters,
)
from skstance.embeddings._base import EmbeddedRows, StaticEmbeddings


@parameters
class TOADClassifier(EmbeddingClassifier):
    """Detect stance on topics never seen in training, with a topic-adversarial network.

    This is TOAD (Allaway, Srikanth and McKeown, 2021). A BiLSTM reads the text, conditioned on
    the topic, while an adversary keeps it from learning what is particular to the training
    topics. By default it reads the frozen token states of an entailment model, and its answer
    is averaged with that of :class:`~skstance.ZeroShotClassifier` on the same labels.
    :func:`skstance.presets.toad_paper` gives the published settings.

    Parameters
    ----------
    embeddings : an object of :mod:`skstance.embeddings`, default=None
        Where token vectors come from. None means ``ContextualEmbeddings()``.
    language : str, default="auto"
        The posts' language, as a code such as "en" or "es". "auto" tells it in ``fit``, and takes a
        mix for the commonest language besides English.
    encoder : "auto", "auto-small", str or path, default="auto"
        A Hugging Face encoder, by name or folder. It is not trained, and its own code is never
        run. Entailment (NLI) models do far better than others on unseen topics. "auto" is
        "MoritzLaurer/deberta-v3-base-zeroshot-v2.0" for English, and otherwise
        "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7". "auto-small" is a MiniLM for
        the language, which is no entailment model.
    stance_head : bool, default=True
        Whether to start from the stance head, where the embeddings are an entailment model's
        contextual states.
    text_encoder : "auto", str, path or None, default="auto"
        The sentence encoder that tells the stance head whether a text is about its topic.
    revision, text_revision : str, default=None
        The encoders' commits, tags or branches. None is a fixed commit for the package's own
        encoders, and the latest for others. The commit used is ``embeddings_.revision_``.
    template : "auto", str or pair of str, default="auto"
        The hypothesis that the encoder reads beside each text, with ``{topic}`` in it. A pair is
        one for names and phrases and one for claims. "auto" is ``("The author is in favor of
        {topic}.", "The author believes that {topic}.")``. Static embeddings use none.
    text_template : str, default='The author writes: "{text}"'
        How the text is put to the encoder. The default tells it who "the author" is.
    topic_form : {"auto", "phrase", "claim"} or dict, default="auto"
        What the topics are, or a dict of that for some of them. "auto" goes by their words. A
        yes/no question always stands for what a yes means.
    max_length : int, default=256
        The most tokens in one pass. A longer text is read in windows; the topic is never cut.
    max_windows : int, default=64
        The most windows of a text, with a warning that counts longer ones. 1 reads only the start,
        and does not warn.
    topic : str, default=None
        The topic of texts that come without one.
    preprocessor : "auto", transformer or None, default="auto"
        Applied to all rows, unlabeled and validation rows too. It is given a DataFrame of
        ``text`` and ``topic``. "auto" is ``TweetPreprocessor()``.
    hidden_size : int, default=64
        The width of each direction of the BiLSTMs.
    stance_hidden_size : int, default=128
        The hidden width of the stance classifier.
    discriminator_hidden_size : int, default=64
        The hidden width of the topic discriminator.
    dropout : float, default=0.3
        Dropout on the stance classifier's input and, under gradient reversal, the discriminator's.
    input_dropout : float, default=0
        Dropout on the text's token vectors.
    adversary : {"confusion", "reversal"} or None, default="confusion"
        How the network opposes the discriminator: by pushing its guess toward uniform, or by the
        paper's gradient reversal, which needs ``transformation="diagonal"`` or False, or it can
        collapse the model. With one topic there is none.
    adversary_weight : float, default=0.3
        The value that the adversary's strength, rho, rises toward.
    warmup_epochs : int, default=0
        Epochs before the schedules start. With an adversary, their weights are never kept.
    gamma, alpha, beta : float, default=10, 10 and 1
        In epoch ``e``, from 1, let ``p = max(0, e - warmup_epochs) / max_epochs``. Then rho is
        ``adversary_weight * (2 / (1 + exp(-gamma * p)) - 1)``, and the learning rate is
        ``learning_rate / (1 + alpha * p) ** beta``.
    transformation : bool or "diagonal", default=True
        Whether to learn the linear map to the topic-invariant representation, or only its diagonal.
    identity_weight : float, default=0.1
        The weight of that map's squared distance from the identity.
    text_reconstruction_weight, topic_reconstruction_weight : float, default=0.5
        The weights of the losses for rebuilding the input vectors from the BiLSTMs' states.
    residual_topic : bool, default=True
        Whether the stance classifier also sees the topic's representation.
    shortcut : bool, default=True
        Whether to add a linear path from the encoder's opening token to the logits. It is not in
        the paper, and static embeddings have none.
    use_unlabeled : bool, default=True
        If False, ``X_unlabeled`` is ignored.
    unseen_topics : {"answer", "refuse"}, default="answer"
        Whether to predict on topics that had no labelled row in training, or raise an error.
    label_roles : list of {"favor", "against", "neutral", "other"}, default=None
        The role of each class, in sorted class order. None goes by the usual names or, failing
        that, by how the stance head agrees with the labels.
    class_weight : "topic_balanced", "balanced", dict or None, default="topic_balanced"
        As in scikit-learn. "topic_balanced" evens out the classes within each topic, and the
        topics, so that one topic's class shares are not carried over to the next.
    neutral_weight : float or "auto", default=1
        A factor on the neutral class's probability, applied after training. "auto" is 1.
    max_epochs : "auto" or int, default="auto"
        The most passes over the training rows. "auto" is the warm-up and 5 more with an
        entailment encoder, or 20 more with other vectors, from which there is more to learn.
    learning_rate : float, default=0.01
        Adam's rate before decay.
    batch_size : int, default=64
        Rows in a training step.
    validation_fraction : float or None, default=0.1
        The share of rows held out for early stopping. Equal texts stay together. Where this is
        under 30 rows, none are held out and the last epoch is kept.
    monitor : {"loss", "macro_f1", "f_avg"} or None, default="loss"
        The validation score that picks the epoch to keep. None keeps the last.
    patience : int or None, default=2
        Stop after so many epochs without a better score. None runs every epoch.
    callbacks : list of skorch callbacks, default=None
        They are copied for each fit.
    device : str, default="auto"
        "cpu", "cuda", "cuda:1", "mps", or "auto" for a GPU if there is one that works.
    precision : {"auto", "float32", "bfloat16", "int8"}, default="auto"
        The encoder's arithmetic. "int8" is for all but training on an x86 CPU, and is float32
        elsewhere. "auto" is bfloat16 where the hardware has it, or else int8 for the default,
        large and small English encoders, and float32 for others.
    memory : str, path or joblib.Memory, default=None
        A folder that keeps encoded rows between processes. Up to 1 GiB is always kept in memory.
    random_state : int, RandomState or None, default=None
        The same integer gives the same model on one machine.
    verbose : "auto" or bool, default="auto"
        Whether to show progress bars. "auto" does for long work in a terminal or notebook.

    Attributes
    ----------
    classes_ : ndarray
        The sorted labels.
    label_roles_ : list
        The role of each class; None where it is unknown.
    topics_ : list of str
        The topics that the discriminator learned to tell apart.
    language_, encoder_ : str
        The language's code, and the encoder's name or folder.
    history_ : skorch.history.History
        Each epoch's losses, ``rho``, ``learning_rate``, ``discriminator_f1`` and validation scores.
    best_epoch_ : int
        The epoch, from 1, whose weights were kept.
    embeddings_, preprocessor_, module_
        The fitted embeddings and preprocessor, and the torch module.

    Examples
    --------
    >>> from skstance import TOADClassifier
    >>> from skstance.datasets import load_sample
    >>> model = TOADClassifier(random_state=0).fit(*load_sample(return_X_y=True))
    >>> model.predict([("Night trains are wonderful, run more of them", "night trains")]).tolist()
    ['FAVOR']
    """

    stance_head: bool = True
    text_encoder: NameOrPath | None = "auto"
    text_revision: str | None = None
    input_dropout: Fraction = 0.0
    stance_hidden_size: Count = 128
    discriminator_hidden_size: Count = 64
    adversary: Literal["confusion", "reversal"] | None = "confusion"
    adversary_weight: NotNegative = 0.3
    warmup_epochs: CountOrZero = 0
    gamma: NotNegative = 10.0
    alpha: NotNegative = 10.0
    beta: NotNegative = 1.0
    transformation: bool | Literal["diagonal"] = True
    identity_weight: NotNegative = 0.1
    text_reconstruction_weight: NotNegative = 0.5
    topic_reconstruction_weight: NotNegative = 0.5
    residual_topic: bool = True
    shortcut: bool = True
    use_unlabeled: bool = True
    unseen_topics: UnseenTopics = "answer"
    class_weight: ClassWeight = "topic_balanced"
    neutral_weight: Auto | Positive = 1.0
    max_epochs: Auto | Count = "auto"
    learning_rate: Positive = 1e-2
    monitor: Monitor = "loss"
    patience: Count | None = 2

    _module_class = TOAD
    _parts: ClassVar = EmbeddingClassifier._parts | {"_prior": Prior | None}
    __metadata_request__fit: ClassVar = {"X_unlabeled": True, "X_val": True, "y_val": True}

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        X_unlabeled: Any = None,
        X_val: Any = None,
        y_val: Any = None,
    ) -> Self:
        """Train a new model. If this raises, the estimator is left as it was.

        Parameters
        ----------
        X : list of pairs, array or data frame
            (text, topic) rows, or plain texts where ``topic`` is set.
        y : array-like of shape (n_rows,)
            Labels of any kind, of two classes or more.
        sample_weight : array-like of shape (n_rows,), default=None
            Weights of the rows in the stance loss. Rows of weight 0 are left out altogether.
        X_unlabeled : the same forms as X, or Unlabeled, default=None
            Rows with no label, usually on the topics to come. They count in every loss but the
            stance loss. Wrap them in :class:`~skstance.Unlabeled` for cross-validation.
        X_val, y_val : the same forms as X and y, default=None
            Rows for early stopping, in place of ``validation_fraction``.

        Returns
        -------
        self
        """
        unlabeled = X_unlabeled if self.use_unlabeled else None
        return self._fit(X, y, sample_weight, X_unlabeled=unlabeled, X_val=X_val, y_val=y_val)

    def get_representations(self, X: Any) -> NDArray[np.float32]:
        """Return the topic-invariant vector of each row, which the discriminator sees.

        Returns
        -------
        ndarray of shape (n_rows, 2 * hidden_size)
        """
        return self._compute(X, "representation")

    def _wants_head(self) -> bool:
        return bool(self.stance_head) and not isinstance(self.embeddings, StaticEmbeddings)

    def _has_head(self) -> bool:
        return self._prior is not None

    def _read_inputs(self, rows: Rows, runtime: Runtime) -> EmbeddedRows:
        inputs = super()._read_inputs(rows, runtime)
        return self._prior.attach(inputs, rows, runtime) if self._prior else inputs

    def _start_from_head(
        self, inputs: EmbeddedRows, examples: Examples, runtime: Runtime
    ) -> EmbeddedRows:
        """Set `_prior`, and complete `label_roles_`."""
        self._prior: Prior | None = None
        if inputs.summaries is None:
            return inputs
        sentence = self._load_sentence_reader(self.text_encoder, self.text_revision)
        reader, wordings = self.embeddings_._reader, [self._wording()]
        head = load_head(reader, wordings, sentence, len(self.classes_), runtime)
        self._prior = Prior.start(head, sentence, examples)
        verdicts = self._prior.score_roles(examples.rows, inputs.summaries, runtime)
        self.label_roles_ = head.assign_classes(
            self.classes_, self.label_roles_, verdicts, examples.targets
        )
        self._prior.weigh(verdicts, examples)
        if head.is_trusted:
            self._prior.correct(inputs.summaries, examples, runtime)
        # The network trains without the correction, so that they make different mistakes.
        return replace(inputs, summaries=None, priors=verdicts @ head.role_of_class)

    def _share_the_say(self, examples: Examples) -> None:
        """On a new topic, the mean of the network and the correction beats the network."""
        if self._prior and self._prior.head.is_trusted:
            share = trust_a_network(examples) / 2
            self._prior.correction.scale(1 - share)
            for weight in self.module_.output_weights:
                weight.data *= share

    def _train(self, examples: Examples, runtime: Runtime) -> None:
        inputs = self._start_from_head(self._fit_embeddings(examples, runtime), examples, runtime)
        topic_labels = np.zeros(len(examples.rows), dtype=np.int64)
        topic_labels[~examples.is_validation] = group_strings(examples.training_rows().topics)[1]
        config, max_epochs = self._configure(inputs.n_features), self._count_epochs()
        guesses, max_rho = DiscriminatorF1(), self.adversary_weight if config.adversary else 0.0
        schedule = AdversarialSchedule(
            self.warmup_epochs, max_rho, self.gamma, self.alpha, self.beta
        )

        def losses(step: Step) -> dict[str, torch.Tensor]:
            labels = torch.from_numpy(topic_labels)[step.rows].to(runtime.device)
            others = self.module_.unsupervised_losses(
                step.batch, step.output, labels, step.epoch["rho"], guesses.add
            )
            return {"stance": step.stance_loss(step.output.logits)} | others

        with seeded(examples.seed, runtime.device):
            self.module_ = TOAD(config)
            # Zeros make it start as the head, but learn more slowly.
            if self._prior and self._prior.head.is_trusted:
                for weight in self.module_.output_weights:
                    weight.data.zero_()
            self._run_epochs(
                self.module_,
                Task(examples, inputs, losses),
                [guesses, schedule] if config.adversary else [schedule],
                self._count_skipped_epochs(max_epochs) if config.adversary else 0,
                max_epochs=max_epochs,
                learning_rate=self.learning_rate,
                runtime=runtime,
            )
        self._share_the_say(examples)
        self._weigh_neutral()

    def _configure(self, input_size: int) -> TOADConfig:
        return TOADConfig(
            input_size=input_size,
            n_classes=len(self.classes_),
            n_topics=len(self.topics_),
            hidden_size=int(self.hidden_size),
            stance_hidden_size=int(self.stance_hidden_size),
            discriminator_hidden_size=int(self.discriminator_hidden_size),
            dropout=self.dropout,
            input_dropout=self.input_dropout,
            adversary=self.adversary if len(self.topics_) > 1 else None,
            transformation=bool(self.transformation),
            is_diagonal=self.transformation == "diagonal",
            residual_topic=bool(self.residual_topic),
            shortcut=bool(self.shortcut) and not isinstance(self.embeddings, StaticEmbeddings),
            shortcut_gain=SHORTCUT_GAIN,
            identity_weight=self.identity_weight,
            text_reconstruction_weight=self.text_reconstruction_weight,
            topic_reconstruction_weight=self.topic_reconstruction_weight,
        )

    def _count_epochs(self) -> int:
        if isinstance(self.max_epochs, str):
            return self.warmup_epochs + (5 if self.embeddings_._reads_entailment() else 20)
        return self.max_epochs

    def _count_skipped_epochs(self, max_epochs: int) -> int:
        """Weights from the warm-up never met the adversary, so they are not kept."""
        if self.warmup_epochs < max_epochs:
            return self.warmup_epochs
        warn(
            f"The adversary never starts: max_epochs={max_epochs} ends within "
            f"warmup_epochs={self.warmup_epochs}."
        )
        return 0

    def _weigh_neutral(self) -> None:
        weight, roles = self.neutral_weight, self.label_roles_
        if isinstance(weight, str) or weight == 1:
            return
        if not can_tell_neutral(roles):
            warn_of_roles("neutral_weight is not applied, as it is unclear which class is neutral.")
        self._shift_logits(np.log([weight if role == "neutral" else 1 for role in roles]))

    def _shift_logits(self, offsets: NDArray[np.float64]) -> None:
        self.module_.get_parameter("classifier.2.bias").data += torch.from_numpy(offsets)
