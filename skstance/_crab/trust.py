"""How far a network that starts from the head may move away from it."""

import numpy as np
from torch import Tensor

from skstance._crab.module import CRAB
from skstance._crab.starting_weights import Sample
from skstance._stance_head.correction import trust_a_network
from skstance._stance_head.head import LEAST_TRUST, measure_trust
from skstance._training.examples import Examples, weigh_rows


def overrule_head(module: CRAB, sample: Sample) -> Sample:
    """Training can undo a head that is a little too sure, but not one that labels contradict."""
    if not module.head or (trust := measure_trust(sample.priors, *sample.lesson)) > LEAST_TRUST:
        return sample
    module.head.role_of_class *= trust
    return sample._replace(priors=trust * sample.priors)


def keep_a_share(
    module: CRAB, starts: list[Tensor], sample: Sample, examples: Examples, is_weighted: bool
) -> None:
    """Keep only part of what training did to the weights, and more of it from more labels.

    Between a network's start and its end lie weights that are better than both (Wortsman et al.,
    2022). The rest of the say goes to the head's linear correction, so that with few labels this is
    `ZeroShotClassifier`.
    """
    # Where the head is no guide, the labels are all there is.
    if not (module.head and module.correction and sample.features and module.head.is_trusted):
        return
    share = trust_a_network(examples)
    for weight, start in zip(module.list_answering_weights(), starts, strict=True):
        weight.data = start.lerp(weight.data, share)

    # Reworded copies come after these examples.
    given = np.flatnonzero(sample.rows.numpy() < len(examples.rows))
    rows = sample.rows.numpy()[given]
    # The class shares of a few labels are mostly chance.
    weights = weigh_rows(examples, rows, None if is_weighted else "topic_balanced")
    module.correction.fit(module.head, sample.features.take(given), examples.targets[rows], weights)
    module.correction.scale(1 - share)
