"""The bill."""

import threading
from collections import Counter
from typing import Any

COUNTS = "requests", "prompt_tokens", "completion_tokens"


class Meter:
    """What an estimator and its clones have spent."""

    def __init__(self) -> None:
        self.counts, self._lock = Counter(dict.fromkeys(COUNTS, 0)), threading.Lock()

    def __deepcopy__(self, memo: dict[int, Any]) -> Meter:
        return self

    def refuse_beyond(self, n_more: int, limit: int | None) -> None:
        if limit is not None and n_more and (spent := self.counts["requests"]) + n_more > limit:
            raise ValueError(
                f"{n_more:,} more request(s) after {spent:,} would pass max_requests={limit:,}. "
                "Raise it, or ask about fewer rows. No answer that was paid for is asked for again."
            )

    def charge(self, limit: int | None) -> None:
        with self._lock:
            self.refuse_beyond(1, limit)
            self.counts["requests"] += 1

    def add(self, **counts: int) -> None:
        with self._lock:
            self.counts.update(counts)
