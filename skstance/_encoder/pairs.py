"""Token states of (text, hypothesis) pairs, each distinct pair encoded once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from tokenizers import Encoding

from skstance._encoder import cache
from skstance._encoder.batching import padded_length
from skstance._encoder.encoder import Encoded, Encoder
from skstance._encoder.runtime import Runtime
from skstance._utils.disk import Entry, claim_each
from skstance._utils.progress import progress_bar

# Enough rows to fill batches of like length, and few enough to hold their states at once.
_ROWS_PER_CHUNK = 1024


def encode_pairs(
    encoder: Encoder,
    texts: Sequence[str],
    hypotheses: Sequence[str] | None,
    max_length: int,
    runtime: Runtime,
    taps: Sequence[int] = (),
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
                cache.make_key(encoder, runtime, max_length, taps, *pair): pair
                for pair in pairs[start : start + _ROWS_PER_CHUNK]
            }
            entries = cache.look_up(chunk, runtime.cache_folder)
            bar.update(len(entries))
            missing = {key: pair for key, pair in chunk.items() if key not in entries}
            for key, entry in _encode(encoder, missing, max_length, runtime, taps):
                entries[key] = entry
                bar.update()
            for key, (states, boundary, middles) in entries.items():
                for row in rows_of_pair[chunk[key]]:
                    yield row, Encoded(states, int(boundary), middles)


def _encode(
    encoder: Encoder,
    pairs: dict[bytes, tuple[str, ...]],
    max_length: int,
    runtime: Runtime,
    taps: Sequence[int],
) -> Iterator[tuple[bytes, Entry]]:
    """Encode and store one length at a time, so that workers who share a folder share the work."""
    if not pairs:
        return
    texts, *hypotheses = zip(*pairs.values(), strict=True)
    encodings = encoder.tokenize(texts, hypotheses[0] if hypotheses else None, max_length)
    by_length: dict[str, dict[bytes, Encoding]] = defaultdict(dict)
    # Named for the encoder too, so that workers with different ones do not wait for each other.
    work = cache.make_key(encoder, runtime).hex()[:12]
    for key, tokens in zip(pairs, encodings, strict=True):
        by_length[f"{work}-{padded_length(len(tokens))}"][key] = tokens

    for name in claim_each(by_length, runtime.cache_folder):
        group = by_length[name]
        # Another worker may have done them meanwhile.
        found = cache.look_up(group, runtime.cache_folder) if runtime.cache_folder else {}
        yield from found.items()
        keys = [key for key in group if key not in found]
        ids, types = [group[key].ids for key in keys], [group[key].type_ids for key in keys]
        boundaries = [group[key].sequence_ids.index(1) for key in keys if hypotheses]
        new: dict[bytes, Entry] = {}
        try:
            for index, encoded in (
                encoder.run(ids, types, runtime, boundaries, taps) if keys else ()
            ):
                new[keys[index]] = tuple(map(np.asarray, encoded))
                yield keys[index], new[keys[index]]
        finally:
            # Also after Ctrl-C, so that the work done is not lost.
            cache.store(new, runtime.cache_folder)
