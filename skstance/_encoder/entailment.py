"""The head of an entailment model, which judges a hypothesis from the pair's vector."""

import os
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from transformers import AutoModelForSequenceClassification
from transformers.activations import get_activation

from skstance._encoder.encoder import Encoder
from skstance._encoder.families import FAMILIES, activation_of
from skstance._encoder.loading import without_load_report
from skstance._encoder.reproducibility import seeded
from skstance._utils.caches import cached


@dataclass(frozen=True)
class EntailmentConfig:
    width: int
    n_verdicts: int
    activation: str
    norm_eps: float | None  # None where the hidden layer is not normalised


class EntailmentHead(nn.Module):
    def __init__(self, config: EntailmentConfig) -> None:
        super().__init__()
        self.config, width = config, config.width
        self.hidden, self.activation = nn.Linear(width, width), get_activation(config.activation)
        self.norm = nn.LayerNorm(width, config.norm_eps) if config.norm_eps else nn.Identity()
        self.output = nn.Linear(width, config.n_verdicts)
        self.requires_grad_(False)

    def forward(self, vectors: Tensor) -> Tensor:
        """Return the log-odds that each hypothesis is entailed."""
        scores = self.output(self.norm(self.activation(self.hidden(vectors))))
        return scores[..., 0] - scores[..., 1:].logsumexp(-1)


def load_head(name: str | os.PathLike[str], encoder: Encoder) -> EntailmentHead:
    """Return the encoder's own head, with the score for entailment first. It is shared."""
    if not encoder.reads_entailment or encoder.config["model_type"] not in FAMILIES:
        raise ValueError(
            f"The encoder {str(name)!r} cannot judge hypotheses. Use an entailment (NLI) model, "
            f"with 'entailment' among its labels, of one of the kinds {list(FAMILIES)}."
        )
    return _load_head(os.path.expanduser(name), encoder.revision, encoder.fingerprint)  # noqa: PTH111


@cached(maxsize=4)
def _load_head(name: str, revision: str | None, fingerprint: str) -> EntailmentHead:
    with without_load_report(), seeded(0):
        model, report = AutoModelForSequenceClassification.from_pretrained(
            name, revision=revision, dtype="auto", trust_remote_code=False, output_loading_info=True
        )
    labels = [model.config.id2label[index].lower() for index in range(model.config.num_labels)]
    entailed = [index for index, label in enumerate(labels) if label.startswith("entail")]
    if report["missing_keys"] or len(entailed) != 1 or len(labels) < 2:
        raise ValueError(
            f"The encoder {name!r} has no trained head with one label for entailment. Save it "
            "from AutoModelForSequenceClassification."
        )
    family, weights = FAMILIES[model.config.model_type], dict[str, Tensor]()
    layers = {
        part: model.get_submodule(path)
        for part in ("hidden", "norm", "output")
        if (path := getattr(family, part))
    }
    order = entailed + [index for index in range(len(labels)) if index not in entailed]
    for part, layer in layers.items():
        rows = order if part == "output" else slice(None)
        bias = torch.zeros(len(layer.weight)) if layer.bias is None else layer.bias
        weights |= {f"{part}.weight": layer.weight[rows], f"{part}.bias": bias[rows]}
    width, norm_eps = model.config.hidden_size, layers["norm"].eps if family.norm else None
    config = EntailmentConfig(width, len(labels), activation_of(model.config.to_dict()), norm_eps)
    with seeded(0):
        head = EntailmentHead(config)
    head.load_state_dict(weights)
    return head
