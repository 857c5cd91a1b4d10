"""The one finder of the text, topic and label among the columns of a frame or a file."""

import re
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from skstance._input.names import role_of, spelling_key

CONTEXT_COLUMN, MENTION_COLUMN = "context", "topic_mentioned"
# Of what `annotate` adds.
PROBABILITY_PREFIX, PROBLEM_COLUMN = "probability_", "problem"
WEIGHT_COLUMN = "sampling_weight"
ROWS_IN_SAMPLE = 200

# Each role's names, from the surest down. Columns at most one step apart are rivals: a "comment"
# beside a "text" is someone's note, but beside a "post" or a "sentence" it could be either.
_NAMES = {
    "text": (
        ["text"],
        ["tweet", "post", "text original"],
        ["comment"],
        [
            *("full text", "tweet text", "post text", "comment text", "text display"),
            *("content", "raw content", "body", "message", "sentence"),
        ],
    ),
    "topic": (["topic", "target"], ["question", "claim"], ["issue"]),
    "label": (["stance", "label"], [], ["stance label", "gold label"]),
}
_ROLE_AND_STEP = {
    name: (role, step)
    for role, steps in _NAMES.items()
    for step, names in enumerate(steps)
    for name in names
}
_NEITHER_TEXT_NOR_TOPIC = re.compile(
    r"\b(id|id str|url|author|user|username|user name|screen name|handle|source|lang|language)$"
)
_CALENDAR = (
    "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|"
    "nov(ember)?|dec(ember)?|mon|tue|wed|thu|fri|sat|sun|[ap]m|utc|gmt|st|nd|rd|th"
)
# Such as 1,200, 3.4K, 1.2E+18, 2024-05-01T10:00Z and Wed May 1 2024.
_NUMBER_OR_DATE = re.compile(rf"(?=.*\d)(?:[\d\s.,:/+%-]|{_CALENDAR}|[ekmtwz])++|true|false", re.I)
_ID_OR_LINK = re.compile(r"(?=.*\d)[\w-]{6,}|https?://\S+", re.ASCII)
# A few posts may well all be "+1" or "10/10", and a topic may be "1984".
_DISTINCT_TO_DOUBT_A_NAME = 10

Column = str | int


def read_name(name: Any) -> tuple[str | None, int]:
    """Return the role that a column's name suggests, and how many steps from sure that is."""
    return _ROLE_AND_STEP.get(_stem(name), (None, 0))


def is_number_or_date(cell: Any) -> bool:
    if not isinstance(cell, str):
        return pd.api.types.is_scalar(cell) and not pd.isna(cell)
    return len(cell) < 50 and bool(_NUMBER_OR_DATE.fullmatch(cell.strip()))


def take_sample(values: Any) -> list[Any]:
    """Return values from all over a column."""
    return list(values[:: -(-len(values) // ROWS_IN_SAMPLE) or 1])


def find_named(names: Sequence[Any], wanted: Column) -> list[int]:
    """Return the positions that a user's name or number for a column fits."""
    if not isinstance(wanted, str):
        return [wanted] if 0 <= wanted < len(names) else []
    exact = [at for at, name in enumerate(names) if name == wanted]
    key = spelling_key(wanted)
    return exact or [at for at, name in enumerate(names) if spelling_key(str(name)) == key]


def free_name(name: Any, taken: Container[Any]) -> Any:
    """Return what a user's column is called where one of ours has its name."""
    while name in taken:
        name = f"{name}_original"
    return name


@dataclass(frozen=True)
class ColumnFinder:
    names: Sequence[Any]
    sample: Callable[[int], list[Any]]  # of the column at a position
    # How a user settles a doubt about a role, which stands for {role}.
    remedy: str
    has_default_topic: bool
    given: dict[str, Column] = field(default_factory=dict)

    def find(self, role: str) -> int | None:
        """Return the position of the role's column, if a name tells it."""
        found = find_named(self.names, self.given[role]) if role in self.given else self._rank(role)
        if len(found) > 1:
            raise ValueError(
                f"more than one {role} column: {[self.names[at] for at in found]}. "
                + self.remedy.format(role=role)
            )
        if role in self.given and not found:
            raise ValueError(f"no {role}_column={self.given[role]!r} among {self.list_names()}.")
        return found[0] if found else None

    def list_names(self) -> str:
        return f"{list(self.names)!r:.600}"

    def refuse(self, role: str, *other_remedies: str) -> ValueError:
        """Return the error for a role that has no column, with any that only seem to fit."""
        named = [at for at, name in enumerate(self.names) if read_name(name)[0] == role]
        why = "".join(f" {self.names[at]!r} holds {self.sample(at)[:3]!r:.80}." for at in named[:3])
        remedies = " ".join([self.remedy.format(role=role), *other_remedies])
        return ValueError(f"no {role} column among {self.list_names()}.{why} {remedies}")

    def could_hold_words(self, at: int) -> bool:
        is_ruled_out = _NEITHER_TEXT_NOR_TOPIC.search(_stem(self.names[at]))
        return not is_ruled_out and _describe(self.sample(at)) not in ("numbers", "ids")

    def _rank(self, role: str) -> list[int]:
        taken = {at for name in self.given.values() for at in find_named(self.names, name)}
        steps = {
            at: step
            for at, (its_role, step) in enumerate(map(read_name, self.names))
            if its_role == role and at not in taken
        }
        if role == "topic" and self.has_default_topic and 0 not in steps.values():
            return []
        steps = steps if role == "label" else self._drop_misfits(role, steps)
        # In nested records, deeper texts are those of quoted posts and the like.
        depths = {at: len(re.findall(r"\.\w", str(self.names[at]))) for at in steps}
        found = [at for at in steps if depths[at] == min(depths.values())]
        return [at for at in found if steps[at] <= min(map(steps.__getitem__, found)) + 1]

    def _drop_misfits(self, role: str, steps: dict[int, int]) -> dict[int, int]:
        samples = {at: self.sample(at) for at in steps}
        kinds = {at: _describe(sample) for at, sample in samples.items()}
        fitting = {at: steps[at] for at, kind in kinds.items() if not kind}
        trusted = [
            at
            for at, kind in kinds.items()
            if kind
            and not steps[at]
            and (kind == "links" or len(set(map(str, samples[at]))) < _DISTINCT_TO_DOUBT_A_NAME)
        ]
        # On a few odd rows, a column of the role's own name must not lose to another unannounced.
        if fitting and (own := [at for at in trusted if _stem(self.names[at]) == role]):
            return dict.fromkeys(sorted([*own, *fitting]), 0)
        # With no better column, what is wrong with one is named later.
        blank = [at for at, kind in kinds.items() if kind == "nothing"]
        return fitting or {at: steps[at] for at in trusted + blank}


def _describe(sample: Iterable[Any]) -> str | None:
    """Return what a column holds, unless that is words."""
    cells = [cell for cell in sample if pd.isna(cell) is not True and str(cell).strip()]
    words = [one.strip() for one in cells if isinstance(one, str) and not is_number_or_date(one)]
    if not cells:
        return "nothing"
    # A few cells of counts or dates may say "unknown".
    if len(words) <= len(cells) // 10:
        return "numbers"
    if all(map(role_of, words)):
        return "labels"
    # Topics such as "COVID-19" repeat, and ids do not.
    if len(set(words)) == len(words) > 1 and all(map(_ID_OR_LINK.fullmatch, words)):
        return "links" if "://" in words[0] else "ids"
    return None


def _stem(name: Any) -> str:
    """Keep the last part of a dotted path, without number or plural: "Target 1", "data.tweets"."""
    last = str(name)[:200].rstrip("0123456789 .:_-").rpartition(".")[2]
    return spelling_key(re.sub(r"[_-]|(?<=[a-z])(?=[A-Z])", " ", last)).removesuffix("s")
