"""Cutting an encoder in two, so that its lower layers run once and its top ones are trained."""

import re
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoConfig

from skstance._encoder.encoder import Encoder, build_model
from skstance._reproducibility import SameGradientsOnAnyThreads

# Their layers are all alike, and nothing but the embeddings comes before or after them.
SPLITTABLE = ("bert", "deberta-v2", "distilbert", "mpnet", "roberta", "xlm-roberta")
_LAYER_NUMBER = re.compile(r"(?<=\.layer\.)\d+")


def count_layers(encoder: Encoder) -> int:
    return AutoConfig.for_model(**encoder.config).num_hidden_layers


def can_split(encoder: Encoder) -> bool:
    return encoder.config["model_type"] in SPLITTABLE and not encoder.config.get("conv_kernel_size")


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
        if not (number := _LAYER_NUMBER.search(name)):
            weights[name] = weight
        elif int(number[0]) in layers:
            weights[_LAYER_NUMBER.sub(str(int(number[0]) - layers.start), name)] = weight
    return replace(encoder, config=config.to_dict(), weights=weights)


@dataclass(frozen=True)
class TopConfig:
    model: dict[str, Any]
    is_whole: bool
    uses_token_types: bool
    dropout: float


class TopLayers(nn.Module):
    """The trained part of an encoder. It reads lower layers' states or, if whole, token ids."""

    def __init__(self, config: TopConfig) -> None:
        super().__init__()
        self.config = config
        # Not the fused attention, in which the softmax cannot be replaced.
        self.model = build_model(config.model, attn_implementation="eager")
        if not config.is_whole:
            self.model.embeddings = _GivenStates()
            for name, parameter in self.model.named_parameters():
                parameter.requires_grad = bool(_LAYER_NUMBER.search(name))
        for layer in self.model.modules():
            if isinstance(layer, nn.Dropout):
                layer.p = config.dropout

    def load_pretrained(self, encoder: Encoder) -> None:
        self.model.load_state_dict(
            {
                name: torch.from_numpy(encoder.weights[name].array)
                for name in self.model.state_dict()
            }
        )

    def forward(self, tokens: Tensor, mask: Tensor, dtype: torch.dtype) -> Tensor:
        """Return the last state of each row's opening token."""
        if not self.config.is_whole:
            inputs = {"inputs_embeds": tokens}
        elif self.config.uses_token_types:
            inputs = {"input_ids": tokens[..., 0], "token_type_ids": tokens[..., 1]}
        else:
            inputs = {"input_ids": tokens[..., 0]}
        with (
            torch.autocast(tokens.device.type, torch.bfloat16, enabled=dtype == torch.bfloat16),
            SameGradientsOnAnyThreads() if self.training else nullcontext(),
        ):
            output = self.model(**inputs, attention_mask=mask.long())
        return output.last_hidden_state[:, 0].float()


class _GivenStates(nn.Module):
    """Stands in for the embeddings, which the lower layers have already applied."""

    def forward(
        self, input_ids: Any = None, inputs_embeds: Any = None, *_: Any, **__: Any
    ) -> Tensor:
        return inputs_embeds
