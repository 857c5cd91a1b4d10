"""All that differs between the families of encoders. Others are run whole, and unchanged."""

import re
from typing import Any, Literal

from torch import Tensor, nn
from transformers import MODEL_FOR_CAUSAL_LM_MAPPING, MODEL_FOR_MASKED_LM_MAPPING

# What sums up a row: its opening token, or the mean of all.
Pooling = Literal["opening", "mean"]

LAYER_NUMBER = re.compile(r"(?<=\.layer\.)\d+|(?<=^layers\.)\d+")
# ModernBERT's states are not normalised between layers, and come near the limit of float16.
_SHRINKING = 16
# Those in which each layer has weights of its own, in plain linear layers. ALBERT's has not.
STACKED = [
    "bert",
    "camembert",
    "deberta",
    "deberta-v2",
    "distilbert",
    "electra",
    "modernbert",
    "mpnet",
    "roberta",
    "xlm-roberta",
]


def is_encoder_only(config: Any) -> bool:
    """In a decoder the opening token sees no other, so nothing could be learned from it."""
    if config.is_encoder_decoder or getattr(config, "is_decoder", False):
        return False
    kind = type(config)
    is_causal = kind in MODEL_FOR_CAUSAL_LM_MAPPING and kind not in MODEL_FOR_MASKED_LM_MAPPING
    return not is_causal or bool(getattr(config, "use_bidirectional_attention", False))


def count_positions(model: Any) -> int:
    # RoBERTa and its kin number their positions from after the padding index.
    table = getattr(getattr(model, "embeddings", None), "position_embeddings", None)
    padding_index = getattr(table, "padding_idx", None)
    reserved = 0 if padding_index is None else padding_index + 1
    return getattr(model.config, "max_position_embeddings", 512) - reserved


def pooling_of(config: dict[str, Any]) -> Pooling:
    return "mean" if config.get("classifier_pooling") == "mean" else "opening"


def can_split(config: dict[str, Any]) -> bool:
    return config["model_type"] in STACKED and not config.get("conv_kernel_size")


def keep_layers(config: Any, layers: range) -> None:
    """Make this the config of the lower or the upper half of its model."""
    # ModernBERT's layers differ by their place, so a half of it is cut from the whole.
    if config.model_type == "modernbert":
        config.kept_layers = [layers.start, layers.stop]
    else:
        config.num_hidden_layers = len(layers)


def cut_ends(model: Any, is_upper: bool) -> None:
    """Take from a half what belongs to the other: the steps before and after its layers."""
    if kept := getattr(model.config, "kept_layers", None):
        model.layers = nn.ModuleList(list(model.layers)[slice(*kept)])
        if not is_upper:
            model.final_norm = _Scaled(1 / _SHRINKING)
    if is_upper:
        model.embeddings = _Scaled(_SHRINKING if kept else 1)
        if hasattr(model, "embeddings_project"):  # ELECTRA's
            model.embeddings_project = nn.Identity()


def find_last_attention_output(model: Any) -> nn.Module | None:
    """Return the step from which on each token is on its own, where it takes all that follows."""
    name = f"encoder.layer.{model.config.num_hidden_layers - 1}.attention.output"
    return dict(model.named_modules()).get(name)


class _Scaled(nn.Module):
    """Passes states on, in place of a step that the other half takes."""

    def __init__(self, factor: float) -> None:
        super().__init__()
        self.factor = factor

    def forward(
        self, input_ids: Any = None, inputs_embeds: Any = None, *_: Any, **__: Any
    ) -> Tensor:
        states = input_ids if inputs_embeds is None else inputs_embeds
        return states if self.factor == 1 else states * self.factor
