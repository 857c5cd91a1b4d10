"""What the benchmarks share: data folders, resumable results and tables."""

import argparse
import json
import os
import resource
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from skstance import LeaveOneTopicOut, TOADClassifier
from skstance.datasets import fetch_semeval2016
from skstance.metrics import stance_report

DATA = Path(os.environ["SKSTANCE_DATA"])
SEEDS = (0, 1, 2)
SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
# Stands in for a fully trained BERT-base in the papers' tables.
LIGHT_TUNING = {
    "encoder": SMALL_ENCODER,
    "trainable_layers": 2,
    "learning_rate": 3e-4,
    "batch_size": 32,
}
SCORES = ["macro_f1", "f_avg", "neutral_recall"]
ALL_ROWS = "train on all rows, not on a sample"
# Of a student's rows, those that go to its teacher: the default, and one for more speed.
CASCADE_SHARES = 0.3, 0.2
ADVERSARIES = {"default": "confusion", "no-adversary": None}


def parse_arguments(
    description: str | None, models: list[str], full: str | None = None
) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--models", nargs="+", choices=models, default=models)
    parser.add_argument(
        "--output",
        type=Path,
        default=Path("build/benchmarks"),
        help="folder for results and encoded rows; a second run resumes from it",
    )
    parser.add_argument("--seeds", nargs="+", type=int, default=SEEDS)
    if full:
        parser.add_argument("--full", action="store_true", help=full)
    return parser.parse_args()


class Results:
    """Results saved one by one, so that an interrupted benchmark goes on where it stopped."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        self.path = path
        self.used: list[dict[str, Any]] = []

    def run(self, measure: Callable[[], dict[str, float]], **key: Any) -> None:
        # Read afresh, since several processes may share the work by model or seed.
        saved = map(json.loads, self.path.read_text().splitlines())
        result = next((row for row in saved if key.items() <= row.items()), None)
        if result is None:
            result = key | measure()
            with self.path.open("a") as file:
                print(json.dumps(result), file=file)
            print(result, flush=True)
        self.used.append(result)

    def table(self, score: str, column: str, mean: bool = True) -> str:
        """Return each model's mean and standard deviation over seeds, times 100."""
        scores = pd.DataFrame(self.used).pivot_table(score, ["model", "seed"], column, sort=False)
        if mean and scores.shape[1] > 1:
            scores["Mean"] = scores.mean(axis=1)
        return _over_seeds(scores)

    def print_scores(self, column: str, mean: bool = True) -> None:
        for score in SCORES:
            if pd.DataFrame(self.used)[score].notna().any():
                print(score, self.table(score, column, mean), sep="\n")

    def wide_table(self, columns: list[str]) -> str:
        """The same for results that each hold all the scores of a model and seed."""
        return _over_seeds(pd.DataFrame(self.used).set_index(["model", "seed"])[columns])


def _over_seeds(scores: pd.DataFrame) -> str:
    return (100 * scores).groupby("model", sort=False).agg(_mean_and_spread).to_markdown()


def _mean_and_spread(scores: pd.Series) -> str:
    if (scores := scores.dropna()).empty:
        return ""
    return f"{scores.mean():.1f}" + (f" ± {scores.std():.1f}" if len(scores) > 1 else "")


def score_labels(y: Any, predicted: Any) -> dict[str, float]:
    return stance_report(y, predicted, n_resamples=1).iloc[0][SCORES].to_dict()


def calibration_error(probabilities: np.ndarray, is_right: np.ndarray) -> float:
    """Return the expected calibration error over ten bins of equal width."""
    confidence = probabilities.max(1)
    gaps = np.bincount(np.minimum(10 * confidence, 9).astype(int), confidence - is_right)
    return np.abs(gaps).sum() / len(confidence)


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def leave_each_topic_out() -> Iterator[tuple[str, pd.DataFrame, pd.DataFrame]]:
    """Yield each of SemEval's topics, the rows of the other five, and its own."""
    rows, cv = fetch_semeval2016().frame, LeaveOneTopicOut()
    for topic, (train, test) in zip(cv.get_fold_topics(rows), cv.split(rows), strict=True):
        yield topic, rows.iloc[train], rows.iloc[test]


def read_split(dataset: str, split: str) -> pd.DataFrame:
    return pd.read_csv(DATA / dataset / f"{split}.csv.gz", keep_default_na=False)


def score_toad(
    name: str, seed: int, cache: Path, train: pd.DataFrame, test: pd.DataFrame
) -> dict[str, float]:
    model = TOADClassifier(adversary=ADVERSARIES[name], random_state=seed, memory=cache)
    model.fit(train[["text", "topic"]], train["stance"])
    return score_labels(test["stance"], model.predict(test[["text", "topic"]]))
