"""Real posts with no labels, beside transformers' zero-shot pipeline on the same encoder."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import Results, calibration_error, parse_arguments, score_labels
from real_posts import read_set
from transformers import pipeline

from skstance import ZeroShotClassifier
from skstance._encoder.loading import LARGE_ENCODER, choose_encoder
from skstance._encoder.runtime import Runtime
from skstance._input.roles import DEFAULT_LABELS
from skstance.metrics import stance_report

ENGLISH, OTHERS = ["SemEval", "MPCHI", "Emergent", "FNC"], ["x-stance", "Catalonia"]
SETS = {
    "default": ENGLISH + OTHERS,
    "start-only": ["FNC"],
    "large": ENGLISH,
    "pipeline": ENGLISH + OTHERS,
}
SETTINGS = {"default": {}, "start-only": {"max_windows": 1}, "large": {"encoder": LARGE_ENCODER}}
PHRASES = {"FAVOR": "in favor of", "AGAINST": "against", "NONE": "neutral about"}


def ask_pipeline(rows: pd.DataFrame, language: str) -> pd.DataFrame:
    classify = pipeline(
        "zero-shot-classification", choose_encoder("auto", language), dtype=Runtime.resolve().dtype
    )
    chances = pd.DataFrame(0.0, rows.index, sorted(set(rows["stance"])))
    for topic, texts in rows["text"].sort_values(key=lambda one: one.str.len()).groupby(rows.topic):
        stances = {f"{PHRASES[name]} {topic.rstrip('.')}": name for name in chances}
        answers = classify(
            texts.tolist(), list(stances), hypothesis_template="The author is {}.", batch_size=12
        )
        for at, answer in zip(texts.index, answers, strict=True):
            chances.loc[at, list(map(stances.get, answer["labels"]))] = answer["scores"]
    return chances


def score(name: str, set_name: str, cache: Path) -> dict[str, float]:
    rows = read_set(set_name, is_dev=False)
    X, y = rows[["text", "topic"]], rows["stance"]
    if name == "pipeline":
        chances = ask_pipeline(rows, "en" if set_name in ENGLISH else "other")
    else:
        labels = {role: label for role, label in DEFAULT_LABELS.items() if label in set(y)}
        model = ZeroShotClassifier(labels=labels, memory=cache, **SETTINGS[name]).fit(X)
        chances = pd.DataFrame(model.predict_proba(X), columns=model.classes_)
    predicted = chances.idxmax(axis=1)
    report = stance_report(y, predicted)
    scores = score_labels(y, predicted) | {
        "margin": np.ptp(report[["macro_f1_low", "macro_f1_high"]]) / 2,
        "calibration_error": calibration_error(chances.to_numpy(), predicted == y),
    }
    if set_name == "SemEval":
        is_new = ~X["text"].isin(read_set(set_name, is_dev=True)["text"])
        scores["macro_f1_without_dev"] = score_labels(y[is_new], predicted[is_new])["macro_f1"]
        scores["f_avg_by_topic"] = stance_report(y, predicted, X)["f_avg"].iloc[:-1].mean()
    return scores


def main() -> None:
    arguments = parse_arguments(__doc__, list(SETS))
    results = Results(arguments.output / "no-labels.jsonl")
    for name in arguments.models:
        for set_name in SETS[name]:
            results.run(partial(score, name, set_name, arguments.output), set=set_name, model=name)
    table = 100 * pd.DataFrame(results.used).set_index(["set", "model"]).sort_index()
    print(table.reset_index().to_markdown(index=False, floatfmt=".1f"))


if __name__ == "__main__":
    main()
