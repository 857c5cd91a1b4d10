"""Transformer baselines with a head that is made for stance."""

from dataclasses import replace

import numpy as np

from skstance._input.roles import opposite_classes, warn_of_roles
from skstance._training.subtasks import can_learn_stt, explain_lost_stt, label_subtasks
from skstance._utils.parameters import NotNegative, parameters
from skstance.baselines._heads import SSR, TAN, Stancy
from skstance.baselines._transformer import Lesson, TransformerClassifier


class TANClassifier(TransformerClassifier):
    """The target-specific attention network (Du et al., 2017), on a transformer.

    Text and topic are encoded apart, and the topic steers attention over the text. It has the
    parameters and attributes of :class:`TransformerClassifier`.

    Examples
    --------
    >>> from skstance.baselines import TANClassifier
    >>> model = TANClassifier(random_state=0)
    """

    _module_class = TAN


class StancyClassifier(TransformerClassifier):
    """Stancy (Popat et al., 2019): a transformer with a consistency loss.

    The vectors of the pair and of the text alone are drawn together for favor and apart for
    against, and their cosine is a feature. It has the parameters and attributes of
    :class:`TransformerClassifier`.

    Examples
    --------
    >>> from skstance.baselines import StancyClassifier
    >>> model = StancyClassifier(random_state=0)
    """

    _module_class = Stancy

    def _prepare(self, lesson: Lesson) -> Lesson:
        if not opposite_classes(self.label_roles_):
            warn_of_roles("The consistency loss needs to know favor from against.")
        targets, roles = lesson.examples.targets.astype(np.float32), np.array(self.label_roles_)
        sides = (targets[:, roles == role].sum(1) for role in ("favor", "against"))
        return replace(lesson, known=tuple(sides))


@parameters
class SSRClassifier(TransformerClassifier):
    """Simplified stance reasoning (Yuan et al., 2022): a transformer with two sub-tasks.

    It learns whether the topic is mentioned and whether there is any stance, where CRAB's text
    branch learns to fail at both. Its other parameters and its attributes are those of
    :class:`TransformerClassifier`.

    Parameters
    ----------
    tmt_weight, stt_weight : float, default=0.1 and 0.2
        As in :class:`~skstance.CRABClassifier`.

    Examples
    --------
    >>> from skstance.baselines import SSRClassifier
    >>> model = SSRClassifier(tmt_weight=0.5)
    """

    tmt_weight: NotNegative = 0.1
    stt_weight: NotNegative = 0.2

    _module_class = SSR

    def _prepare(self, lesson: Lesson) -> Lesson:
        if self.stt_weight:
            warn_of_roles(*explain_lost_stt(self.label_roles_))
        return replace(
            lesson,
            known=tuple(label_subtasks(lesson.examples, self.label_roles_)),
            loss_weights={
                "tmt": self.tmt_weight,
                "stt": self.stt_weight * can_learn_stt(self.label_roles_),
            },
        )
