"""The trained part of an encoder."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from skstance._encoder.encoder import Encoder, build_model
from skstance._encoder.layers import LAYER_NUMBER
from skstance._reproducibility import SameGradientsOnAnyThreads


@dataclass(frozen=True)
class TopConfig:
    model: dict[str, Any]
    is_whole: bool
    uses_token_types: bool
    dropout: float


class TopLayers(nn.Module):
    """Reads lower layers' states or, if whole, token ids. At rest, its weights are float32."""

    def __init__(self, config: TopConfig) -> None:
        super().__init__()
        self.config = config
        # Not the fused attention, in which the softmax cannot be replaced.
        self.model = build_model(config.model, attn_implementation="eager")
        if not config.is_whole:
            self.model.embeddings = _GivenStates()
            for name, parameter in self.model.named_parameters():
                parameter.requires_grad = bool(LAYER_NUMBER.search(name))
        for layer in self.model.modules():
            if isinstance(layer, nn.Dropout):
                layer.p = config.dropout
        if config.model["model_type"] in ("bert", "deberta-v2", "roberta", "xlm-roberta"):
            last = self.model.encoder.layer[-1]
            last.attention.output.register_forward_pre_hook(_keep_opening_token)
        # Copies for prediction, in a dict so that they are no part of the state.
        self._cast: dict[torch.dtype, nn.Module] = {}

    def load_pretrained(self, encoder: Encoder) -> None:
        weights = {name: torch.from_numpy(weight.array) for name, weight in encoder.weights.items()}
        self.model.load_state_dict({name: weights[name] for name in self.model.state_dict()})

    @contextmanager
    def ready_to_train(self, dtype: torch.dtype, token_ids: Tensor | None) -> Iterator[None]:
        """Hold the weights in `dtype` and, of a whole encoder's words, only those that occur."""
        if token_ids is not None:
            words = self.model.get_input_embeddings()
            self.model.set_input_embeddings(used := _UsedWords(words.weight, token_ids))
        self.model.to(dtype)
        yield
        self.model.float()
        if token_ids is not None:
            words.weight.data[token_ids] = used.weight.data
            self.model.set_input_embeddings(words)

    def forward(self, tokens: Tensor, mask: Tensor, dtype: torch.dtype) -> Tensor:
        """Return the last state of each row's opening token."""
        if not self.config.is_whole:
            inputs = {"inputs_embeds": tokens.to(dtype)}
        elif self.config.uses_token_types:
            inputs = {"input_ids": tokens[..., 0], "token_type_ids": tokens[..., 1]}
        else:
            inputs = {"input_ids": tokens[..., 0]}
        with SameGradientsOnAnyThreads() if self.training else nullcontext():
            output = self._model_in(dtype)(**inputs, attention_mask=mask.long())
        return output.last_hidden_state[:, 0].float()

    def _model_in(self, dtype: torch.dtype) -> nn.Module:
        if self.model.dtype == dtype:
            return self.model
        if dtype not in self._cast:
            self._cast[dtype] = deepcopy(self.model).to(dtype)
        return self._cast[dtype].to(self.model.device)


def _keep_opening_token(module: nn.Module, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    """After the last attention, nothing reads the other tokens."""
    return tuple(states[:, :1] for states in inputs)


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


class _GivenStates(nn.Module):
    """Stands in for the embeddings, which the lower layers have already applied."""

    def forward(
        self, input_ids: Any = None, inputs_embeds: Any = None, *_: Any, **__: Any
    ) -> Tensor:
        return inputs_embeds
