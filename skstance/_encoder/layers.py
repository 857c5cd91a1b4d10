"""Cutting an encoder in two, so that its lower layers run once and its top ones are trained."""

import re
from dataclasses import replace
from functools import lru_cache

from transformers import AutoConfig

from skstance._encoder.encoder import BERT_LIKE, Encoder

LAYER_NUMBER = re.compile(r"(?<=\.layer\.)\d+")


def count_layers(encoder: Encoder) -> int:
    return AutoConfig.for_model(**encoder.config).num_hidden_layers


def can_split(encoder: Encoder) -> bool:
    return encoder.config["model_type"] in BERT_LIKE and not encoder.config.get("conv_kernel_size")


@lru_cache(maxsize=1)
def split_encoder(encoder: Encoder, n_top: int) -> tuple[Encoder, Encoder]:
    """Return the embeddings with the lower layers, and the `n_top` layers above them."""
    layers = range(count_layers(encoder))
    return _take_layers(encoder, layers[:-n_top]), _take_layers(encoder, layers[-n_top:])


def _take_layers(encoder: Encoder, layers: range) -> Encoder:
    config = AutoConfig.for_model(**encoder.config)
    config.num_hidden_layers = len(layers)
    weights = {}
    for name, weight in encoder.weights.items():
        if not (number := LAYER_NUMBER.search(name)):
            weights[name] = weight
        elif int(number[0]) in layers:
            weights[LAYER_NUMBER.sub(str(int(number[0]) - layers.start), name)] = weight
    return replace(encoder, config=config.to_dict(), weights=weights)
