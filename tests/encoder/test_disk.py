"""Whatever happens to a cache folder, the answers are the same."""

import shutil
import sqlite3
import time
from contextlib import closing

import numpy as np
import pytest
from filelock import FileLock

from skstance._encoder import cache
from skstance._utils import disk


@pytest.fixture
def check(zero_shot, posts, tmp_path):
    X = posts[0][:40]
    expected = zero_shot().fit(X).predict_proba(X)
    model = zero_shot(memory=tmp_path / "cache").fit(X)

    def predicts_rightly():
        cache.clear_rows()
        np.testing.assert_array_equal(model.predict_proba(X), expected)

    predicts_rightly()
    return predicts_rightly


@pytest.fixture
def database(tmp_path):
    return tmp_path / "cache/skstance-cache-2/cache.db"


@pytest.mark.parametrize("damage", ["a bit", "cut", "swapped", "mode"])
def test_damaged_entries_are_computed_again_and_replaced(check, database, encoded, damage):
    rng = np.random.default_rng(0)
    with closing(sqlite3.connect(database)) as connection, connection:
        rows = connection.execute("SELECT rowid, value FROM Cache WHERE value NOT NULL").fetchall()
        for (row, value), (_, other) in zip(rows, rows[1:] + rows[:1], strict=True):
            flipped = bytearray(value)
            flipped[rng.integers(len(value))] ^= 64
            value = {"a bit": flipped, "cut": value[:-2], "swapped": other}.get(damage, value)
            change = "UPDATE Cache SET value = ?, mode = ? WHERE rowid = ?"
            connection.execute(change, [value, 4 if damage == "mode" else 1, row])
    encoded.clear()
    check()
    assert len(encoded) >= 80
    encoded.clear()
    check()
    assert not encoded


def test_a_deleted_folder_is_made_again(check, tmp_path, database):
    shutil.rmtree(tmp_path / "cache")
    check()
    assert database.exists()


@pytest.mark.parametrize("fault", ["no database", "not writable"])
def test_a_folder_that_cannot_be_used_costs_one_warning(check, tmp_path, database, fault):
    shutil.rmtree(tmp_path / "cache")
    disk._forget_folders()
    # File modes would not hold back root, as which tests often run.
    path = database if fault == "no database" else tmp_path / "cache"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("not a database, but long enough to tell")
    with pytest.warns(UserWarning, match="Going on without the cache") as caught:
        check()
    assert len(caught) == 1


def test_a_paused_process_is_not_waited_for(check, tmp_path, database, monkeypatch):
    monkeypatch.setattr(disk, "_SECONDS_FOR_LOCK", 0.2)
    monkeypatch.setattr(disk, "_SECONDS_FOR_DATABASE", 0.2)
    locks = [FileLock(path) for path in (tmp_path / "cache/skstance-locks").iterdir()]
    assert [lock.acquire() for lock in locks]
    disk._forget_folders()
    disk._open(tmp_path / "cache").clear()
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        start = time.monotonic()
        with pytest.warns(UserWarning, match="Going on without the cache"):
            check()
    assert time.monotonic() - start < 20


def test_the_folder_keeps_to_its_limit(tmp_path, monkeypatch):
    monkeypatch.setenv(disk.LIMIT_VARIABLE, "0.002")
    entries = {bytes([n]): (np.full(10_000, n),) for n in range(100)}
    disk.write(entries, tmp_path)
    assert 0 < sum(path.stat().st_size for path in tmp_path.rglob("*.val")) <= 2_000_000
    assert disk.read([bytes([0]), bytes([99])], tmp_path).keys() == {bytes([99])}
