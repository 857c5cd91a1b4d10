"""Bidirectional conditional encoding (Augenstein et al., 2016)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

State = tuple[Tensor, Tensor]


class Tokens(NamedTuple):
    """Sequences of vectors, padded at the end."""

    vectors: Tensor  # (sequences, tokens, features)
    lengths: Tensor  # (sequences,)

    @property
    def mask(self) -> Tensor:
        """True at real tokens."""
        return (
            torch.arange(self.vectors.shape[1], device=self.lengths.device) < self.lengths[:, None]
        )


class Batch(NamedTuple):
    texts: Tokens
    topics: Tokens  # each distinct sequence once
    topic_of_text: Tensor
    priors: Tensor | None = None  # logits to start from


class ConditionalEncoder(nn.Module):
    """A BiLSTM reads the topic, and its final state starts a BiLSTM that reads the text."""

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.topic_lstm = nn.LSTM(input_size, hidden_size, batch_first=True, bidirectional=True)
        # Two one-way LSTMs over padded rows run much faster than one over packed rows.
        self.text_forward = nn.LSTM(input_size, hidden_size, batch_first=True)
        self.text_backward = nn.LSTM(input_size, hidden_size, batch_first=True)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """Return the texts' token states, the topics' token states and each text's h_t."""
        texts, topics, topic_of_text, _ = batch
        topic_states, (hidden, cell) = self._read_topics(topics)
        hidden, cell = hidden[:, topic_of_text], cell[:, topic_of_text]
        forward, _ = self.text_forward(texts.vectors, (hidden[:1], cell[:1]))
        backward, _ = self.text_backward(
            _reverse(texts.vectors, texts.lengths), (hidden[1:], cell[1:])
        )
        text_states = torch.cat([forward, _reverse(backward, texts.lengths)], dim=-1)
        return text_states, topic_states, torch.cat([hidden[0], hidden[1]], dim=-1)

    def _read_topics(self, topics: Tokens) -> tuple[Tensor, State]:
        packed = nn.utils.rnn.pack_padded_sequence(
            topics.vectors, topics.lengths.cpu(), batch_first=True, enforce_sorted=False
        )
        states, final = self.topic_lstm(packed)
        states, _ = nn.utils.rnn.pad_packed_sequence(
            states, batch_first=True, total_length=topics.vectors.shape[1]
        )
        return states, final


def _reverse(vectors: Tensor, lengths: Tensor) -> Tensor:
    """Reverse each row's real tokens, and leave its padding at the end."""
    n_rows, width, _ = vectors.shape
    steps = torch.arange(width, device=vectors.device)
    order = torch.where(steps < lengths[:, None], lengths[:, None] - 1 - steps, steps)
    order += width * torch.arange(n_rows, device=vectors.device)[:, None]
    return vectors.flatten(0, 1).index_select(0, order.flatten()).view_as(vectors)
