"""Wording a (text, topic) row as the premise and hypothesis that the encoder reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from skstance._input.names import spelling_key
from skstance._language.claims import CLAIM_RULE, ClaimRule
from skstance._language.questions import QUESTION_RULE, QuestionRule

DEFAULT_TEXT_TEMPLATE = 'The author writes: "{text}"'

_DEFAULT = ("The author is in favor of {topic}.", "The author believes that {topic}.")
# For a question that cannot be turned into its claim. Multilingual encoders read it in English.
_QUESTION = "{topic} The author says yes."
_QUESTION_MARKS = ("?", "\uff1f", "\u061f")
_TEXT, _TOPIC = "{text}", "{topic}"
_FORMS = ("phrase", "claim")


@dataclass(frozen=True)
class Wording:
    """Templates are filled without str.format, so that other braces stay text."""

    text: str
    name: str
    claim: str
    question: str | None
    # None where topics are not English.
    claims: ClaimRule | None
    questions: QuestionRule | None
    # Whether a topic is a claim, by its spelling key, as the user says. "" stands for all.
    stated: dict[str, bool]

    @classmethod
    def read(
        cls,
        template: str | Sequence[str],
        text_template: str,
        topic_form: str | Mapping[str, str] = "auto",
        is_english: bool = True,
    ) -> Self:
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
        forms = {"": topic_form} if isinstance(topic_form, str) else topic_form
        if topic_form != "auto" and not all(form in _FORMS for form in forms.values()):
            raise ValueError(f"topic_form must give one of {_FORMS} for topics, got {topic_form}.")
        stated = {
            spelling_key(str(key)): one == "claim" for key, one in forms.items() if one in _FORMS
        }
        question = _QUESTION if template == "auto" and not is_english else None
        claims, questions = (CLAIM_RULE, QUESTION_RULE) if is_english else (None, None)
        return cls(text_template, pair[0], pair[1], question, claims, questions, stated)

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

    def understand(self, topic: str) -> tuple[str, bool]:
        """Return the topic, a question as what a yes means, and whether that is a claim."""
        topic = " ".join(topic.split())
        if self.questions and (restated := self.questions.restate(topic)):
            return restated
        is_claim = self.claims.is_claim(topic) if self.claims else topic.endswith((".", "\u3002"))
        return topic, self.stated.get(spelling_key(topic), self.stated.get("", is_claim))

    def _write_hypothesis(self, topic: str) -> str:
        topic, is_claim = self.understand(topic)
        template = self.claim if is_claim else self.name
        if self.question and topic.endswith(_QUESTION_MARKS):
            template = self.question
        if topic.endswith((".", "!", "?")):
            template = template.replace(f"{_TOPIC}.", _TOPIC)
        return template.replace(_TOPIC, topic)
