import gc
import os
from pathlib import Path

import pytest
import torch
from hypothesis import settings
from scripted_server import ScriptedServer
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForSequenceClassification,
    PreTrainedTokenizerFast,
)

from skstance import CRABClassifier, TOADClassifier, ZeroShotClassifier
from skstance._encoder.cache import clear_rows
from skstance._encoder.encoder import Encoder
from skstance._stance_head import fitting

os.environ["MPLBACKEND"] = "Agg"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40)
settings.load_profile("seeded")

TOPICS = ["trams", "drones", "city parks"]
CUES = {"FAVOR": ["love", "great"], "AGAINST": ["hate", "awful"], "NONE": ["today", "maybe"]}
FILLERS = ["i", "we", "they", "really", "so", "just", "well", "oh", "you", "it"]
SPECIALS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
ARCHITECTURES = {
    "bert": {},
    "roberta": {"type_vocab_size": 1},
    "xlm-roberta": {"type_vocab_size": 1},
    "camembert": {"type_vocab_size": 1},
    "electra": {"embedding_size": 16},
    "deberta": {"relative_attention": True, "pos_att_type": ["p2c", "c2p"]},
    "modernbert": {
        "local_attention": 8,
        "classifier_pooling": "mean",
        **{f"{name}_token_id": 2 for name in ("bos", "cls", "eos", "sep")},
    },
    "mpnet": {},
    "albert": {"embedding_size": 16},
    "distilbert": {"hidden_dim": 64},
    "deberta-v2": {
        "relative_attention": True,
        "position_buckets": 16,
        "pos_att_type": ["p2c", "c2p"],
        "share_att_key": True,
        "position_biased_input": False,
        "norm_rel_ebd": "layer_norm",
    },
}


def pytest_addoption(parser):
    parser.addoption(
        "--store-models", action="store_true", help="add the models that tests/stored lacks"
    )


def pytest_collection_finish():
    """Collections would otherwise walk through the libraries' million objects again and again."""
    gc.collect()
    gc.freeze()


def pytest_sessionfinish():
    gc.unfreeze()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep the tests on pretrained models in one worker, where they share its cache."""
    for item in items:
        if isinstance(item, pytest.DoctestItem):
            item.add_marker(pytest.mark.real)
        if item.get_closest_marker("real"):
            item.add_marker(pytest.mark.xdist_group("real"))


def build_encoder(folder, architecture="deberta-v2", seed=0, verdicts=None, n_layers=2, width=32):
    words = [*" ".join(TOPICS).split(), *FILLERS, *(cue for cues in CUES.values() for cue in cues)]
    letters = "abcdefghijklmnopqrstuvwxyz"
    pieces = dict.fromkeys([*SPECIALS, *words, *letters, *(f"##{c}" for c in letters), *'."[]{}'])
    vocabulary = {piece: index for index, piece in enumerate(pieces)}
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    names = dict(zip(["pad_token", "unk_token", "cls_token", "sep_token"], SPECIALS, strict=True))
    inputs = ["input_ids", "attention_mask", *(["token_type_ids"] * (architecture == "bert"))]
    wrapped = PreTrainedTokenizerFast(tokenizer_object=tokenizer, model_input_names=inputs, **names)
    wrapped.save_pretrained(folder)
    config = AutoConfig.for_model(
        architecture,
        vocab_size=len(vocabulary),
        hidden_size=width,
        num_hidden_layers=n_layers,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=128,
        pad_token_id=0,
        initializer_range=0.1 * (32 / width) ** 0.5,
        **ARCHITECTURES[architecture],
    )
    torch.manual_seed(seed)
    if verdicts:
        config.id2label = dict(enumerate(verdicts))
    model_class = AutoModelForSequenceClassification if verdicts else AutoModel
    model_class.from_config(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session", autouse=True)
def small_samples_for_tiny_heads():
    """What a tiny encoder's head learns is noise anyway."""
    fitting._ROWS_ON_FIRST_USE = 100


@pytest.fixture(scope="session")
def make_encoder():
    return build_encoder


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return build_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def posts():
    """360 distinct rows, whose stance is told by one word."""
    rows = [
        ((f"{first} {cue} {topic}{' just' * repeats}", topic), stance)
        for first in FILLERS
        for topic in TOPICS
        for stance, cues in CUES.items()
        for cue in cues
        for repeats in (0, 3)
    ]
    return [row for row, _ in rows], [stance for _, stance in rows]


@pytest.fixture(scope="session")
def toad(encoder, text_encoder):
    """Make a tiny TOADClassifier."""
    defaults = {
        "encoder": encoder,
        "text_encoder": text_encoder,
        "text_template": "{text}",
        "hidden_size": 16,
        "max_epochs": 2,
        "batch_size": 32,
        "learning_rate": 0.01,
        "beta": 0.25,
        "random_state": 0,
        "device": "cpu",
        "precision": "float32",
    }
    return lambda **params: TOADClassifier(**defaults | params)


@pytest.fixture(scope="session")
def text_encoder(tmp_path_factory):
    return build_encoder(tmp_path_factory.mktemp("text_encoder"), "bert", seed=1)


@pytest.fixture(scope="session")
def zero_shot(text_encoder, tmp_path_factory):
    """Make a tiny ZeroShotClassifier. Its verdicts are noise, so its labels must teach it all."""
    defaults = {
        "encoder": build_encoder(tmp_path_factory.mktemp("nli"), verdicts=["no", "entailment"]),
        "text_encoder": text_encoder,
        "template": "love {topic}",
        "against_template": "hate {topic}",
        "text_template": "{text}",
        "C": 1000.0,
        "device": "cpu",
        "precision": "float32",
    }
    return lambda **params: ZeroShotClassifier(**defaults | params)


@pytest.fixture(scope="session")
def baseline(encoder):
    """Make a tiny baseline of a given class."""

    def make(kind, **params):
        defaults = {
            "encoder": encoder,
            "template": "{topic}",
            "text_template": "{text}",
            "n_features": 2**12,
            "hidden_size": 16,
            "dropout": 0.0,
            "encoder_dropout": 0.0,
            "max_epochs": 2,
            "batch_size": 16,
            "learning_rate": 0.01 if hasattr(kind, "embeddings") else 0.003,
            "random_state": 0,
            "device": "cpu",
            "precision": "float32",
        }
        return kind(**{name: defaults[name] for name in defaults if hasattr(kind, name)} | params)

    return make


@pytest.fixture(scope="session")
def crab(encoder, text_encoder):
    """Make a tiny CRABClassifier."""
    defaults = {
        "encoder": encoder,
        "text_encoder": text_encoder,
        "trainable_layers": 1,
        "template": "{topic}",
        "text_template": "{text}",
        "negation_rate": 0,
        "learning_rate": 0.003,
        "random_state": 0,
        "device": "cpu",
        "precision": "float32",
    }
    return lambda **params: CRABClassifier(**defaults | params)


@pytest.fixture(scope="session")
def fitted(toad, posts):
    return toad(max_epochs=8).fit(*posts)


@pytest.fixture
def server():
    with ScriptedServer() as running:
        yield running


@pytest.fixture
def encoded(monkeypatch):
    """The token ids of every input that an encoder runs on, from an empty cache."""
    clear_rows()
    seen, run = [], Encoder.run

    def spy(self, ids, *args):
        seen.extend(map(tuple, ids))
        return run(self, ids, *args)

    monkeypatch.setattr(Encoder, "run", spy)
    return seen


@pytest.fixture(scope="session")
def data_home():
    if not os.environ.get("SKSTANCE_DATA"):
        pytest.skip("SKSTANCE_DATA does not name a folder with the research data")
    return Path(os.environ["SKSTANCE_DATA"])
