import functools
import gc
import sys
import weakref

import joblib
import numpy as np
import pytest
import torch
from cachetools import LRUCache
from sklearn.model_selection import cross_val_score

from skstance import LeaveOneTopicOut
from skstance._encoder import cache, fast, pairs, spill
from skstance._encoder.encoder import Encoder
from skstance._encoder.tokenizer import TextTokenizer
from skstance._encoder.weights import Weight
from skstance.embeddings import WordVectors, clear_cache


def test_cross_validation_encodes_each_distinct_row_once(toad, posts, encoded):
    X, y = posts
    cross_val_score(toad(max_epochs=1), X + X[:50], y + y[:50], cv=LeaveOneTopicOut())
    assert len(encoded) == len(set(encoded)) == len(X)


@pytest.mark.parametrize(
    "change", [{"template": "i love {topic}"}, {"precision": "bfloat16"}, {"max_length": 100}]
)
def test_other_settings_miss_the_cache(toad, posts, encoded, change):
    X, y = posts[0][:12], posts[1][:12]
    toad().fit(X, y)
    toad(hidden_size=8).fit(X, y)
    assert len(encoded) == 12
    toad(**change).fit(X, y)
    assert len(encoded) == 24


def test_a_model_saved_over_another_misses_the_cache(toad, posts, encoded, make_encoder, tmp_path):
    X, y = posts[0][:12], posts[1][:12]
    first = toad(encoder=make_encoder(tmp_path, seed=1)).fit(X, y)
    before = first.predict_proba(X)
    toad(encoder=make_encoder(tmp_path, seed=2)).fit(X, y)
    assert len(encoded) == 24
    clear_cache()
    np.testing.assert_array_equal(first.predict_proba(X), before)


@pytest.mark.parametrize("wrap", [str, joblib.Memory])
def test_the_disk_cache_outlives_memory_and_holds_no_text(toad, posts, encoded, tmp_path, wrap):
    X, y = posts
    expected = toad().fit(X, y).predict_proba(X)
    toad(memory=wrap(tmp_path)).fit(X, y)
    clear_cache()
    np.testing.assert_array_equal(toad(memory=wrap(tmp_path)).fit(X, y).predict_proba(X), expected)
    assert len(encoded) == len(X)
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert len(stored) > 100_000
    assert b"trams" not in stored


def test_a_full_cache_stays_bounded_and_changes_no_result(toad, posts, encoded, monkeypatch):
    X, y = posts
    expected = toad().fit(X, y).predict_proba(X)
    small = LRUCache(20_000, getsizeof=cache._memory.getsizeof)
    monkeypatch.setattr(cache, "_memory", small)
    np.testing.assert_array_equal(toad().fit(X, y).predict_proba(X), expected)
    assert 0 < sum(part.nbytes for entry in small.values() for part in entry) <= 20_000


def test_a_second_fit_just_past_the_limit_encodes_only_the_excess(
    toad, posts, encoded, monkeypatch
):
    monkeypatch.setattr(pairs, "_ROWS_PER_CHUNK", 16)
    monkeypatch.setattr(cache, "_memory", LRUCache(330))
    for _ in range(2):
        encoded.clear()
        toad(max_epochs=1).fit(*posts)
    # The sample for the projection and then all rows are read, and each pass lacks 30.
    assert 30 <= len(encoded) <= 60


def test_a_model_that_reads_one_vector_stores_one(zero_shot, posts, encoded):
    model = zero_shot().fit(posts[0])
    cache.clear_rows()
    model.predict(posts[0])
    assert {len(entry[0]) for entry in cache._memory.values()} == {1}


def test_states_past_the_limit_wait_on_disk_and_change_nothing(crab, posts, tmp_path, monkeypatch):
    expected = crab().fit(*posts).predict_proba(posts[0])
    monkeypatch.setattr(spill, "MAX_BYTES_HELD", 5000)
    model = crab(memory=tmp_path).fit(*posts)
    np.testing.assert_array_equal(model.predict_proba(posts[0]), expected)
    rows = (
        model._readers.read(model._read_rows(posts[0]), model._resolve_runtime(True))
        .views["pair"]
        .rows
    )
    assert 0 < sum(row.nbytes for row in rows if isinstance(row, np.ndarray)) <= 5000


def test_clear_cache_frees_all_that_no_model_holds(
    crab, zero_shot, toad, posts, make_encoder, tmp_path
):
    def count_heavy_objects():
        gc.collect()
        kinds = Encoder, Weight, TextTokenizer, torch.nn.Parameter
        return sum(type(item) in kinds for item in gc.get_objects())

    X, y = posts[0][:30], posts[1][:30]
    folder = make_encoder(tmp_path, seed=9, verdicts=["entailment", "no"])
    (tmp_path / "vectors").write_text("love 1 2\nhate 2 1\n")
    clear_cache()
    before = count_heavy_objects()
    models = [
        crab(encoder=folder),
        zero_shot(encoder=folder),
        toad(embeddings=WordVectors(tmp_path / "vectors")),
    ]
    expected = [model.fit(X, y).predict_proba(X) for model in models]
    fast_models = list(map(weakref.ref, fast._models.values()))
    clear_cache()
    gc.collect()
    assert fast_models
    assert not any(model() for model in fast_models)
    np.testing.assert_array_equal([model.predict_proba(X) for model in models], expected)

    del models
    clear_cache()
    assert count_heavy_objects() <= before
    assert not cache._memory
    modules = [module for name, module in sys.modules.items() if name.startswith("skstance.")]
    memos = [
        one
        for module in modules
        for one in vars(module).values()
        if type(one) is type(functools.cache(len)) and one.__module__.startswith("skstance.")
    ]
    assert len(memos) >= 5
    assert [one.cache_info().currsize for one in memos] == [0] * len(memos)
