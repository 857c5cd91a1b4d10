"""Telling a claim ("Trams cut traffic") from a name or phrase ("cutting traffic"), in English."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_AUXILIARIES = _words(
    "am are cannot could did do does had has have is must ought shall should was were would"
)
# Also nouns and names: free will, a tin can, Theresa May.
_DOUBTFUL_AUXILIARIES = _words("can may might will")
_VERBS = _words("""
    affect allow attack belong benefit betray boost break bring build care cause cheat commit
    contribute control corrupt cost create cure cut damage decrease deserve destroy deter
    discourage discriminate divide do drive earn empower enable encourage endanger enrich erode
    exist expand exploit fail fix foster fuel get give go harm hate help hinder hold hurt improve
    increase infringe keep kill lack lead lie lift limit lose love lower make matter mean need
    offer outweigh owe pay poison pollute pose prevent produce promote protect provide punish put
    raise reduce reflect remain require restrict reward ruin save serve solve spread steal stifle
    stop strengthen suffer support take teach threaten treat undermine violate want waste weaken
    widen win work worsen
""")
_PAST_TENSES = _words("became began broke brought gave kept lied lost made stole took went won")
_INTRANSITIVE = _words("exist fail lie matter work")
_PLURALS = _words("children i media men people police they we women you")
_PRONOUNS = _words("he i it she they we you")
# What follows these modifies a noun, as in "people who are homeless" or "the right to work".
_SUBORDINATORS = _words("how that what when where whether which who whose why")
_BEFORE_NO_VERB = _words("a an and for from in its of on or our the their to with")
_AFTER_NO_VERB = _words("and of or")
_PREPOSITIONS = _words("against among at by during for from in on over to under with")
_TAKE_PREPOSITIONS = _words("belong contribute discriminate infringe lead suffer")


def is_claim(topic: str) -> bool:
    """Return whether the topic ends as a sentence does, or has a subject and a finite verb."""
    words = _split(topic.lower())
    if len(words) < 2:
        return False
    # Not the stop of "the U.S." or "King Jr.".
    if re.search(r"\b[a-z]{2,}[.!]\s*$", topic) or (words[0] in _PRONOUNS and topic[:2] != "IT"):
        return True
    return _find_verb(words) is not None


def subject_of(topic: str) -> str:
    """Return the words before a claim's verb, or all the words of any other topic."""
    words = _split(topic)
    verb = _find_verb([word.lower() for word in words])
    return topic if verb is None else " ".join(words[:verb])


def _split(topic: str) -> list[str]:
    return re.findall(r"[\w'-]+", topic.replace("\u2019", "'"))


def _find_verb(words: list[str]) -> int | None:
    triples = zip(words, words[1:], [*words[2:], ""], strict=False)
    for position, (before, word, after) in enumerate(triples, 1):
        if word in _SUBORDINATORS:
            return None
        if before not in _BEFORE_NO_VERB and _is_finite_verb(before, word, after):
            return position
    return None


def _is_finite_verb(before: str, word: str, after: str) -> bool:
    if word in _AUXILIARIES or word.endswith("n't"):
        return True
    if after in _AFTER_NO_VERB:
        return False
    if word in _DOUBTFUL_AUXILIARIES:
        return after in _VERBS or after in {"be", "have", "never", "not"}
    if (
        word in _PAST_TENSES
        or word.removesuffix("ed") in _VERBS - {word}
        or (word.endswith("ed") and word[:-1] in _VERBS)
    ):
        return bool(after) and after not in _PREPOSITIONS
    is_plural = before in _PLURALS or (before.endswith("s") and not before.endswith(("ss", "'s")))
    stems = {word} if is_plural else set()
    if word.endswith("s"):
        stems |= {word[:-1], word.removesuffix("es")}
    # "Tax cuts" and "tax cuts for the rich" are phrases; "tax cuts jobs" is a claim.
    if not after:
        return bool(stems & _INTRANSITIVE)
    return bool(stems & (_TAKE_PREPOSITIONS if after in _PREPOSITIONS else _VERBS))
