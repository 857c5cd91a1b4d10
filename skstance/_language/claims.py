"""Telling a claim ("Trams cut traffic") from a name or phrase ("cutting traffic")."""

import re
from dataclasses import dataclass

from skstance._storage.plain import Words, words


@dataclass(frozen=True)
class ClaimRule:
    """The word lists that tell a finite verb, which a fitted model keeps."""

    auxiliaries: Words
    doubtful_auxiliaries: Words
    after_auxiliary: Words
    verbs: Words
    past_tenses: Words
    intransitive: Words
    plurals: Words
    pronouns: Words
    subordinators: Words
    before_no_verb: Words
    after_no_verb: Words
    prepositions: Words
    take_prepositions: Words
    modals: Words
    before_object: Words
    ends_of_names: Words
    # So long a topic is a claim, whatever its verb.
    words_in_claim: int | None

    def is_claim(self, topic: str) -> bool:
        """Return whether the topic ends as a sentence does, or has a subject and a finite verb."""
        parts = _split(topic.lower())
        if len(parts) < 2:
            return False
        # Not the stop of "the U.S." or "King Jr.".
        if re.search(r"\b[a-z]{2,}[.!]\s*$", topic):
            return True
        if (parts[0] in self.pronouns and topic[:2] != "IT") or self.find_verb(parts):
            return True
        # A long phrase has a preposition early on, or starts as "banning" does.
        is_phrase = parts[0].endswith("ing") or bool({"of", *self.prepositions} & set(parts[:3]))
        return bool(self.words_in_claim and len(parts) >= self.words_in_claim) and not is_phrase

    def subject_of(self, topic: str) -> str:
        """Return the words before a claim's verb, or all the words of any other topic."""
        parts = _split(topic)
        verb = self.find_verb([word.lower() for word in parts])
        return topic if verb is None else " ".join(parts[:verb])

    def find_verb(self, parts: list[str]) -> int | None:
        """Return the place of the main verb among words in lower case."""
        triples = zip(parts, parts[1:], [*parts[2:], ""], strict=False)
        for position, (before, word, after) in enumerate(triples, 1):
            if word in self.subordinators:
                # "People who are rich should pay", but not "people who should pay".
                later = range(position + 3, len(parts))
                return next((at for at in later if parts[at] in self.modals), None)
            if position == len(parts) - 2 and after in self.ends_of_names and word in self.verbs:
                return None
            if before not in self.before_no_verb and self._is_finite_verb(before, word, after):
                return position
        return None

    def _is_finite_verb(self, before: str, word: str, after: str) -> bool:
        if word in self.auxiliaries or word.endswith("n't"):
            return True
        if after in self.after_no_verb:
            return False
        if word in self.doubtful_auxiliaries:
            return after in self.verbs or after in self.after_auxiliary
        if after in self.before_object and re.search(r"\w{2}[^e]ed$", word):
            return True
        if word in self.past_tenses or (
            word.endswith("ed") and {word[:-2], word[:-1]} & self.verbs
        ):
            return bool(after) and after not in self.prepositions
        has_plural_s = before.endswith("s") and not before.endswith(("ss", "'s"))
        stems = {word} if has_plural_s or before in self.plurals else set()
        if word.endswith("s"):
            stems |= {word[:-1], word.removesuffix("es")}
        # "Tax cuts" and "tax cuts for the rich" are phrases; "tax cuts jobs" is a claim.
        if not after:
            return bool(stems & self.intransitive)
        return bool(stems & (self.take_prepositions if after in self.prepositions else self.verbs))


def _split(topic: str) -> list[str]:
    return re.findall(r"[\w'-]+", topic.replace("\u2019", "'"))


CLAIM_RULE = ClaimRule(
    auxiliaries=words(
        "am are cannot could did do does had has have is must ought shall should was were would"
    ),
    # Also nouns and names: free will, a tin can, Theresa May.
    doubtful_auxiliaries=words("can may might will"),
    after_auxiliary=words("be have never not"),
    verbs=words("""
    affect allow attack belong benefit betray boost break bring build care cause cheat commit
    contribute control corrupt cost create cure cut damage decrease deserve destroy deter
    discourage discriminate divide do drive earn empower enable encourage endanger enrich erode
    exist expand exploit fail fix foster fuel get give go harm hate help hinder hold hurt improve
    increase infringe keep kill lack lead lie lift limit lose love lower make matter mean need
    offer outweigh owe pay poison pollute pose prevent produce promote protect provide punish put
    raise reduce reflect remain require restrict reward ruin save serve solve spread steal stifle
    stop strengthen suffer support take teach threaten treat undermine violate want waste weaken
    widen win work worsen
    """),
    past_tenses=words("became began broke brought gave kept lied lost made stole took went won"),
    intransitive=words("exist fail lie matter work"),
    plurals=words("children i media men people police they we women you"),
    pronouns=words("he i it she they we you"),
    # What follows these modifies a noun, as in "people who are homeless" or "the right to work".
    subordinators=words("how that what when where whether which who whose why"),
    before_no_verb=words("a an and for from in its of on or our the their to with"),
    after_no_verb=words("and of or"),
    prepositions=words("against among at by during for from in on over to under with"),
    take_prepositions=words("belong contribute discriminate infringe lead suffer"),
    modals=words("must ought shall should shouldn't"),
    before_object=words("a an her his its my our the their your"),
    # In "arms control treaty", what looks like a verb is part of the name.
    ends_of_names=words("""
    act agency agreement agreements bill board campaign commission committee deal fund group groups
    initiative law laws legislation measure measures movement package plan plans policies policy
    program programme programs proposal reform regulation scheme system talks treaties treaty
    """),
    words_in_claim=8,
)
