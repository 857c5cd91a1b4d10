"""SemEval-2016's 4,870 tweets, training on five topics and testing on the sixth."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import Results, leave_each_topic_out, parse_arguments, score_labels
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier

from skstance import TOADClassifier, ZeroShotClassifier
from skstance.datasets import fetch_semeval2016_unlabeled
from skstance.presets import toad_paper, toad_small

MODELS = ["default", "no-adversary", "unlabeled", "large", "small", "paper", "coin"]
MODELS += ["zero-shot", "zero-shot-with-labels"]


def make_model(name: str, topic: str, seed: int, cache: Path) -> BaseEstimator:
    if name.startswith("zero-shot"):
        return ZeroShotClassifier(memory=cache)
    make = {
        "default": TOADClassifier,
        "no-adversary": partial(TOADClassifier, adversary=None),
        "unlabeled": TOADClassifier,
        "large": partial(TOADClassifier, encoder="MoritzLaurer/deberta-v3-large-zeroshot-v2.0"),
        "small": partial(toad_small, unseen_topics="answer"),
        "paper": partial(toad_paper, settings=topic),
    }[name]
    return make(random_state=seed, memory=cache)


def score_fold(
    name: str, topic: str, seed: int, cache: Path, train: pd.DataFrame, test: pd.DataFrame
) -> dict[str, float]:
    X_train, X_test = train[["text", "topic"]], test[["text", "topic"]]
    if name == "coin":
        coin = DummyClassifier(strategy="uniform", random_state=seed)
        predicted = coin.fit(np.zeros(2), ["FAVOR", "AGAINST"]).predict(X_test)
    else:
        y, options = None if name == "zero-shot" else train["stance"], {}
        if name in ("unlabeled", "paper"):
            options["X_unlabeled"] = fetch_semeval2016_unlabeled(
                topic=topic, tokens=topic == "Atheism"
            )
        model = make_model(name, topic, seed, cache)
        predicted = model.fit(X_train, y, **options).predict(X_test)
    return score_labels(test["stance"], predicted)


def main() -> None:
    arguments = parse_arguments(__doc__, MODELS)
    results = Results(arguments.output / "semeval.jsonl")
    for name in arguments.models:
        is_run_once = name == "paper" or name.startswith("zero-shot")
        for seed in arguments.seeds[: 1 if is_run_once else None]:
            for topic, *fold in leave_each_topic_out():
                measure = partial(score_fold, name, topic, seed, arguments.output, *fold)
                results.run(measure, model=name, seed=seed, topic=topic)
    results.print_scores("topic")


if __name__ == "__main__":
    main()
