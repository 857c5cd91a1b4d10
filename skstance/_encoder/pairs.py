"""Token states of (text, hypothesis) pairs, each distinct pair encoded once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skstance._encoder import cache
from skstance._encoder.encoder import Encoder
from skstance._encoder.runtime import Runtime
from skstance._progress import progress_bar

# Enough rows to fill batches of like length, and few enough to hold their states at once.
_ROWS_PER_CHUNK = 1024


class Encoded(NamedTuple):
    states: NDArray[np.float16]
    # Where the hypothesis starts, after the text and its separator.
    boundary: int


def encode_pairs(
    encoder: Encoder,
    texts: Sequence[str],
    hypotheses: Sequence[str] | None,
    max_length: int,
    runtime: Runtime,
) -> Iterator[tuple[int, Encoded]]:
    """Yield each row's index and states, in no particular order. Texts may come alone."""
    rows_of_pair: dict[tuple[str, ...], list[int]] = {}
    for index, text in enumerate(texts):
        pair = (text,) if hypotheses is None else (text, hypotheses[index])
        rows_of_pair.setdefault(pair, []).append(index)
    pairs = sorted(rows_of_pair, key=lambda pair: sum(map(len, pair)))

    with progress_bar("Encoding", len(pairs), "row", runtime.verbose) as bar:
        for start in range(0, len(pairs), _ROWS_PER_CHUNK):
            chunk = {
                cache.make_key(encoder, runtime, max_length, *pair): pair
                for pair in pairs[start : start + _ROWS_PER_CHUNK]
            }
            entries = cache.look_up(chunk, runtime.cache_folder)
            bar.update(len(entries))
            missing = [key for key in chunk if key not in entries]
            new = {}
            try:
                for index, entry in _encode(
                    encoder, [chunk[k] for k in missing], max_length, runtime
                ):
                    new[missing[index]] = entry
                    bar.update()
            finally:
                # Also after Ctrl-C, so that the work done is not lost.
                cache.store(new, runtime.cache_folder)
            for key, (states, boundary) in (entries | new).items():
                for row in rows_of_pair[chunk[key]]:
                    yield row, Encoded(states, int(boundary))


def _encode(
    encoder: Encoder, pairs: list[tuple[str, ...]], max_length: int, runtime: Runtime
) -> Iterator[tuple[int, cache.Entry]]:
    if not pairs:
        return
    texts, *hypotheses = zip(*pairs, strict=True)
    tokens = encoder.tokenize(texts, hypotheses[0] if hypotheses else None, max_length)
    for index, states in encoder.run(
        [pair.ids for pair in tokens], [pair.type_ids for pair in tokens], runtime
    ):
        boundary = tokens[index].sequence_ids.index(1) if hypotheses else len(states)
        yield index, (states, np.array(boundary))
