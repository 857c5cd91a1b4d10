"""The words by which posts were probably found, and the posts without them."""

import re
from collections import Counter
from collections.abc import Sequence

_WORD = re.compile(r"\w+")
_LEAST_SHARE, _LEAST_POSTS, _TIMES_AS_COMMON = 0.03, 10, 5


def measure_words(texts: Sequence[str]) -> dict[str, float]:
    """Return the share of the texts that has each word."""
    counts = Counter(word for text in texts for word in set(_WORD.findall(text.lower())))
    return {word: count / len(texts) for word, count in counts.items()}


def find_keywords(texts: Sequence[str], usual_shares: dict[str, float]) -> set[str]:
    """Return the words that are common in these texts, and far more so than usual."""
    least = max(_LEAST_SHARE, _LEAST_POSTS / len(texts))
    return {
        word
        for word, share in measure_words(texts).items()
        if share >= max(least, _TIMES_AS_COMMON * usual_shares.get(word, 0))
    }


def drop_keywords(text: str, keywords: set[str]) -> str:
    """Drop all that stands between two spaces, so that no stump of a hashtag or link is left."""
    return " ".join(one for one in text.split() if keywords.isdisjoint(_WORD.findall(one.lower())))
