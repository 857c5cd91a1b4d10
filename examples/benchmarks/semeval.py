"""F_avg on SemEval-2016's 4,870 tweets, training on five topics and testing on the sixth."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import SEEDS, Results, parse_arguments
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier

from skstance import LeaveOneTopicOut, TOADClassifier
from skstance.datasets import fetch_semeval2016, fetch_semeval2016_unlabeled
from skstance.metrics import f_avg
from skstance.presets import toad_paper, toad_small

MODELS = ["default", "no-adversary", "unlabeled", "large", "small", "paper", "coin"]


def make_model(name: str, topic: str, seed: int, cache: Path) -> BaseEstimator:
    make = {
        "default": TOADClassifier,
        "no-adversary": partial(TOADClassifier, adversary=None),
        "unlabeled": TOADClassifier,
        "large": partial(TOADClassifier, encoder="MoritzLaurer/deberta-v3-large-zeroshot-v2.0"),
        "small": toad_small,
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
        unlabeled = None
        if name in ("unlabeled", "paper"):
            unlabeled = fetch_semeval2016_unlabeled(topic=topic, tokens=topic == "Atheism")
        model = make_model(name, topic, seed, cache)
        predicted = model.fit(X_train, train["stance"], X_unlabeled=unlabeled).predict(X_test)
    return {"f_avg": f_avg(test["stance"], predicted)}


def main() -> None:
    arguments = parse_arguments(__doc__, MODELS)
    results = Results(arguments.output / "semeval.jsonl")
    rows, cv = fetch_semeval2016().frame, LeaveOneTopicOut()
    for name in arguments.models:
        for seed in SEEDS[:1] if name == "paper" else SEEDS:
            for topic, (train, test) in zip(cv.get_fold_topics(rows), cv.split(rows), strict=True):
                fold = rows.iloc[train], rows.iloc[test]
                measure = partial(score_fold, name, topic, seed, arguments.output, *fold)
                results.run(measure, model=name, seed=seed, topic=topic)
    print(results.table("f_avg", "topic"))


if __name__ == "__main__":
    main()
