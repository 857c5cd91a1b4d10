"""How much of a text fits into one pass of an encoder."""

from dataclasses import dataclass
from typing import Self

from skstance._encoder.encoder import Encoder
from skstance._encoder.tokenizer import TextTokenizer, locate_words
from skstance._language.wording import Wording


@dataclass(frozen=True)
class Ruler:
    tokenizer: TextTokenizer | None  # None where the tokens are words
    size: int
    wordings: list[Wording]  # whose templates and hypotheses take part of that size

    @classmethod
    def for_pairs(cls, encoder: Encoder, max_length: int, wordings: list[Wording]) -> Self:
        return cls(encoder.tokenizer, encoder.count_room(int(max_length)), wordings)

    def count(self, texts: list[str], most: int) -> list[int]:
        if self.tokenizer is None:
            return [min(len(locate_words(text, most)[1]), most) for text in texts]
        return list(map(len, self.tokenizer.tokenize(texts, most)))

    def locate(self, text: str, most: int) -> tuple[str, list[tuple[int, int]]]:
        """Return the text as it is read, and the spans of at least its first `most` tokens."""
        return (self.tokenizer.locate if self.tokenizer else locate_words)(text, most)

    def count_rooms(self, topics: list[str]) -> list[int]:
        """Return how many tokens a text may have beside each topic."""
        distinct = list(set(topics))
        taken = dict.fromkeys(distinct, 0)
        for wording in self.wordings:
            frame = sum(self.count(list(wording.frame), self.size))
            lengths = self.count(wording.write_hypotheses(distinct), max(self.size // 2, 1))
            for topic, length in zip(distinct, lengths, strict=True):
                taken[topic] = max(taken[topic], frame + length)
        return [max(self.size - taken[topic], 1) for topic in topics]
