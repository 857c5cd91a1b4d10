"""Transformer baselines that are trained against a model of the text alone."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax, softmax
from sklearn.utils import Tags

from skstance._input.rows import deal_into_folds
from skstance._training.batches import run_module
from skstance._utils.parameters import NotNegative, parameters
from skstance.baselines._heads import (
    EndToEndProduct,
    LearnedMixin,
    Plain,
    ProductOfExperts,
    TextOnly,
)
from skstance.baselines._transformer import Lesson, TransformerClassifier

_FOLDS = 3


class _Debiased(TransformerClassifier):
    def _consult(self, module_class: type[Plain], lesson: Lesson) -> NDArray[np.float32]:
        """Train a first model with the same settings, and return its log-probabilities."""
        inputs = self._train_module(module_class, lesson)
        return log_softmax(run_module(self.module_, inputs, "logits"), axis=1)

    def _consult_bias(self, lesson: Lesson) -> NDArray[np.float32]:
        """Return a text-only model's log-probabilities, each from a fit without that text.

        On its own training rows it is nearly always right, and would leave nothing to learn.
        """
        examples = lesson.examples
        folds = deal_into_folds(examples.rows.texts, _FOLDS, examples.seed)
        folds[examples.is_validation] = -1
        bias = np.zeros(examples.targets.shape, np.float32)
        for fold in np.unique(folds[folds >= 0]):
            unseen, seen = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
            if not examples.is_validation[seen].all():
                self._train_module(TextOnly, replace(lesson, examples=examples.take(seen)))
                inputs = self._readers.read(examples.rows.take(unseen), lesson.runtime)
                bias[unseen] = run_module(self.module_, inputs, "logits")
        return log_softmax(bias, axis=1)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # Where the text alone tells the stance, these are left with little to learn.
        tags.classifier_tags.poor_score = True
        return tags


@parameters
class PoEClassifier(_Debiased):
    """A product of experts (Clark et al., 2019).

    A text-only model is trained first, in three folds. The main model is then trained in a product
    with it, and predicts alone. Its other parameters and its attributes are those of
    :class:`TransformerClassifier`.

    Parameters
    ----------
    bias_weight : float, default=0.25
        The power to which the text-only model's probabilities are raised. 1 is the published
        product, which leaves little to learn where the text alone tells most of the stance.

    Examples
    --------
    >>> from skstance.baselines import PoEClassifier
    >>> model = PoEClassifier(random_state=0)
    """

    bias_weight: NotNegative = 0.25

    _module_class: ClassVar[type[Plain]] = ProductOfExperts

    def _prepare(self, lesson: Lesson) -> Lesson:
        return replace(lesson, known=(self.bias_weight * self._consult_bias(lesson),))


@parameters
class LMHClassifier(PoEClassifier):
    """Learned-Mixin+H (Clark et al., 2019): a product of experts with learned trust in the bias.

    Its other parameters and its attributes are those of :class:`TransformerClassifier`.

    Parameters
    ----------
    bias_weight : float, default=0.25
        The most trust that the text-only model can get, as a power of its probabilities.
    entropy_weight : float, default=0.03
        The weight of the penalty that keeps the model from ignoring the text-only model.

    Examples
    --------
    >>> from skstance.baselines import LMHClassifier
    >>> model = LMHClassifier(entropy_weight=0.1)
    """

    entropy_weight: NotNegative = 0.03

    _module_class = LearnedMixin

    def _prepare(self, lesson: Lesson) -> Lesson:
        return replace(super()._prepare(lesson), loss_weights={"entropy": self.entropy_weight})


class EndToEndPoEClassifier(_Debiased):
    """A product of experts that trains both at once (Karimi Mahabadi et al., 2020).

    The text-only expert is a head on the same encoder, and does not train it. It has the
    parameters and attributes of :class:`TransformerClassifier`.

    Examples
    --------
    >>> from skstance.baselines import EndToEndPoEClassifier
    >>> model = EndToEndPoEClassifier(random_state=0)
    """

    _module_class = EndToEndProduct


class ConfRegClassifier(_Debiased):
    """Confidence regularisation (Utama et al., 2020).

    The model learns from a plain teacher's probabilities, flattened on the rows that a text-only
    model gets right. So three models are trained, and one is kept. It has the parameters and
    attributes of :class:`TransformerClassifier`.

    Examples
    --------
    >>> from skstance.baselines import ConfRegClassifier
    >>> model = ConfRegClassifier(random_state=0)
    """

    def _prepare(self, lesson: Lesson) -> Lesson:
        examples = lesson.examples
        biased, teacher = (self._consult(one, lesson) for one in (TextOnly, Plain))
        bias_weight = (np.exp(biased) * examples.targets).sum(1, keepdims=True)
        flattened = softmax((1 - bias_weight) * teacher, axis=1)
        targets = np.where(examples.is_validation[:, None], examples.targets, flattened)
        return replace(lesson, examples=replace(examples, targets=targets))
