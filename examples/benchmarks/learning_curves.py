"""Scores on a topic's test tweets, from 0 to 256 of its training labels, drawn at random."""

from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from common import SMALL_ENCODER, Results, parse_arguments, score_labels

from skstance import CRABClassifier, TOADClassifier, TweetPreprocessor, ZeroShotClassifier
from skstance.datasets import fetch_semeval2016

TOPICS = ["Atheism", "Hillary Clinton", "Legalization of Abortion"]
SIZES = [0, 16, 64, 256]
# A model whose name ends in "+" also trains on the training rows of the four other topics.
MODELS = ["zero-shot", "TOAD", "CRAB", "SetFit", "zero-shot+", "TOAD+", "frozen-CRAB+"]
SETFIT_STEPS = 50


class SetFit:
    def __init__(self, seed: int, folder: Path) -> None:
        self.options = {"seed": seed, "output_dir": str(folder / "setfit")}

    def fit(self, X: pd.DataFrame, y: pd.Series) -> SetFit:
        from datasets import Dataset
        from setfit import SetFitModel, Trainer, TrainingArguments

        self.model = SetFitModel.from_pretrained(SMALL_ENCODER)
        arguments = TrainingArguments(
            max_steps=SETFIT_STEPS, save_strategy="no", report_to="none", **self.options
        )
        rows = Dataset.from_dict({"text": self._clean(X), "label": y.tolist()})
        Trainer(self.model, arguments, rows).train()
        return self

    def predict(self, X: pd.DataFrame) -> list[str]:
        return list(map(str, self.model.predict(self._clean(X))))

    def _clean(self, X: pd.DataFrame) -> list[str]:
        return TweetPreprocessor().transform(X)["text"].tolist()


def make_model(name: str, seed: int, cache: Path) -> Any:
    return {
        "zero-shot": ZeroShotClassifier(memory=cache),
        "TOAD": TOADClassifier(random_state=seed, memory=cache),
        "CRAB": CRABClassifier(random_state=seed, memory=cache),
        "frozen-CRAB": CRABClassifier(trainable_layers=0, random_state=seed, memory=cache),
        "SetFit": SetFit(seed, cache),
    }[name.removesuffix("+")]


def score(name: str, seed: int, topic: str, size: int, cache: Path) -> dict[str, float]:
    train, test = (fetch_semeval2016(subset=part).frame for part in ("train", "test"))
    is_own, test = train["topic"] == topic, test[test["topic"] == topic]
    rows = train[is_own].sample(frac=1, random_state=seed)[:size]
    if name.endswith("+"):
        rows = pd.concat([train[~is_own], rows])
    model = make_model(name, seed, cache)
    model.fit(rows, rows["stance"]) if len(rows) else model.fit(train[is_own])
    return score_labels(test["stance"], model.predict(test))


def main() -> None:
    arguments = parse_arguments(__doc__, MODELS)
    results = Results(arguments.output / "learning-curves.jsonl")
    for name in arguments.models:
        can_start_with_none = name == "zero-shot" or name.endswith("+")
        for seed in arguments.seeds:
            for topic in TOPICS:
                for size in SIZES if can_start_with_none else SIZES[1:]:
                    measure = partial(score, name, seed, topic, size, arguments.output)
                    results.run(measure, model=name, seed=seed, topic=topic, labels=size)
    results.print_scores("labels", mean=False)


if __name__ == "__main__":
    main()
