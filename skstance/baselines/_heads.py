"""The baselines of CRAB's paper: small heads and losses on one transformer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import cosine_similarity, cross_entropy, relu

from skstance._encoder.readers import Sides, ViewBatch
from skstance._encoder.top import TopConfig, TopLayers
from skstance._nn.attention import attend
from skstance._nn.perceptron import two_layers
from skstance._nn.stored import StoredModule

StanceLoss = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class HeadConfig:
    top: TopConfig | None
    width: int
    n_classes: int
    dropout: float


class HeadOutput(NamedTuple):
    logits: Tensor
    vectors: list[Tensor]  # one for each view


class Plain(StoredModule):
    """A linear layer on the opening token of the pair."""

    # What the encoder reads, each in a pass of its own.
    views: ClassVar[tuple[Sides, ...]] = ("pair",)
    reads_all_tokens = False

    def __init__(self, config: HeadConfig) -> None:
        super().__init__()
        self.config = config
        self.top = TopLayers(config.top) if config.top else None
        self.dropout = nn.Dropout(config.dropout)
        self.classifier = nn.Linear(config.width, config.n_classes)

    def forward(self, batch: ViewBatch) -> HeadOutput:
        vectors = [states[:, 0] for states in self.encode(batch)]
        return HeadOutput(self.classifier(self.dropout(vectors[0])), vectors)

    def encode(self, batch: ViewBatch) -> list[Tensor]:
        return [
            self.top(tokens, mask, batch) if self.top else tokens.float()
            for tokens, mask in batch.views.values()
        ]

    def losses(
        self, output: HeadOutput, stance_loss: StanceLoss, *known: Tensor
    ) -> dict[str, Tensor]:
        """Return the terms of the loss. `known` is what else a subclass needs of each row."""
        return {"stance": stance_loss(output.logits)}


class TextOnly(Plain):
    views = ("text",)


class TAN(Plain):
    """Du et al. (2017): attention over the text, from each token beside the topic's mean."""

    views = ("text", "topic")
    reads_all_tokens = True

    def __init__(self, config: HeadConfig) -> None:
        super().__init__(config)
        # Were it linear, as published, the topic's term would cancel in the softmax.
        self.attention = nn.Sequential(
            nn.Linear(2 * config.width, config.width // 4),
            nn.Tanh(),
            nn.Linear(config.width // 4, 1),
        )

    def forward(self, batch: ViewBatch) -> HeadOutput:
        (texts, topics), ((_, text_mask), (_, topic_mask)) = (
            self.encode(batch),
            batch.views.values(),
        )
        topic, _ = attend(torch.zeros_like(topics[..., 0]), topics, topic_mask)
        scores = self.attention(torch.cat([texts, topic[:, None].expand_as(texts)], dim=-1))
        text, _ = attend(scores[..., 0], texts, text_mask)
        return HeadOutput(self.classifier(self.dropout(text)), [text, topic])


class Stancy(Plain):
    """Popat et al. (2019): the pair's vector is drawn to the text's for favor, and away if not."""

    views = ("pair", "text")

    def __init__(self, config: HeadConfig) -> None:
        super().__init__(config)
        self.by_similarity = nn.Linear(1, config.n_classes, bias=False)

    def forward(self, batch: ViewBatch) -> HeadOutput:
        logits, vectors = super().forward(batch)
        similarity = cosine_similarity(vectors[0], vectors[1])[:, None]
        return HeadOutput(logits + self.by_similarity(similarity), vectors)

    def losses(
        self, output: HeadOutput, stance_loss: StanceLoss, *known: Tensor
    ) -> dict[str, Tensor]:
        favor, against = known
        similarity = cosine_similarity(output.vectors[0], output.vectors[1])
        consistency = favor * (1 - similarity) + against * relu(similarity)
        return super().losses(output, stance_loss) | {"consistency": consistency.mean()}


class SSR(Plain):
    """Yuan et al. (2022): the pair's vector also learns CRAB's two sub-tasks."""

    def __init__(self, config: HeadConfig) -> None:
        super().__init__(config)
        self.tmt_head, self.stt_head = (two_layers(config.width, 64, 2) for _ in range(2))

    def losses(
        self, output: HeadOutput, stance_loss: StanceLoss, *known: Tensor
    ) -> dict[str, Tensor]:
        is_mentioned, has_stance = known
        return super().losses(output, stance_loss) | {
            "tmt": cross_entropy(self.tmt_head(output.vectors[0]), is_mentioned),
            "stt": cross_entropy(self.stt_head(output.vectors[0]), has_stance),
        }


class ProductOfExperts(Plain):
    """Clark et al. (2019): trained beside a fixed biased model, so it learns what that misses."""

    def losses(
        self, output: HeadOutput, stance_loss: StanceLoss, *known: Tensor
    ) -> dict[str, Tensor]:
        (bias,) = known
        return {"stance": stance_loss(output.logits + bias)}


class LearnedMixin(Plain):
    """The same, with a learned trust in the biased model that an entropy penalty keeps up."""

    def __init__(self, config: HeadConfig) -> None:
        super().__init__(config)
        self.trust = nn.Linear(config.width, 1)

    def losses(
        self, output: HeadOutput, stance_loss: StanceLoss, *known: Tensor
    ) -> dict[str, Tensor]:
        # Bounded, unlike the published softplus, which the penalty drives up until nothing is left.
        bias = (self.trust(output.vectors[0]).sigmoid() * known[0]).log_softmax(-1)
        entropy = -(bias.exp() * bias).sum(-1).mean()
        return {"stance": stance_loss(output.logits + bias), "entropy": entropy}


class EndToEndProduct(Plain):
    """Karimi Mahabadi et al. (2020): the biased model trains too, but not the encoder."""

    views = ("pair", "text")

    def __init__(self, config: HeadConfig) -> None:
        super().__init__(config)
        self.bias_head = two_layers(config.width, config.width, config.n_classes)

    def losses(
        self, output: HeadOutput, stance_loss: StanceLoss, *known: Tensor
    ) -> dict[str, Tensor]:
        bias = self.bias_head(output.vectors[1].detach())
        return {"stance": stance_loss(output.logits + bias.detach()), "bias": stance_loss(bias)}
