"""DeBERTa-v3's attention with the same scores as its own, which works out all 512 distances.

Both kinds lean on private parts of transformers, and leave its own in place where those change.
"""

from contextlib import suppress
from typing import Any

import torch
from torch import Tensor, nn

from skstance._encoder.runtime import GONE

try:
    from transformers.models.deberta_v2.modeling_deberta_v2 import DisentangledSelfAttention
except ImportError:
    DisentangledSelfAttention = nn.Module

# Content to content, content to position, and position to content.
_N_TERMS = 3


class _ShortRangeAttention(DisentangledSelfAttention):
    """It can be trained."""

    def disentangled_attention_bias(self, *arguments: Any, **options: Any) -> Tensor:
        with suppress(AttributeError, TypeError):
            return self._score_positions(*arguments, **options)
        return super().disentangled_attention_bias(*arguments, **options)

    def _score_positions(
        self,
        query_layer: Tensor,
        key_layer: Tensor,
        relative_pos: Tensor,
        rel_embeddings: Tensor,
        scale_factor: int,
    ) -> Tensor:
        _, length, head_size = query_layer.shape
        heads = self.num_attention_heads
        embeddings = rel_embeddings[_list_distances(relative_pos, self.pos_ebd_size)]

        def against_positions(content: Tensor, positions: Tensor) -> Tensor:
            positions = positions.view(-1, heads, head_size).permute(1, 2, 0)
            return _line_up(content.view(-1, heads, length, head_size) @ positions).flatten(0, 1)

        content_to_position = against_positions(query_layer, self.key_proj(embeddings))
        position_to_content = against_positions(key_layer, self.query_proj(embeddings).flip(0)).mT
        return (
            torch.add(content_to_position, position_to_content) / (head_size * scale_factor) ** 0.5
        )


class _FrozenAttention(nn.Module):
    """It can only predict: the distances are projected once, and the tokens in one product."""

    def __init__(self, layer: Any, distances: Tensor) -> None:
        super().__init__()
        parts = layer.query_proj, layer.key_proj, layer.value_proj
        self.n_heads, self.span = layer.num_attention_heads, layer.pos_ebd_size
        self.scale = (_N_TERMS * layer.attention_head_size) ** -0.5
        self.projection = nn.Linear(parts[0].in_features, 3 * parts[0].out_features, device="meta")
        self.projection.weight = nn.Parameter(torch.cat([one.weight for one in parts]))
        self.projection.bias = nn.Parameter(torch.cat([one.bias for one in parts]))
        # As queries and as keys, for each head.
        projected = torch.stack([parts[0](distances), parts[1](distances)]) * self.scale
        self.distances = nn.Buffer(projected.unflatten(-1, (self.n_heads, -1)))

    def forward(
        self,
        states: Tensor,
        mask: Tensor,
        output_attentions: bool,
        query_states: None,
        relative_pos: Tensor,
        rel_embeddings: Tensor,
    ) -> tuple[Tensor, None]:
        queries, keys, values = (
            self.projection(states).unflatten(-1, (3, self.n_heads, -1)).unbind(2)
        )
        as_queries, as_keys = self.distances.index_select(
            1, _list_distances(relative_pos, self.span)
        )

        def against_positions(content: Tensor, positions: Tensor) -> Tensor:
            # One product for each head, and not for each head and row.
            scores = content.flatten(0, 1).transpose(0, 1) @ positions.permute(1, 2, 0)
            return _line_up(scores.unflatten(1, states.shape[:2])).transpose(0, 1)

        bias = torch.where(mask[:, :, :1] > 0, against_positions(queries, as_keys), -torch.inf)
        bias += against_positions(keys, as_queries.flip(0)).mT
        mixed = nn.functional.scaled_dot_product_attention(
            queries.transpose(1, 2),
            keys.transpose(1, 2),
            values.transpose(1, 2),
            bias,
            scale=self.scale,
        )
        return mixed.transpose(1, 2).flatten(2), None


def _list_distances(relative_pos: Tensor, span: int) -> Tensor:
    """Return the table's rows, from the last token to the first, down to the first to the last."""
    pairs = relative_pos.reshape(relative_pos.shape[-2:])
    return (torch.cat([pairs[:, 0].flip(0), pairs[0, 1:]]) + span).clamp(0, 2 * span - 1)


def _line_up(scores: Tensor) -> Tensor:
    """Turn scores for each token and distance into scores for each two tokens.

    Each token needs the window of distances one step before its predecessor's. Reading the rows as
    if they were one shorter lines those up, with no gather.
    """
    length = scores.shape[-2]
    return scores.flatten(-2)[..., length - 1 : -1].unflatten(-1, (length, -1))[..., :length]


def shorten_attention(model: nn.Module) -> None:
    """Swap in the faster attention wherever a layer is laid out as DeBERTa-v3's are."""
    for layer in model.modules():
        if (
            type(layer) is DisentangledSelfAttention
            and getattr(layer, "share_att_key", False)
            and set(getattr(layer, "pos_att_type", ())) == {"c2p", "p2c"}
        ):
            layer.__class__ = _ShortRangeAttention


def freeze_attention(model: Any) -> None:
    """Swap in the fastest one after that, where it gives the same result on a small case."""
    # Its products span the rows of a batch, so in bfloat16 a row's neighbours would sway it.
    if model.dtype != torch.float32:
        return
    for block in list(model.eval().modules()):
        if type(usual := getattr(block, "self", None)) is not _ShortRangeAttention:
            continue
        with suppress(*GONE), torch.no_grad():
            distances = model.encoder.get_rel_embedding()
            states, mask = distances[None, :4], torch.ones(1, 1, 4, 4)
            places = {
                "relative_pos": model.encoder.get_rel_pos(states),
                "rel_embeddings": distances,
            }
            expected, _ = block(states, mask, **places)
            block.self = _FrozenAttention(usual, distances)
            if (block(states, mask, **places)[0] - expected).norm() < 0.05 * expected.norm():
                continue
        block.self = usual
