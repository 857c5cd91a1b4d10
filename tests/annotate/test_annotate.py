import pickle
import sqlite3
import subprocess
import sys
import tracemalloc
from dataclasses import dataclass

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scripted_server import by_cue, say
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

from skstance import (
    DistilledClassifier,
    LLMClassifier,
    StanceClassifier,
    TweetPreprocessor,
    annotate,
)
from skstance._annotate import job
from skstance._annotate.checkpoint import digest_model
from skstance.baselines import NGramClassifier

READ = []
TOPICS = ["trams", "drones"]
ADDED = [
    "topic",
    "stance",
    *(f"probability_{one}" for one in ("AGAINST", "FAVOR", "NONE")),
    "problem",
]


@dataclass(kw_only=True, eq=False, repr=False)
class Naming(StanceClassifier):
    """In favor of the topic that a post names."""

    otherwise: str = "NONE"

    def classify(self, texts, topics):
        READ.extend(rows := list(zip(texts, topics, strict=True)))
        return ["FAVOR" if topic in text else self.otherwise for text, topic in rows]


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    READ.clear()
    monkeypatch.setattr(job, "_ROWS_PER_CHUNK", 8)


@pytest.fixture
def table():
    texts = ["more trams", None, "drones!", " ", "more trams", 2024, "a\0b trams", "a\0b"]
    ids = pd.array([2**62 + n for n in range(7)] + [None], dtype="Int64")
    return pd.DataFrame(
        {"id": ids, "body": texts, "stance": "mine", "topic": "old"}, index=range(8, 0, -1)
    )


def test_each_post_gets_each_topic_and_keeps_its_columns(table):
    before, scored = table.copy(), annotate(Naming(), table, topics=TOPICS)
    assert list(scored.columns) == ["id", "body", "stance_original", "topic_original", *ADDED]
    assert scored["topic"].tolist() == TOPICS * 8
    assert scored["stance"].fillna("-").str[0].str.cat() == "FN--NF--FNNNFNNN"
    assert scored["problem"].dropna().to_dict() == dict.fromkeys([2, 3, 6, 7], "no text")
    assert scored["probability_FAVOR"].isna().equals(scored["stance"].isna())
    assert scored["id"].equals(table["id"].repeat(2).reset_index(drop=True))
    assert len(READ) == len(set(READ)) == 10
    assert table.equals(before)


def test_topics_come_from_a_column_or_the_model_and_the_index_stays():
    posts = pd.DataFrame(
        {"tweet": ["trams", "trams", "oh"], "target": ["trams", "drones", None]}, index=[5, 5, 3]
    )
    scored = annotate(Naming(), posts)
    assert scored.index.equals(posts.index)
    assert scored["stance"].fillna(scored["problem"]).tolist() == ["FAVOR", "NONE", "no topic"]
    assert annotate(Naming(topic="oh"), posts["tweet"])["stance"].tolist() == [
        "NONE",
        "NONE",
        "FAVOR",
    ]
    named = annotate(Naming(), posts.rename_axis("post_id"), topics=TOPICS)
    assert named["post_id"].tolist() == [5, 5, 5, 5, 3, 3]


def test_every_form_of_posts_gives_the_models_own_answers(posts):
    X, y = posts[0][::9], np.unique(posts[1], return_inverse=True)[1][::9]
    model = make_pipeline(TweetPreprocessor(), NGramClassifier(n_features=2**12)).fit(X, y)
    for form in (X, np.array(X), pl.DataFrame(X, schema=["text", "topic"], orient="row")):
        scored = annotate(model, form)
        np.testing.assert_allclose(scored.filter(like="probability"), model.predict_proba(X))
        assert repr(scored["stance"].tolist()) == repr(model.predict(X).tolist())
    assert annotate(model, scored[:0]).shape == (0, 12)


@pytest.mark.parametrize(
    ("model", "options", "error", "message"),
    [
        (NGramClassifier(), {"topics": "trams"}, NotFittedError, "needs labels"),
        (Naming(), {"topics": ["trams", "Trams"]}, ValueError, "different names"),
        (Naming(), {}, ValueError, "no topic column.* topics="),
        (
            Naming(),
            {"topics": "trams", "text_column": "words"},
            ValueError,
            "no text_column='words'",
        ),
    ],
)
def test_what_is_unclear_is_named(model, options, error, message):
    with pytest.raises(error, match=message):
        annotate(model, ["more trams"], **options)


def test_an_llms_refusal_is_marked_and_the_context_is_sent(server):
    server.script = lambda r: say("No.") if r.row == {"topic": "drones", "post": "b"} else by_cue(r)
    posts = pd.DataFrame({"text": ["love", "b", "b", "b"], "context": [None, None, None, "c"]})
    with pytest.warns(UserWarning, match=r"2 row\(s\) got no answer"):
        scored = annotate(LLMClassifier("annotating", base_url=server.url), posts, topics=TOPICS)
    assert scored["stance"].fillna("-").str[0].str.cat() == "FFN-N-NN"
    assert "'No.' is not one of" in scored["problem"][5]


KILLED = """
import os, pickle, signal, sys
from skstance import annotate
from skstance._annotate import checkpoint, job
job._ROWS_PER_CHUNK, write = 8, checkpoint.Checkpoint.write

def die_in_a_write(self, start, chunk):
    if start == 120:
        self._database.execute("INSERT INTO chunks VALUES (120, 'half', '[]')")
        os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
    write(self, start, chunk)

checkpoint.Checkpoint.write = die_in_a_write
model, texts, options = pickle.load(sys.stdin.buffer)
annotate(model, texts, **options)
"""


def test_a_killed_run_resumes_and_ends_as_an_unbroken_one(posts, tmp_path, monkeypatch):
    model, texts = NGramClassifier(n_features=2**12).fit(*posts), [text for text, _ in posts[0]]
    options = {"topics": TOPICS, "checkpoint": tmp_path / "new" / "job"}
    killed = subprocess.run(
        [sys.executable, "-c", KILLED], input=pickle.dumps((model, texts, options))
    )
    assert killed.returncode not in (0, 1)
    whole, ask = annotate(model, texts, topics=TOPICS), job.ask
    monkeypatch.setattr(
        job, "ask", lambda one, rows, name: READ.extend(rows.texts) or ask(one, rows, name)
    )
    assert annotate(model.set_params(verbose=False), texts, **options).equals(whole)
    assert len(READ) == 2 * (360 - 120)
    saved = options["checkpoint"].read_bytes()
    assert len(saved) < 200 * len(whole)
    assert b"love" not in saved


def test_a_checkpoint_of_anything_else_is_refused_and_left_alone(tmp_path):
    path, texts = tmp_path / "job", ["trams", "oh"]
    annotate(Naming(), texts, topics=TOPICS, checkpoint=path)
    (tmp_path / "posts.csv").write_text("text\nmore trams\n" * 20)
    sqlite3.connect(tmp_path / "own.db", autocommit=True).execute(
        "CREATE TABLE a (b)"
    ).connection.close()
    for model, posts, topics, file, message in [
        (Naming(otherwise="AGAINST"), texts, TOPICS, path, "another model"),
        (Naming(), ["trams", "ah"], TOPICS, path, "other posts"),
        (Naming(), texts, TOPICS[::-1], path, "other posts or topics"),
        (Naming(), texts, TOPICS, tmp_path / "posts.csv", "not a database"),
        (Naming(), texts, TOPICS, tmp_path / "own.db", "no such table"),
    ]:
        before = file.read_bytes()
        with pytest.raises(ValueError, match=message):
            annotate(model, posts, topics=topics, checkpoint=file)
        assert file.read_bytes() == before


def test_a_model_that_is_fitted_here_comes_out_the_same_on_resuming(toad, posts, tmp_path):
    models = [
        DistilledClassifier(Naming(), toad(random_state=None, max_epochs=1)) for _ in range(2)
    ]
    one, other = (annotate(model, posts[0][::6], checkpoint=tmp_path / "job") for model in models)
    assert one.equals(other)
    assert digest_model(models[0]) == digest_model(pickle.loads(pickle.dumps(models[0])))
    with pytest.raises(ValueError, match="not taught the topic 'boats'"):
        annotate(models[0], ["oh"], topics="boats")


def test_memory_grows_only_by_the_answers(monkeypatch):
    monkeypatch.setattr(job, "_ROWS_PER_CHUNK", 1024)
    monkeypatch.setattr(Naming, "classify", lambda self, texts, topics: np.eye(3)[[0] * len(texts)])
    model, peaks = Naming(topic="trams", preprocessor=None).fit(["a"]), []
    for n_rows in (20_000, 60_000):
        posts = pd.DataFrame({"text": [f"{'so ' * 100}{n}" for n in range(n_rows)]})
        tracemalloc.start()
        annotate(model, posts)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 200 * 40_000
