"""Tables 2, 3 and 12 of the TOAD paper, on frozen states. A small encoder stands in for BERT."""

import argparse
import os
from functools import partial
from typing import Any

import pandas as pd
from common import LIGHT_TUNING, Results, leave_each_topic_out, parse_arguments

from skstance import TOADClassifier, baselines
from skstance.datasets import fetch_semeval2016_unlabeled
from skstance.inspection import topic_leakage
from skstance.metrics import stance_report
from skstance.presets import toad_paper

ABLATIONS = {
    "TOAD": {},
    "no-adversary": {"adversary": None},
    "no-transformation": {"transformation": False},
    "no-identity-loss": {"identity_weight": 0},
    "no-topic-reconstruction": {"topic_reconstruction_weight": 0},
    "no-text-reconstruction": {"text_reconstruction_weight": 0},
    "no-reconstruction": {"topic_reconstruction_weight": 0, "text_reconstruction_weight": 0},
    "no-residual-topic": {"residual_topic": False},
    "no-unlabeled": {"use_unlabeled": False},
}
RECURRENT = {"BiCond": baselines.BiCondClassifier, "CrossNet": baselines.CrossNetClassifier}
MODELS = ["n-grams", "transformer", *RECURRENT, *ABLATIONS]
SHARED = ["embeddings", "encoder", "preprocessor", "max_length", "max_epochs", "learning_rate"]


def make_model(name: str, topic: str, seed: int, arguments: argparse.Namespace) -> Any:
    if name == "n-grams":
        return baselines.NGramClassifier()
    options = {"random_state": seed, "memory": arguments.output}
    if name == "transformer":
        paper = {"max_epochs": 10, "learning_rate": 2e-5}
        return baselines.TransformerClassifier(
            **options | (paper if arguments.full else LIGHT_TUNING)
        )
    if not arguments.full:
        # The shortcut and the head are no part of the paper's network, and would hide what it does.
        # The paper's score rewards taking a side.
        bare = {"shortcut": False, "stance_head": False, "neutral_weight": 0.5}
        toad = partial(TOADClassifier, **bare, **ABLATIONS.get(name, {}))
        return RECURRENT.get(name, toad)(**options)
    toad = toad_paper(os.environ["GLOVE"], settings=topic, **options, **ABLATIONS.get(name, {}))
    if name in ABLATIONS:
        return toad
    return RECURRENT[name](patience=None, **options, **{key: getattr(toad, key) for key in SHARED})


def score_fold(
    name: str, model: Any, topic: str, train: pd.DataFrame, test: pd.DataFrame
) -> dict[str, float]:
    options = {}
    if name in ABLATIONS:
        options["X_unlabeled"] = fetch_semeval2016_unlabeled(topic=topic, tokens=topic == "Atheism")
    model.fit(train, train["stance"], **options)
    report = stance_report(test["stance"], model.predict(test))
    scores = report.iloc[0][["f_avg", "f1_FAVOR", "f1_AGAINST"]].to_dict()
    if name in ("TOAD", "no-adversary"):
        leakage = topic_leakage(model, pd.concat([train, test]))
        scores |= {"homogeneity": leakage.homogeneity, "completeness": leakage.completeness}
    return scores


def main() -> None:
    full = "the published settings: BERT-base, and the vectors in the file that $GLOVE names"
    arguments = parse_arguments(__doc__, MODELS, full)
    results = Results(arguments.output / f"toad-tables{'-full' * arguments.full}.jsonl")
    # Topic by topic, so that the encoded rows stay in memory.
    for topic, train, test in leave_each_topic_out():
        for name in arguments.models:
            for seed in arguments.seeds[: 1 if name == "n-grams" else None]:
                model = make_model(name, topic, seed, arguments)
                measure = partial(score_fold, name, model, topic, train, test)
                results.run(measure, model=name, seed=seed, topic=topic)
    tables = {
        "f_avg": "2 and 12",
        "f1_FAVOR": 2,
        "f1_AGAINST": 2,
        "homogeneity": 3,
        "completeness": 3,
    }
    for score, number in tables.items():
        if any(score in result for result in results.used):
            print(f"Table {number}: {score}", results.table(score, "topic"), sep="\n")


if __name__ == "__main__":
    main()
