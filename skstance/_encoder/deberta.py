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
        pairs = relative_pos.reshape(length, length)
        # From the last token to the first, down to the first to the last.
        distances = torch.cat([pairs[:, 0].flip(0), pairs[0, 1:]])
        embeddings = rel_embeddings[(distances + span).clamp(0, 2 * span - 1)]

        def against_positions(content: Tensor, positions: Tensor) -> Tensor:
            positions = positions.view(-1, heads, head_size).permute(1, 2, 0)
            scores = (content.view(-1, heads, length, head_size) @ positions).flatten(0, 1)
            # Each token needs the window of distances one step before its predecessor's. Reading
            # the rows as if they were one shorter lines those up, with no gather.
            return scores.flatten(1)[:, length - 1 : -1].unflatten(1, (length, -1))[..., :length]

        content_to_position = against_positions(query_layer, self.key_proj(embeddings))
        position_to_content = against_positions(key_layer, self.query_proj(embeddings).flip(0)).mT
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
