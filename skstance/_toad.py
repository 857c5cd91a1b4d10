"""TOAD as a scikit-learn classifier."""

import os
import warnings
from copy import deepcopy
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import torch
from joblib import Memory
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils._param_validation import Interval, StrOptions

from skstance._classifier import COUNT, FRACTION, NOT_NEGATIVE, StanceClassifier, preprocess
from skstance._encoder.loading import DEFAULT_ENCODER
from skstance._encoder.runtime import Runtime
from skstance._encoder.templates import Template, read_template
from skstance._labels import assign_roles
from skstance._modules.toad import TOAD, TOADConfig
from skstance._progress import Verbose
from skstance._randomness import draw_seed, seeded
from skstance._rows import Rows, group_strings
from skstance._training.callbacks import AdversarialSchedule, validation_callbacks
from skstance._training.examples import read_examples
from skstance._training.net import Task, train
from skstance.embeddings import ContextualEmbeddings
from skstance.embeddings._base import EmbeddedRows, Embeddings, Settings


class TOADClassifier(StanceClassifier):
    """DOC"""

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **StanceClassifier._parameter_constraints,
        "embeddings": [Embeddings, None],
        "hidden_size": [COUNT],
        "stance_hidden_size": [COUNT],
        "discriminator_hidden_size": [COUNT],
        "dropout": [FRACTION],
        "adversary": [StrOptions({"confusion", "reversal"}), None],
        "adversary_weight": [NOT_NEGATIVE],
        "warmup_epochs": [Interval(Integral, 0, None, closed="left")],
        "gamma": [NOT_NEGATIVE],
        "alpha": [NOT_NEGATIVE],
        "beta": [NOT_NEGATIVE],
        "transformation": ["boolean"],
        "identity_weight": [NOT_NEGATIVE],
        "text_reconstruction_weight": [NOT_NEGATIVE],
        "topic_reconstruction_weight": [NOT_NEGATIVE],
        "residual_topic": ["boolean"],
        "use_unlabeled": ["boolean"],
    }
    # With metadata routing on, these arrive without a call to set_fit_request.
    __metadata_request__fit: ClassVar = {"X_unlabeled": True, "X_val": True, "y_val": True}

    def __init__(
        self,
        *,
        embeddings: Embeddings | None = None,
        encoder: str | os.PathLike[str] = DEFAULT_ENCODER,
        revision: str | None = None,
        template: Template = "auto",
        max_length: int = 256,
        topic: str | None = None,
        preprocessor: Any = "auto",
        hidden_size: int = 64,
        stance_hidden_size: int = 128,
        discriminator_hidden_size: int = 64,
        dropout: float = 0.3,
        adversary: str | None = "confusion",
        adversary_weight: float = 0.3,
        warmup_epochs: int = 0,
        gamma: float = 10.0,
        alpha: float = 10.0,
        beta: float = 0.25,
        transformation: bool = True,
        identity_weight: float = 0.1,
        text_reconstruction_weight: float = 0.5,
        topic_reconstruction_weight: float = 0.5,
        residual_topic: bool = True,
        use_unlabeled: bool = True,
        label_roles: list[str] | None = None,
        class_weight: str | dict[Any, float] | None = "topic_balanced",
        max_epochs: int = 12,
        learning_rate: float = 2e-3,
        batch_size: int = 64,
        validation_fraction: float | None = 0.1,
        monitor: str = "loss",
        patience: int | None = 2,
        callbacks: list[Any] | None = None,
        device: str = "auto",
        precision: str = "auto",
        memory: str | os.PathLike[str] | Memory | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: Verbose = "auto",
    ) -> None:
        self.embeddings = embeddings
        self.encoder = encoder
        self.revision = revision
        self.template = template
        self.max_length = max_length
        self.topic = topic
        self.preprocessor = preprocessor
        self.hidden_size = hidden_size
        self.stance_hidden_size = stance_hidden_size
        self.discriminator_hidden_size = discriminator_hidden_size
        self.dropout = dropout
        self.adversary = adversary
        self.adversary_weight = adversary_weight
        self.warmup_epochs = warmup_epochs
        self.gamma = gamma
        self.alpha = alpha
        self.beta = beta
        self.transformation = transformation
        self.identity_weight = identity_weight
        self.text_reconstruction_weight = text_reconstruction_weight
        self.topic_reconstruction_weight = topic_reconstruction_weight
        self.residual_topic = residual_topic
        self.use_unlabeled = use_unlabeled
        self.label_roles = label_roles
        self.class_weight = class_weight
        self.max_epochs = max_epochs
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.validation_fraction = validation_fraction
        self.monitor = monitor
        self.patience = patience
        self.callbacks = callbacks
        self.device = device
        self.precision = precision
        self.memory = memory
        self.random_state = random_state
        self.verbose = verbose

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
        self._validate_params()
        settings = Settings(
            self.encoder, self.revision, read_template(self.template), int(self.max_length)
        )
        runtime = self._runtime()
        seed = draw_seed(self.random_state)
        examples = read_examples(
            X,
            y,
            sample_weight,
            X_unlabeled if self.use_unlabeled else None,
            X_val,
            y_val,
            topic=self.topic,
            class_weight=self.class_weight,
            validation_fraction=self.validation_fraction,
            seed=seed,
        )
        roles = assign_roles(examples.classes, self.label_roles)
        is_training = ~examples.is_validation
        preprocessor = self._fit_preprocessor(examples)
        rows = preprocess(examples.rows, preprocessor)
        training_rows = rows.take(np.flatnonzero(is_training))

        embeddings = clone(self.embeddings or ContextualEmbeddings())
        embeddings._validate_params()
        embeddings._fit(training_rows, settings, runtime)
        inputs = embeddings._embed(rows, runtime)

        topics, topic_of_training_row = group_strings(training_rows.topics)
        topic_labels = torch.zeros(len(rows), dtype=torch.long)
        topic_labels[is_training] = torch.from_numpy(topic_of_training_row)
        config = self._configure(inputs.n_features, len(examples.classes), len(topics))
        callbacks = self._make_callbacks(config, roles, examples.is_validation.any())
        with seeded(seed, runtime.device):
            module = TOAD(config)

            def extra_losses(batch: Any, output: Any, indices: Any, epoch: Any) -> Any:
                labels = topic_labels[indices].to(runtime.device)
                return module.unsupervised_losses(batch, output, labels, epoch["rho"])

            history, best_epoch = train(
                module,
                Task(examples, inputs, extra_losses),
                callbacks=callbacks,
                max_epochs=self.max_epochs,
                learning_rate=self.learning_rate,
                batch_size=self.batch_size,
                runtime=runtime,
            )

        self.classes_, self.label_roles_, self.topics_ = examples.classes, roles, topics
        self.preprocessor_, self.embeddings_, self.module_ = preprocessor, embeddings, module
        self._history, self.best_epoch_ = history, best_epoch
        return self

    def get_representations(self, X: Any) -> NDArray[np.float32]:
        """Return the topic-invariant vector of each row, which the discriminator sees.

        Returns
        -------
        ndarray of shape (n_rows, 2 * hidden_size)
        """
        return self._compute(X, "representation")

    def _configure(self, input_size: int, n_classes: int, n_topics: int) -> TOADConfig:
        return TOADConfig(
            input_size=input_size,
            n_classes=n_classes,
            n_topics=n_topics,
            hidden_size=int(self.hidden_size),
            stance_hidden_size=int(self.stance_hidden_size),
            discriminator_hidden_size=int(self.discriminator_hidden_size),
            dropout=self.dropout,
            adversary=self.adversary if n_topics > 1 else None,
            transformation=bool(self.transformation),
            residual_topic=bool(self.residual_topic),
            identity_weight=self.identity_weight,
            text_reconstruction_weight=self.text_reconstruction_weight,
            topic_reconstruction_weight=self.topic_reconstruction_weight,
        )

    def _make_callbacks(
        self, config: TOADConfig, roles: list[str | None], has_validation: bool
    ) -> list[Any]:
        max_rho = self.adversary_weight if config.adversary else 0.0
        callbacks = [
            AdversarialSchedule(self.warmup_epochs, max_rho, self.gamma, self.alpha, self.beta)
        ]
        # Weights from the warm-up never met the adversary, so they are not kept.
        skipped = self.warmup_epochs if config.adversary else 0
        if skipped >= self.max_epochs:
            warnings.warn(
                f"The adversary never starts: max_epochs={self.max_epochs} ends within "
                f"warmup_epochs={self.warmup_epochs}.",
                stacklevel=3,
            )
            skipped = 0
        if has_validation:
            callbacks += validation_callbacks(roles, self.monitor, self.patience, skipped)
        return callbacks + deepcopy(self.callbacks or [])

    @staticmethod
    def _build_module(**config: Any) -> TOAD:
        return TOAD(TOADConfig(**config))

    def _make_inputs(self, rows: Rows, runtime: Runtime) -> EmbeddedRows:
        return self.embeddings_._embed(rows, runtime)
