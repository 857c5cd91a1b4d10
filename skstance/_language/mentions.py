"""Whether a text mentions a topic, by matching words."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import regex
from snowballstemmer.english_stemmer import EnglishStemmer

from skstance._input.names import normalize
from skstance._language.claims import CLAIM_RULE, ClaimRule
from skstance._language.cleaning import CLEANER, Cleaner
from skstance._storage.plain import Words, words
from skstance._utils.caches import cached

# Scripts that have no spaces or, like Korean, join particles to their words.
_UNSPACED = r"\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_UNSPACED_RUN = regex.compile(rf"[[{_UNSPACED}]&&\w]+", regex.V1)
_WORD = regex.compile(rf"[\w--[_{_UNSPACED}]]+", regex.V1)
_TAG = regex.compile(r"(?<![A-Za-z0-9_&])[#@](\w+)")
_ACCENT = regex.compile(r"(?<=[\p{Latin}\p{Greek}])\p{Mn}+")
_INITIAL_STOP = regex.compile(r"(?<=\b\p{Lu})\.(?=\p{Lu}\b)")
# Shorter words turn up by chance inside a tag that is run together.
_MIN_LETTERS_WITHIN_A_TAG = 5
# These say little about a topic: "the Reform Party" is not mentioned by any "party".
_GENERIC_WORDS = """
act action agreement allowing ban banning bill campaign care case change city control crisis day
deal dr east ending energy free front general global good great group health high house idea issue
jr law league legalisation legalising legalization legalizing low minister movement mr mrs ms
national new north open party people plan policy power president prime program project public real
reform rights rule senator service social south state system tax time union united use war week
west white work world
"""


@dataclass(frozen=True)
class MentionRule:
    """The word lists that matching goes by, which a fitted labeler keeps."""

    claims: ClaimRule
    cleaner: Cleaner
    generic_words: Words

    @cached_property
    def generic_stems(self) -> Words:
        return frozenset(map(_stem, self.generic_words))

    def key_words(self, name: str) -> list[str]:
        return [
            word
            for word in _split(name)
            if self.is_acronym_like_a_word(word)
            or _UNSPACED_RUN.match(word)
            or (len(word) > 1 and word.lower() not in self.cleaner.stop_words)
        ]

    def is_acronym_like_a_word(self, word: str) -> bool:
        is_word = word == "US" or word.lower() in self.cleaner.stop_words
        return len(word) > 1 and word.isupper() and is_word


MENTION_RULE = MentionRule(CLAIM_RULE, CLEANER, words(_GENERIC_WORDS))


class MentionFinder:
    """Looks for one topic, and for its aliases."""

    def __init__(
        self, topic: str, aliases: Sequence[str] = (), rule: MentionRule = MENTION_RULE
    ) -> None:
        self.rule = rule
        self.symbols = "" if _split(topic) else topic.strip()
        subject = rule.claims.subject_of(topic)
        if not rule.key_words(subject):
            subject = topic
        parts = rule.key_words(subject) or _split(subject)
        distinctive = [word for word in parts if _stem(word) not in rule.generic_stems]
        # Any part of a name will do. A phrase needs all its words, as has a name of generic ones.
        is_name = bool(distinctive) and all(word[0].isupper() for word in distinctive)
        alternatives = [[word] for word in distinctive] if is_name else [distinctive or parts]
        # Each is a list of terms, which must all occur. A term's words must be adjacent.
        self.alternatives = [
            *([[word] for word in alternative] for alternative in alternatives),
            *([_split(name)] for name in (subject, *aliases)),
        ]

    def is_in(self, text: str) -> bool:
        if self.symbols and self.symbols in text:
            return True
        post = _Post(text, self.rule)
        return any(terms and all(map(post.has, terms)) for terms in self.alternatives)


class _Post:
    def __init__(self, text: str, rule: MentionRule) -> None:
        self.rule, steps = rule, rule.cleaner.steps
        for name in ("unescape_html", "remove_urls", "remove_html_tags"):
            text = steps[name](text)
        text = _normalize(text)
        tags = _TAG.findall(text)
        # A tag counts both as one word and as split at its capitals and digits.
        spelt_out = steps["split_hashtags"](text.replace("@", "#"))
        self.words = [*_WORD.findall(spelt_out), *tags]
        self.stems = f" {' '.join(map(_stem, self.words))} "
        self.unspaced = " ".join(_UNSPACED_RUN.findall(spelt_out))
        self.run_together = " ".join(
            tag.casefold() for tag in tags if tag[1:].islower() or tag.isupper()
        )

    def has(self, term: list[str]) -> bool:
        if not term:
            return False
        if any(map(_UNSPACED_RUN.match, term)):
            return term[0] in self.unspaced if len(term) == 1 else all(self.has([w]) for w in term)
        if len(term) == 1 and self.rule.is_acronym_like_a_word(term[0]):
            return term[0] in self.words
        joined = "".join(term).casefold()
        return (
            f" {' '.join(map(_stem, term))} " in self.stems
            or f" {_stem(joined)} " in self.stems
            or (len(joined) >= _MIN_LETTERS_WITHIN_A_TAG and joined in self.run_together)
        )


def _normalize(text: str) -> str:
    plain = _ACCENT.sub("", normalize("NFKD", text))
    return _INITIAL_STOP.sub("", unicodedata.normalize("NFC", plain))


def _split(name: str) -> list[str]:
    name = _normalize(name)
    return _WORD.findall(name) + _UNSPACED_RUN.findall(name)


@cached(maxsize=2**16)
def _stem(word: str) -> str:
    # The stemmer parts "socialism" from "socialist", and joins it to "social".
    word, is_doctrine = re.subn(r"(?<=...)is[mt]s?$", "ism", word.casefold())
    # A stemmer keeps its state while it works, so threads cannot share one.
    return word if is_doctrine else EnglishStemmer().stemWord(word)
