"""The memory of large jobs, the size of the cache, and how many rows a grid search encodes."""

import gc
import multiprocessing
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import joblib
import numpy as np
import pandas as pd
from common import parse_arguments, peak_megabytes
from sklearn.model_selection import GridSearchCV
from skorch.callbacks import Callback

from skstance import CRABClassifier, LeaveOneTopicOut, TOADClassifier, ZeroShotClassifier, annotate
from skstance._encoder.cache import clear_rows
from skstance._encoder.encoder import Encoded, Encoder
from skstance._training.net import _StopTraining
from skstance.datasets import fetch_semeval2016
from skstance.embeddings import clear_cache
from skstance.metrics import f_avg_scorer
from skstance.presets import toad_small

GRID = {"dropout": [0.1, 0.3], "hidden_size": [32, 64], "adversary_weight": [0.1, 0.3]}
ROWS_IN_SEARCH, STEPS_OF_LARGE_FIT = 600, 30


def make_distinct_tweets(n_rows: int) -> pd.DataFrame:
    rows = fetch_semeval2016().frame[["text", "topic", "stance"]]
    rows = rows.iloc[np.arange(n_rows) % len(rows)].reset_index(drop=True)
    return rows.assign(text=rows["text"] + " " + rows.index.astype(str))


def train_small(path: Path) -> None:
    joblib.dump(toad_small(max_epochs=1).fit(*fetch_semeval2016(return_X_y=True)), path)


def predict_many(path: Path, n_rows: int) -> str:
    model, X = joblib.load(path), make_distinct_tweets(n_rows)[["text", "topic"]]
    checkpoint = path.with_name(f"checkpoint-{n_rows}")
    before, start = peak_megabytes(), time.perf_counter()
    annotate(model, X, checkpoint=checkpoint)
    seconds, added = time.perf_counter() - start, peak_megabytes() - before
    return (
        f"{n_rows:,} rows: {seconds:.1f} s; the peak rose by {added:.0f} MB; the checkpoint has "
        f"{checkpoint.stat().st_size / n_rows:.0f} bytes a row"
    )


class StopEarly(Callback):
    def on_batch_end(self, net: Any, **_: Any) -> None:
        if len(net.history[-1, "batches"]) == STEPS_OF_LARGE_FIT:
            raise _StopTraining


def fit_crab(folder: Path, n_rows: int) -> str:
    """This takes many hours on two cores, so most of the arithmetic is left out.

    The frozen layers read one row of each length, and the others get copies of its states. Training
    stops after a few steps. All that is held and stored has its true size.
    """
    run, by_length = Encoder.run, {}

    def copy_states(encoder: Encoder, ids: Any, types: Any, *others: Any) -> Iterator[Any]:
        runtime, boundaries, *options = others
        for index, row in enumerate(ids):
            if (key := (encoder.width, len(row))) not in by_length:
                one = [row], [types[index]], runtime, boundaries[index : index + 1], *options
                by_length[key] = dict(run(encoder, *one))[0]
            states, boundary, middles = by_length[key]
            yield index, Encoded(states.copy(), boundary, middles.copy())

    rows = make_distinct_tweets(n_rows)
    with patch.object(Encoder, "run", copy_states):
        CRABClassifier(memory=folder, callbacks=[StopEarly()]).fit(rows, rows["stance"])
    return f"CRAB's fit on {n_rows:,} tweets: a peak of {peak_megabytes():,.0f} MB"


def measure_cache(n_rows: int = 500) -> str:
    rows = make_distinct_tweets(2 * n_rows)
    with TemporaryDirectory() as folder:
        model, sizes = ZeroShotClassifier(memory=folder).fit(rows), []
        for part in (rows[:n_rows], rows[n_rows:]):
            model.predict(part)
            # Which closes the database, and with it its log.
            clear_cache()
            gc.collect()
            sizes.append(sum(file.stat().st_size for file in Path(folder).rglob("*")))
    return f"ZeroShotClassifier's cache: {(sizes[1] - sizes[0]) / n_rows:,.0f} bytes a tweet"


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
    parts = parse_arguments(__doc__, ["annotate", "crab", "cache", "search"]).models
    # A new process for each, since a peak never falls.
    context = multiprocessing.get_context("spawn")
    with (
        TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool,
    ):
        if "annotate" in parts:
            pool.submit(train_small, path := Path(folder, "model")).result()
            for n_rows in (100_000, 1_000_000):
                print(pool.submit(predict_many, path, n_rows).result(), flush=True)
        if "crab" in parts:
            print(pool.submit(fit_crab, Path(folder), 100_000).result(), flush=True)
    if "cache" in parts:
        print(measure_cache(), flush=True)
    for n_jobs in (1, 2) if "search" in parts else ():
        print(search(n_jobs), flush=True)


if __name__ == "__main__":
    main()
