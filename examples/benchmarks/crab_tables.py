"""Tables 3, 4, 5 and 7 of the CRAB paper. A small encoder stands in for BERT-base."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from common import LIGHT_TUNING, Results, parse_arguments
from crab import SETS, score_model
from sklearn.base import BaseEstimator

from skstance import baselines
from skstance.datasets import fetch_semeval2016
from skstance.presets import crab_paper

BASELINES = {
    "text-only": baselines.TextOnlyClassifier,
    "transformer": baselines.TransformerClassifier,
    "TAN": baselines.TANClassifier,
    "Stancy": baselines.StancyClassifier,
    "PoE": baselines.PoEClassifier,
    "LMH": baselines.LMHClassifier,
    "E2E-PoE": baselines.EndToEndPoEClassifier,
    "Conf-Reg": baselines.ConfRegClassifier,
    "SSR": baselines.SSRClassifier,
}
ABLATIONS = {
    "CRAB": {},
    "no-subtasks": {"tmt_weight": 0, "stt_weight": 0},
    "no-reversal": {"gradient_reversal": False},
    "no-STT": {"stt_weight": 0},
    "no-TMT": {"tmt_weight": 0},
}
TRIVIAL = ["majority", "n-grams"]
# Every model trains as CRAB does.
SHARED = [*LIGHT_TUNING, "dropout", "max_epochs", "head_rate_factor", "memory"]


class TopicMajority(BaseEstimator):
    """Answers each topic's commonest class, or that of all rows on a new topic."""

    def fit(self, X: pd.DataFrame, y: pd.Series) -> TopicMajority:
        self.classes_ = np.unique(y)
        self.shares_ = pd.crosstab(X["topic"], y, normalize="index", margins=True)
        return self

    def predict_proba(self, X: pd.DataFrame) -> Any:
        return self.shares_.reindex(X["topic"]).fillna(self.shares_.loc["All"]).to_numpy()

    def predict(self, X: pd.DataFrame) -> Any:
        return self.classes_[self.predict_proba(X).argmax(1)]


def make_model(name: str, seed: int, settings: dict[str, Any]) -> Any:
    if name in TRIVIAL:
        return TopicMajority() if name == "majority" else baselines.NGramClassifier()
    crab = crab_paper(random_state=seed, **settings, **ABLATIONS.get(name, {}))
    if name in ABLATIONS:
        return crab
    return BASELINES[name](random_state=seed, **{key: getattr(crab, key) for key in SHARED})


def main() -> None:
    full = "BERT-base in batches of 8, as published"
    arguments = parse_arguments(__doc__, [*TRIVIAL, *BASELINES, *ABLATIONS], full)
    settings = {"memory": arguments.output} | ({} if arguments.full else LIGHT_TUNING)
    results = Results(arguments.output / f"crab-tables{'-full' * arguments.full}.jsonl")
    for name in arguments.models:
        for seed in arguments.seeds[: 1 if name in TRIVIAL else None]:
            model = make_model(name, seed, settings)
            results.run(partial(score_model, model), model=name, seed=seed)
    topics = sorted(set(fetch_semeval2016(subset="test").frame["topic"]))
    print("Tables 3, 4 and 5", results.wide_table(SETS), sep="\n")
    print("Table 7", results.wide_table([*topics, "Test"]), sep="\n")


if __name__ == "__main__":
    main()
