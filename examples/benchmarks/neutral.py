"""How many of 100 plain neutral posts on topic get NONE. Nothing was tuned on them."""

from functools import partial
from pathlib import Path

from common import Results, parse_arguments
from real_posts import read_neutral_posts

from skstance import CRABClassifier, TOADClassifier, ZeroShotClassifier
from skstance._encoder.loading import LARGE_ENCODER
from skstance.datasets import load_sample

WITHOUT_LABELS = {"zero-shot": "auto", "large": LARGE_ENCODER}
TRAINED = {"TOAD": TOADClassifier, "CRAB": CRABClassifier}


def score(name: str, seed: int, cache: Path) -> dict[str, float]:
    X = read_neutral_posts(is_dev=False)[["text", "topic"]]
    if name in TRAINED:
        model = TRAINED[name](random_state=seed, memory=cache).fit(*load_sample(return_X_y=True))
    else:
        model = ZeroShotClassifier(encoder=WITHOUT_LABELS[name], memory=cache).fit(X)
    return {"neutral_recall": (model.predict(X) == "NONE").mean()}


def main() -> None:
    arguments = parse_arguments(__doc__, [*WITHOUT_LABELS, *TRAINED])
    results = Results(arguments.output / "neutral.jsonl")
    for name in arguments.models:
        for seed in arguments.seeds[: None if name in TRAINED else 1]:
            results.run(partial(score, name, seed, arguments.output), model=name, seed=seed)
    print(results.wide_table(["neutral_recall"]))


if __name__ == "__main__":
    main()
