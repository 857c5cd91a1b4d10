"""Frames and files get the same columns."""

import pandas as pd
import pytest

from skstance._input.rows import read_rows
from skstance.datasets import read_stance

TEXTS, TOPICS = ["More, please", "Never again"], ["trams", "COVID-19"]
OTHER = ["Who knows", "Not sure"]
COUNTS, DATES = ["3", "1.2K"], ["2024-05-01T10:00:00Z", "Wed May 01 20:19:24 +0000 2024"]
IDS = ["t3_abc12x", "t3_zzz99y"]


@pytest.fixture(params=["frame", "file"])
def read(request, tmp_path):
    def read_columns(columns, topic=None):
        if request.param == "frame":
            rows = read_rows(pd.DataFrame(columns), topic)
            return rows.texts, rows.topics
        pd.DataFrame(columns).to_csv(tmp_path / "a.csv", index=False)
        X, _ = read_stance(tmp_path / "a.csv", default_topic=topic)
        return X["text"].tolist(), X["topic"].tolist()

    return read_columns


@pytest.mark.parametrize(
    "columns",
    [
        *({name: TEXTS} for name in ("full_text", "Body", "message", "content", "sentence")),
        {"id": ["1234567890123456789", "2"], "full_text": TEXTS},
        {"id": IDS, "rawContent": TEXTS},
        {"Comments": COUNTS, "Message": TEXTS},
        {"Comments": [3, 17], "Message": TEXTS},
        {"post": IDS, "body": TEXTS},
        {"tweet": ["https://example.org/1", "https://example.org/2"], "content": TEXTS},
        {"text": TEXTS, "comment": OTHER},
        {"text": TEXTS, "date": DATES},
        {"text": TEXTS, "question": OTHER},
        {"sentence": TEXTS, "comment": ["", ""]},
        {"quoted_status.text": OTHER, "full_text": TEXTS},
    ],
    ids=" ".join,
)
def test_the_text_is_found(read, columns):
    assert read(columns, "trams") == (TEXTS, ["trams"] * 2)


@pytest.mark.parametrize(
    "columns", [{"Target 1": TOPICS}, {"claim": TOPICS}, {"topic": TOPICS, "target": [0, 1]}]
)
def test_the_topic_is_found(read, columns):
    assert read(columns | {"text": TEXTS, "date": DATES}) == (TEXTS, TOPICS)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"text": TEXTS, "date": DATES}, "no topic.*topic="),
        ({"text": TEXTS, "when": pd.to_datetime(["2024-05-01", "2024-06-01"])}, "no topic.*topic="),
        ({"text": TEXTS, "likes": COUNTS}, "no topic.*topic="),
        ({"text": TEXTS, "author": ["ann", "bo"]}, "no topic.*topic="),
        ({"sentence": TEXTS, "comment": OTHER, "topic": TOPICS}, "more than one text"),
        ({"text": TEXTS, "question": OTHER, "topic": TOPICS}, "more than one topic"),
        ({"text": ["+1", ""], "message": OTHER, "topic": TOPICS}, "more than one text"),
        ({"Comments": COUNTS, "topic": TOPICS}, "no text column.* 'Comments' holds"),
        ({"text": list(map(str, range(20))), "topic": "trams"}, "no text column"),
    ],
)
def test_a_doubt_is_an_error(read, columns, message):
    with pytest.raises(ValueError, match=message):
        read(columns)


@pytest.mark.parametrize("texts", [["+1"], ["10/10", "100%"], ["No", "None"], ["pro", "con"] * 9])
def test_a_few_odd_posts_are_still_posts(read, texts):
    assert read({"text": texts, "topic": "1984"}) == (texts, ["1984"] * len(texts))
