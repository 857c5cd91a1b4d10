"""Getting an encoder from the Hugging Face Hub or a folder, once per process."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.utils import cached_file, logging

from skstance._encoder.encoder import Encoder
from skstance._encoder.families import count_positions, is_encoder_only
from skstance._encoder.reproducibility import seeded
from skstance._encoder.tokenizer import share_tokenizer
from skstance._encoder.weights import Weight, share_weight
from skstance._utils.caches import cached
from skstance._utils.messages import warn

DEFAULT_ENCODER = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
LARGE_ENCODER = "MoritzLaurer/deberta-v3-large-zeroshot-v2.0"
SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
BERT_BASE = "google-bert/bert-base-uncased"
MULTILINGUAL_ENCODER = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
SMALL_MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# So that a new upload under one of these names changes nobody's results.
_PINNED_REVISIONS = {
    DEFAULT_ENCODER: "8e7e5af5983a0ddb1a5b45a38b129ab69e2258e8",
    LARGE_ENCODER: "cf44676c28ba7312e5c5f8f8d2c22b3e0c9cdae2",
    SMALL_ENCODER: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    BERT_BASE: "86b5e0934494bd15c9632b12f734a8a67f723594",
    MULTILINGUAL_ENCODER: "b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
    SMALL_MULTILINGUAL_ENCODER: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
# For English, and for any other language.
_BY_LANGUAGE = {
    "auto": (DEFAULT_ENCODER, MULTILINGUAL_ENCODER),
    "auto-small": (SMALL_ENCODER, SMALL_MULTILINGUAL_ENCODER),
}
# By examples/benchmarks/precision.py. The multilingual encoder changes too many labels.
CHECKED_IN_INT8 = DEFAULT_ENCODER, LARGE_ENCODER, SMALL_ENCODER
_ENGLISH_ONLY = DEFAULT_ENCODER, LARGE_ENCODER, SMALL_ENCODER, BERT_BASE

_lock = threading.Lock()


def choose_encoder(name: str | os.PathLike[str], language: str) -> str:
    """Return the name or folder that a parameter stands for."""
    if name in _BY_LANGUAGE:
        return _BY_LANGUAGE[str(name)][language != "en"]
    if name in _ENGLISH_ONLY and language != "en":
        warn(
            f"The posts' language is {language!r}, and the encoder {name!r} knows only English. "
            "Use 'auto' or a multilingual encoder or, if the posts are English, language='en'."
        )
    return os.fspath(name)


def load_encoder(name: str | os.PathLike[str], revision: str | None = None) -> Encoder:
    """Return the encoder, shared with every other estimator that asks for it."""
    folder = Path(name).expanduser()
    with _lock:
        if not folder.is_dir():
            return _load(str(name), revision or _PINNED_REVISIONS.get(str(name)), ())
        # The files' times tell when a model has been saved over the one already loaded.
        stamps = tuple(sorted((f.name, f.stat().st_mtime_ns) for f in folder.glob("*.*")))
        return _load(str(folder.resolve()), None, stamps)


@cached(maxsize=2)
def _load(name: str, revision: str | None, stamps: tuple[object, ...]) -> Encoder:
    options: dict[str, Any] = {"revision": revision, "trust_remote_code": False}
    with _naming_the_encoder(name):
        config_file = cached_file(name, "config.json", revision=revision)
        is_supported = is_encoder_only(AutoConfig.from_pretrained(name, **options))
        tokenizer: Any = is_supported and AutoTokenizer.from_pretrained(name, **options)
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise ValueError(
            f"The encoder {name!r} is not supported. Use an encoder-only model, such as BERT, "
            "RoBERTa or DeBERTa, with a tokenizer from the tokenizers library."
        )
    with _naming_the_encoder(name), seeded(0):
        model, report = AutoModel.from_pretrained(
            name, dtype="auto", output_loading_info=True, **options
        )
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise ValueError(f"The encoder {name!r} lacks weights that its model needs: {missing[:3]}.")
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise ValueError(f"The encoder {name!r} has no tokenizer. Save it beside the model.")
    config = model.config.to_dict()
    config.pop("_name_or_path", None)
    return Encoder(
        config=config,
        weights={key: _as_weight(value) for key, value in model.state_dict().items()},
        tokenizer=share_tokenizer(tokenizer.backend_tokenizer.to_str()),
        max_length=min(tokenizer.model_max_length, count_positions(model)),
        uses_token_types="token_type_ids" in tokenizer.model_input_names,
        # The Hub's cache keeps a commit's files in a folder named after it.
        revision=Path(config_file).parent.name if config_file and not stamps else None,
    )


def _as_weight(tensor: torch.Tensor) -> Weight:
    """Copy out of the memory-mapped file, which may be overwritten, to a type numpy has."""
    copy = tensor.float() if tensor.dtype == torch.bfloat16 else tensor.clone()
    return share_weight(copy.numpy())


@contextmanager
def _naming_the_encoder(name: str) -> Iterator[None]:
    try:
        with without_load_report():
            yield
    except (ImportError, OSError, ValueError) as error:
        raise OSError(
            f"Could not load the encoder {name!r}. Give the name of a Hugging Face model, or a "
            f"folder written by save_pretrained. The cause: {error}"
        ) from error


@contextmanager
def without_load_report() -> Iterator[None]:
    """Hide the list of unused head weights and the loading bar, but not download bars."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    set_hook = getattr(logging, "set_tqdm_hook", lambda hook: None)
    hook = set_hook(lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True}))
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        set_hook(hook)
