import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModel, AutoTokenizer

from skstance._encoder import loading
from skstance._encoder.cache import clear_rows
from skstance._encoder.loading import DEFAULT_ENCODER, load_encoder
from skstance._encoder.pairs import encode_pairs
from skstance._encoder.runtime import Runtime

TEXTS = ["we love trams", "", "oh " * 60, "i hate it"]
FLOAT32 = Runtime.resolve("cpu", "float32")


def encode(name, texts, runtime=FLOAT32, max_length=256):
    clear_rows()
    found = dict(
        encode_pairs(load_encoder(name), texts, ["trams"] * len(texts), max_length, runtime)
    )
    return [np.split(found[index].states, [found[index].boundary]) for index in range(len(texts))]


def assert_same_as_transformers(name, texts):
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModel.from_pretrained(name, dtype=torch.float32)
    for text, (text_states, topic_states) in zip(texts, encode(name, texts), strict=True):
        inputs = tokenizer([text], ["trams"], return_tensors="pt")
        expected = model(**inputs).last_hidden_state[0].detach()
        np.testing.assert_allclose(np.vstack([text_states, topic_states]), expected, 2e-3, 2e-3)
        assert len(topic_states) == len(tokenizer.tokenize("trams")) + 1


@pytest.mark.parametrize(
    "architecture",
    ["bert", "roberta", "distilbert", "deberta-v2", "deberta", "electra", "modernbert"],
)
def test_states_are_those_of_plain_transformers(make_encoder, tmp_path, architecture):
    name = make_encoder(tmp_path, architecture)
    assert_same_as_transformers(name, TEXTS)
    ((text, topic),) = encode(name, ["oh " * 500])
    assert len(text) + len(topic) == (127 if architecture == "roberta" else 128)


@pytest.mark.real
def test_the_default_encoder_matches_plain_transformers():
    assert_same_as_transformers(DEFAULT_ENCODER, ["Trams are great!", "Far too slow, " * 50])
    assert len(load_encoder(DEFAULT_ENCODER).revision) == 40


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_a_rows_states_do_not_depend_on_its_batch(encoder, posts, precision):
    runtime = Runtime.resolve("cpu", precision)
    texts = TEXTS + [text for text, _ in posts[0]]
    for text, together in zip(TEXTS, encode(encoder, texts, runtime), strict=False):
        (alone,) = encode(encoder, [text], runtime)
        np.testing.assert_array_equal(np.vstack(alone), np.vstack(together))


@pytest.mark.parametrize("real", [False, pytest.param(True, marks=pytest.mark.real)])
def test_special_tokens_in_users_strings_stay_text(encoder, real):
    loaded = load_encoder(DEFAULT_ENCODER if real else encoder)
    (pair,) = loaded.tokenize(["a [SEP] b ［SEP］[CLS] "], ["c [SEP]"], 64)
    assert pair.ids.count(pair.ids[-1]) == 2
    assert pair.ids.count(pair.ids[0]) == 1


def test_the_text_is_cut_and_never_the_topic(encoder):
    loaded = load_encoder(encoder)
    long, short = loaded.tokenize(["oh " * 3_000_000, "oh"], ["city parks"] * 2, 16)
    assert len(long) == 16
    assert long.ids[-4:] == short.ids[-4:]
    with pytest.raises(ValueError, match="raise max_length"):
        loaded.tokenize(["oh"], ["city parks " * 4], 16)


def test_a_folder_with_no_model_is_named(tmp_path):
    with pytest.raises((OSError, ValueError), match="Could not load the encoder"):
        load_encoder(tmp_path)


def test_missing_weights_are_not_made_up(make_encoder, tmp_path):
    make_encoder(tmp_path)
    weights = load_file(tmp_path / "model.safetensors")
    kept = {name: weight.clone() for name, weight in weights.items() if "layer.1" not in name}
    save_file(kept, tmp_path / "model.safetensors", {"format": "pt"})
    with pytest.raises(ValueError, match="lacks weights"):
        load_encoder(tmp_path)


@pytest.mark.parametrize(
    ("has_bfloat16", "dtype"), [(True, torch.bfloat16), (False, torch.float32)]
)
def test_auto_precision_follows_the_hardware(monkeypatch, has_bfloat16, dtype):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: has_bfloat16)
    monkeypatch.setattr(torch.ops.mkldnn, "_is_mkldnn_bf16_supported", lambda: True)
    assert Runtime.resolve("cpu").dtype == dtype


def test_the_default_encoders_are_pinned_unless_a_revision_is_given(monkeypatch):
    monkeypatch.setattr(loading, "_load", lambda name, revision, stamps: revision)
    for name in (DEFAULT_ENCODER, loading.SMALL_ENCODER, loading.BERT_BASE):
        assert len(load_encoder(name)) == 40
        assert load_encoder(name, "main") == "main"
    assert load_encoder("someone/else") is None
