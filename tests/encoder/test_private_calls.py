"""A private part of torch or transformers that goes missing costs speed, never the answer."""

import subprocess
import sys
from importlib import import_module

import numpy as np
import pytest
import torch

from skstance._encoder import attention, fast
from skstance._encoder.runtime import CPU, has_fast_bfloat16
from skstance.embeddings import clear_cache


def gone(*args, **kwargs):
    raise AttributeError("gone")


def changed(just_one_argument):
    return None


@pytest.mark.parametrize(
    ("owner", "name", "replacement"),
    [
        (torch.ops.mkldnn, "_reorder_linear_weight", gone),
        (torch.ops.mkldnn, "_linear_pointwise", gone),
        (torch.ops.mkldnn, "_linear_pointwise", changed),
        (torch.ops.mkldnn, "_linear_pointwise", lambda states, *rest: states),
        (torch.ops.mkldnn, "_is_mkldnn_bf16_supported", gone),
        (torch.cpu, "_is_avx512_bf16_supported", None),
        (import_module("transformers.initialization"), "no_init_weights", None),
        (import_module("transformers.utils.logging"), "set_tqdm_hook", None),
        (attention._ShortRangeAttention, "_score_positions", changed),
        (attention._ShortRangeAttention, "_score_positions", gone),
        (attention._FrozenAttention, "forward", changed),
        (attention._FrozenAttention, "forward", lambda _, states, *a, **k: (9 * states, None)),
    ],
)
def test_answers_stay_the_same(crab, posts, monkeypatch, owner, name, replacement):
    X, y = posts[0][:60], posts[1][:60]
    model = crab().fit(X, y)
    expected = model.predict_proba(X)
    if replacement:
        monkeypatch.setattr(owner, name, replacement, raising=False)
    else:
        monkeypatch.delattr(owner, name)
    clear_cache()
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-3)
    np.testing.assert_allclose(crab().fit(X, y).predict_proba(X), expected, atol=0.02)
    assert has_fast_bfloat16(CPU) in (True, False)
    clear_cache()


def test_the_package_imports_without_debertas_attention_class():
    code = (
        "from transformers.models.deberta_v2 import modeling_deberta_v2 as source; "
        "del source.DisentangledSelfAttention; from skstance import TOADClassifier"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_packing_is_on_where_it_can_be():
    is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    assert fast.can_pack(CPU, torch.float32) == (is_x86 and torch.backends.mkldnn.is_available())
