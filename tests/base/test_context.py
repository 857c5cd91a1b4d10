import numpy as np
import pandas as pd
import pytest

from skstance._base.context import CONTEXT_RULE
from skstance._encoder.ruler import Ruler
from skstance._input.rows import Rows, read_rows

ROLES = ["against", "favor", "neutral"]
LOGITS = dict(zip(["no", "yes", "hm"], 8 * np.eye(3, dtype=np.float32), strict=True))


@pytest.mark.parametrize(
    ("reply", "parent", "expected"),
    [("yes", "no", 0), ("no", "no", 1), ("no", "yes", 0), ("hm", "yes", 2), ("yes", "hm", 2)],
)
def test_a_reply_takes_its_parents_side_or_the_other(reply, parent, expected):
    rows, own = Rows([reply] * 2, ["trams"] * 2, [parent, ""]), np.stack([LOGITS["hm"]] * 2)

    def run(asked):
        return np.stack([LOGITS[text] for text in asked.texts])

    logits = CONTEXT_RULE.apply(own, rows, run, ROLES, Ruler(None, 64, []))
    assert logits[0].argmax() == expected
    assert logits[1].tolist() == LOGITS["hm"].tolist()


def test_any_parent_fits_and_a_missing_one_changes_nothing(zero_shot, posts):
    model = zero_shot(max_length=24).fit(posts[0])
    contexts = ["xyzzy " * 100, "核" * 90, "?", None, " "]
    X = pd.DataFrame({"text": "i love it", "topic": "trams", "Context": contexts})
    found, plain = model.predict_proba(X), model.predict_proba(X[["text", "topic"]])
    assert (np.abs(found - plain).max(1) > 1e-4).tolist() == [True] * 3 + [False] * 2


def test_the_context_is_never_the_topic_and_must_be_text():
    with pytest.raises(ValueError, match="no topics"):
        read_rows(pd.DataFrame({"text": ["a"], "context": ["b"]}))
    with pytest.raises(ValueError, match="Row 1 of X has 7 as its context"):
        read_rows(pd.DataFrame({"text": "a", "context": ["b", 7]}), "trams")
