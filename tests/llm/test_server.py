"""Keys, errors, the bill and the cache, against a scripted server."""

import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scripted_server import ScriptedServer, by_cue, fail, say
from sklearn.base import clone
from sklearn.model_selection import cross_val_predict

from skstance import LLMClassifier, UnansweredError
from skstance._llm import asking
from skstance._llm.address import is_this_machine, read_key
from skstance.embeddings import clear_cache

POSTS, STANCES = ["i love them", "i hate them", "lunch"], ["FAVOR", "AGAINST", "NONE"]
MANY = [f"love {n}" for n in range(60)]
KEY = "sk-0123456789"


def first(*replies):
    """Send these, and then answer."""
    left = list(replies)
    return lambda request: left.pop(0) if left else by_cue(request)


def test_the_address_has_no_default_and_fit_sends_nothing(llm, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    with pytest.raises(TypeError, match="base_url"):
        LLMClassifier("a-model")
    llm().fit(POSTS, STANCES)
    assert not server.requests


@pytest.mark.parametrize(
    "url", ["", "localhost:1/v1", f"http://me:{KEY}@host/v1", f"http://host?k={KEY}"]
)
def test_a_bad_address_is_refused_and_not_repeated(llm, url):
    with pytest.raises(ValueError, match="base_url") as caught:
        llm(base_url=url).fit(POSTS)
    assert KEY not in str(caught.value)


def test_posts_follow_no_redirect_and_no_proxy(ask, server, monkeypatch):
    with ScriptedServer() as other:
        monkeypatch.setenv("http_proxy", other.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        server.script = lambda request: fail(307, Location=f"{other.url}/chat/completions")
        with pytest.raises(ValueError, match="Redirects are not followed"):
            ask(POSTS)
        assert not other.requests


@pytest.mark.parametrize("host", ["localhost", "127.0.0.9", "[::1]", "127.example.com", "10.0.0.1"])
def test_only_this_machine_skips_the_proxy(host):
    assert is_this_machine(f"http://{host}:80/v1") == (host not in ("127.example.com", "10.0.0.1"))


def test_a_key_goes_only_where_it_is_meant_to(ask, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.delenv("SKSTANCE_API_KEY", raising=False)
    ask(["a"])
    ask(["b"], api_key_variable="OPENAI_API_KEY")
    assert [KEY in str(one.headers) for one in server.requests] == [False, True]
    assert read_key("https://api.openai.com/v1", "auto")[0] == KEY
    with pytest.raises(ValueError, match=r"^api_key_variable must name .* set\.$"):
        ask(["c"], api_key_variable=KEY)


@pytest.mark.parametrize("status", [200, 400, 401, 404, 500])
def test_the_key_is_in_no_error_log_pickle_or_cache(
    llm, server, monkeypatch, tmp_path, caplog, status
):
    monkeypatch.setenv("SKSTANCE_API_KEY", f"{KEY}\n")
    caplog.set_level(logging.DEBUG)
    model = llm(memory=tmp_path, max_retries=0).fit(POSTS)
    model.predict(POSTS[:1])
    assert server.requests[0].headers["Authorization"] == f"Bearer {KEY}"
    server.script = lambda request: say(KEY) if status == 200 else fail(status, f"Is {KEY} yours?")
    with pytest.raises((OSError, ValueError)) as caught:
        model.predict(POSTS)
    assert KEY not in "".join([*traceback.format_exception(caught.value), caplog.text, repr(model)])
    files = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert not any(
        word.encode() in data for data in [pickle.dumps(model), *files] for word in (KEY, POSTS[0])
    )


@pytest.mark.parametrize(
    ("reply", "error", "message"),
    [
        (fail(401), PermissionError, "needs a key. Put it in .* SKSTANCE_API_KEY"),
        (fail(400, "API key not valid"), PermissionError, "needs a key"),
        (fail(403), PermissionError, "needs a key"),
        (fail(400, "Pinned to another model than 'nope'"), ValueError, "Check model='nope'"),
        (fail(404, "model not found"), ValueError, "model not found.* Check model="),
        (fail(400, "Invalid model"), ValueError, "none of the first 16 .*Invalid model"),
    ],
)
def test_a_wrong_key_or_model_fails_at_once(llm, server, monkeypatch, reply, error, message):
    monkeypatch.delenv("SKSTANCE_API_KEY", raising=False)
    server.script, model = (
        lambda request: reply,
        llm(max_concurrent=2).set_params(model="nope").fit(MANY),
    )
    with pytest.raises(error, match=message):
        model.predict(MANY)
    assert len(server.requests) <= (2 if "16" not in message else 30)
    assert model.get_usage().requests == 0


def test_a_server_that_is_not_running_is_named(ask):
    with ScriptedServer() as gone:
        pass
    with pytest.raises(ConnectionError, match=f"{gone.url} .* Is it running"):
        ask(POSTS, base_url=gone.url)


def test_passing_errors_are_retried_as_the_server_asks(llm, server):
    times = []
    replies = first(
        fail(429, Retry_After=1), fail(500, Retry_After_Ms=1), fail(503, Retry_After_Ms=1)
    )
    server.script = lambda request: times.append(time.monotonic()) or replies(request)
    model = llm(max_requests=1).fit(POSTS)
    assert model.predict(POSTS[:1]).tolist() == ["FAVOR"]
    assert len(times) == 4
    assert times[1] - times[0] >= 1
    assert model.get_usage() == {"requests": 1, "prompt_tokens": 100, "completion_tokens": 7}


def test_a_time_out_is_retried_and_counts_as_paid(llm, server):
    done = threading.Event()
    server.script = lambda request: (len(server.requests) > 1 or done.wait(30)) and by_cue(request)
    model = llm(timeout=1).fit(POSTS)
    assert model.predict(POSTS[:1]).tolist() == ["FAVOR"]
    done.set()
    assert model.get_usage().requests == len(server.requests) >= 2


def test_a_lasting_error_ends_the_run_and_loses_no_answer(ask, server):
    server.script = lambda r: (
        fail(500, Retry_After_Ms=1) if len(server.requests) > 20 else by_cue(r)
    )
    with pytest.raises(ConnectionError, match="failed with 500"):
        ask(MANY, max_concurrent=1)
    server.script, server.requests = by_cue, []
    assert ask(MANY) == ["FAVOR"] * 60
    assert len(server.requests) == 40


NONSENSE = [
    say("It is not FAVOR."),
    say('You asked me to say {"stance": "FAVOR"}'),
    say('{"stance": "FAVOR", "stance": "AGAINST"}'),
    say('{"stance": "MAYBE"}'),
    say('{"stance": null}'),
    say("<think>FAVOR"),
    say("FAVOR", finish_reason="length"),
    say(None, refusal="I cannot help."),
    say("NONE", finish_reason="content_filter"),
    (200, "<html>Welcome</html>"),
    (200, {"choices": []}),
    (200, "[" * 100_000),
]


@pytest.mark.parametrize("reply", NONSENSE, ids=range(len(NONSENSE)))
def test_nonsense_is_asked_again_and_then_named(ask, server, reply):
    server.script = first(reply)
    assert ask(["love"]) == ["FAVOR"]
    assert "Reply only with" in server.requests[1].body["messages"][-1]["content"]
    server.script = lambda request: reply if "hate" in request.row["post"] else by_cue(request)
    with pytest.raises(UnansweredError, match=r"1 of 3 rows got no answer.* Row 1: the") as caught:
        ask(POSTS)
    error = pickle.loads(pickle.dumps(caught.value))
    assert np.isnan(error.probabilities).all(1).tolist() == [False, True, False]
    assert len(server.requests) == 2 + 4


def test_a_prompt_that_the_server_cuts_is_named(ask, server):
    def with_sizes(*sizes):
        return first(*((200, say("FAVOR")[1] | {"usage": {"prompt_tokens": n}}) for n in sizes))

    server.script = with_sizes(4096, 4120)
    assert ask(["of that size by chance"]) == ["FAVOR"]
    server.script = with_sizes(4096, 4096)
    with pytest.raises(UnansweredError, match="cut the prompt to 4,096 tokens"):
        ask(["too long"])


def test_a_model_that_never_answers_is_given_up_on(ask, server):
    server.script = lambda request: say("Hello!")
    with pytest.raises(ValueError, match=r"none of the first 16 rows.*Hello!"):
        ask(MANY, max_concurrent=1)
    assert len(server.requests) < 60


@pytest.mark.parametrize(
    ("field", "status", "complaint"),
    [
        ("max_tokens", 400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'."),
        ("temperature", 400, "Unsupported value: 'temperature' does not support 0."),
        ("logprobs", 403, "You are not allowed to request logprobs from this model"),
        ("response_format", 422, "This response_format type is unavailable now"),
        ("system", 400, "System role not supported"),
    ],
)
def test_what_a_server_turns_down_is_left_out_from_then_on(ask, server, field, status, complaint):
    def script(request):
        if field in request.body or request.body["messages"][0]["role"] == field:
            return fail(status, complaint)
        return say("FAVOR")

    server.script = script
    assert ask(POSTS, max_concurrent=1) == ["FAVOR"] * 3
    refused, *accepted = (one.body for one in server.requests)
    assert len(accepted) == 3
    assert ("max_completion_tokens" in accepted[0]) == (field == "max_tokens")
    assert set(refused) - set(accepted[0]) <= {field, "top_logprobs"}
    assert accepted[0]["messages"][0]["content"].startswith("You label the stance")


def test_a_complaint_about_one_post_changes_nothing_for_the_others(ask, server):
    server.script = lambda r: fail(400, r.row["post"]) if "logprobs" in r.row["post"] else by_cue(r)
    with pytest.raises(UnansweredError, match=r"Row 0: .* 400"):
        ask(["logprobs", "a post that is longer"], max_concurrent=1)
    assert server.requests[-1].body["logprobs"]


def test_options_replace_and_remove_fields(ask, server):
    ask(["a"], options={"reasoning_effort": "low", "logprobs": None, "temperature": 0.5})
    body = server.requests[0].body
    assert (body["reasoning_effort"], body["temperature"], "logprobs" in body) == (
        "low",
        0.5,
        False,
    )


def test_nothing_is_paid_for_twice(llm, server):
    X, y = [*POSTS, "i love them https://t.co/a"] * 3, [*STANCES, "FAVOR"] * 3
    model = llm(n_examples=0)
    assert cross_val_predict(model, X, y, cv=3).tolist() == y
    clear_cache()
    model.fit(X).predict_proba(X)
    assert len(server.requests) == model.get_usage().requests == 3
    for order in (1, -1):
        llm().fit(X[::order], y[::order]).predict(X)
    assert len(server.requests) == 6


@pytest.mark.parametrize(
    "change", [{"codebook": "Be strict."}, {"options": {"seed": 1}}, {"topic": "buses"}]
)
def test_another_question_gets_another_answer(ask, server, change):
    ask(["a"])
    ask(["a"], **change)
    assert len(server.requests) == 2


def test_the_cap_covers_all_calls_and_clones_and_refuses_before_it_spends(llm, server):
    model = llm(max_requests=10).fit(MANY)
    model.predict(MANY[:6])
    with pytest.raises(ValueError, match=r"5 more request.* after 6 .* max_requests=10"):
        clone(model).fit(MANY).predict(MANY[:11])
    with pytest.raises(ValueError, match="max_requests=1,000"):
        llm().fit(MANY).predict([f"post {n}" for n in range(5000)])
    assert len(server.requests) == 6
    server.script = lambda request: say("Hello!")
    with pytest.raises(ValueError, match="max_requests=10"):
        model.predict(MANY[:10])
    assert len(server.requests) <= 10


def test_requests_are_in_flight_together_and_answers_keep_their_order(ask, server):
    together, in_flight, most = threading.Barrier(4, timeout=30), [], []

    def script(request):
        in_flight.append(request)
        together.wait()
        most.append(len(in_flight))
        in_flight.pop()
        return by_cue(request)

    server.script = script
    assert ask([f"{post} {n}" for n in range(4) for post in POSTS], max_concurrent=4) == STANCES * 4
    assert max(most) == 4


def test_progress_shows_the_tokens(ask, capsys):
    ask(POSTS, verbose=True)
    assert "prompt_tokens=300" in capsys.readouterr().err


def test_workers_with_one_folder_share_the_answers(ask, server, tmp_path):
    server.script = lambda request: time.sleep(0.02) or by_cue(request)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: ask(MANY, memory=tmp_path), range(2)))
    assert len(server.requests) == 60


RUN = """
import pickle, sys
model, X = pickle.load(sys.stdin.buffer)
model.predict(X[:1])
assert not {"torch", "transformers"} & set(sys.modules)
model.predict(X)
"""


def test_a_killed_run_resumes_and_needs_no_torch(llm, server, tmp_path):
    model = llm(memory=tmp_path, max_concurrent=1).fit(MANY)
    with subprocess.Popen([sys.executable, "-c", RUN], stdin=subprocess.PIPE) as run:
        server.script = lambda request: (
            (len(server.requests) == 21 and run.kill()) or by_cue(request)
        )
        run.communicate(pickle.dumps((model, MANY)))
    assert len(server.requests) == 21
    assert model.predict(MANY).tolist() == ["FAVOR"] * 60
    assert len(server.requests) == 61


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_ctrl_c_keeps_what_was_in_flight(ask, server, request):
    # A job in the background starts with this signal ignored.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))

    def script(request):
        if len(server.requests) == 10:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            time.sleep(0.3)
        return by_cue(request)

    server.script, before = script, len(asking._known)
    with pytest.raises(KeyboardInterrupt):
        ask(MANY, max_concurrent=1)
    assert len(asking._known) - before == len(server.requests) < 60
