"""Hashed word and character n-grams, and a quick regression on them."""

import zlib
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import Ridge

from skstance._input.names import spelling_key
from skstance._input.rows import Rows
from skstance._training.examples import Examples
from skstance._utils.messages import warn_of_rows

# Chosen for a student, on P-Stance's dev rows. The gain turns probabilities into logits, roughly.
_SIZE, _PENALTY, _GAIN = 2**19, 5.0, 8.0


@dataclass(frozen=True)
class NGrams:
    max_characters: int
    words: tuple[int, int]
    characters: tuple[int, int]


@dataclass(frozen=True)
class NGramShare:
    """A second opinion for a network, which knows the names and hashtags that it misreads."""

    ngrams: NGrams
    share: float
    coef: Any
    intercept: Any

    @classmethod
    def fit(cls, examples: Examples, share: float) -> Self:
        ngrams = NGrams(max_characters=100_000, words=(1, 2), characters=(4, 5))
        part = examples.take(examples.labeled_training_rows())
        model = Ridge(_PENALTY, solver="sparse_cg", tol=1e-3)
        model.fit(hash_ngrams(part.rows, ngrams, _SIZE), _GAIN * part.targets, part.weights)
        return cls(ngrams, share, np.ascontiguousarray(model.coef_.T), model.intercept_)

    def blend(self, logits: NDArray[np.float32], rows: Rows) -> NDArray[np.float32]:
        own = hash_ngrams(rows, self.ngrams, len(self.coef)) @ self.coef + self.intercept
        return (logits + self.share * (own - logits)).astype(np.float32)


def hash_ngrams(rows: Rows, ngrams: NGrams, size: int) -> sparse.csr_array:
    warn_of_rows(
        sum(len(text) > ngrams.max_characters for text in rows.texts),
        f"go on beyond {ngrams.max_characters:,} characters, and the rest of them is not read.",
    )
    texts = [text[: ngrams.max_characters] for text in rows.texts]
    options = {"n_features": size, "binary": True, "alternate_sign": False, "dtype": np.float32}
    words = HashingVectorizer(ngram_range=ngrams.words, token_pattern=r"\w+", **options)
    characters = HashingVectorizer(analyzer="char", ngram_range=ngrams.characters, **options)
    shared = (words.transform(texts) + characters.transform(texts)).tocoo()

    # A topic's own weights lie at its own offset, where the first is its intercept.
    keys = {topic: spelling_key(topic).encode() for topic in set(rows.topics)}
    offsets = np.array([zlib.crc32(keys[topic]) for topic in rows.topics]) % size
    values = np.concatenate([shared.data, shared.data, np.ones(len(rows), np.float32)])
    at_rows = np.concatenate([shared.row, shared.row, np.arange(len(rows))])
    columns = np.concatenate([shared.col, (shared.col + offsets[shared.row]) % size, offsets])
    return sparse.csr_array((values, (at_rows, columns)), shape=(len(rows), size))
