"""Tokenizing users' strings, which stay text whatever they contain."""

import os
import re
import unicodedata
from collections.abc import Sequence
from typing import Any
from weakref import WeakValueDictionary

import regex
from tokenizers import Encoding, Tokenizer

from skstance._storage.plain import converter

# Far above the mean in any language. Cutting here first keeps a huge text from costing time.
MAX_CHARACTERS_PER_TOKEN = 32
WORD = regex.compile(r"\w+|\S")

# joblib and Dask limit a worker's threads by this variable, which the tokenizers do not read.
if "OMP_NUM_THREADS" in os.environ:
    os.environ.setdefault("RAYON_NUM_THREADS", os.environ["OMP_NUM_THREADS"])


class TextTokenizer:
    """A Hugging Face tokenizer that is never reconfigured, so threads can share it."""

    def __init__(self, definition: str) -> None:
        self.definition = definition
        self._tokenizer = Tokenizer.from_str(definition)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        added = self._tokenizer.get_added_tokens_decoder().values()
        specials = [re.escape(token.content) for token in added if token.special]
        self._special = re.compile("|".join(specials) or "(?!)")

    def __deepcopy__(self, memo: dict[int, Any]) -> TextTokenizer:
        return self

    def tokenize(self, texts: Sequence[str], max_tokens: int) -> list[Encoding]:
        """Return the first tokens of each text, with no special token among them."""
        plain = [self._as_plain_text(text, max_tokens) for text in texts]
        encodings = self._tokenizer.encode_batch_fast(plain, add_special_tokens=False)
        for encoding in encodings:
            encoding.truncate(max_tokens)
        return encodings

    def locate(self, text: str, max_tokens: int) -> tuple[str, list[tuple[int, int]]]:
        """Return the text as it is read, and each token's span in it."""
        plain = self._as_plain_text(text, max_tokens)
        return plain, self._tokenizer.encode(plain, add_special_tokens=False).offsets

    def join(self, text: Encoding, hypothesis: Encoding | None = None) -> Encoding:
        """Make one input, with the special tokens that the encoder expects."""
        return self._tokenizer.post_process(text, hypothesis)

    def frame_each_token(self) -> list[list[int]]:
        """Return, for each id of the vocabulary, the input that holds that token alone."""
        example = self._tokenizer.encode("a")
        inner = [i for i, is_special in enumerate(example.special_tokens_mask) if not is_special]
        before, after = example.ids[: inner[0]], example.ids[inner[-1] + 1 :]
        size = max(self._tokenizer.get_vocab().values()) + 1
        return [[*before, token, *after] for token in range(size)]

    def count_special_tokens(self) -> int:
        """Return how many tokens `join` adds to a pair."""
        return self._tokenizer.num_special_tokens_to_add(is_pair=True)

    def _as_plain_text(self, text: str, max_tokens: int) -> str:
        text = text.strip()[: max_tokens * MAX_CHARACTERS_PER_TOKEN]
        # The tokenizer's own switch is not enough: a Unigram vocabulary has "[SEP]" as a piece,
        # and reads full-width brackets as plain ones.
        spaced, count = self._special.subn(
            lambda match: f"{match[0][0]} {match[0][1:]}", unicodedata.normalize("NFKC", text)
        )
        return spaced if count else text


def locate_words(text: str, max_tokens: int) -> tuple[str, list[tuple[int, int]]]:
    """As `TextTokenizer.locate`, where the tokens are words and punctuation marks."""
    text = text[: max_tokens * MAX_CHARACTERS_PER_TOKEN]
    return text, [word.span() for word in WORD.finditer(text)]


_in_use: WeakValueDictionary[str, TextTokenizer] = WeakValueDictionary()


def share_tokenizer(definition: str) -> TextTokenizer:
    """Return the process's one tokenizer of this definition, so that a pickle holds it once."""
    return _in_use.get(definition) or _in_use.setdefault(definition, TextTokenizer(definition))


converter.register_unstructure_hook(TextTokenizer, lambda tokenizer: tokenizer.definition)
converter.register_structure_hook(TextTokenizer, lambda definition, _: share_tokenizer(definition))
