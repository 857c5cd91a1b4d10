import numpy as np
import pandas as pd
import pytest

from skstance._input.labels import find_classes, read_labels
from skstance._input.roles import find_roles


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (["FAVOR", np.nan], "Row 1 of y has no label"),
        (pd.array([1, None], dtype="Int64"), "Row 1 of y has no label"),
        (["", "FAVOR"], "Row 0 of y has no label"),
        (["FAVOR", -1], "mixes strings and numbers"),
        ([0.5, 1.5], "continuous"),
        (["FAVOR", "favor "], "differ only in case or spaces"),
    ],
)
def test_bad_labels_are_named(y, message):
    with pytest.raises(ValueError, match=message):
        find_classes(read_labels(y))


def test_roles_come_from_the_argument_then_from_names():
    assert find_roles(np.array(["Con", "None", "pro"])) == ["against", "neutral", "favor"]
    assert find_roles(np.array([-1, 0, 1])) == [None, None, None]
    assert find_roles(np.array(["con", "pro"]), ["favor", "against"]) == ["favor", "against"]


@pytest.mark.parametrize("given", [["favor"], ["favor", "nay"]])
def test_bad_roles_are_refused(given):
    with pytest.raises(ValueError, match="label_roles"):
        find_roles(np.array([0, 1]), given)
