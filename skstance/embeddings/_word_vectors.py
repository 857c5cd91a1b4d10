"""Word vectors from a GloVe or word2vec text file."""

from collections.abc import Iterator
from dataclasses import field
from itertools import chain, islice
from pathlib import Path

import numpy as np
import regex
from numpy.typing import NDArray

from skstance._encoder.ruler import Ruler
from skstance._encoder.runtime import Runtime
from skstance._encoder.tokenizer import MAX_CHARACTERS_PER_TOKEN, WORD, locate_words
from skstance._input.rows import Rows
from skstance._utils.caches import cached
from skstance._utils.parameters import Count, NameOrPath, Verbose, parameters
from skstance._utils.progress import progress_bar
from skstance.embeddings._base import Settings, StaticEmbeddings

_SEPARATORS = regex.compile(r"[ \t]+")


@parameters
class WordVectors(StaticEmbeddings):
    """Pretrained word vectors from a UTF-8 text file in GloVe's or word2vec's format.

    Texts are split into words and punctuation marks. A word is looked up as written, then in
    lower case; one that the file lacks gets a zero vector. The fitted model keeps every vector
    that was read, so it serves words that training never saw, and no longer needs the file.

    Parameters
    ----------
    path : str or path
        One word and its numbers on each line, after an optional line with the two counts.
    max_words : int, default=None
        Read only so many words, for a smaller model. These files list common words first.

    Attributes
    ----------
    vocabulary_ : dict
        Each word's row in ``vectors_``.
    vectors_ : ndarray of shape (n_words + 1, n_features)
        The table. Its last row is zero.

    Examples
    --------
    >>> from skstance import TOADClassifier
    >>> from skstance.embeddings import WordVectors
    >>> model = TOADClassifier(embeddings=WordVectors("glove.twitter.27B.100d.txt"))
    """

    path: NameOrPath = field(kw_only=False)
    max_words: Count | None = None

    def _make_ruler(self, settings: Settings) -> Ruler:
        return Ruler(None, settings.max_length, [])

    def _fit(self, rows: Rows, settings: Settings, runtime: Runtime) -> None:
        path = Path(self.path).expanduser().resolve()
        stamp = path.stat().st_mtime_ns, path.stat().st_size
        self.vocabulary_, self.vectors_ = _read(path, stamp, self.max_words, runtime.verbose)
        self.max_length_ = settings.max_length
        ids = chain.from_iterable(self._look_up(rows.texts, self.max_length_))
        if all(index == len(self.vectors_) - 1 for index in ids):
            raise ValueError(f"No word of the training texts has a vector in {path}.")

    def _look_up(self, texts: list[str], max_tokens: int) -> list[list[int]]:
        find, unknown = self.vocabulary_.get, len(self.vectors_) - 1
        starts = (text[: max_tokens * MAX_CHARACTERS_PER_TOKEN] for text in texts)
        return [
            [find(word, find(word.lower(), unknown)) for word in WORD.findall(start)[:max_tokens]]
            for start in starts
        ]

    def _locate_tokens(self, text: str, topic: str) -> tuple[str, list[tuple[int, int]]]:
        return locate_words(text, self.max_length_)


@cached(maxsize=1)
def _read(
    path: Path, stamp: object, max_words: int | None, verbose: Verbose
) -> tuple[dict[str, int], NDArray[np.float16]]:
    """Read the file once for all folds. `stamp` tells when it has changed."""
    vocabulary: dict[str, int] = {}
    vectors: list[NDArray[np.float16]] = []
    try:
        with progress_bar("Reading vectors", max_words, "word", verbose) as bar:
            for word, vector in islice(_parse(path), max_words):
                vocabulary.setdefault(word, len(vectors))
                vectors.append(vector)
                bar.update()
    except UnicodeDecodeError as error:
        raise ValueError(
            f"{path} is not UTF-8 text. Unpack it if it is an archive, convert it if it is in "
            "word2vec's binary format, or save it again as UTF-8."
        ) from error
    if not vectors:
        raise ValueError(f"{path} holds no word vectors.")
    return vocabulary, np.stack([*vectors, np.zeros_like(vectors[0])])


def _parse(path: Path) -> Iterator[tuple[str, NDArray[np.float16]]]:
    width, announced, count = 0, None, 0
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(file, 1):
            # Not str.split(): some of GloVe's words are Unicode spaces.
            fields = _SEPARATORS.split(line.strip(" \t\n"))
            if fields == [""]:
                continue
            if not width and len(fields) == 2 and all(map(str.isdecimal, fields)):
                announced, width = map(int, fields)
                continue
            width = width or max(1, len(fields) - 1)
            vector = _read_vector(fields, width)
            if vector is None:
                raise ValueError(
                    f"Line {number} of {path} is not a word followed by {width} finite numbers, "
                    f"separated by spaces: {line[:60]!r}."
                )
            count += 1
            yield " ".join(fields[:-width]), vector
    if announced not in (None, count):
        raise ValueError(f"{path} announces {announced} words but has {count}. Is it cut short?")


def _read_vector(fields: list[str], width: int) -> NDArray[np.float16] | None:
    """Return the numbers that end the line, or None if they are not `width` finite ones."""
    # A few of GloVe's words hold spaces, but none ends in a decimal: that is a number too many.
    word = fields[:-width]
    if not word or (len(word) > 1 and regex.fullmatch(r"-?\d+\.\d+(e-?\d+)?", word[-1])):
        return None
    try:
        with np.errstate(over="ignore"):
            vector = np.array(fields[-width:], dtype=np.float32).astype(np.float16)
    except ValueError:
        return None
    return vector if np.isfinite(vector).all() else None
