"""CRAB on the seven test sets of its paper, trained on SemEval-2016's 2,914 training rows."""

from functools import partial
from pathlib import Path

import numpy as np
from common import SEEDS, Results, parse_arguments

from skstance import CRABClassifier
from skstance.datasets import fetch_semeval2016
from skstance.presets import crab_paper
from skstance.robustness import donald_trump, opinion_towards, robustness_report

MODELS = {
    "default": CRABClassifier,
    "no-debiasing": partial(CRABClassifier, text_branch=False),
    "frozen": partial(CRABClassifier, trainable_layers=0),
    "paper": crab_paper,
}


def calibration_error(probabilities: np.ndarray, is_right: np.ndarray) -> float:
    """Return the expected calibration error over ten bins of equal width."""
    confidence = probabilities.max(1)
    gaps = np.bincount(np.minimum(10 * confidence, 9).astype(int), confidence - is_right)
    return np.abs(gaps).sum() / len(confidence)


def score_model(name: str, seed: int, cache: Path) -> dict[str, float]:
    X_train, y_train = fetch_semeval2016(subset="train", return_X_y=True)
    X, y = fetch_semeval2016(subset="test", return_X_y=True)
    model = MODELS[name](random_state=seed, memory=cache).fit(X_train, y_train)
    more_sets = {"Opinion Towards": opinion_towards(), "Trump": donald_trump()}
    report = robustness_report(model, X, y, X_train=X_train, y_train=y_train, more_sets=more_sets)
    scores = report["f_avg"].fillna(report["neutral_share"]).to_dict()
    probabilities = model.predict_proba(X)
    is_right = model.classes_[probabilities.argmax(1)] == y.to_numpy()
    return scores | {"Calibration error": calibration_error(probabilities, is_right)}


def main() -> None:
    arguments = parse_arguments(__doc__, list(MODELS))
    results = Results(arguments.output / "crab.jsonl")
    for name in arguments.models:
        for seed in SEEDS:
            results.run(partial(score_model, name, seed, arguments.output), model=name, seed=seed)
    print(results.wide_table())


if __name__ == "__main__":
    main()
