"""Reading a long text in windows, and joining their answers."""

import re
from bisect import bisect_left
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp

from skstance._encoder.ruler import Ruler
from skstance._encoder.tokenizer import MAX_CHARACTERS_PER_TOKEN
from skstance._input.roles import Roles
from skstance._input.rows import Rows
from skstance._utils.messages import warn_of_rows

_SENTENCE_END = re.compile(r"""[.!?]["'\u201d\u2019)]*\s|[\n\u3002\uff01\uff1f]""")

Values = NDArray[np.floating]
Origins = NDArray[np.intp]


class Windows(NamedTuple):
    rows: Rows
    origins: Origins  # the row that each is from, in order


@dataclass(frozen=True)
class Joining:
    """Windows that speak of the topic count alike, and silent ones hardly at all."""

    silence: float  # the log-odds of a stance below which a window's share falls
    focus: float  # how fast it falls
    # Added to neutral's logit as more windows count. A report strays into a side somewhere, where
    # an opinion piece keeps to it.
    doubt: float

    def join(
        self, logits: Values, origins: Origins, roles: Roles, field: Values | None
    ) -> NDArray[np.float32]:
        """Return each row's logits or, if it is given, another field of its windows' output."""
        is_neutral = np.array([role == "neutral" for role in roles])
        if is_neutral.any():
            odds = logsumexp(logits[:, ~is_neutral], 1) - logsumexp(logits[:, is_neutral], 1)
            clarity = self.focus * np.minimum(odds, self.silence)
        else:
            clarity = np.ptp(logits, axis=1)
        firsts = np.flatnonzero(np.diff(origins, prepend=-1))
        weights = np.exp(clarity - np.maximum.reduceat(clarity, firsts)[origins], dtype=float)
        shares = weights / np.bincount(origins, weights)[origins]
        if field is None:
            field = logits + self.doubt * np.outer(1 - shares, is_neutral)
        return np.add.reduceat((field.T * shares).T, firsts).astype(np.float32)

    def fit(self, logits: Values, origins: Origins, roles: Roles, labels: Origins) -> Self:
        """Return the plain mean instead, if that is clearly more often right on labelled rows.

        Windows learn their row's label. After many long rows, a silent one no longer says neutral.
        """
        plain = replace(self, focus=0.0, doubt=0.0)
        ours, its = (
            one.join(logits, origins, roles, None).argmax(1) == labels for one in (self, plain)
        )
        return plain if its.sum() - ours.sum() > 2 * np.sqrt((its != ours).sum()) else self


# Chosen on FNC's even rows.
JOINING = Joining(silence=-1.0, focus=4.0, doubt=1.2)


@dataclass(frozen=True)
class WindowRule:
    ruler: Ruler
    max_windows: int
    joining: Joining

    def split(self, rows: Rows) -> Windows | None:
        """Return the windows of all rows, or None if each row is read as it is."""
        if self.max_windows == 1:
            return None
        rooms = self.ruler.count_rooms(rows.topics)
        # A text has hardly more tokens than bytes, so most need no counting.
        unsure = [at for at, text in enumerate(rows.texts) if len(text.encode()) >= rooms[at]]
        counts = self.ruler.count([rows.texts[at] for at in unsure], self.ruler.size + 1)
        split = {
            at: self._split_text(rows.texts[at], rooms[at])
            for at, count in zip(unsure, counts, strict=True)
            if count > rooms[at] or len(rows.texts[at]) > rooms[at] * MAX_CHARACTERS_PER_TOKEN
        }
        if not split:
            return None
        warn_of_rows(
            sum(is_cut for _, is_cut in split.values()),
            f"go on beyond max_windows={self.max_windows} windows of max_length tokens, and the "
            "rest of them is not read. Raise max_windows and fit again, or split them.",
        )
        parts = [split[at][0] if at in split else [text] for at, text in enumerate(rows.texts)]
        origins = np.repeat(np.arange(len(rows)), list(map(len, parts)))
        texts = [window for part in parts for window in part]
        return Windows(Rows(texts, rows.take(origins).topics), origins)

    def _split_text(self, text: str, room: int) -> tuple[list[str], bool]:
        most = self.max_windows * room
        plain, spans = self.ruler.locate(text, most + 1)
        is_cut = len(text) > (most + 1) * MAX_CHARACTERS_PER_TOKEN
        if len(spans) <= room and not is_cut:
            return [text], False
        starts, parts, first = [start for start, _ in spans] + [len(plain)], list[str](), 0
        # Cut out, a window's first word may take a token or two more.
        size = max(room - 2, 1)
        while first < len(spans) and len(parts) < self.max_windows:
            # Windows of like length, so that the last is no scrap.
            left = len(spans) - first
            last = first + min(size, left // -(-left // size) + size // 4, left)
            if last < len(spans):
                stops = _SENTENCE_END.finditer(plain, starts[(first + last) // 2], starts[last])
                if end := max((stop.end() for stop in stops), default=0):
                    last = max(bisect_left(starts, end - 1), first + 1)
            parts.append(plain[starts[first] : starts[last]].strip())
            first = last
        return parts or [""], is_cut or first < len(spans)
