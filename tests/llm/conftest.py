from functools import partial

import pytest

from skstance import LLMClassifier


@pytest.fixture
def llm(server, request):
    """Make a classifier whose model has this test's name, so that no answer is cached."""
    return partial(LLMClassifier, request.node.name, base_url=server.url, topic="trams")


@pytest.fixture
def ask(llm):
    return lambda X, **params: llm(**params).fit(X).predict(X).tolist()
