"""Reading a long text in windows, and joining their answers."""

import re
from bisect import bisect_left
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp

from skstance._encoder.ruler import Ruler
from skstance._encoder.tokenizer import MAX_CHARACTERS_PER_TOKEN
from skstance._input.roles import Roles
from skstance._input.rows import Rows
from skstance._utils.messages import warn_of_rows

_SENTENCE_END = re.compile(r"""[.!?]["'\u201d\u2019)]*\s|[\n\u3002\uff01\uff1f]""")
# How strongly the window with the clearest stance leads. Chosen on FNC's even rows.
FOCUS = 1.0


class Windows(NamedTuple):
    rows: Rows
    origins: NDArray[np.intp]  # the row that each is from, in order


@dataclass(frozen=True)
class WindowRule:
    ruler: Ruler
    max_windows: int
    focus: float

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

    def weigh(
        self, logits: NDArray[np.float32], origins: NDArray[np.intp], roles: Roles
    ) -> NDArray[np.float64]:
        """Return each window's share in its row's answer. One stance outweighs much silence."""
        logits, is_neutral = logits.astype(float), np.array([role == "neutral" for role in roles])
        if is_neutral.any():
            clarity = logsumexp(logits[:, ~is_neutral], 1) - logsumexp(logits[:, is_neutral], 1)
        else:
            clarity = np.ptp(logits, axis=1)
        firsts = np.flatnonzero(np.diff(origins, prepend=-1))
        weights = np.exp(self.focus * (clarity - np.maximum.reduceat(clarity, firsts)[origins]))
        return weights / np.bincount(origins, weights)[origins]


def join(
    values: NDArray[np.float32], shares: NDArray[np.float64], origins: NDArray[np.intp]
) -> NDArray[np.float32]:
    firsts = np.flatnonzero(np.diff(origins, prepend=-1))
    return np.add.reduceat((values.T * shares).T, firsts).astype(np.float32)
