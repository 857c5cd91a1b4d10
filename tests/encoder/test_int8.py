import numpy as np
import pytest
import torch

from skstance import ZeroShotClassifier
from skstance._encoder import fast, int8, runtime
from skstance._encoder.cache import clear_rows
from skstance._encoder.families import STACKED
from skstance._encoder.loading import load_encoder
from skstance._encoder.reader import Reader
from skstance.datasets import load_sample
from skstance.embeddings import clear_cache

pytestmark = pytest.mark.skipif(
    not torch.backends.cpu.get_cpu_capability().startswith("AVX"), reason="needs an x86 CPU"
)
TEXTS = ["we love trams", "", "oh " * 60, "i hate it", "so we maybe"]


def read(folder, precision, texts=TEXTS):
    clear_rows()
    reader = Reader.of(load_encoder(folder), 128)
    return reader.read_vectors(
        texts, ["trams"] * len(texts), runtime.Runtime.resolve("cpu", precision)
    )


def test_huge_channels_and_large_neighbouring_weights_keep_their_precision():
    torch.manual_seed(0)
    layer, states = torch.nn.Linear(256, 64), torch.randn(40, 256)
    states[:, 7] *= 1000
    layer.weight.data[0] = 0.05
    with torch.no_grad():
        error = int8.Int8Linear(layer, states[:20])(states) - layer(states)
    assert 0 < error.abs().max() < 0.05


@pytest.mark.parametrize("architecture", STACKED)
def test_every_family_is_close_to_float32(make_encoder, tmp_path, architecture):
    folder = make_encoder(tmp_path, architecture, width=256)
    plain, quantized = read(folder, "float32"), read(folder, "int8")
    assert 0 < np.abs(plain - quantized).mean() < 0.02 * np.abs(plain).mean()


def test_neither_the_batch_nor_the_threads_sway_a_row(make_encoder, tmp_path):
    folder, before = (
        make_encoder(tmp_path, width=256, verdicts=["entailment", "no"]),
        torch.get_num_threads(),
    )
    together = read(folder, "int8")
    try:
        torch.set_num_threads(2)
        clear_cache()
        alone = np.vstack([read(folder, "int8", [text]) for text in TEXTS])
    finally:
        torch.set_num_threads(before)
    np.testing.assert_allclose(alone, together, atol=2e-3)


@pytest.mark.parametrize("replacement", [None, lambda small, *rest: torch.zeros(len(small), 64)])
def test_without_the_kernels_it_is_float32(make_encoder, tmp_path, monkeypatch, replacement):
    folder = make_encoder(tmp_path, width=256)
    monkeypatch.setattr(torch.ops.onednn, "qlinear_pointwise", replacement)
    clear_cache()
    np.testing.assert_array_equal(read(folder, "int8"), read(folder, "float32"))
    clear_cache()


@pytest.mark.real
def test_without_bfloat16_the_default_is_int8_and_answers_as_float32(monkeypatch, zero_shot):
    monkeypatch.setattr(runtime, "has_fast_bfloat16", lambda device: False)
    X = load_sample().data[::12]
    model = ZeroShotClassifier(device="cpu").fit(X)
    change = model.predict_proba(X) - model.set_params(precision="float32").predict_proba(X)
    assert 0 < np.abs(change).mean() < 0.01
    assert not zero_shot(precision="auto").fit(X)._resolve_runtime(True).wants_int8


@pytest.mark.parametrize("layers", [1, "all"])
def test_trained_layers_predict_in_int8_too(make_encoder, tmp_path, crab, posts, layers):
    X, y = posts[0][::6], posts[1][::6]
    model = crab(encoder=make_encoder(tmp_path, width=256), trainable_layers=layers).fit(X, y)
    plain, quantized = model.predict_proba(X), model.set_params(precision="int8").predict_proba(X)
    layers = fast._last_used[model.module_.top].modules()
    assert any(isinstance(layer, int8.Int8Linear) for layer in layers)
    assert 0 < np.abs(plain - quantized).mean() < 0.01
    clear_cache()
    np.testing.assert_allclose(model.predict_proba(X[:1]), quantized[:1], atol=2e-3)
