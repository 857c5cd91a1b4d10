import numpy as np
import pytest

from skstance._crab.negation import add_reworded_rows
from skstance._input.rows import read_rows
from skstance._language.rewording import reword
from skstance._language.wording import Wording
from skstance._training.examples import read_examples

ROLES = ["against", "favor", "neutral"]


def augment(X, y, validation_fraction=None):
    weights = np.arange(1, len(X) + 1)
    options = {
        "read_rows": read_rows,
        "class_weight": None,
        "validation_fraction": validation_fraction,
    }
    examples = read_examples(X, read_rows(X), y, weights, seed=0, **options)
    return add_reworded_rows(examples, ROLES, 0.6, Wording.read("auto", "{text}"))


def test_a_copy_has_the_opposite_stance_exactly_when_its_topic_is_reversed(posts):
    X, y = posts
    examples, n_reversed = augment(X, y, 0.2), 0
    copies = range(len(X), len(examples.rows))
    for copy in copies:
        origin = examples.origins[copy]
        is_reversed = examples.rows.topics[copy] in reword(X[origin][1], False, True)
        assert is_reversed or examples.rows.topics[copy] in reword(X[origin][1], False, False)
        label = examples.labels[origin]
        assert examples.labels[copy] == ([1, 0, 2][label] if is_reversed else label)
        assert examples.rows.texts[copy] == X[origin][0]
        assert examples.weights[copy] == examples.weights[origin]
        assert not examples.is_validation[[origin, copy]].any()
        n_reversed += is_reversed
    assert (n_reversed / 288, len(copies) / 288) == pytest.approx((0.6, 0.9), abs=0.1)


def test_a_rows_copies_do_not_depend_on_the_other_rows(posts):
    X, y = posts
    part, whole = augment(X[100:], y[100:]).rows, augment(X, y).rows
    pairs = [set(zip(rows.texts, rows.topics, strict=True)) for rows in (part, whole)]
    assert pairs[0] < pairs[1]


def test_no_english_negation_is_put_to_another_language(crab, posts, encoded):
    X, y = posts[0][::5], posts[1][::5]
    for language, has_copies in [("es", False), ("en", True)]:
        crab(negation_rate=0, language=language, max_epochs=1).fit(X, y)
        encoded.clear()
        crab(negation_rate=1, language=language, max_epochs=1).fit(X, y)
        assert bool(encoded) == has_copies
