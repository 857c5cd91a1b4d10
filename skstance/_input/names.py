"""What a name says: when two are the same, and which stance a label's name implies."""

import unicodedata
from typing import Any, Literal

import regex

# Normalising sorts a run of marks in quadratic time. Unicode's stream-safe format allows 30.
_EXCESS_MARKS = regex.compile(r"([\p{M}\uff9e\uff9f]{30})[\p{M}\uff9e\uff9f]+")
_NUMBER = regex.compile(r"[-+]?\d+(\.\d*)?(e[-+]?\d{1,2})?")

# These are one class, whereas "discuss" and "unrelated" are two that are both neutral.
_PLAIN_NEUTRAL = ("none", "neutral", "neither", "no stance")
_USUAL_NAMES = {
    "favor": "favor,favour,in favor,in favour,pro,for,support,supports,agree,agrees,positive",
    "against": "against,con,contra,anti,oppose,opposes,deny,denies,refute,refutes,disagree,"
    "disagrees,negative",
    "neutral": ",".join([*_PLAIN_NEUTRAL, "unrelated,discuss,comment,observing"]),
    "other": "query",
}
_ROLE_OF_NAME = {name: role for role, names in _USUAL_NAMES.items() for name in names.split(",")}


def normalize(form: Literal["NFKC", "NFKD"], text: str) -> str:
    """Return the Unicode normal form, in linear time."""
    return text if text.isascii() else unicodedata.normalize(form, _EXCESS_MARKS.sub(r"\1", text))


def spelling_key(name: str) -> str:
    """Return what is left of a name when case, spacing and Unicode form are ignored."""
    return " ".join(normalize("NFKC", name).casefold().split())


def as_number(name: Any) -> float | None:
    """Return the number that a label is, or spells."""
    key = spelling_key(str(name)).replace("\u2212", "-")
    return float(key) if _NUMBER.fullmatch(key) else None


def role_of(label: Any) -> str | None:
    """Return the role that a label's name implies. Numbers imply none."""
    return _ROLE_OF_NAME.get(_label_key(label))


def is_plain_neutral(label: Any) -> bool:
    return _label_key(label) in _PLAIN_NEUTRAL


def _label_key(label: Any) -> str:
    # fastText's files put a prefix before each label.
    return spelling_key(label).removeprefix("__label__") if isinstance(label, str) else ""
