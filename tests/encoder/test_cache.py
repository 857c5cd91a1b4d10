import joblib
import numpy as np
import pytest
from cachetools import LRUCache
from sklearn.model_selection import cross_val_score

from skstance import LeaveOneTopicOut
from skstance._encoder import cache
from skstance.embeddings import clear_cache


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
    (database,) = tmp_path.glob("*.sqlite")
    assert b"trams" not in database.read_bytes()


def test_a_full_cache_stays_bounded_and_changes_no_result(toad, posts, encoded, monkeypatch):
    X, y = posts
    expected = toad().fit(X, y).predict_proba(X)
    small = LRUCache(20_000, getsizeof=cache._memory.getsizeof)
    monkeypatch.setattr(cache, "_memory", small)
    np.testing.assert_array_equal(toad().fit(X, y).predict_proba(X), expected)
    assert 0 < sum(part.nbytes for entry in small.values() for part in entry) <= 20_000


def test_a_damaged_disk_cache_is_named(toad, posts, tmp_path):
    (tmp_path / "skstance-cache-1.sqlite").write_text("not a database, but long enough to tell")
    with pytest.raises(OSError, match="Delete it if it is damaged"):
        toad(memory=tmp_path).fit(*posts)
