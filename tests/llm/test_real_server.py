"""Against `transformers serve`, or the server that SKSTANCE_TEST_SERVER="<url> <model>" names."""

import os
import socket
import subprocess
import sys
import time
from contextlib import suppress

import httpx2
import numpy as np
import pytest

from skstance import (
    CascadeClassifier,
    DistilledClassifier,
    LLMClassifier,
    ZeroShotClassifier,
    annotate,
)
from skstance.datasets import load_sample

pytestmark = pytest.mark.real

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
X, y = load_sample(return_X_y=True)


@pytest.fixture(scope="module")
def llm(tmp_path_factory):
    def factory(url, model):
        return lambda **params: LLMClassifier(model, base_url=url, max_tokens=30, **params)

    if named := os.environ.get("SKSTANCE_TEST_SERVER"):
        yield factory(*named.split())
        return
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", MODEL]
    command += ["--host=127.0.0.1", f"--port={port}", "--device=cpu", "--dtype=float32"]
    log = tmp_path_factory.mktemp("server") / "log"
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as server:
        try:
            deadline = time.monotonic() + 600
            while not is_up(port):
                assert server.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.5)
            yield factory(f"http://127.0.0.1:{port}/v1", MODEL)
        finally:
            server.kill()


def is_up(port):
    with suppress(httpx2.TransportError):
        return httpx2.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
    return False


def test_a_few_answers_teach_a_local_model_that_annotates_every_post(llm):
    teacher, posts = llm(), X[["text"]][::40]
    model = DistilledClassifier(teacher, ZeroShotClassifier(), max_unlabeled=3)
    scored = annotate(model, posts, topics=["night trains", "a flight tax"])
    assert len(scored) == scored["stance"].count() == 16
    usage = teacher.get_usage()
    assert usage.requests == model.n_asked_ == 3
    assert usage.prompt_tokens > 1000 > usage.completion_tokens > 0


def test_a_cascade_gives_the_models_answer_from_the_users_examples(llm):
    slow, rows = llm(n_examples=3), X[::40]
    model = CascadeClassifier(ZeroShotClassifier(), slow, share=1 / 8)
    found = model.fit(X[::20], y[::20], X_unlabeled=rows).predict_proba(rows)
    is_slow = model.answered_by(rows) == "slow"
    np.testing.assert_allclose(found[is_slow], model.slow_.predict_proba(rows[is_slow]), atol=1e-6)
    assert slow.get_usage().requests == is_slow.sum() == 1
