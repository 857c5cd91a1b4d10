"""From a yes/no question ("Are zoos cruel?") to what a yes means ("Zoos are cruel")."""

import re
from dataclasses import dataclass

from skstance._language.claims import CLAIM_RULE
from skstance._storage.plain import Words, words


@dataclass(frozen=True)
class QuestionRule:
    """The words that show where a question's subject ends, which a fitted model keeps."""

    # Patterns of openings after which a phrase follows, and a claim.
    asking_for_support: str
    asking_for_belief: str
    forms_of_be: Words
    auxiliaries: Words
    pronouns: Words
    verbs: Words
    determiners: Words
    adverbs: Words
    prepositions: Words

    def restate(self, topic: str) -> tuple[str, bool] | None:
        """Return what a yes means and whether that is a claim, or None for no such question."""
        first, *rest = topic.removesuffix("?").split() or [""]
        auxiliary = first.lower().replace("\u2019", "'").removesuffix("n't")
        # Without the mark, "Will Smith" and "Do not resuscitate orders" are no questions.
        is_marked = topic.endswith("?") or auxiliary in self.forms_of_be | {"does", "should"}
        if not is_marked or len(rest) < 2 or auxiliary not in self.auxiliaries | self.forms_of_be:
            return None
        for pattern in (self.asking_for_support, self.asking_for_belief):
            if found := re.fullmatch(f"{pattern} (.+?) ?[?]?", topic, re.IGNORECASE):
                return found[1], pattern == self.asking_for_belief
        at = self._find_predicate(auxiliary, [word.lower() for word in rest])
        if at is None:
            # In the question's order it still reads as the claim, and keeps every word.
            parts = rest if auxiliary in ("do", "does") else [auxiliary, *rest]
        elif auxiliary == "does" and rest[at].lower() in self.verbs:
            parts = [*rest[:at], _third_person(rest[at]), *rest[at + 1 :]]
        else:
            parts = [*rest[:at], *[auxiliary] * (auxiliary != "do"), *rest[at:]]
        claim = " ".join(parts)
        return claim[0].upper() + claim[1:] if first[0].isupper() else claim, True

    def _find_predicate(self, auxiliary: str, rest: list[str]) -> int | None:
        if rest[0] in self.pronouns:
            return 1
        # A word that follows one of these is still in the subject.
        binding = self.determiners | self.prepositions
        places = [at for at in range(1, len(rest)) if rest[at - 1] not in binding]
        if auxiliary in self.forms_of_be:
            signs = [
                [at for at in places if rest[at] in self.determiners | self.adverbs],
                [at - 1 for at in places if at > 1 and rest[at] in ("for", "than", "to")],
                [at for at in places if rest[at].endswith(("ed", "ing"))],
                places[-1:],
            ]
        else:
            signs = [
                [at for at in places if rest[at] in self.adverbs | {"be", "been"}],
                [at for at in places if rest[at] in self.verbs],
                [at - 1 for at in places if at > 1 and rest[at] in self.determiners],
            ]
        return next((found[0] for found in signs if found), None)


def _third_person(verb: str) -> str:
    if verb == "have":
        return "has"
    return re.sub(r"(?<=[^aeiou])y$", "ie", verb) + (
        "es" if re.search("([osxz]|[cs]h)$", verb) else "s"
    )


QUESTION_RULE = QuestionRule(
    asking_for_support=(
        "(?:(?:do|would) you (?:support|favou?r|back|approve of|agree with)"
        "|are you (?:for|in favou?r of))"
    ),
    asking_for_belief="do you (?:think|believe|agree|feel)(?: that)?",
    forms_of_be=words("are is was were"),
    auxiliaries=words("can could did do does has have may might must shall should will would"),
    pronouns=words("everyone he i it she there they we you"),
    verbs=CLAIM_RULE.verbs
    | words("""
    abolish accept adopt apologise ban become buy cancel carry charge close continue eat end enforce
    extend face fund have introduce invest join learn leave legalise legalize let offer open play
    receive regulate remove replace resign run sell send slow spend start stay subsidise subsidize
    trigger use vote wear
    """),
    determiners=words("a an its our the their"),
    adverbs=words("actually also always ever not really still too"),
    prepositions=words("against at by for from in of on to with"),
)
