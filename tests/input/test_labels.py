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
        (["FAVOR", -1], "Row 1 of y has no label"),
        (["FAVOR", "N/A"], "Row 1 of y has no label"),
        (["FAVOR", 2], "mixes strings and numbers"),
        (["AGAINST.", "AGAINST.", "AGAINST"], "Row 0 of y has the label 'AGAINST.'"),
        (["FAVOR", "FAVRO"], "Row 1 .* slip"),
        (["FAVOR", "FAVOUR"], "slip"),
        (["sceptic"] * 20 + ["septic"], "Row 20 .* slip"),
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


@pytest.mark.parametrize(
    "names",
    [
        ["class a", "class b"],
        ["LABEL_0", "LABEL_1"],
        ["agree", "disagree", "strongly agree"],
        ["related", "unrelated"],
        ["+", "-", "++"],
        ["-1", "1", "none"],
        ["discuss", "unrelated"],
    ],
)
def test_like_names_that_are_meant_stay_classes(names):
    assert set(read_labels(names + names[:1] * 50)) == set(names)


def test_neutral_and_none_are_one_class():
    assert read_labels(["NEUTRAL", "FAVOR", "NONE"]).tolist() == ["NONE", "FAVOR", "NONE"]


def test_a_class_may_have_no_role():
    names = np.array(["comment", "deny", "query", "support"])
    roles = ["neutral", "against", "other", "favor"]
    assert find_roles(names) == find_roles(names, [*roles[:2], None, "favor"]) == roles
