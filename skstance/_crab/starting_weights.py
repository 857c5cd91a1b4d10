"""Fitting CRAB's heads to the encoder as it is, before the encoder is fine-tuned.

Behind a random head, the first steps would distort what the encoder knows (Kumar et al., 2022).
"""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from skstance._crab.module import CRAB
from skstance._encoder.readers import ViewedRows
from skstance._encoder.runtime import CPU
from skstance._nn.standardize import find_center_and_scale
from skstance._stance_head.correction import MOST_ROWS, Features
from skstance._training.batches import run_fields
from skstance._training.convex import fit_logistic
from skstance._training.examples import Examples


class Sample(NamedTuple):
    """Labelled rows, as the untouched encoder and the stance head see them."""

    rows: torch.Tensor
    pairs: torch.Tensor
    priors: torch.Tensor
    lesson: tuple[NDArray[np.float64], NDArray[np.float64]]  # targets and weights
    features: Features | None  # with a stance head


def read_sample(module: CRAB, inputs: ViewedRows, examples: Examples) -> Sample:
    rows = examples.labeled_training_rows()
    chosen = torch.from_numpy(rows)[torch.randperm(len(rows))[:MOST_ROWS]]
    names = ["pair_vectors", "priors", *(Features._fields if module.head else ())]
    pairs, priors, *parts = map(torch.from_numpy, run_fields(module.eval(), inputs, names, chosen))
    lesson = examples.targets[chosen.numpy()], examples.weights[chosen.numpy()]
    return Sample(chosen, pairs, priors, lesson, Features(*parts) if parts else None)


def start_topic_branch(module: CRAB, inputs: ViewedRows, examples: Examples) -> None:
    """Set each topic's scores to the logarithms of its smoothed class shares."""
    rows = examples.labeled_training_rows()
    counts = np.ones(module.topic_branch.shape)
    weighted = examples.weights[rows, None] * examples.targets[rows]
    np.add.at(counts, inputs.topic_ids.numpy()[rows], weighted)
    scores = torch.from_numpy(np.log(counts))
    module.topic_branch.data.copy_(scores - scores.mean(1, keepdim=True))


def start_combined_branch(module: CRAB, inputs: ViewedRows, sample: Sample) -> None:
    """Fit the combined branch as a logistic regression with a unit penalty."""
    chosen, pairs, priors, lesson, _ = sample
    ids, sentences = inputs.topic_ids[chosen], [pairs, None]
    if module.config.text_size:
        sentences = [inputs.views[name].take(chosen, CPU)[0][:, 0] for name in ("text", "topic")]
    features = pairs, *sentences, ids

    branch, offsets = module.combined_branch, module.topic_branch.detach()[ids] + priors
    branch.center, branch.scale = find_center_and_scale(pairs)
    penalized = branch.weight, branch.similarity, branch.slopes
    fit_logistic(lambda: offsets + branch(*features), *lesson, branch.parameters(), penalized)
