"""Wording a (text, topic) row as the premise and hypothesis that the encoder reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from skstance._language.claims import CLAIM_RULE, ClaimRule

DEFAULT_TEXT_TEMPLATE = 'The author writes: "{text}"'
AGAINST_TEMPLATES = ("The author is against {topic}.", "The author denies that {topic}.")

_DEFAULT = ("The author is in favor of {topic}.", "The author believes that {topic}.")
_TEXT, _TOPIC = "{text}", "{topic}"


@dataclass(frozen=True)
class Wording:
    """Templates are filled without str.format, so that other braces stay text."""

    text: str
    name: str
    claim: str
    claims: ClaimRule

    @classmethod
    def read(cls, template: str | Sequence[str], text_template: str) -> Self:
        pair = template
        if isinstance(template, str):
            pair = _DEFAULT if template == "auto" else (template, template)
        if len(pair) != 2 or not all(isinstance(one, str) and _TOPIC in one for one in pair):
            raise ValueError(
                f"template must be 'auto', a string that holds {_TOPIC}, or a pair of such "
                f"strings (for names and phrases, then for claims); got {template!r}."
            )
        if _TEXT not in text_template:
            raise ValueError(f"text_template must hold {_TEXT}, got {text_template!r}.")
        return cls(text_template, pair[0], pair[1], CLAIM_RULE)

    @property
    def frame(self) -> tuple[str, str]:
        """What stands before and after the text."""
        before, _, after = self.text.strip().partition(_TEXT)
        return before, after

    def write_premises(self, texts: Sequence[str]) -> list[str]:
        return [self.text.replace(_TEXT, text.strip()) for text in texts]

    def write_hypotheses(self, topics: Sequence[str]) -> list[str]:
        hypothesis_of = {topic: self._write_hypothesis(topic) for topic in set(topics)}
        return [hypothesis_of[topic] for topic in topics]

    def _write_hypothesis(self, topic: str) -> str:
        topic = " ".join(topic.split())
        template = self.claim if self.claims.is_claim(topic) else self.name
        if topic.endswith((".", "!", "?")):
            template = template.replace(f"{_TOPIC}.", _TOPIC)
        return template.replace(_TOPIC, topic)
