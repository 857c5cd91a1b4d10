"""What the classifiers that hold a torch module share."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
import torch
from joblib import Memory
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted
from skorch.history import History

from skstance._base.classifier import ROWS_PER_CHUNK, Learner
from skstance._base.context import CONTEXT_RULE, ContextRule
from skstance._base.windows import JOINING, Joining, WindowRule, Windows
from skstance._encoder.encoder import Encoder
from skstance._encoder.loading import CHECKED_IN_INT8, choose_encoder, load_encoder
from skstance._encoder.reader import Reader
from skstance._encoder.readers import Readers
from skstance._encoder.ruler import Ruler
from skstance._encoder.runtime import Runtime, turn_on
from skstance._input.roles import DEFAULT_LABELS, lacks_a_side, opposite_classes
from skstance._input.rows import Rows
from skstance._language.detection import read_language
from skstance._language.wording import DEFAULT_TEXT_TEMPLATE, Wording
from skstance._training.batches import Inputs, run_fields
from skstance._training.callbacks import validation_callbacks, warm_up_and_decay
from skstance._training.examples import UNLABELED, Examples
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
    TopicForm,
    parameters,
)
from skstance.embeddings import ContextualEmbeddings
from skstance.embeddings._base import EmbeddedRows, Embeddings, Settings

_ROWS_FOR_JOINING = 200
_MOST_TOPICS_DESCRIBED = 100
_AUTO_EPOCHS = 2
_AUTO_RATE, _AUTO_RATE_OF_WHOLE_ENCODER = 1e-4, 3e-5


@parameters
class ModuleClassifier(Learner):
    """Its `_train` sets `module_` and, unless it reads rows in its own way, `_readers`."""

    language: str = "auto"
    encoder: NameOrPath = "auto"
    revision: str | None = None
    template: Template = "auto"
    text_template: str = DEFAULT_TEXT_TEMPLATE
    topic_form: TopicForm = "auto"
    max_length: Count = 256
    max_windows: Count = 64
    device: str = "auto"
    precision: Literal["auto", "float32", "bfloat16", "int8"] = "auto"
    memory: NameOrPath | Memory | None = None

    _module_class: ClassVar[type[Any]]
    # Whether precision="auto" may mean int8. Models of format 1 never had it.
    _may_quantize = False

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls._parts = cls._parts | {
            "module_": getattr(cls, "_module_class", None),
            "_readers": Readers,
            "_windows": WindowRule | None,
            "_context": ContextRule | None,
        }

    @abstractmethod
    def _train(self, examples: Examples, runtime: Runtime) -> None: ...

    def _name_classes(self, y: Any) -> Mapping[str, Any] | None:
        """A stance head finds a side all the same where a few labels have none of it."""
        if (
            y is None
            or self.label_roles is not None
            or not self._wants_head()
            or not lacks_a_side(y)
        ):
            return None
        encoder = None if self.encoder == "auto" else choose_encoder(self.encoder, "en")
        has_head = encoder is None or load_encoder(encoder, self.revision).reads_entailment
        return DEFAULT_LABELS if has_head else None

    def _wants_head(self) -> bool:
        return False

    def _has_head(self) -> bool:
        return False

    def _reads_context(self) -> bool:
        return self._context is not None

    def _learn(self, examples: Examples) -> None:
        self.language_ = read_language(self.language, (examples.rows or examples.given).texts)
        self.encoder_ = choose_encoder(self.encoder, self.language_)
        self._n_labels = len(examples.labeled_training_rows())
        self._may_quantize = self.encoder_ in CHECKED_IN_INT8
        runtime = self._resolve_runtime(cpu_will_do=False)
        self._windows = WindowRule(self._make_ruler(), int(self.max_windows), JOINING)
        windows = self._windows.split(examples.rows)
        with turn_on(runtime.device):
            self._train(examples.in_windows(*windows) if windows else examples, runtime)
        joining = JOINING if self._has_head() else replace(JOINING, doubt=0.0)
        if windows:
            joining = self._fit_joining(joining, windows, examples.labels)
        self._windows = replace(self._windows, joining=joining)
        can_compose = self._has_head() and opposite_classes(self.label_roles_)
        self._context = CONTEXT_RULE if can_compose else None

    def _fit_joining(self, joining: Joining, windows: Windows, labels: NDArray[np.intp]) -> Joining:
        long = np.flatnonzero((np.bincount(windows.origins) > 1) & (labels != UNLABELED))
        if not len(long):
            return joining
        chosen = np.sort(np.random.default_rng(0).permutation(long)[:_ROWS_FOR_JOINING])
        at = np.flatnonzero(np.isin(windows.origins, chosen))
        (logits,) = self._run_once(windows.rows.take(at), ["logits"])
        origins = np.searchsorted(chosen, windows.origins[at])
        return joining.fit(logits, origins, self.label_roles_, labels[chosen])

    def _run(self, rows: Rows, field: str) -> NDArray[np.float32]:
        output = self._run_in_windows(rows, field)
        if field != "logits" or not self._context or not any(rows.contexts or ()):
            return output
        roles, ruler = self.label_roles_, self._windows.ruler
        return self._context.apply(output, rows, self._run_in_windows, roles, ruler)

    def _run_in_windows(self, rows: Rows, field: str = "logits") -> NDArray[np.float32]:
        if not self._windows or not (windows := self._windows.split(rows)):
            return self._run_once(rows, [field])[0]
        # A chunk of long texts has many times the windows.
        starts = range(0, len(windows.rows), ROWS_PER_CHUNK)
        chunks = [
            windows.rows.take(range(at, min(at + ROWS_PER_CHUNK, starts.stop))) for at in starts
        ]
        fields = ["logits"] if field == "logits" else ["logits", field]
        parts = [self._run_once(chunk, fields) for chunk in chunks]
        logits, *others = map(np.concatenate, zip(*parts, strict=True))
        other = others[0] if others else None
        return self._windows.joining.join(logits, windows.origins, self.label_roles_, other)

    def _run_once(self, rows: Rows, fields: list[str]) -> list[NDArray[np.float32]]:
        runtime = self._resolve_runtime(cpu_will_do=True)
        with turn_on(runtime.device):
            return run_fields(self.module_, self._read_inputs(rows, runtime), fields)

    def _describe(self) -> dict[str, Any]:
        runtime, embeddings = self._resolve_runtime(cpu_will_do=True), vars(self).get("embeddings_")
        if readers := vars(self).get("_readers"):
            main, sentence, wording = (
                readers.main,
                readers.sentence,
                next(iter(readers.views.values())).wording,
            )
        else:
            main, wording = (
                getattr(embeddings, "_reader", None),
                getattr(embeddings, "wording_", None),
            )
            sentence = getattr(vars(self).get("_prior"), "sentence", None)
        is_int8 = main and main.encoder.is_quantized(runtime)
        found = {
            "precision": "int8" if is_int8 else str(runtime.dtype).removeprefix("torch."),
            "device": runtime.device.type,
            "n_labels": vars(self).get("_n_labels"),
        }
        if hasattr(source := embeddings or self, "revision_"):
            found |= {"encoder": self.encoder_, "revision": source.revision_}
        if sentence:
            name = self._name_sentence_encoder(vars(self)["text_encoder"])
            found |= {"text_encoder": name, "text_revision": sentence.encoder.revision}
        if wording:
            templates = {"text": wording.text, "phrase": wording.name, "claim": wording.claim}
            topics = (self._reading.spellings or self.topics_)[:_MOST_TOPICS_DESCRIBED]
            hypotheses = zip(topics, wording.write_hypotheses(topics), strict=True)
            found |= {"templates": templates, "hypotheses": dict(hypotheses)}
        return found

    def _resolve_runtime(self, cpu_will_do: bool) -> Runtime:
        settings = self.device, self.precision, self.memory, self.verbose
        return Runtime.resolve(*settings, cpu_will_do, self._may_quantize)

    def _read_inputs(self, rows: Rows, runtime: Runtime) -> Inputs:
        return self._readers.read(rows, runtime)

    def _load_encoder(self) -> Encoder:
        return load_encoder(self.encoder_, self.revision)

    def _load_sentence_reader(self, name: NameOrPath | None, revision: str | None) -> Reader | None:
        if name is None:
            return None
        name = self._name_sentence_encoder(name)
        return Reader.of(load_encoder(name, revision), self.max_length)

    def _name_sentence_encoder(self, name: NameOrPath) -> str:
        return choose_encoder("auto-small" if name == "auto" else name, self.language_ or "en")

    def _wording(self, template: Template | None = None) -> Wording:
        template, is_english = template or self.template, self.language_ == "en"
        return Wording.read(template, self.text_template, self.topic_form, is_english)

    def _make_ruler(self) -> Ruler:
        wording = self._wording()
        return Ruler.for_pairs(self._load_encoder(), self.max_length, [wording])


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

    def _describe_embeddings(self) -> tuple[Embeddings, Settings]:
        embeddings = clone(self.embeddings or ContextualEmbeddings())
        embeddings._validate_params()
        sizes = int(self.max_length), self._wants_head()
        return embeddings, Settings(self.encoder_, self.revision, self._wording(), *sizes)

    def _make_ruler(self) -> Ruler:
        embeddings, settings = self._describe_embeddings()
        return embeddings._make_ruler(settings)

    def _fit_embeddings(self, examples: Examples, runtime: Runtime) -> EmbeddedRows:
        """Set `embeddings_`, and return the vectors of all examples."""
        self.embeddings_, settings = self._describe_embeddings()
        self.embeddings_._fit(examples.training_rows(), settings, runtime)
        return self.embeddings_._embed(examples.rows, runtime)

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
