"""DeBERTa's relative-position attention, restricted to the distances that occur."""

import torch
from torch import Tensor, nn
from transformers.models.deberta_v2.modeling_deberta_v2 import DisentangledSelfAttention


class _ShortRangeAttention(DisentangledSelfAttention):
    """The same scores as its parent, which works out all 512 distances for any input."""

    def disentangled_attention_bias(
        self,
        query_layer: Tensor,
        key_layer: Tensor,
        relative_pos: Tensor,
        rel_embeddings: Tensor,
        scale_factor: int,
    ) -> Tensor:
        _, length, head_size = query_layer.shape
        heads, span = self.num_attention_heads, self.pos_ebd_size
        distances = relative_pos.reshape(length, length)
        used, index = (distances + span).clamp(0, 2 * span - 1).unique(return_inverse=True)

        def against_positions(content: Tensor, project: nn.Module, index: Tensor) -> Tensor:
            positions = project(rel_embeddings[used]).view(-1, heads, head_size).permute(1, 2, 0)
            scores = content.view(-1, heads, length, head_size) @ positions
            return scores.flatten(0, 1).gather(-1, index.expand(len(content), -1, -1))

        content_to_position = against_positions(query_layer, self.key_proj, index)
        position_to_content = against_positions(key_layer, self.query_proj, index.T).mT
        return (
            torch.add(content_to_position, position_to_content) / (head_size * scale_factor) ** 0.5
        )


def speed_up_deberta(model: nn.Module) -> None:
    """Swap in the faster attention wherever a layer is laid out as DeBERTa-v3's are."""
    for layer in model.modules():
        if (
            type(layer) is DisentangledSelfAttention
            and layer.share_att_key
            and set(layer.pos_att_type) == {"c2p", "p2c"}
        ):
            layer.__class__ = _ShortRangeAttention
