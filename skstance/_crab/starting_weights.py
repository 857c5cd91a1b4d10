"""Fitting CRAB's heads to the encoder as it is, before the encoder is fine-tuned.

Behind a random head, the first steps would distort what the encoder knows (Kumar et al., 2022).
"""

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from skstance._crab.inputs import CRABInputs
from skstance._encoder.runtime import Runtime
from skstance._modules.crab import CRAB
from skstance._reproducibility import on_one_thread
from skstance._training.batches import run_module
from skstance._training.examples import Examples

_MAX_ROWS = 8192
_MIN_SCALE = 0.1


def start_topic_branch(module: CRAB, inputs: CRABInputs, examples: Examples) -> None:
    """Set each topic's scores to the logarithms of its smoothed class shares."""
    rows = examples.labeled_training_rows()
    counts = np.ones(module.topic_branch.shape)
    np.add.at(
        counts, (inputs.topic_ids.numpy()[rows], examples.labels[rows]), examples.weights[rows]
    )
    scores = torch.from_numpy(np.log(counts))
    module.topic_branch.data.copy_(scores - scores.mean(1, keepdim=True))


def start_combined_branch(
    module: CRAB, inputs: CRABInputs, examples: Examples, runtime: Runtime
) -> None:
    """Fit the combined branch as a logistic regression with a unit penalty."""
    rows = examples.labeled_training_rows()
    chosen = torch.from_numpy(rows)[torch.randperm(len(rows))[:_MAX_ROWS]]
    pairs = torch.from_numpy(run_module(module.eval(), inputs, "pair_vectors", runtime, chosen))
    topics, ids = inputs.topic_vectors, inputs.topic_ids[chosen]
    texts = pairs if topics is None else inputs.texts.take(chosen, pairs.device)[0][:, 0]
    features = pairs, texts, None if topics is None else topics[chosen], ids
    labels = torch.from_numpy(examples.labels)[chosen]
    weights = torch.from_numpy(examples.weights)[chosen].float()

    branch, offsets = module.combined_branch, module.topic_branch.detach()[ids]
    branch.center.copy_(pairs.mean(0))
    # The floor is for rows that are all alike, whose differences are only rounding.
    branch.scale.copy_(pairs.var(0).sum().sqrt().clamp(min=_MIN_SCALE * pairs.mean(0).norm()))
    optimizer = torch.optim.LBFGS(
        branch.parameters(), max_iter=100, history_size=10, line_search_fn="strong_wolfe"
    )

    def objective() -> torch.Tensor:
        optimizer.zero_grad()
        errors = cross_entropy(offsets + branch(*features), labels, reduction="none")
        penalized = branch.weight, branch.similarity, branch.slopes
        loss = (errors @ weights + sum(one.square().sum() for one in penalized) / 2) / len(labels)
        loss.backward()
        return loss

    with on_one_thread():
        optimizer.step(objective)
    optimizer.zero_grad()
