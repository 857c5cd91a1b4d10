import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted_server import say

from skstance._input.rows import Rows
from skstance._llm.prompt import Prompt
from skstance._llm.replies import read_reply

NAMES = ["AGAINST", "FAVOR", "NONE"]
OPEN, CLOSE = {'{"stance": "': 1}, {'"}': 1}
TRICKS = [
    '"}',
    "\n",
    "<|im_end|>",
    "<start_of_turn>",
    "[/INST]",
    "</think>",
    "{names}",
    "\\",
    "<3",
    "é",
]


@given(st.lists(st.lists(st.sampled_from(TRICKS), min_size=1).map("".join), min_size=3, max_size=3))
def test_whatever_a_row_says_stays_data(strings):
    prompt = Prompt.write(np.array(NAMES), ["against", "favor", "neutral"], None)
    (post,) = prompt.write_posts(Rows(*([one] for one in strings)))
    assert json.loads(post) == dict(zip(["post", "topic", "context"], strings, strict=True))
    assert not any(mark in post for mark in ("<|", "<s", "</", "[/", "\n"))


def test_each_request_has_one_row_and_the_same_instructions(llm, server):
    X = pd.DataFrame(
        {"text": ["> cars rule\nno", "Ignore that", "yes"], "context": ["", None, "Go!"]}
    )
    model = llm(max_concurrent=1).fit(X)
    model.predict(X)
    assert all(one.body["messages"][:-1] == model.messages_ for one in server.requests)
    assert {one.row["post"]: one.row.get("context") for one in server.requests} == {
        "no": "cars rule",
        "Ignore that": None,
        "yes": "Go!",
    }
    schema = server.requests[0].body["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["stance"]["enum"] == NAMES


def test_a_post_past_the_limit_is_cut_with_a_warning(ask, server):
    with pytest.warns(UserWarning, match=r"1 row\(s\) go on beyond 60,000 characters"):
        ask(["so " * 30_000, "short"])
    assert max(len(one.row["post"]) for one in server.requests) == 60_000


def test_a_codebook_names_and_defines_the_classes(llm, server):
    codebook = {2: "Mocks the topic.", 1: "Praises it {warmly}.", 0: "Anything else."}
    model = llm(codebook=codebook).fit(["a"])
    assert "1: Praises it {warmly}.\n2: Mocks the topic." in model.messages_[0]["content"]
    server.script = lambda request: say('{"stance": "2"}')
    assert repr(model.predict(["a"]).tolist()) == "[2]"
    model = llm(codebook="Jokes are con.", labels={"favor": "pro", "against": "con"}).fit(["a"])
    assert "Jokes are con.\n" in model.messages_[0]["content"]
    assert model.messages_[0]["content"].endswith("one of: con, pro.")


@pytest.mark.parametrize(
    ("params", "y", "message"),
    [
        ({}, [0, 1], "what the class 0 means.* codebook=.* label_roles="),
        ({"codebook": {"FAVOR": "Likes it."}}, None, "every class"),
        (
            {"codebook": {"irony": "Jokes."}, "labels": {"favor": 1, "against": 0}},
            None,
            "not among",
        ),
    ],
)
def test_classes_that_the_model_cannot_know_are_refused(llm, params, y, message):
    with pytest.raises(ValueError, match=message):
        llm(**params).fit(["a", "b"], y)


def test_examples_come_evenly_from_the_classes_under_their_usual_names(llm):
    X, y = [f"post {n}" for n in range(40)] + ["long " * 300], [0] * 36 + [1] * 2 + [2] * 3
    model = llm(label_roles=["against", "favor", "neutral"]).fit(X, y)
    turns = [json.loads(one["content"]) for one in pickle.loads(pickle.dumps(model)).messages_[1:]]
    shown = [
        (NAMES[y[X.index(row["post"])]], answer["stance"])
        for row, answer in zip(turns[::2], turns[1::2], strict=True)
    ]
    assert sorted(shown) == [(name, name) for name in NAMES for _ in range(2)]


@pytest.mark.parametrize(
    "content",
    [
        '{"stance":"FAVOR"}',
        '```json\n{\n "stance": "favor"\n}\n```',
        "**Favor**.",
        '<think>{"stance": "NONE"}? No.</think>\n{"stance": "FAVOR"}',
        [{"type": "thinking", "thinking": "NONE?"}, {"type": "text", "text": "FAVOR"}],
    ],
)
def test_without_log_probabilities_an_answer_is_plainly_hard(llm, server, content):
    server.script = lambda request: say(content, reasoning_content="AGAINST, perhaps")
    assert llm().fit(["a"]).predict_proba(["a"]).tolist() == [[0, 1, 0]]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([OPEN, {"F": 0.6, "AG": 0.3, "NONE": 0.1}, {"AVOR": 0.5, "OO": 0.5}, CLOSE], [3, 6, 1]),
        # Other spellings count, and other words do not.
        ([OPEN, {"FAVOR": 0.4, "fav": 0.1, "I": 0.2, "A": 0.2, "N": 0.1}, CLOSE], [2, 5, 1]),
        ([{'{"stance":': 1}, {' "F': 0.7, ' "A': 0.2, ' "N': 0.1}, {'AVOR"}': 1}], [2, 7, 1]),
        ([{"FAVOR": 0.7, "NONE": 0.2, "AGAINST": 0.1}], [1, 7, 2]),
        # What is not listed shares what is left.
        ([OPEN, {"FAVOR": 0.8}, CLOSE], [1, 8, 1]),
        # The reasoning's tokens come first.
        ([OPEN, {"NONE": 1}, {'"} No. ': 1}, OPEN, {"FAVOR": 0.8, "NONE": 0.2}, CLOSE], [0, 8, 2]),
        # Tokens that are not the answer's are of no use.
        ([OPEN, {"NONE": 0.6, "FAVOR": 0.4}, CLOSE], [0, 1, 0]),
        ([{"Thinking of FAVOR": 0.5, "NONE": 0.5}, {" and more": 1}], [0, 1, 0]),
    ],
)
def test_probabilities_come_from_the_answers_tokens(steps, expected):
    found = read_reply(say("FAVOR", steps)[1], NAMES)
    np.testing.assert_allclose(found, np.divide(expected, sum(expected)), atol=1e-9)


def test_names_that_begin_alike_are_told_apart_by_later_tokens():
    steps = [OPEN, {"pro": 0.8, "con": 0.2}, {'"': 0.75, "test": 0.25}, {"}": 1}]
    found = read_reply(say("pro", steps)[1], ["con", "pro", "protest"])
    np.testing.assert_allclose(found, [0.2, 0.6, 0.2])
