"""Time and memory of a default model on SemEval-2016, from an empty cache."""

import argparse
import time

import numpy as np
from common import peak_megabytes
from sklearn.model_selection import cross_validate

from skstance import CRABClassifier, LeaveOneTopicOut, TOADClassifier
from skstance._encoder.cache import clear_rows
from skstance.datasets import fetch_semeval2016
from skstance.metrics import f_avg_scorer


def cross_validate_toad() -> None:
    X, y = fetch_semeval2016(return_X_y=True)
    few = y.drop_duplicates().index
    model = TOADClassifier(random_state=0).fit(X.loc[few], y[few])
    clear_rows()

    start = time.perf_counter()
    model.predict(X)
    encoding = time.perf_counter() - start
    folds = cross_validate(model, X, y, cv=LeaveOneTopicOut(), scoring=f_avg_scorer)

    fit = np.mean(folds["fit_time"])
    print(f"Encoding and predicting {len(X)} rows: {encoding:.0f} s")
    print(f"Fitting a fold: {fit:.1f} s, or 1/{encoding / fit:.0f} of that")
    print(f"F_avg: {folds['test_score'].round(4)}")


def fit_crab() -> None:
    X, y = fetch_semeval2016(subset="train", return_X_y=True)
    start = time.perf_counter()
    CRABClassifier(random_state=0).fit(X, y)
    print(f"Fitting {len(X)} rows: {time.perf_counter() - start:.0f} s")


def main() -> None:
    works = {"toad": cross_validate_toad, "crab": fit_crab}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=works)
    works[parser.parse_args().model]()
    print(f"Peak memory: {peak_megabytes() / 1000:.1f} GB")


if __name__ == "__main__":
    main()
