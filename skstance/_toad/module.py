"""The topic-adversarial network, as in section 2 of Allaway, Srikanth and McKeown (2021)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, dropout

from skstance._nn.attention import attend
from skstance._nn.bicond import Batch, ConditionalEncoder, Tokens
from skstance._nn.gradients import confusion_loss, reverse_gradient
from skstance._nn.perceptron import two_layers
from skstance._nn.stored import StoredModule

# Lets the shortcut learn faster than the LSTMs, which are left to model what it misses.
SHORTCUT_GAIN = 3.0


@dataclass(frozen=True)
class TOADConfig:
    input_size: int
    n_classes: int
    n_topics: int
    hidden_size: int
    stance_hidden_size: int
    discriminator_hidden_size: int
    dropout: float
    input_dropout: float
    adversary: str | None
    transformation: bool
    is_diagonal: bool
    residual_topic: bool
    shortcut: bool
    shortcut_gain: float
    identity_weight: float
    text_reconstruction_weight: float
    topic_reconstruction_weight: float


class TOADOutput(NamedTuple):
    logits: Tensor
    representation: Tensor
    attention: Tensor
    text_states: Tensor
    topic_states: Tensor
    thinned: Tensor  # the representation after dropout


class TOAD(StoredModule):
    def __init__(self, config: TOADConfig) -> None:
        super().__init__()
        self.config = config
        width = 2 * config.hidden_size
        self.dropout = nn.Dropout(config.dropout)
        self.encoder = ConditionalEncoder(config.input_size, config.hidden_size)
        self.text_decoder = nn.Linear(width, config.input_size)
        self.topic_decoder = nn.Linear(width, config.input_size)
        self.transformation = nn.Parameter(torch.eye(width), config.transformation)
        self.classifier = two_layers(
            2 * width if config.residual_topic else width,
            config.stance_hidden_size,
            config.n_classes,
        )
        self.discriminator = two_layers(width, config.discriminator_hidden_size, config.n_topics)
        self.shortcut = nn.Parameter(
            torch.zeros(config.input_size, config.n_classes), config.shortcut
        )

    def forward(self, batch: Batch) -> TOADOutput:
        # (a) Topic-oriented document encoder
        vectors = dropout(batch.texts.vectors, self.config.input_dropout, self.training)
        texts = batch.texts._replace(vectors=vectors)
        text_states, topic_states, topic = self.encoder(batch._replace(texts=texts))
        scores = (text_states * topic[:, None]).sum(-1) / topic.shape[-1] ** 0.5
        document, attention = attend(scores, text_states, batch.texts.mask)
        # (b) Topic-invariant transformation
        if self.config.is_diagonal:
            representation = document * self.transformation.diagonal()
        else:
            representation = document @ self.transformation.T
        # (c) Stance classifier
        thinned = self.dropout(representation)
        features = [thinned, self.dropout(topic)][: 1 + self.config.residual_topic]
        logits = self.classifier(torch.cat(features, dim=-1))
        if self.config.shortcut:
            # Not in the paper: an encoder's opening token already tells much of the stance.
            logits = logits + self.config.shortcut_gain * batch.texts.vectors[:, 0] @ self.shortcut
        if batch.priors is not None:
            logits = logits + batch.priors
        return TOADOutput(logits, representation, attention, text_states, topic_states, thinned)

    @property
    def output_weights(self) -> list[Tensor]:
        """Those in which the logits are linear."""
        return [*self.get_submodule("classifier.2").parameters(), self.shortcut]

    def unsupervised_losses(
        self,
        batch: Batch,
        output: TOADOutput,
        topic_labels: Tensor,
        rho: float,
        report: Callable[[Tensor, Tensor], None] | None = None,
    ) -> dict[str, Tensor]:
        """Return the weighted terms of the loss that need no stance label.

        `report` is given the topics and the discriminator's scores.
        """
        config, losses = self.config, {}
        if weight := config.text_reconstruction_weight:
            errors = _reconstruction_error(self.text_decoder(output.text_states), batch.texts)
            losses["text_reconstruction"] = weight * errors.mean()
        if weight := config.topic_reconstruction_weight:
            errors = _reconstruction_error(self.topic_decoder(output.topic_states), batch.topics)
            losses["topic_reconstruction"] = weight * errors[batch.topic_of_text].mean()
        if config.transformation and config.identity_weight:
            identity = torch.eye(len(self.transformation), device=self.transformation.device)
            distance = (self.transformation - identity).square().sum()
            losses["identity"] = config.identity_weight * distance
        # (d) Topic discriminator. It always learns the topic; rho is the encoder's part.
        if config.adversary:
            is_reversed, seen = config.adversary == "reversal", output.representation
            # Without dropout it grows so sure that the encoder gains without bound by fooling it.
            guesses = self.discriminator(
                reverse_gradient(output.thinned, rho) if is_reversed else seen.detach()
            )
            losses["discriminator"] = cross_entropy(guesses, topic_labels)
            if not is_reversed:
                losses["confusion"] = rho * confusion_loss(self.discriminator, seen)
            if report:
                report(topic_labels, guesses)
        return losses


def _reconstruction_error(decoded: Tensor, original: Tokens) -> Tensor:
    """Return each sequence's squared error, summed over features and averaged over tokens."""
    errors = (decoded.tanh() - original.vectors.tanh()).square().sum(-1)
    return (errors * original.mask).sum(-1) / original.lengths
