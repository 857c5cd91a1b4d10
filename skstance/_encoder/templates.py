"""Turning a topic into the hypothesis that the encoder reads beside the text."""

from collections.abc import Sequence

from skstance._encoder.claims import is_claim

Template = str | Sequence[str]

_PLACEHOLDER = "{topic}"
_DEFAULT = ("The author is in favor of {topic}.", "The author believes that {topic}.")


def read_template(template: Template) -> tuple[str, str]:
    """Return the wording for names and phrases, and the wording for claims."""
    if isinstance(template, str):
        pair: Sequence[str] = _DEFAULT if template == "auto" else (template, template)
    else:
        pair = template
    if len(pair) != 2 or not all(isinstance(one, str) and _PLACEHOLDER in one for one in pair):
        raise ValueError(
            f"template must be 'auto', a string that holds {_PLACEHOLDER}, or a pair of such "
            f"strings (for names and phrases, then for claims); got {template!r}."
        )
    return pair[0], pair[1]


def write_hypotheses(topics: Sequence[str], templates: tuple[str, str]) -> list[str]:
    hypothesis_of = {topic: _fill(templates[is_claim(topic)], topic) for topic in set(topics)}
    return [hypothesis_of[topic] for topic in topics]


def _fill(template: str, topic: str) -> str:
    topic = " ".join(topic.split())
    if topic.endswith((".", "!", "?")):
        template = template.replace(f"{_PLACEHOLDER}.", _PLACEHOLDER)
    # Not str.format, so that braces in a template or a topic stay text.
    return template.replace(_PLACEHOLDER, topic)
