"""Counterfactual reasoning and adversarial bias learning: section 3 of Yuan, Zhao and Qin."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import cosine_similarity, cross_entropy, embedding, logsigmoid, normalize

from skstance._encoder.readers import ViewBatch
from skstance._encoder.top import TopConfig, TopLayers
from skstance._nn.gradients import reverse_gradient
from skstance._nn.perceptron import two_layers
from skstance._nn.stored import StoredModule
from skstance._stance_head.correction import Correction, CorrectionConfig
from skstance._stance_head.head import HeadShape, StanceHead


@dataclass(frozen=True)
class Gains:
    # Scores start below zero, where the log-sigmoid keeps their differences. Above, it does not.
    start: float
    # Against the pair's vector, of length about 1. They set how far each is regularised.
    similarity_gain: float
    slope_gain: float


GAINS = Gains(start=-4.0, similarity_gain=3.0, slope_gain=0.7)


@dataclass(frozen=True)
class CRABConfig:
    top: TopConfig | None
    head: HeadShape | None
    correction: CorrectionConfig | None
    pair_size: int
    # Of the text encoder's vectors; None where the text branch shares the main encoder.
    text_size: int | None
    n_classes: int
    n_topics: int
    hidden_size: int
    dropout: float
    text_branch: bool
    gradient_reversal: bool
    fused_weight: float
    tmt_weight: float
    stt_weight: float
    direct_effect_weight: float
    topic_effect_weight: float
    gains: Gains


class CRABOutput(NamedTuple):
    logits: Tensor
    effects: Tensor  # (rows, total | text's direct | topic's direct, classes)
    text_scores: Tensor
    topic_scores: Tensor
    combined_scores: Tensor
    text_representation: Tensor
    pair_vectors: Tensor
    priors: Tensor  # the stance head's part of the combined scores
    # With a stance head, the parts of its correction's `Features`.
    verdicts: Tensor | None = None
    shared: Tensor | None = None
    own: Tensor | None = None
    topic_ids: Tensor | None = None


def fuse(text: Tensor, topic: Tensor, combined: Tensor) -> Tensor:
    """Equation 12."""
    return logsigmoid(text + topic + combined)


def _of_topics(table: Tensor, topic_ids: Tensor) -> Tensor:
    """The gradient of index_select is not repeatable on CUDA, nor that of indexing on a CPU."""
    return embedding(topic_ids, table.flatten(1)).view(-1, *table.shape[1:])


class CombinedBranch(nn.Module):
    """Linear in the pair's vector and, given a text encoder, in two text-topic interactions."""

    center: Tensor
    scale: Tensor

    def __init__(self, config: CRABConfig) -> None:
        super().__init__()
        self.register_buffer("center", torch.zeros(config.pair_size))
        self.register_buffer("scale", torch.ones(()))
        self.gains, self.dropout = config.gains, nn.Dropout(config.dropout)
        self.weight = nn.Parameter(torch.zeros(config.pair_size, config.n_classes))
        self.bias = nn.Parameter(torch.zeros(config.n_classes))
        self.similarity = nn.Parameter(torch.zeros(config.n_classes))
        self.slopes = nn.Parameter(
            torch.zeros(config.n_topics, config.text_size or 0, config.n_classes)
        )

    def forward(
        self, pairs: Tensor, texts: Tensor, topics: Tensor | None, topic_ids: Tensor
    ) -> Tensor:
        scores = (
            self.dropout((pairs - self.center) / self.scale) @ self.weight
            + self.bias
            + self.gains.start
        )
        if topics is None:
            return scores
        # Whether the text is about the topic at all, and what its words mean for this one topic.
        similarity = self.gains.similarity_gain * cosine_similarity(texts, topics)[:, None]
        texts = self.gains.slope_gain * normalize(texts) * (topic_ids > 0)[:, None]
        slopes = _of_topics(self.slopes, topic_ids)
        return scores + similarity * self.similarity + (texts[:, None] @ slopes)[:, 0]


class CRAB(StoredModule):
    temperature: Tensor

    def __init__(self, config: CRABConfig) -> None:
        super().__init__()
        self.config, width = config, config.hidden_size
        self.top = TopLayers(config.top) if config.top else None
        self.head = StanceHead(config.head) if config.head else None
        self.correction = Correction(config.correction) if config.correction else None
        self.text_layer = nn.Sequential(
            nn.Dropout(config.dropout),
            nn.Linear(config.text_size or config.pair_size, width),
            nn.Tanh(),
        )
        self.text_branch = nn.Linear(width, config.n_classes)
        self.topic_branch = nn.Parameter(torch.zeros(config.n_topics, config.n_classes))
        self.combined_branch = CombinedBranch(config)
        self.tmt_head, self.stt_head = two_layers(width, width, 2), two_layers(width, width, 2)
        # The paper's a: any branch's score under no treatment.
        self.no_treatment = nn.Parameter(torch.tensor(config.gains.start / 2))
        self.register_buffer("temperature", torch.ones(()))

    def forward(self, batch: ViewBatch) -> CRABOutput:
        config = self.config
        pairs = self._encode(*batch.views["pair"], batch)
        if config.text_size is None:
            texts = self._encode(*batch.views["text"], batch)
        else:
            texts = normalize(batch.views["text"][0][:, 0])
        representation = self.text_layer(texts)
        text = self.text_branch(representation) * config.text_branch
        topic = _of_topics(self.topic_branch, batch.topic_ids)
        combined = self.combined_branch(pairs, texts, batch.vectors("topic"), batch.topic_ids)
        priors = torch.zeros_like(combined)
        features = None
        if self.head and self.correction:
            summaries = torch.cat([pairs, batch.middles["pair"]], dim=1)
            sentences = batch.similarity, texts if config.text_size else None, batch.topic_ids
            features = self.correction.describe(self.head, summaries, *sentences)
            priors = features.verdicts @ self.head.role_of_class + self.correction(features)
        combined = combined + priors

        # Equations 6, 7 and 15, and the same for the topic.
        void = self.no_treatment
        outcomes = fuse(text, topic, combined), fuse(text, void, void), fuse(void, topic, void)
        effects = torch.stack(outcomes, dim=1) - fuse(void, void, void)
        total, direct, of_topic = effects.unbind(1)
        debiased = (
            total - config.direct_effect_weight * direct - config.topic_effect_weight * of_topic
        )
        logits = debiased / self.temperature
        return CRABOutput(
            logits, effects, text, topic, combined, representation, pairs, priors, *features or ()
        )

    def start_from(self, head: StanceHead) -> None:
        """Make the logits those of the stance head."""
        self.head = head
        for weight in self.text_branch.parameters():
            weight.data.zero_()

    def list_branch_weights(self) -> list[Tensor]:
        """Return those outside the encoder that move the logits away from the head's."""
        branches = self.text_branch, self.combined_branch
        return [self.topic_branch, *(one for branch in branches for one in branch.parameters())]

    def list_layer_weights(self) -> list[Tensor]:
        """Return those of the encoder that are trained."""
        return [one for one in self.top.parameters() if one.requires_grad] if self.top else []

    def _encode(self, tokens: Tensor, mask: Tensor, batch: ViewBatch) -> Tensor:
        return (self.top(tokens, mask, batch) if self.top else tokens)[:, 0]

    def losses(
        self,
        output: CRABOutput,
        stance_loss: Callable[[Tensor], Tensor],
        is_mentioned: Tensor,
        has_stance: Tensor,
    ) -> dict[str, Tensor]:
        """Return the weighted terms of the loss."""
        config = self.config
        text, topic, combined = output.text_scores, output.topic_scores, output.combined_scores
        losses = {"combined": stance_loss(topic + combined), "topic": stance_loss(topic)}
        if not config.text_branch:
            return losses
        # Equation 13 has no fused term, but then nothing trains the scores that inference uses.
        fused = fuse(text, topic, combined)
        losses |= {"text": stance_loss(text), "fused": config.fused_weight * stance_loss(fused)}
        # Section 3.3: bias is what tells the stance and yet fails on the two sub-tasks.
        features = output.text_representation
        if config.gradient_reversal:
            features = reverse_gradient(features, 1.0)
        if config.tmt_weight:
            losses["tmt"] = config.tmt_weight * cross_entropy(self.tmt_head(features), is_mentioned)
        if config.stt_weight:
            losses["stt"] = config.stt_weight * cross_entropy(self.stt_head(features), has_stance)
        # Equation 14, which alone updates the constant, and updates nothing else.
        text_only = fuse(text.detach(), self.no_treatment, self.no_treatment)
        losses["kl"] = -(fused.detach().softmax(-1) * text_only.log_softmax(-1)).mean()
        return losses
