"""From a server's reply to each class's probability."""

import json
import math
import re
from contextlib import suppress
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL)
_ORNAMENT = " \t\r\n\"'*`."
_BEFORE_NAME = re.compile(r'"stance"\s*:\s*"')
_CONTEXT_STEP = 1024
_MALFORMED = AttributeError, LookupError, TypeError, ValueError, OverflowError


class NoAnswerError(Exception):
    """The reply gives no class. That concerns its row alone."""


def read_reply(reply: Any, names: list[str]) -> NDArray[np.float64]:
    try:
        choice = reply["choices"][0]
        content, refusal = choice["message"].get("content") or "", choice["message"].get("refusal")
        # Some hosts send a list of parts, with the reasoning in parts of another type.
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part["type"] == "text")
        # Without a reasoning parser, a server leaves the thoughts in the reply.
        content = content.rpartition("</think>")[2].strip()
    except _MALFORMED:
        raise NoAnswerError(f"the server sent {reply!r:.200}, which is no chat reply.") from None
    if refusal or choice.get("finish_reason") == "content_filter":
        raise NoAnswerError(f"the model refused: {refusal or content!r:.200}.")
    if choice.get("finish_reason") == "length":
        raise NoAnswerError(f"the reply {content!r:.200} was cut off. Raise max_tokens.")
    keys = [name.casefold() for name in names]
    if (key := _find_name(content).casefold()) not in keys:
        raise NoAnswerError(f"the reply {content!r:.200} is not one of {names}.")
    with suppress(*_MALFORMED):
        if np.isclose((shares := _weigh(choice["logprobs"]["content"], keys, key)).sum(), 1):
            return shares
    return np.eye(len(names))[keys.index(key)]


def find_full_context(reply: Any) -> int | None:
    """Return the prompt's size if it is that of a usual context. Ollama cuts to it unannounced."""
    with suppress(*_MALFORMED):
        if (size := reply["usage"]["prompt_tokens"]) and -size % _CONTEXT_STEP <= 1:
            return size
    return None


def _find_name(content: str) -> str:
    """The whole reply must be the answer: a label within a sentence may be denied or quoted."""
    content = fenced[1] if (fenced := _FENCED.fullmatch(content)) else content
    with suppress(*_MALFORMED, RecursionError):
        ((field, name),) = json.loads(content, object_pairs_hook=tuple)
        return str(name) if field == "stance" and name is not None else ""
    return content.strip(_ORNAMENT)


def _weigh(steps: list[Any], keys: list[str], chosen: str) -> NDArray[np.float64]:
    """Follow the tokens of the answer, and give each alternative's chance to the names it begins.

    At each step only tokens that lead to a name count, as when the server constrains the reply.
    """
    tokens = [step["token"] for step in steps]
    text, offsets = "".join(tokens), list(accumulate(map(len, tokens), initial=0))
    # The last one, since the model's reasoning may come before it.
    ends = [match.end() for match in _BEFORE_NAME.finditer(text)]
    start = max(ends[-1:] + [text.lower().rindex(chosen)] * (not ends))
    if text[start : start + len(chosen)].casefold() != chosen:
        raise ValueError("The tokens are not those of the answer.")
    shares, remaining, open_keys = np.zeros(len(keys)), 1.0, np.ones(len(keys), bool)
    for step, offset, end in zip(steps, offsets, offsets[1:], strict=False):
        if end <= start or open_keys.sum() == 1:
            continue
        lead, begun = text[offset:start], text[start:offset]
        chances = {one["token"]: math.exp(one["logprob"]) for one in step.get("top_logprobs") or ()}
        chances[step["token"]] = math.exp(step["logprob"])
        fits = {
            token: open_keys & [_begins(begun + token[len(lead) :], key) for key in keys]
            for token in chances
            if token.startswith(lead) and token != lead
        }
        on_path = fits.pop(step["token"])
        others = np.zeros(len(keys))
        for token, fit in fits.items():
            others += chances[token] * fit / max(int(fit.sum()), 1)
        # A name that is not listed is less likely than any that is.
        unlisted = open_keys & ~on_path & (others == 0)
        left = max(1 - sum(chances.values()), 0) / max(int(unlisted.sum()), 1)
        others += unlisted * min(left, min(chances.values()) / 2)
        total = others.sum() + chances[step["token"]]
        shares += remaining * others / total
        remaining, open_keys = remaining * chances[step["token"]] / total, on_path
    shares[keys.index(chosen)] += remaining
    return shares


def _begins(text: str, key: str) -> bool:
    text, closed = text.casefold(), f'{key}"'
    return closed.startswith(text) or text.startswith(closed)
