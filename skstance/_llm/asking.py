"""Many rows at once, and none of them twice."""

import hashlib
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from skstance._base.unanswered import UnansweredError
from skstance._llm.meter import COUNTS, Meter
from skstance._llm.prompt import Prompt
from skstance._llm.replies import NoAnswerError, find_full_context, read_reply
from skstance._llm.server import Server, Settings
from skstance._utils import disk
from skstance._utils.parameters import Verbose
from skstance._utils.progress import progress_bar

Answer = NDArray[np.float64]

# If so many rows fail before any succeeds, the fault is not in the posts.
_FAILURES_TO_GIVE_UP = 16
_ROWS_AHEAD = 4096

_lock = threading.Lock()
# Answers cost money, so `clear_cache` leaves them.
_known: LRUCache[bytes, Answer] = LRUCache(1_000_000)


@dataclass(frozen=True)
class Asker:
    prompt: Prompt
    settings: Settings
    meter: Meter
    folder: Path | None
    max_concurrent: int
    verbose: Verbose

    def answer(self, posts: list[str]) -> Answer:
        settings, prompt = self.settings, self.prompt
        shared = (
            settings.base_url.rstrip("/"),
            settings.model,
            prompt.opening,
            dict(settings.options),
        )
        start = hashlib.sha256(json.dumps(shared, sort_keys=True).encode()).digest()
        keys = [hashlib.sha256(start + post.encode()).digest() for post in posts]
        post_of = dict(zip(keys, posts, strict=True))
        found: dict[bytes, Answer | NoAnswerError] = dict(self._look_up(list(post_of)))
        # Long posts last, since a server may turn them down for their length alone.
        if missing := sorted(post_of.keys() - found, key=lambda key: (len(post_of[key]), key)):
            self.meter.refuse_beyond(len(missing), settings.max_requests)
            self._ask_all({key: post_of[key] for key in missing}, found)
        results, nothing = list(map(found.__getitem__, keys)), np.full(len(prompt.names), np.nan)
        table = np.array([nothing if isinstance(one, Exception) else one for one in results])
        if failed := {at: str(one) for at, one in enumerate(results) if isinstance(one, Exception)}:
            raise UnansweredError(failed, table)
        return table

    def _look_up(self, keys: list[bytes]) -> dict[bytes, Answer]:
        with _lock:
            found = {key: _known[key] for key in keys if key in _known}
        if self.folder is None:
            return found
        disk.write({key: (answer,) for key, answer in found.items()}, self.folder)
        saved = disk.read([key for key in keys if key not in found], self.folder)
        return found | {key: answer for key, (answer,) in saved.items()}

    def _ask_all(self, posts: dict[bytes, str], found: dict[bytes, Answer | NoAnswerError]) -> None:
        server, pool = Server(self.settings, self.meter), ThreadPoolExecutor(self.max_concurrent)
        faults, has_answered = list[Exception](), bool(found)

        def ask(key: bytes) -> Answer | NoAnswerError:
            try:
                return self._ask_once(server, key, posts[key])
            except NoAnswerError as error:
                return error
            except Exception as error:
                # The first is the cause. The other threads then end because they are stopped.
                faults.append(error)
                server.stop()
                raise faults[0] from None

        try:
            with progress_bar("Asking", len(posts), "row", self.verbose) as bar:
                for key, result in zip(
                    posts, pool.map(ask, posts, buffersize=_ROWS_AHEAD), strict=True
                ):
                    found[key] = result
                    has_answered |= not isinstance(result, Exception)
                    if not has_answered and len(found) == _FAILURES_TO_GIVE_UP:
                        raise ValueError(
                            f"The model {self.settings.model!r} answered none of the first "
                            f"{len(found)} rows, so no more were sent. In the last, {result}"
                        )
                    bar.set_postfix({one: self.meter.counts[one] for one in COUNTS[1:]}, False)
                    bar.update()
        finally:
            # Also after Ctrl-C, requests in flight are awaited and kept, since they are paid for.
            server.stop()
            pool.shutdown(cancel_futures=True)
            server.close()

    def _ask_once(self, server: Server, key: bytes, post: str) -> Answer:
        # Another worker with the same folder may be asking about this post, or have done so.
        for _ in disk.claim_each([key.hex()[:3]], self.folder):
            if (answer := self._look_up([key]).get(key)) is None:
                answer = self._ask_twice_at_most(server, post)
                with _lock:
                    _known[key] = answer
                if self.folder:
                    disk.write({key: (answer,)}, self.folder)
        assert answer is not None
        return answer

    def _ask_twice_at_most(self, server: Server, post: str) -> Answer:
        def ask(is_repeat: bool) -> Any:
            return server.ask(self.prompt.write_messages(post, is_repeat), self.prompt.names)

        first = ask(False)
        if not (size := find_full_context(first)):
            with suppress(NoAnswerError):
                return read_reply(first, self.prompt.names)
        # The repeat is longer, so only a prompt that is cut has the same size again.
        second = ask(True)
        if size and size == find_full_context(second):
            raise NoAnswerError(
                f"the server cut the prompt to {size:,} tokens. Give it a larger context: in "
                "Ollama, set OLLAMA_CONTEXT_LENGTH."
            )
        return read_reply(second, self.prompt.names)
