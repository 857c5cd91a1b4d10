"""Token states of (text, hypothesis) pairs, each distinct pair encoded once."""

from collections.abc import Iterator, Sequence

from skstance._encoder import cache
from skstance._encoder.encoder import Encoder
from skstance._encoder.runtime import Runtime
from skstance._progress import progress_bar

# Enough rows to fill batches of like length, and few enough to hold their states at once.
_ROWS_PER_CHUNK = 1024


def encode_pairs(
    encoder: Encoder,
    texts: Sequence[str],
    hypotheses: Sequence[str],
    max_length: int,
    runtime: Runtime,
) -> Iterator[tuple[int, cache.Entry]]:
    """Yield each row's index and the states of its two parts, in no particular order.

    The first part runs from the opening token to the separator after the text. The second is
    the hypothesis and what closes it.
    """
    rows_of_pair: dict[tuple[str, str], list[int]] = {}
    for index, pair in enumerate(zip(texts, hypotheses, strict=True)):
        rows_of_pair.setdefault(pair, []).append(index)
    pairs = sorted(rows_of_pair, key=lambda pair: len(pair[0]) + len(pair[1]))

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
            for key, entry in (entries | new).items():
                for row in rows_of_pair[chunk[key]]:
                    yield row, entry


def _encode(
    encoder: Encoder, pairs: list[tuple[str, str]], max_length: int, runtime: Runtime
) -> Iterator[tuple[int, cache.Entry]]:
    if not pairs:
        return
    tokens = encoder.tokenize_pairs([p[0] for p in pairs], [p[1] for p in pairs], max_length)
    for index, states in encoder.run(
        [pair.ids for pair in tokens], [pair.type_ids for pair in tokens], runtime
    ):
        boundary = tokens[index].sequence_ids.index(1)
        yield index, (states[:boundary], states[boundary:])
