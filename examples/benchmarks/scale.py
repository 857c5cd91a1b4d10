"""Memory and time on a million rows, and how many rows a grid search encodes."""

import multiprocessing
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import joblib
import numpy as np
from common import peak_megabytes
from sklearn.model_selection import GridSearchCV

from skstance import LeaveOneTopicOut, TOADClassifier, annotate
from skstance._encoder.cache import clear_rows
from skstance._encoder.encoder import Encoder
from skstance.datasets import fetch_semeval2016
from skstance.metrics import f_avg_scorer
from skstance.presets import toad_small

GRID = {"dropout": [0.1, 0.3], "hidden_size": [32, 64], "adversary_weight": [0.1, 0.3]}
ROWS_IN_SEARCH = 600


def train_small(path: Path) -> None:
    joblib.dump(toad_small(max_epochs=1).fit(*fetch_semeval2016(return_X_y=True)), path)


def predict_many(path: Path, n_rows: int) -> str:
    model, X = joblib.load(path), fetch_semeval2016().data
    X = X.iloc[np.arange(n_rows) % len(X)].reset_index(drop=True)
    # Distinct, or each would be read only once.
    X["text"] += " " + X.index.astype(str)
    checkpoint = path.with_name(f"checkpoint-{n_rows}")
    before, start = peak_megabytes(), time.perf_counter()
    annotate(model, X, checkpoint=checkpoint)
    seconds, added = time.perf_counter() - start, peak_megabytes() - before
    return (
        f"{n_rows:,} rows: {seconds:.1f} s; the peak rose by {added:.0f} MB; the checkpoint has "
        f"{checkpoint.stat().st_size / n_rows:.0f} bytes a row"
    )


class CountingTOAD(TOADClassifier):
    """Writes each input that it encodes to a file beside its cache, from whichever process."""

    def fit(self, X: Any, y: Any) -> Any:
        with self._logging():
            return super().fit(X, y)

    def predict(self, X: Any) -> Any:
        with self._logging():
            return super().predict(X)

    def _logging(self) -> Any:
        run, log = Encoder.run, Path(self.memory, "encoded.txt")

        def logged(encoder: Encoder, ids: list[list[int]], *others: Any) -> Any:
            with log.open("ab", buffering=0) as file:
                file.write("".join(f"{row}\n" for row in ids).encode())
            return run(encoder, ids, *others)

        return patch.object(Encoder, "run", logged)


def search(n_jobs: int) -> str:
    rows = fetch_semeval2016().frame.sample(ROWS_IN_SEARCH, random_state=0)
    clear_rows()
    with TemporaryDirectory() as folder:
        model, start = CountingTOAD(memory=folder, random_state=0), time.perf_counter()
        fitted = GridSearchCV(
            model, GRID, cv=LeaveOneTopicOut(), scoring=f_avg_scorer, n_jobs=n_jobs
        ).fit(rows[["text", "topic"]], rows["stance"])
        counts = Counter(Path(folder, "encoded.txt").read_text().splitlines())
    return (
        f"Search with n_jobs={n_jobs}: {time.perf_counter() - start:.0f} s; {len(counts)} rows "
        f"encoded, {counts.total() - len(counts)} of them again; "
        f"mean F_avg {fitted.cv_results_['mean_test_score'].mean():.6f}"
    )


def main() -> None:
    # A new process for each, since a peak never falls.
    context = multiprocessing.get_context("spawn")
    with (
        TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool,
    ):
        pool.submit(train_small, path := Path(folder, "model")).result()
        for n_rows in (100_000, 1_000_000):
            print(pool.submit(predict_many, path, n_rows).result(), flush=True)
    for n_jobs in (1, 2):
        print(search(n_jobs), flush=True)


if __name__ == "__main__":
    main()
