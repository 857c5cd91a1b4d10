"""Many rows, many workers and many machines."""

import runpy
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dask.dataframe
import numpy as np
import pandas as pd
import pytest
from dask.distributed import Client
from joblib import Parallel, cpu_count, delayed
from sklearn.model_selection import GridSearchCV

from skstance import LeaveOneTopicOut, annotate
from skstance._base import classifier
from skstance._encoder.encoder import Encoder
from skstance.embeddings import DistilledEmbeddings
from skstance.metrics import f_avg_scorer

EXAMPLES = Path(__file__).parents[1] / "examples"


def test_ten_times_the_rows_need_no_more_memory_than_their_output(toad, posts, monkeypatch):
    monkeypatch.setattr(classifier, "ROWS_PER_CHUNK", 360)
    model = toad(embeddings=DistilledEmbeddings()).fit(*posts)

    def peak(n_copies):
        X = pd.DataFrame(posts[0] * n_copies, columns=["text", "topic"], dtype="string[pyarrow]")
        tracemalloc.start()
        model.predict(X)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert (peak(40) - peak(4)) / (36 * 360) < 40


def test_a_bad_row_in_a_late_chunk_is_named_before_any_work(fitted, posts, encoded):
    with pytest.raises(ValueError, match="Row 7200 of X has None"):
        fitted.predict([*posts[0] * 20, (None, "trams")])
    assert encoded == []


def test_workers_that_share_a_folder_share_the_encoding(
    toad, posts, encoded, tmp_path, monkeypatch
):
    run, threads = Encoder.run, set()

    def slow_run(*arguments):
        threads.add(threading.get_ident())
        time.sleep(0.3)
        return run(*arguments)

    model = toad(memory=tmp_path).fit(posts[0][:9], posts[1][:9])
    monkeypatch.setattr(Encoder, "run", slow_run)
    with ThreadPoolExecutor(2) as pool:
        one, other = pool.map(model.predict_proba, [posts[0]] * 2)
    np.testing.assert_array_equal(one, other)
    assert len(encoded) == len(set(encoded)) == len(posts[0])
    assert len(threads) == 2


def test_workers_do_not_oversubscribe_the_cores(toad, posts):
    def count_threads(model):
        import os

        import torch

        model.fit(*posts)
        return torch.get_num_threads(), int(os.environ["RAYON_NUM_THREADS"])

    n_jobs = max(2, cpu_count())
    assert Parallel(n_jobs)([delayed(count_threads)(toad())]) == [(1, 1)]


class TestDask:
    @pytest.fixture(scope="class")
    @staticmethod
    def client():
        with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
            yield client

    def test_a_search_gives_the_local_results(self, client, toad, posts):
        search_on_cluster = runpy.run_path(EXAMPLES / "dask_search.py")["search_on_cluster"]
        grid = {"hidden_size": [2, 16]}
        remote = search_on_cluster(toad(), grid, *posts)
        local = GridSearchCV(toad(), grid, cv=LeaveOneTopicOut(), scoring=f_avg_scorer).fit(*posts)
        np.testing.assert_allclose(
            remote.cv_results_["mean_test_score"], local.cv_results_["mean_test_score"]
        )
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 1

    def test_scoring_gives_the_local_results_and_sends_the_model_once(
        self, client, fitted, posts, tmp_path
    ):
        def count_arrivals():
            cls = classifier.Classifier
            restore, cls.arrivals = cls.__setstate__, 0

            def counting(self, state):
                cls.arrivals += 1
                restore(self, state)

            cls.__setstate__ = counting

        X = pd.DataFrame(posts[0], columns=["text", "topic"])
        for part in range(7):
            X[60 * part : 60 * (part + 1)].to_parquet(tmp_path / f"{part}.parquet")
        client.run(count_arrivals)
        score_folder = runpy.run_path(EXAMPLES / "dask_scoring.py")["score_folder"]
        score_folder(fitted, tmp_path, tmp_path / "scored")
        scored = pd.concat(map(pd.read_parquet, sorted((tmp_path / "scored").iterdir())))
        np.testing.assert_allclose(scored.filter(like="probab"), fitted.predict_proba(X), atol=1e-5)
        assert scored["stance"].tolist() == fitted.predict(X).tolist()
        assert set(client.run(lambda: classifier.Classifier.arrivals).values()) == {1}

    def test_a_dask_frame_gets_the_answers_of_a_pandas_frame(
        self, client, zero_shot, posts, tmp_path
    ):
        table = pd.DataFrame(
            {"id": range(61), "text": [None, *(text for text, _ in posts[0][::6])]}
        )
        lazy, topics = dask.dataframe.from_pandas(table, npartitions=3), ["trams", "drones"]
        scored = annotate(zero_shot(), lazy, topics=topics, checkpoint=tmp_path).compute()
        expected = annotate(zero_shot(), table, topics=topics)
        pd.testing.assert_frame_equal(
            scored.reset_index(drop=True), expected, check_dtype=False, atol=1e-5
        )
        assert len(list(tmp_path.iterdir())) == 3
