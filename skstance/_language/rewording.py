"""English rewordings of a topic that reverse it or keep its sense."""

import re

from skstance._language.claims import is_claim

# The hard sets have other words than these, and a test keeps the two apart.
_REVERSING = (
    "banning {}",
    "a ban on {}",
    "opposing {}",
    "opposition to {}",
    "stopping {}",
    "rejecting {}",
    "ending {}",
    "an end to {}",
    "abolishing {}",
    "getting rid of {}",
    "the fight against {}",
    "being against {}",
    "saying no to {}",
    "not {}",
    "no more {}",
    "not supporting {}",
    "anti-{}",
    "defeating {}",
    "restricting {}",
    "criticism of {}",
    "preventing {}",
    "a world without {}",
    "removing {}",
    "prohibition of {}",
)
# Without these, any words before a known topic would come to mean its reverse.
_KEEPING = (
    "supporting {}",
    "support for {}",
    "defending {}",
    "protecting {}",
    "promoting {}",
    "keeping {}",
    "allowing {}",
    "more {}",
    "the fight for {}",
    "saying yes to {}",
    "pro-{}",
    "a world with {}",
    "the idea of {}",
    "accepting {}",
    "praise of {}",
    "standing up for {}",
)
_REVERSING_CLAIM = (
    "it is not true that {}",
    "it is false that {}",
    "it is a myth that {}",
    "it is a lie that {}",
    "it is not the case that {}",
)
_KEEPING_CLAIM = (
    "it is true that {}",
    "it is a fact that {}",
    "it is clear that {}",
    "it is the case that {}",
)
_AUXILIARY = re.compile(r"\b(?:is|are|was|were|should)\b(?! (?:not|no|never)\b)")


def reword(topic: str, reverse: bool) -> list[str]:
    """Return ways to put the topic's opposite or, without `reverse`, the topic itself."""
    if not is_claim(topic):
        return [form.replace("{}", topic) for form in (_REVERSING if reverse else _KEEPING)]
    forms = [
        form.replace("{}", topic) for form in (_REVERSING_CLAIM if reverse else _KEEPING_CLAIM)
    ]
    if reverse and _AUXILIARY.search(topic):
        forms += [_AUXILIARY.sub(r"\g<0> not", topic, count=1)] * 2
    return forms
