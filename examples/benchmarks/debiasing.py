"""What subtracting the text's direct effect gains, where it should gain most.

VAST has the same comments under several topics. In "tagged", a hashtag gives away the label of
nine in ten of SemEval's training tweets, and is drawn at random in its test tweets.
"""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import Results, parse_arguments, read_split

from skstance import CRABClassifier
from skstance.datasets import fetch_semeval2016
from skstance.metrics import compare_models

TAGS = {"FAVOR": " #monday", "AGAINST": " #weekend", "NONE": " #tonight"}
TRAINING_ROWS, VALIDATION_ROWS = 1500, 200


def tag(rows: pd.DataFrame, share_true: float) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    by_chance = rng.choice(list(TAGS), len(rows))
    told = rows["stance"].where(rng.random(len(rows)) < share_true, by_chance)
    return rows.assign(text=rows["text"] + told.map(TAGS))


def read_task(name: str) -> tuple[pd.DataFrame, pd.DataFrame | None, pd.DataFrame]:
    """Return rows for training, any for validation, and those for the test."""
    if name == "VAST":
        # Not shuffled, so that a comment keeps all its topics.
        return read_split("vast", "train")[:TRAINING_ROWS], None, read_split("vast", "test")[:1000]
    train, test = (fetch_semeval2016(subset=part).frame for part in ("train", "test"))
    train = train.sample(frac=1, random_state=0)
    unbiased = tag(train[-VALIDATION_ROWS:], 0) if name == "tagged-with-X_val" else None
    return tag(train[:TRAINING_ROWS], 0.85), unbiased, tag(test, 0)


def measure(name: str, seed: int, cache: Path, **params: Any) -> dict[str, float]:
    train, validation, test = read_task(name)
    more = {} if validation is None else {"X_val": validation, "y_val": validation["stance"]}
    model = CRABClassifier(random_state=seed, memory=cache, **params)
    effects = model.fit(train, train["stance"], **more).get_effects(test)
    kept, subtracted = (
        model.classes_[(effects.total - weight * effects.direct).argmax(1)]
        for weight in (0, model.direct_effect_weight_)
    )
    gain = compare_models(test["stance"], subtracted, kept, metric="macro_f1")
    return {"weight": model.direct_effect_weight_} | gain


def main() -> None:
    tasks = ["tagged", "tagged-with-X_val", "VAST"]
    arguments = parse_arguments(__doc__, tasks, full="tune the encoder's top layers too")
    results = Results(arguments.output / f"debiasing{'-full' * arguments.full}.jsonl")
    params = {} if arguments.full else {"trainable_layers": 0, "negation_rate": 0}
    for name in arguments.models:
        for seed in arguments.seeds:
            work = partial(measure, name, seed, arguments.output, **params)
            results.run(work, model=name, seed=seed)
    print(results.wide_table([name for name in results.used[0] if name not in ("model", "seed")]))


if __name__ == "__main__":
    main()
