"""Telling the language of a set of posts."""

import re
from collections import Counter
from typing import Any

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from skstance._utils.caches import cached

_TEXTS_TO_READ, _CHARACTERS_TO_READ = 500, 500
# Short English texts pass for another language now and then, but hardly ever with such confidence.
_SURE = 0.5
_FOREIGN_SHARE = 0.15
# Nigerian Pidgin and Scots, which headlines and slang are taken for; and "no language".
_NOT_TOLD_APART = {"pcm", "sco", "zxx"}
_NO_WORDS = re.compile(r"[@#]\w+|https?://\S+")


def read_language(language: str, texts: list[str]) -> str:
    """Return the code that the parameter stands for, without its region."""
    if language == "auto":
        return detect_language(texts)
    if not (code := re.fullmatch(r"([a-z]{2,3})(?:[-_]\w+)*", language.lower())):
        raise ValueError(
            f"language must be 'auto' or a code such as 'en' or 'es', got {language!r}."
        )
    return "en" if code[1] == "eng" else code[1]


def detect_language(texts: list[str]) -> str:
    """Return "en" if nearly all texts are English, or else the commonest other language."""
    sample = dict.fromkeys(texts[:: -(-len(texts) // _TEXTS_TO_READ)])
    plain = [_NO_WORDS.sub(" ", text[:_CHARACTERS_TO_READ]).lower() for text in sample]
    # Together, texts that are too short each still tell.
    guesses = map(_load_identifier().classify, [*plain, " ".join(plain)])
    votes = Counter(language for language, chance in guesses if chance >= _SURE)
    n_votes, n_english = votes.total(), votes.pop("en", 0)
    return votes.most_common(1)[0][0] if n_english < (1 - _FOREIGN_SHARE) * n_votes else "en"


@cached(maxsize=1)
def _load_identifier() -> Any:
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(sorted(set(identifier.labels) - _NOT_TOLD_APART))
    return identifier
