from dataclasses import replace

import pytest
import torch
from torch.nn.functional import cross_entropy

from skstance._crab.module import CRAB, GAINS, CRABConfig
from skstance._encoder.readers import ViewBatch

CONFIG = CRABConfig(
    head=None,
    correction=None,
    top=None,
    pair_size=6,
    text_size=5,
    n_classes=3,
    n_topics=3,
    hidden_size=8,
    dropout=0.0,
    text_branch=True,
    gradient_reversal=True,
    fused_weight=1.0,
    tmt_weight=0.1,
    stt_weight=0.2,
    direct_effect_weight=1.0,
    topic_effect_weight=0.0,
    gains=GAINS,
)
LABELS = torch.tensor([0, 1, 2, 1])
TARGETS = {"tmt": torch.tensor([1, 0, 0, 1]), "stt": torch.tensor([1, 1, 0, 1])}


def build(**changes):
    torch.manual_seed(0)
    module = CRAB(replace(CONFIG, **changes))
    for parameter in module.parameters():
        torch.nn.init.normal_(parameter)
    return module


@pytest.fixture
def batch():
    torch.manual_seed(1)
    sizes, mask = {"pair": 6, "text": 5, "topic": 5}, torch.ones(4, 1, dtype=bool)
    views = {name: (torch.randn(4, 1, size), mask) for name, size in sizes.items()}
    return ViewBatch(views, {}, torch.tensor([1, 2, 0, 1]), None, None)


def losses_of(module, batch):
    return module.losses(module(batch), lambda z: cross_entropy(z, LABELS), *TARGETS.values())


def updated_by(loss, module):
    names, parameters = zip(*module.named_parameters(), strict=True)
    gradients = torch.autograd.grad(loss, parameters, retain_graph=True, materialize_grads=True)
    return {name.split(".")[0] for name, one in zip(names, gradients, strict=True) if one.any()}


def test_the_logits_are_the_total_indirect_effect_of_equation_15(batch):
    module = build()
    output, void = module(batch), module.no_treatment
    factual = (output.text_scores + output.topic_scores + output.combined_scores).sigmoid().log()
    text_only = (output.text_scores + 2 * void).sigmoid().log()
    nothing = (3 * void).sigmoid().log()
    torch.testing.assert_close(output.logits, factual - text_only)
    torch.testing.assert_close(output.effects[:, 0], factual - nothing)
    torch.testing.assert_close(output.effects[:, 1], text_only - nothing)
    topic_only = (output.topic_scores + 2 * void).sigmoid().log()
    torch.testing.assert_close(output.effects[:, 2], topic_only - nothing)


def test_only_the_kl_term_updates_the_constant_and_it_updates_nothing_else(batch):
    module = build()
    losses = losses_of(module, batch)
    assert updated_by(losses.pop("kl"), module) == {"no_treatment"}
    everything = {name.split(".")[0] for name, _ in module.named_parameters()}
    assert updated_by(sum(losses.values()), module) == everything - {"no_treatment"}


def test_the_kl_term_is_equation_14(batch):
    module = build()
    effects = module(batch).effects
    expected = cross_entropy(effects[:, 1], effects[:, 0].softmax(-1)) / 3
    torch.testing.assert_close(losses_of(module, batch)["kl"], expected)


@pytest.mark.parametrize(("task", "weight"), [("tmt", 0.1), ("stt", 0.2)])
@pytest.mark.parametrize("reversal", [True, False])
def test_a_sub_task_trains_its_head_and_pushes_the_text_branch_back(batch, task, weight, reversal):
    module = build(gradient_reversal=reversal)
    head, loss = getattr(module, f"{task}_head"), losses_of(module, batch)[task]
    assert updated_by(loss, module) == {f"{task}_head", "text_layer"}
    plain = cross_entropy(head(module(batch).text_representation), TARGETS[task])
    weights = head[0].weight, module.text_layer[1].weight
    of_head, of_text = torch.autograd.grad(plain, weights)
    expected = weight * of_head, (-weight if reversal else weight) * of_text
    torch.testing.assert_close(torch.autograd.grad(loss, weights), expected)


@pytest.mark.parametrize(
    ("change", "dropped"),
    [
        ({"tmt_weight": 0}, {"tmt"}),
        ({"stt_weight": 0}, {"stt"}),
        ({"text_branch": False}, {"text", "fused", "tmt", "stt", "kl"}),
    ],
)
def test_each_ablation_drops_its_terms(batch, change, dropped):
    assert set(losses_of(build(), batch)) - set(losses_of(build(**change), batch)) == dropped


def test_a_topic_without_parameters_of_its_own_gets_no_slopes(batch):
    module = build()
    before = module(batch).logits
    module.combined_branch.slopes.data.add_(1.0)
    assert (module(batch).logits != before).any(1).tolist() == [True, True, False, True]
