"""How far a network that starts from the head may move away from it."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from skstance._crab.module import CRAB
from skstance._crab.starting_weights import Sample
from skstance._stance_head.head import LEAST_TRUST, measure_trust
from skstance._training.examples import Examples

# With so many labels, half of what they teach is kept. Chosen on the dev sets.
_LABELS_FOR_HALF = 200


def overrule_head(module: CRAB, sample: Sample) -> Sample:
    """Training can undo a head that is a little too sure, but not one that labels contradict."""
    if not module.head or (trust := measure_trust(sample.priors, *sample.lesson)) > LEAST_TRUST:
        return sample
    module.head.role_of_class *= trust
    return sample._replace(priors=trust * sample.priors)


@contextmanager
def keeping_a_share(module: CRAB, examples: Examples) -> Iterator[None]:
    """Keep only part of what the weights learn meanwhile, and more of it from more labels.

    A network fits a few labels perfectly, by accident. Between its start and its end lie weights
    that are better than both (Wortsman et al., 2022).
    """
    if module.head is None:
        yield
        return
    starts = [weight.detach().clone() for weight in module.list_answering_weights()]
    yield
    # Where the head is no guide, the labels are all there is.
    if not module.head.is_trusted:
        return
    n_labels = len(np.unique(examples.origins[examples.labeled_training_rows()]))
    # Listed anew, since a move to another device may have replaced them.
    for weight, start in zip(module.list_answering_weights(), starts, strict=True):
        weight.data = start.lerp(weight.data, n_labels / (n_labels + _LABELS_FOR_HALF))
