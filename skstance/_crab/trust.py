"""How far a network that starts from the head may move away from it."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from skstance._crab.module import CRAB
from skstance._crab.starting_weights import Sample
from skstance._encoder.readers import ViewedRows
from skstance._stance_head.correction import trust_a_network
from skstance._stance_head.head import LEAST_TRUST, measure_trust
from skstance._training.batches import run_module
from skstance._training.calibration import calibrated_loss
from skstance._training.examples import Examples, weigh_rows


class Weights(NamedTuple):
    layers: list[Tensor]
    branches: list[Tensor]


# The branches' share where the linear model is about as good as the network. The layers' share is
# not cut, since they hold what was learned of negation. Chosen on SemEval's training rows.
_CAUTIOUS_SHARE = 0.3


def overrule_head(module: CRAB, sample: Sample) -> Sample:
    """Training can undo a head that is a little too sure, but not one that labels contradict."""
    if not module.head or (trust := measure_trust(sample.priors, *sample.lesson)) > LEAST_TRUST:
        return sample
    module.head.role_of_class *= trust
    return sample._replace(priors=trust * sample.priors)


def copy_weights(module: CRAB) -> Weights:
    groups = module.list_layer_weights(), module.list_branch_weights()
    return Weights(*([weight.detach().clone() for weight in group] for group in groups))


def fit_correction(module: CRAB, sample: Sample, examples: Examples, is_weighted: bool) -> None:
    """Fit the linear model that `ZeroShotClassifier` would, on the untouched encoder."""
    if not (module.head and module.correction and sample.features):
        return
    # Reworded copies come after these examples.
    given = np.flatnonzero(sample.rows.numpy() < len(examples.rows))
    rows = sample.rows.numpy()[given]
    # The class shares of a few labels are mostly chance.
    weights = weigh_rows(examples, rows, None if is_weighted else "topic_balanced")
    module.correction.fit(module.head, sample.features.take(given), examples.targets[rows], weights)


def keep_a_share(module: CRAB, start: Weights, inputs: ViewedRows, examples: Examples) -> None:
    """Keep only part of what training did to the weights, and more of it from more labels.

    Between a network's start and its end lie weights that are better than both (Wortsman et al.,
    2022). The rest of the say goes to the head's linear correction, so that with few labels this is
    `ZeroShotClassifier`.
    """
    end = copy_weights(module)
    corrections = [*module.correction.parameters()] if module.correction else []
    fitted = [weight.clone() for weight in corrections]
    rows = np.flatnonzero(examples.is_validation)

    def keep_of_branches(share: float) -> None:
        _move(module.list_branch_weights(), start.branches, end.branches, share)
        for weight, whole in zip(corrections, fitted, strict=True):
            weight.data = (1 - share) * whole

    def try_out(share: float) -> float:
        keep_of_branches(share)
        logits = run_module(module, inputs, "logits", torch.from_numpy(rows))
        return calibrated_loss(logits, examples.labels[rows], examples.weights[rows])

    bold = trust_a_network(examples)
    _move(module.list_layer_weights(), start.layers, end.layers, bold)
    if module.top:
        module.top.forget_fast_copy()
    keep_of_branches(min(min(bold, _CAUTIOUS_SHARE), bold, key=try_out) if len(rows) else bold)


def _move(weights: list[Tensor], starts: list[Tensor], ends: list[Tensor], share: float) -> None:
    for weight, start, end in zip(weights, starts, ends, strict=True):
        weight.data = start.lerp(end, share)
