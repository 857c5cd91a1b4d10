"""Rows per second on a CUDA GPU, from raw strings, beside the peers on the same card."""

import argparse
import time
from functools import partial

import peers
import torch
from common import SMALL_ENCODER
from speed import best_seconds, take

from skstance import CRABClassifier, TOADClassifier, ZeroShotClassifier


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", default=peers.ENCODER)
    parser.add_argument("--text-encoder", default=SMALL_ENCODER)
    options = vars(parser.parse_args())
    peers.ENCODER, rows = options["encoder"], take("tweets", 4870)
    print(torch.cuda.get_device_name())

    works = {
        "plain pass": (peers.plain_pass(torch.bfloat16, "cuda"), rows),
        "zero-shot pipeline": (peers.zero_shot_pipeline("cuda"), rows[:1000]),
    }
    for model in (
        TOADClassifier(**options),
        CRABClassifier(**options),
        ZeroShotClassifier(**options),
    ):
        model.fit(rows[:100], rows["stance"][:100])
        start = time.perf_counter()
        model.fit(rows, rows["stance"])
        print(f"{type(model).__name__}.fit: {time.perf_counter() - start:.1f} s")
        works[type(model).__name__] = model.predict, rows
    for name, (predict, X) in works.items():
        predict(X)
        print(f"{name}: {len(X) / best_seconds(partial(predict, X)):.0f} rows/s")


if __name__ == "__main__":
    main()
