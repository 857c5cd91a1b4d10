"""A fine-tuned transformer, which the other transformer baselines extend."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

import numpy as np
import torch
from numpy.typing import NDArray

from skstance._base.neural import FineTuningClassifier
from skstance._encoder.layers import divide_encoder
from skstance._encoder.loading import BERT_BASE
from skstance._encoder.readers import Readers, View, ViewedRows
from skstance._encoder.reproducibility import seeded
from skstance._encoder.runtime import Runtime
from skstance._encoder.top import TopConfig, start_training
from skstance._input.rows import Rows
from skstance._training.examples import Examples
from skstance._training.net import Step, Task
from skstance._utils.parameters import (
    Auto,
    Count,
    CountOrZero,
    Fraction,
    Monitor,
    NameOrPath,
    Template,
    UnseenTopics,
    parameters,
)
from skstance.baselines._hashing import NGramShare
from skstance.baselines._heads import HeadConfig, Plain, TextOnly


@dataclass(frozen=True)
class Lesson:
    """What one module is trained on."""

    examples: Examples
    runtime: Runtime
    # Arrays with a value for each row, which the module's `losses` takes.
    known: tuple[NDArray[Any], ...] = ()
    # Factors on the terms of the loss; 1 for those not named.
    loss_weights: dict[str, float] | None = None


@parameters
class TransformerClassifier(FineTuningClassifier):
    """A linear layer on a fine-tuned transformer that reads the text and topic as a pair.

    This is "BERT" in the TOAD paper and "BERT_wt" in the CRAB paper.

    Parameters
    ----------
    encoder : str or path, default="google-bert/bert-base-uncased"
        A Hugging Face encoder, by name or folder. Its own code is never run.
    revision, trainable_layers, dropout, encoder_dropout, learning_rate, head_rate_factor
        As in :class:`~skstance.CRABClassifier`, but by default the whole encoder is trained.
    language, template, text_template, topic_form, max_length, max_windows
        As in :class:`~skstance.TOADClassifier`, but by default text and topic are read bare.
    topic, preprocessor, label_roles, class_weight, unseen_topics
        As in :class:`~skstance.TOADClassifier`.
    max_epochs, batch_size, validation_fraction, monitor, patience, callbacks
        As in :class:`~skstance.CRABClassifier`. Validation rows serve only to pick the epoch.
    ngram_weight : float, default=0
        The share of the logits that comes from a ridge regression on word and character n-grams.
    device, precision, memory, random_state, verbose
        As in :class:`~skstance.TOADClassifier`.

    Attributes
    ----------
    classes_, label_roles_, topics_, revision_, history_, best_epoch_, preprocessor_, module_
        As in :class:`~skstance.CRABClassifier`, with every training topic in ``topics_``.

    Examples
    --------
    >>> from skstance.baselines import TransformerClassifier
    >>> model = TransformerClassifier(encoder="sentence-transformers/all-MiniLM-L6-v2")
    """

    encoder: NameOrPath = BERT_BASE
    unseen_topics: UnseenTopics = "answer"
    trainable_layers: Literal["auto", "all"] | CountOrZero = "all"
    template: Template = "{topic}"
    text_template: str = "{text}"
    dropout: Fraction = 0.1
    encoder_dropout: Fraction = 0.1
    max_epochs: Auto | Count = 3
    batch_size: Count = 16
    validation_fraction: Fraction | None = 0.15
    monitor: Monitor = "f_avg"
    ngram_weight: Fraction = 0.0

    _module_class: ClassVar[type[Plain]] = Plain
    _parts: ClassVar = FineTuningClassifier._parts | {"_ngram_share": NGramShare | None}

    def _train(self, examples: Examples, runtime: Runtime) -> None:
        self._train_module(self._module_class, self._prepare(Lesson(examples, runtime)))
        share = self.ngram_weight
        self._ngram_share = NGramShare.fit(examples, share) if share else None

    def _run_once(self, rows: Rows, fields: list[str]) -> list[NDArray[np.float32]]:
        outputs, share = super()._run_once(rows, fields), self._ngram_share
        return [
            share.blend(output, rows) if share and field == "logits" else output
            for field, output in zip(fields, outputs, strict=True)
        ]

    def _shift_logits(self, offsets: NDArray[np.float64]) -> None:
        own_share = 1 - (self._ngram_share.share if self._ngram_share else 0)
        self.module_.classifier.bias.data += torch.from_numpy(offsets / own_share)

    def _prepare(self, lesson: Lesson) -> Lesson:
        """Add what a subclass's losses need."""
        return lesson

    def _train_module(self, module_class: type[Plain], lesson: Lesson) -> ViewedRows:
        """Set `module_` and `_readers`, and return the examples as they were read."""
        examples, runtime, all_tokens = (
            lesson.examples,
            lesson.runtime,
            module_class.reads_all_tokens,
        )
        views = {str(sides): View(sides, self._wording(), False) for sides in module_class.views}
        encoder = self._load_encoder()
        reader, top = divide_encoder(encoder, self.trainable_layers, self.max_length)
        if all_tokens and top is None:
            reader = replace(reader, gives="states")
        self._readers, self.revision_ = Readers(reader, None, views, []), encoder.revision
        inputs = self._readers.read(examples.rows, runtime)
        top_config = TopConfig.describe(top, reader, self.encoder_dropout, all_tokens)

        def losses(step: Step) -> dict[str, torch.Tensor]:
            known = (torch.from_numpy(one)[step.rows].to(runtime.device) for one in lesson.known)
            terms = module.losses(step.output, step.stance_loss, *known)
            return {name: (lesson.loss_weights or {}).get(name, 1) * terms[name] for name in terms}

        with seeded(examples.seed, runtime.device):
            config = HeadConfig(top_config, encoder.width, len(self.classes_), self.dropout)
            self.module_ = module = module_class(config)
            if module.top and top:
                module.top.load_pretrained(top)
            with start_training(module.top, runtime, inputs.views.values()):
                self._fine_tune(module, Task(examples, inputs, losses), runtime)
        return inputs


class TextOnlyClassifier(TransformerClassifier):
    """A fine-tuned transformer that is not shown the topic: "BERT_nt" in the CRAB paper.

    Its score tells how far a data set can be solved by bias. It has the parameters and attributes
    of :class:`TransformerClassifier`.

    Examples
    --------
    >>> from skstance.baselines import TextOnlyClassifier
    >>> model = TextOnlyClassifier(random_state=0)
    """

    _module_class = TextOnly
