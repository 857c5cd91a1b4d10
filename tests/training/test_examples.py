import numpy as np
import pytest

from skstance._input.rows import read_rows
from skstance._training.examples import read_examples


def read(X, y, sample_weight=None, **options):
    defaults = {"read_rows": read_rows, "class_weight": None, "validation_fraction": 0.2, "seed": 0}
    return read_examples(X, read_rows(X), y, sample_weight, **defaults | options)


@pytest.mark.parametrize("seed", range(10))
def test_equal_texts_stay_together_and_training_keeps_every_class(seed):
    X = [(f"text {n // 3}", f"topic {n % 3}") for n in range(300)]
    examples = read(X, ["a", "b"] * 149 + ["a", "rare"], seed=seed, validation_fraction=0.5)
    assert examples.is_validation.sum() == 150
    assert set(examples.is_validation.reshape(-1, 3).sum(1)) == {0, 3}
    assert not examples.is_validation[-1]


def test_few_rows_are_not_split(posts):
    assert not read(posts[0][:100], posts[1][:100]).is_validation.any()


def test_given_validation_rows_replace_the_split(posts):
    X, y = posts
    examples = read(X, y, X_val=X[:5], y_val=y[:5])
    assert examples.is_validation.tolist() == [False] * len(X) + [True] * 5
    with pytest.raises(ValueError, match="both or neither"):
        read(X, y, X_val=X)
    with pytest.raises(ValueError, match="'MAYBE', which is not among"):
        read(X, y, X_val=X[:1], y_val=["MAYBE"])


@pytest.mark.parametrize(
    ("class_weight", "expected"),
    [
        (None, [3, 1, 1, 1]),
        ("balanced", [3 / 5, 1 / 5, 1, 1 / 5]),
        ({"b": 5}, [3, 1, 5, 1]),
    ],
)
def test_weights(class_weight, expected):
    X = [("w", "trams"), ("x", "trams"), ("y", "trams"), ("z", "boats")]
    weights = read(X, list("aaba"), [3, 1, 1, 1], class_weight=class_weight).weights
    np.testing.assert_allclose(weights, expected / np.mean(expected))


@pytest.mark.parametrize("class_weight", [{"c": 2}, {"a": -1}, {"a": 0, "b": 0}, {"a": np.nan}])
def test_bad_class_weights_are_refused(class_weight):
    with pytest.raises(ValueError, match="class_weight"):
        read([("x", "trams"), ("y", "trams")], ["a", "b"], class_weight=class_weight)


def test_topic_balancing_brings_the_cells_close_together():
    sizes = {("trams", "a"): 90, ("trams", "b"): 30, ("boats", "a"): 20, ("boats", "b"): 40}
    cells = [cell for cell, size in sizes.items() for _ in range(size)]
    X, y = [("text", topic) for topic, _ in cells], [label for _, label in cells]
    weights = read(X, y, class_weight="topic_balanced").weights
    totals = [weights[[cell == wanted for cell in cells]].sum() for wanted in sizes]
    assert 1 < max(totals) / min(totals) < 1.4
