import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skstance._base.windows import JOINING, WindowRule
from skstance._encoder.loading import load_encoder
from skstance._encoder.ruler import Ruler
from skstance._input.rows import Rows
from skstance._language.wording import Wording

WORDING = Wording.read("so {topic}", 'we "{text}"')
ROLES = ["against", "favor", "neutral"]


@given(st.lists(st.sampled_from(["love", "xyzzy", "it.", "核", "\n", "[SEP]"]), max_size=150))
def test_windows_hold_the_whole_text_and_each_fits(encoder, words):
    loaded, text = load_encoder(encoder), " ".join(words)
    rule = WindowRule(Ruler.for_pairs(loaded, 32, [WORDING]), 1000, JOINING)
    windows = rule.split(Rows([text], ["city parks"]))
    texts = windows.rows.texts if windows else [text]
    assert "".join("".join(texts).split()) == "".join(text.split())
    hypotheses = WORDING.write_hypotheses(["city parks"] * len(texts))
    assert max(map(len, loaded.tokenize(WORDING.write_premises(texts), hypotheses, 128))) <= 32


def test_windows_end_with_sentences():
    rule = WindowRule(Ruler(None, 16, []), 64, JOINING)
    windows = rule.split(Rows(["short", "One two three four five six. " * 9], ["a", "b"]))
    assert windows.origins.tolist() == [0] + [1] * 5
    assert all(text.endswith("six.") for text in windows.rows.texts[1:])


def test_one_stance_outweighs_many_silent_windows():
    logits = np.array([[0, 0, 3]] * 20 + [[3, 0, 0], [0, 1, 2]], np.float32)
    origins = np.array([0] * 21 + [1])
    joined = JOINING.join(logits, origins, ROLES, None)
    assert joined[0].argmax() == 0
    assert joined[1] == pytest.approx(logits[-1])


def test_a_report_that_strays_into_a_side_is_neutral_and_an_opinion_piece_is_not():
    report, opinion = [[0, 0, 1]] * 3 + [[2, 0, 0]], [[0, 2, 0]] * 60
    origins = np.repeat([0, 1], [4, 60])
    joined = JOINING.join(np.array(report + opinion, np.float32), origins, ROLES, None)
    assert joined.argmax(1).tolist() == [2, 1]
