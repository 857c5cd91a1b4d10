"""Labels that are slips for other labels, and would silently become classes."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import regex
from numpy.typing import NDArray

from skstance._input.names import role_of, spelling_key

_STRAY_MARKS = ".,;:!?*'\"`()[] "
# Compared with the commonest alone, so that texts given as labels cost linear time.
_MOST_COMPARED = 10
_SHORTEST_WITH_TYPOS, _LONGEST_WITH_TYPOS = 4, 40
_RARITY_OF_A_TYPO = 10


def refuse_near_misses(labels: NDArray[Any], place: Callable[[int], str]) -> None:
    """`place` names the row at an index."""
    counts = Counter(labels.tolist() if labels.dtype == object else ())
    # A known name is the right one, however rare it is.
    ranked = sorted(counts, key=lambda label: (not role_of(label), -counts[label]))
    keys = [spelling_key(str(label)) for label in ranked]
    for rank, (label, key) in enumerate(zip(ranked, keys, strict=True)):
        for other, other_key in zip(ranked[: min(rank, _MOST_COMPARED)], keys, strict=False):
            if key == other_key:
                fault = "the two differ only in case or spaces"
            elif _is_slip(key, other_key, counts[label] * _RARITY_OF_A_TYPO <= counts[other]):
                fault = "it looks like a slip"
            else:
                continue
            raise ValueError(
                f"{place(labels.tolist().index(label))} has the label {label!r:.80} beside "
                f"{other!r:.80}, and {fault}. Spell each class one way, and give different "
                "classes clearly different names."
            )


def _is_slip(key: str, meant: str, is_rare: bool) -> bool:
    key, meant = key.strip(_STRAY_MARKS), meant.strip(_STRAY_MARKS)
    if key == meant:
        return bool(key)
    # "class a" and "class b", or "type 1 yes" and "type 2 yes", are different on purpose.
    is_numbered = key[:-1] == meant[:-1] or any(map(str.isdigit, key + meant))
    is_suspect = role_of(meant) or (is_rare and not is_numbered)
    if not is_suspect or not _SHORTEST_WITH_TYPOS <= len(meant) <= _LONGEST_WITH_TYPOS:
        return False
    is_swap = sorted(key) == sorted(meant) and sum(map(str.__ne__, key, meant, strict=True)) == 2
    return is_swap or bool(regex.fullmatch(f"(?:{regex.escape(meant)}){{e<=1}}", key))
