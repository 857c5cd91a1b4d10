"""Token states of (text, hypothesis) pairs, each distinct pair encoded once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import batched

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding

from skstance._encoder import cache
from skstance._encoder.batching import padded_length
from skstance._encoder.encoder import Encoded, Encoder
from skstance._encoder.families import Pooling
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
    pooling: Pooling | None = None,
) -> Iterator[tuple[int, Encoded]]:
    """Yield each row's index and states, in no particular order. Texts may come alone.

    With `pooling`, the states are the one vector that sums them up, and only that is cached.
    """
    rows_of_pair: dict[tuple[str, ...], list[int]] = {}
    for index, text in enumerate(texts):
        pair = (text,) if hypotheses is None else (text, hypotheses[index])
        rows_of_pair.setdefault(pair, []).append(index)
    pairs = sorted(rows_of_pair, key=lambda pair: sum(map(len, pair)))

    settings = max_length, taps, *filter(None, [pooling])
    pair_of = {cache.make_key(encoder, runtime, *settings, *pair): pair for pair in pairs}

    def find() -> Iterator[tuple[bytes, Entry]]:
        missing = []
        # All that is cached comes first, or new rows would push out those that are yet to be read.
        for keys in batched(pair_of, _ROWS_PER_CHUNK, strict=False):
            yield from (found := cache.look_up(keys, runtime.cache_folder)).items()
            missing += [key for key in keys if key not in found]
        for keys in batched(missing, _ROWS_PER_CHUNK, strict=False):
            chunk = {key: pair_of[key] for key in keys}
            yield from _encode(encoder, chunk, max_length, runtime, taps, pooling)

    with progress_bar("Encoding", len(pairs), "row", runtime.verbose) as bar:
        for key, (states, *boundary, middles) in find():
            bar.update()
            for row in rows_of_pair[pair_of[key]]:
                yield row, Encoded(states, int(boundary[0]) if boundary else 1, middles)


def pool(states: NDArray[np.float16], pooling: Pooling) -> NDArray[np.float16]:
    """Return the one token that sums up the states."""
    token = states[:1] if pooling == "opening" else states.mean(0, np.float32, keepdims=True)
    return token.astype(np.float16)


def _encode(
    encoder: Encoder,
    pairs: dict[bytes, tuple[str, ...]],
    max_length: int,
    runtime: Runtime,
    taps: Sequence[int],
    pooling: Pooling | None,
) -> Iterator[tuple[bytes, Entry]]:
    """Encode and store one length at a time, so that workers who share a folder share the work."""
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
            inputs = ids, types, runtime, boundaries, taps, pooling == "opening"
            for index, encoded in encoder.run(*inputs) if keys else ():
                pooled = pooling and (pool(encoded.states, pooling), encoded.middles)
                new[keys[index]] = pooled or tuple(map(np.asarray, encoded))
                yield keys[index], new[keys[index]]
        finally:
            # Also after Ctrl-C, so that the work done is not lost.
            cache.store(new, runtime.cache_folder)
