"""The trained part of an encoder."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from skstance._encoder.attention import freeze_attention
from skstance._encoder.encoder import Encoder, build_model
from skstance._encoder.families import LAYER_NUMBER, Pooling, pooling_of
from skstance._encoder.fast import allow_fewer_last_tokens, get_fast_model, keeping_first_tokens
from skstance._encoder.int8 import quantize_linear_layers, will_quantize
from skstance._encoder.reader import Reader, TokenRows
from skstance._encoder.readers import ViewBatch
from skstance._encoder.reproducibility import SameGradientsOnAnyThreads
from skstance._encoder.runtime import CPU, Runtime


@dataclass(frozen=True)
class TopConfig:
    model: dict[str, Any]
    is_whole: bool
    uses_token_types: bool
    dropout: float
    pooling: Pooling | None  # None for the states of all tokens

    @classmethod
    def describe(
        cls, top: Encoder | None, below: Reader, dropout: float, gives_all_tokens: bool = False
    ) -> Self | None:
        if top is None:
            return None
        pooling = None if gives_all_tokens else pooling_of(top.config)
        return cls(top.config, below.gives == "ids", top.uses_token_types, dropout, pooling)


class TopLayers(nn.Module):
    """Reads lower layers' states or, if whole, token ids. At rest, its weights are float32."""

    def __init__(self, config: TopConfig) -> None:
        super().__init__()
        self.config = config
        # Not the fused attention, in which the softmax cannot be replaced.
        self.model = build_model(config.model, not config.is_whole, attn_implementation="eager")
        if not config.is_whole:
            for name, parameter in self.model.named_parameters():
                parameter.requires_grad = bool(LAYER_NUMBER.search(name))
        for layer in self.model.modules():
            if isinstance(layer, nn.Dropout):
                layer.p = config.dropout
        allow_fewer_last_tokens(self.model)
        self._identity = object()
        self.is_being_trained = False

    def load_pretrained(self, encoder: Encoder) -> None:
        weights = {name: torch.from_numpy(weight.array) for name, weight in encoder.weights.items()}
        self.model.load_state_dict({name: weights[name] for name in self.model.state_dict()})

    def forget_fast_copy(self) -> None:
        """Call this after changing weights that have already predicted."""
        self._identity = object()

    def forward(self, tokens: Tensor, mask: Tensor, batch: ViewBatch) -> Tensor:
        """Return the last states, on the tokens' device. If pooled, the first sums up."""
        model = self.model if self.is_being_trained else self._fast_model(batch)
        with (
            SameGradientsOnAnyThreads() if self.training else nullcontext(),
            keeping_first_tokens(1 if self.config.pooling == "opening" else None),
        ):
            output = model(**self._name_inputs(tokens, mask, batch.runtime))
        states = output.last_hidden_state.to(tokens.device).float()
        if self.config.pooling == "mean":
            return (mask / mask.sum(1, keepdim=True))[:, None] @ states
        return states

    def _name_inputs(self, tokens: Tensor, mask: Tensor, runtime: Runtime) -> dict[str, Tensor]:
        if not self.config.is_whole:
            inputs = {"inputs_embeds": tokens.to(runtime.dtype)}
        elif self.config.uses_token_types:
            inputs = {"input_ids": tokens[..., 0], "token_type_ids": tokens[..., 1]}
        else:
            inputs = {"input_ids": tokens[..., 0]}
        inputs["attention_mask"] = mask.long()
        return {name: value.to(runtime.device) for name, value in inputs.items()}

    def _fast_model(self, batch: ViewBatch) -> nn.Module:
        runtime, kind = batch.runtime, self.model.config
        is_quantized = will_quantize(runtime, kind.model_type, kind.hidden_size)

        def read_usual(model: nn.Module, rows: list[Any]) -> None:
            for tokens in (torch.tensor(row)[None] for row in rows):
                model(**self._name_inputs(tokens, torch.ones(tokens.shape[:2]), runtime))

        def build() -> nn.Module:
            freeze_attention(model := _cast(deepcopy(self.model), runtime.dtype))
            if is_quantized:
                quantize_linear_layers(model, partial(read_usual, model, batch.read_usual().rows))
            return model

        return get_fast_model(self, (self._identity, is_quantized), runtime, build)


def _cast(model: nn.Module, dtype: torch.dtype) -> nn.Module:
    """Cast the weights alone. Tables of rotary positions need their precision."""
    for weight in model.parameters():
        weight.grad, weight.data = None, weight.data.to(dtype)
    return model


@contextmanager
def start_training(
    top: TopLayers | None, runtime: Runtime, inputs: Iterable[TokenRows]
) -> Iterator[None]:
    """Cast and move the weights. Of a whole encoder's words, hold only those that occur."""
    if top is None:
        yield
        return
    if top.config.is_whole:
        # Rows that another encoder has read are vectors.
        rows = [row for part in inputs for row in part.rows if row.dtype.kind == "i"]
        ids = np.concatenate(rows)[:, 0]
        token_ids, words = torch.from_numpy(ids).unique(), top.model.get_input_embeddings()
        top.model.set_input_embeddings(used := _UsedWords(words.weight, token_ids))
    _cast(top.model, runtime.dtype).to(runtime.device)
    top.is_being_trained = True
    yield
    top.is_being_trained = False
    _cast(top.model.to(CPU), torch.float32)
    if top.config.is_whole:
        words.weight.data[token_ids] = used.weight.data
        top.model.set_input_embeddings(words)


class _UsedWords(nn.Module):
    """Part of a word table. Adam would go over the rest in every step, and change nothing."""

    position: Tensor

    def __init__(self, table: Tensor, ids: Tensor) -> None:
        super().__init__()
        self.weight = nn.Parameter(table.detach()[ids])
        self.register_buffer("position", torch.zeros(len(table), dtype=torch.long))
        self.position[ids] = torch.arange(len(ids))

    def forward(self, ids: Tensor) -> Tensor:
        return nn.functional.embedding(self.position[ids], self.weight)
