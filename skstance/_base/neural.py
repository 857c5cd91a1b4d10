"""What the classifiers that hold a torch module share."""

import math
from abc import abstractmethod
from copy import deepcopy
from typing import Any, ClassVar, Literal, Self

import numpy as np
import torch
from joblib import Memory
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted
from skorch.history import History

from skstance._base.classifier import Learner
from skstance._encoder.loading import DEFAULT_ENCODER
from skstance._encoder.readers import Readers
from skstance._encoder.runtime import Runtime, turn_on
from skstance._input.rows import Rows
from skstance._language.wording import DEFAULT_TEXT_TEMPLATE, Wording
from skstance._training.batches import Inputs, run_module
from skstance._training.callbacks import validation_callbacks, warm_up_and_decay
from skstance._training.examples import Examples
from skstance._training.net import Task, train
from skstance._utils.parameters import (
    Auto,
    Count,
    CountOrZero,
    Fraction,
    Monitor,
    NameOrPath,
    Positive,
    RandomState,
    Template,
    parameters,
)
from skstance.embeddings import ContextualEmbeddings
from skstance.embeddings._base import EmbeddedRows, Embeddings, Settings

_AUTO_EPOCHS = 2
_AUTO_RATE, _AUTO_RATE_OF_WHOLE_ENCODER = 1e-4, 3e-5


@parameters
class ModuleClassifier(Learner):
    """Its `_train` sets `module_` and, unless it reads rows in its own way, `_readers`."""

    encoder: NameOrPath = DEFAULT_ENCODER
    revision: str | None = None
    template: Template = "auto"
    text_template: str = DEFAULT_TEXT_TEMPLATE
    max_length: Count = 256
    device: str = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    memory: NameOrPath | Memory | None = None

    _module_class: ClassVar[type[Any]]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls._parts = {"module_": getattr(cls, "_module_class", None), "_readers": Readers}

    @abstractmethod
    def _train(self, examples: Examples, runtime: Runtime) -> None: ...

    def _learn(self, examples: Examples) -> None:
        runtime = Runtime.resolve(self.device, self.precision, self.memory, self.verbose)
        with turn_on(runtime.device):
            self._train(examples, runtime)

    def _run(self, rows: Rows, field: str) -> NDArray[np.float32]:
        settings = self.device, self.precision, self.memory, self.verbose
        runtime = Runtime.resolve(*settings, cpu_will_do=True)
        with turn_on(runtime.device):
            return run_module(self.module_, self._read_inputs(rows, runtime), field)

    def _read_inputs(self, rows: Rows, runtime: Runtime) -> Inputs:
        return self._readers.read(rows, runtime)

    def _wording(self) -> Wording:
        return Wording.read(self.template, self.text_template)


@parameters
class TrainedClassifier(ModuleClassifier):
    """It is trained in epochs."""

    batch_size: Count = 64
    validation_fraction: Fraction | None = 0.1
    monitor: Monitor = None
    patience: Count | None = None
    callbacks: list[Any] | None = None
    random_state: RandomState = None

    # With metadata routing on, these arrive without a call to set_fit_request.
    __metadata_request__fit: ClassVar = {"X_val": True, "y_val": True}

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, X_val: Any = None, y_val: Any = None
    ) -> Self:
        """Train a new model. If this raises, the estimator is left as it was.

        Parameters
        ----------
        X : list of pairs, array or data frame
            (text, topic) rows, or plain texts where ``topic`` is set.
        y : array-like of shape (n_rows,)
            Labels of any kind, of two classes or more.
        sample_weight : array-like of shape (n_rows,), default=None
            Weights of the rows in the stance losses. Rows of weight 0 are left out altogether.
        X_val, y_val : the same forms as X and y, default=None
            Validation rows, in place of ``validation_fraction``.

        Returns
        -------
        self
        """
        return self._fit(X, y, sample_weight, X_val=X_val, y_val=y_val)

    @property
    def history_(self) -> History:
        check_is_fitted(self)
        return History(self._history)

    def _run_epochs(
        self,
        module: torch.nn.Module,
        task: Task,
        callbacks: list[Any],
        skipped_epochs: int = 0,
        **options: Any,
    ) -> None:
        """Train with `train`'s options. The first `skipped_epochs` are never the best."""
        if task.examples.is_validation.any():
            judging = self.label_roles_, self.monitor, self.patience, skipped_epochs
            callbacks = callbacks + validation_callbacks(*judging)
        callbacks = callbacks + deepcopy(self.callbacks or [])
        self._history, self.best_epoch_ = train(
            module, task, callbacks=callbacks, batch_size=self.batch_size, **options
        )


@parameters
class EmbeddingClassifier(TrainedClassifier):
    """It reads frozen token vectors with BiLSTMs."""

    embeddings: Embeddings | None = None
    hidden_size: Count = 64
    dropout: Fraction = 0.3

    def _fit_embeddings(self, examples: Examples, runtime: Runtime) -> EmbeddedRows:
        """Set `embeddings_`, and return the vectors of all examples."""
        settings = Settings(self.encoder, self.revision, self._wording(), int(self.max_length))
        self.embeddings_ = clone(self.embeddings or ContextualEmbeddings())
        self.embeddings_._validate_params()
        self.embeddings_._fit(examples.training_rows(), settings, runtime)
        return self._read_inputs(examples.rows, runtime)

    def _read_inputs(self, rows: Rows, runtime: Runtime) -> EmbeddedRows:
        return self.embeddings_._embed(rows, runtime)


@parameters
class FineTuningClassifier(TrainedClassifier):
    """Its module's `top` is the trained part of an encoder."""

    trainable_layers: Literal["auto", "all"] | CountOrZero = "auto"
    dropout: Fraction = 0.0
    encoder_dropout: Fraction = 0.0
    max_epochs: Auto | Count = "auto"
    learning_rate: Auto | Positive = "auto"
    head_rate_factor: Positive = 10.0

    def _fine_tune(self, module: Any, task: Task, runtime: Runtime) -> None:
        max_epochs = _AUTO_EPOCHS if isinstance(self.max_epochs, str) else self.max_epochs
        rate = self.learning_rate
        if isinstance(rate, str):
            is_whole = module.top and module.top.config.is_whole
            rate = _AUTO_RATE_OF_WHOLE_ENCODER if is_whole else _AUTO_RATE
        n_steps = max_epochs * math.ceil((~task.examples.is_validation).sum() / self.batch_size)
        self._run_epochs(
            module,
            task,
            [warm_up_and_decay(n_steps)],
            max_epochs=max_epochs,
            learning_rate=rate * self.head_rate_factor,
            other_rates={"top.*": rate},
            runtime=runtime,
        )
