"""Every classifier reads what was written: its author's lines, all of them, in any case."""

import warnings

import numpy as np
import pandas as pd
import pytest

from skstance._base import classifier

FILLER = "oh well you just really so. "


@pytest.mark.parametrize("mark", ["> ", "&gt; ", ">", " >> "])
def test_quoted_lines_are_not_the_authors(model, rows, mark):
    X = rows[0][:9]
    quoting = [(f"{mark}i hate it\r\n{mark}so awful\n\n{text}", topic) for text, topic in X]
    # For a stance head or an LLM they count as the parent post, which is tested with those.
    if not (getattr(model, "_context", None) or hasattr(model, "messages_")):
        np.testing.assert_allclose(model.predict_proba(quoting), model.predict_proba(X), atol=1e-3)
    else:
        prepared = model._prepare_rows(model._read_rows(quoting))
        assert prepared.texts == [text for text, _ in X]


def test_a_topic_seen_in_fit_is_the_same_in_any_case(make_class, rows):
    # The tiny tokenizer ignores case, so what reaches it is compared.
    X = [(text, topic.title() if at else topic.upper()) for at, (text, topic) in enumerate(rows[0])]
    model = make_class(max_epochs=1).fit(X, rows[1])
    model = getattr(model, "student_", getattr(model, "fast_", model))
    asked = [("oh", one) for one in ("city parks", "CITY  PARKS", "City Parks", "Soup")]
    *same, other = model._prepare_rows(model._read_rows(asked)).topics
    assert len(set(same)) == 1
    assert other == "Soup"


def test_the_end_of_a_long_text_is_read(model):
    X = [(FILLER * 80 + ending, "trams") for ending in ("i love trams", "i hate trams")]
    love, hate = model.decision_function(X)
    assert np.abs(love - hate).max() > 1e-4


@pytest.mark.needs("encoder")
def test_rows_beyond_the_limit_are_counted_once(make_main, rows, monkeypatch):
    monkeypatch.setattr(classifier, "ROWS_PER_CHUNK", 4)
    model = make_main(max_windows=2, max_length=32, max_epochs=1, template="{topic}").fit(*rows)
    X = [(FILLER * 30, "trams"), ("i love it", "trams"), (FILLER * 5, "trams")] * 3
    with pytest.warns(UserWarning, match=r"3 row\(s\) go on beyond max_windows=2") as caught:
        model.predict(X)
    assert [one.filename for one in caught] == [__file__]


@pytest.mark.needs("encoder")
def test_training_reads_long_texts_whole(make_main, posts):
    X = [(FILLER * 4 + text, topic) for text, topic in posts[0]]
    options = {"max_length": 24, "max_epochs": 12, "patience": None, "template": "{topic}"}
    whole, start = (
        make_main(max_windows=n, **options).fit(X, posts[1]).score(X, posts[1]) for n in (8, 1)
    )
    # Two thirds is what is left if the neutral class is lost among the silent windows.
    assert whole > 0.75 > 0.5 > start


def test_a_context_column_is_read_or_else_named(make_main, rows):
    X = pd.DataFrame(rows[0], columns=["text", "topic"]).assign(context="we love trams")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = make_main(max_epochs=1).fit(X, rows[1])
    is_read = not np.allclose(model.predict_proba(X), model.predict_proba(rows[0]), atol=1e-4)
    assert is_read != any("not the context column" in str(one.message) for one in caught)
