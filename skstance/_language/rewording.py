"""English rewordings of a topic that reverse it or keep its sense."""

import re

from skstance._language.claims import CLAIM_RULE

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
_TAKE_NOT = {"are", "is", "should", "was", "were"}
# With these, "not" after the verb says something else than the opposite: "Some cars are not safe".
_SHIFTING = re.compile(
    r"\b(?:all|already|also|always|and|any\w*|because|both|but|each|every\w*|few|if|least|many|most"
    r"|neither|never|no|nobody|none|nothing|often|only|or|several|some\w*|still|unless|usually)\b"
)


def reword(topic: str, is_claim: bool, reverse: bool) -> list[str]:
    """Return ways to put the topic's opposite or, without `reverse`, the topic itself."""
    if not is_claim:
        return [form.replace("{}", topic) for form in (_REVERSING if reverse else _KEEPING)]
    forms = [
        form.replace("{}", topic) for form in (_REVERSING_CLAIM if reverse else _KEEPING_CLAIM)
    ]
    return forms + 2 * _negate_verb(topic) if reverse else forms


def _negate_verb(claim: str) -> list[str]:
    """Return the claim with "not" after its main verb, where that surely reverses it."""
    parts, lower = claim.split(), claim.lower().split()
    at = CLAIM_RULE.find_verb(lower)
    if at is None or lower[at] not in _TAKE_NOT or _SHIFTING.search(claim.lower()):
        return []
    # The verb may be that of a clause within: "Experts say fuel is cheap".
    if (
        "not" in lower[at:]
        or (at > 2 and lower[at] != "should")
        or _TAKE_NOT & set(lower[at + 1 :])
    ):
        return []
    return [" ".join([*parts[: at + 1], "not", *parts[at + 1 :]])]
