"""Baselines that read TOAD's token vectors with conditional BiLSTMs."""

from typing import ClassVar

import torch

from skstance._base.neural import EmbeddingClassifier
from skstance._encoder.reproducibility import seeded
from skstance._encoder.runtime import Runtime
from skstance._training.examples import Examples
from skstance._training.net import Step, Task
from skstance._utils.parameters import (
    Count,
    Fraction,
    Monitor,
    Positive,
    parameters,
)
from skstance.baselines._lstms import BiCond, CrossNet, Recurrent, RecurrentConfig


@parameters
class BiCondClassifier(EmbeddingClassifier):
    """Bidirectional conditional encoding (Augenstein et al., 2016).

    A BiLSTM reads the topic, and its final state starts one that reads the text. By default it
    reads the same frozen states as TOAD; the papers used ``embeddings=WordVectors(glove_file)``.

    Parameters
    ----------
    embeddings, language, encoder, revision, template, text_template, topic_form
        How rows become vectors, as in :class:`~skstance.TOADClassifier`.
    max_length, max_windows, topic, preprocessor
        As in :class:`~skstance.TOADClassifier`.
    hidden_size, dropout, label_roles, class_weight
        As in :class:`~skstance.TOADClassifier`, but by default the classes are not weighted.
    max_epochs, learning_rate, batch_size, validation_fraction, monitor, patience, callbacks
        As in :class:`~skstance.TOADClassifier`, but the rate is constant.
    device, precision, memory, random_state, verbose
        As in :class:`~skstance.TOADClassifier`.

    Attributes
    ----------
    classes_, label_roles_, topics_, history_, best_epoch_, embeddings_, preprocessor_, module_
        As in :class:`~skstance.TOADClassifier`.

    Examples
    --------
    >>> from skstance.baselines import BiCondClassifier
    >>> from skstance.embeddings import WordVectors
    >>> model = BiCondClassifier(embeddings=WordVectors("glove.twitter.27B.100d.txt"))
    """

    max_epochs: Count = 20
    learning_rate: Positive = 3e-3
    validation_fraction: Fraction | None = 0.15
    monitor: Monitor = "f_avg"
    patience: Count | None = 3

    _module_class: ClassVar[type[Recurrent]] = BiCond

    def _train(self, examples: Examples, runtime: Runtime) -> None:
        def losses(step: Step) -> dict[str, torch.Tensor]:
            return {"stance": step.stance_loss(step.output.logits)}

        inputs = self._fit_embeddings(examples, runtime)
        sizes = inputs.n_features, len(self.classes_), int(self.hidden_size)
        with seeded(examples.seed, runtime.device):
            self.module_ = self._module_class(RecurrentConfig(*sizes, self.dropout))
            self._run_epochs(
                self.module_,
                Task(examples, inputs, losses),
                [],
                max_epochs=self.max_epochs,
                learning_rate=self.learning_rate,
                runtime=runtime,
            )


class CrossNetClassifier(BiCondClassifier):
    """CrossNet (Xu et al., 2018): BiCond with self-attention over the text.

    It has the parameters and attributes of :class:`BiCondClassifier`.

    Examples
    --------
    >>> from skstance.baselines import CrossNetClassifier
    >>> model = CrossNetClassifier(random_state=0)
    """

    _module_class = CrossNet
