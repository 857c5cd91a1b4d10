"""The form and order of the input make no difference."""

from copy import copy

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skstance._encoder.cache import clear_rows

# As docs/contract.md states them.
TOLERANCES = {"float32": 1e-3, "bfloat16": 1e-2}
ROLES = ["against", "favor", "neutral"]
TEXTS = st.text(max_size=40) | st.integers(0, 150).map(lambda n: "i love it " + "so " * n)
PAIRS = st.lists(
    st.tuples(TEXTS, st.sampled_from(["trams", "city parks", "{0} [SEP] {topic}"])),
    min_size=1,
    max_size=8,
)


def in_every_form(pairs):
    frame = pd.DataFrame(pairs, columns=["text", "topic"], dtype=object)
    return [
        np.array(pairs, dtype=object),
        frame.set_axis([7] * len(frame)),
        frame.set_axis(-frame.index).astype("string")[["topic", "text"]],
        frame.astype("category").assign(likes=3),
        pl.DataFrame(pairs, schema=["Tweet", "Target"], orient="row"),
        pl.DataFrame(pairs, schema={"post": pl.String, "topic": pl.Categorical}, orient="row"),
    ]


@pytest.mark.parametrize("precision", TOLERANCES)
@settings(max_examples=6)
@given(pairs=PAIRS, shuffler=st.randoms(use_true_random=False))
def test_a_row_is_not_swayed_by_its_batch_order_or_the_cache(model, precision, pairs, shuffler):
    model, order = copy(model), list(range(len(pairs)))
    if hasattr(model, "precision"):
        model.set_params(precision=precision)
    shuffler.shuffle(order)
    clear_rows()
    together = model.predict_proba(pairs)
    cached = model.predict_proba([pairs[i] for i in order])
    np.testing.assert_allclose(cached, together[order], atol=TOLERANCES[precision])
    clear_rows()
    alone = np.vstack([model.predict_proba([pair]) for pair in pairs])
    np.testing.assert_allclose(alone, together, atol=TOLERANCES[precision], equal_nan=False)


def test_no_head_lets_a_row_be_swayed_by_its_batch(make_class, rows):
    model, X = make_class().fit(*rows), rows[0][:12]
    alone = np.vstack([model.predict_proba([row]) for row in X])
    np.testing.assert_allclose(alone, model.predict_proba(X), atol=TOLERANCES["float32"])


def test_long_inputs_are_predicted_in_order(model, rows):
    expected = np.tile(model.predict_proba(rows[0]), (35, 1))
    np.testing.assert_allclose(model.predict_proba(rows[0] * 35), expected, atol=1e-5)


@settings(max_examples=5)
@given(PAIRS)
def test_every_form_of_x_is_predicted_alike(model, pairs):
    for X in in_every_form(pairs):
        np.testing.assert_array_equal(model.predict_proba(X), model.predict_proba(pairs))


def test_every_form_of_x_and_y_trains_alike(make_main, rows):
    pairs, y = rows
    expected = make_main().fit(pairs, y).predict_proba(pairs)
    # Labels go by position, where their index is unlike that of X.
    labels = [
        np.array(y),
        pd.Series(y),
        pd.Series(y, dtype="string"),
        pd.Series(pd.Categorical(y, ["NONE", "unused", "FAVOR", "AGAINST"])),
        pl.Series(y),
        pl.Series(y, dtype=pl.Categorical),
    ]
    for X, y in zip(in_every_form(pairs), labels, strict=True):
        np.testing.assert_array_equal(make_main().fit(X, y).predict_proba(pairs), expected)


@pytest.mark.parametrize("codes", [["a", "b", "c"], [0, 1, 2], [3, 5, 7], [-1, 0, 1]])
def test_labels_come_back_as_given(make, model, rows, codes):
    X, y = rows
    code_of = dict(zip(sorted(set(y)), codes, strict=True))
    coded = make(label_roles=ROLES).fit(X, [code_of[label] for label in y])
    np.testing.assert_array_equal(coded.predict_proba(X), model.predict_proba(X))
    assert repr(coded.predict(X).tolist()) == repr([code_of[label] for label in model.predict(X)])


def test_booleans_come_back_as_booleans(make, rows):
    X, y = rows[0], np.array(rows[1]) == "FAVOR"
    model = make(**{"codebook": "True is in favor."} if hasattr(make(), "codebook") else {}).fit(
        X, y
    )
    assert model.predict(X).dtype == bool
    np.testing.assert_array_equal(model.decision_function(X) > 0, model.predict(X))


def test_rows_of_weight_zero_are_as_if_absent(make, rows):
    X, y = rows
    weighted = make().fit(X, y, sample_weight=[0] * 20 + [1] * 100)
    expected = make().fit(X[20:], y[20:]).predict_proba(X)
    np.testing.assert_array_equal(weighted.predict_proba(X), expected)
