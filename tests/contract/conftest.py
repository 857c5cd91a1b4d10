"""One suite for every public estimator. A new one needs only an entry here."""

from functools import partial

import numpy as np
import pytest
from scripted_server import ScriptedServer

from skstance import (
    CascadeClassifier,
    DistilledClassifier,
    LLMClassifier,
    STTLabeler,
    TMTLabeler,
    TweetPreprocessor,
    baselines,
)
from skstance.embeddings import DistilledEmbeddings, WordVectors

collect_ignore = ["simulated_device.py"]

BASELINES = {
    name.removesuffix("Classifier").lower(): getattr(baselines, name) for name in baselines.__all__
}
VARIANTS = ["toad-distilled", "toad-words", "toad-head", "crab-frozen", "crab-whole", "crab-head"]
# Those with a `fit` of their own.
MAIN = [
    "toad",
    "crab",
    "zero-shot",
    "distilled",
    "ngram",
    "bicond",
    "transformer",
    "llm",
    "cascade",
]
CLASSIFIERS = list(dict.fromkeys([*MAIN, *VARIANTS, *BASELINES]))
TRANSFORMERS = {"preprocessor": TweetPreprocessor, "tmt": TMTLabeler, "stt": STTLabeler}
# What some classifiers lack. A test marked needs("epochs") is not run on those.
LACKING = {
    "epochs": ["zero-shot", "distilled", "ngram", "llm", "cascade"],
    "encoder": ["ngram", "llm", "cascade"],
    # Its server was taught elsewhere, and must be told what the classes mean.
    "learning": ["llm"],
    # Routing and the slower tests concern `fit`, so each `fit` is tried with them once.
    "own fit": [name for name in BASELINES if name not in MAIN],
    # The tests of dozens of fits leave out the baselines that inherit the same `fit` as CRAB.
    "quick fit": [name for name in BASELINES if name != "ngram"],
    "probabilities": list(TRANSFORMERS),
    "module": ["distilled", "ngram", "llm", "cascade", *TRANSFORMERS],
}


def pytest_collection_modifyitems(items):
    def applies(item):
        names = getattr(getattr(item, "callspec", None), "params", {})
        lacking = [
            name
            for mark in item.iter_markers("needs")
            for need in mark.args
            for name in LACKING[need]
        ]
        return all(
            names.get(key) not in lacking for key in ("make", "make_main", "make_class", "name")
        )

    items[:] = filter(applies, items)


def with_those_it_has(make):
    """Let a test set, say, max_epochs for all classifiers that have it."""

    def make_with(**params):
        model = make()
        return model.set_params(**{name: params[name] for name in params if hasattr(model, name)})

    return make_with


@pytest.fixture(scope="session")
def llm():
    with ScriptedServer() as server:
        options = {"base_url": server.url, "n_examples": 0, "max_requests": None}
        yield with_those_it_has(partial(LLMClassifier, "contract", **options))


@pytest.fixture(scope="session")
def factories(toad, crab, zero_shot, baseline, llm, posts, tmp_path_factory):
    vectors = tmp_path_factory.mktemp("vectors") / "vectors.txt"
    words = sorted({word for text, _ in posts[0] for word in text.split()})
    values = np.random.default_rng(0).normal(size=(len(words), 16)).round(3)
    lines = (" ".join([word, *map(str, row)]) for word, row in zip(words, values, strict=True))
    vectors.write_text("\n".join(lines))
    ngram = with_those_it_has(partial(baseline, baselines.NGramClassifier))

    def distilled(random_state=0, label_roles=None, **params):
        student = toad(embeddings=DistilledEmbeddings(), random_state=None, **params)
        options = {"label_roles": label_roles, "random_state": random_state}
        return DistilledClassifier(ngram(**params), student, unseen_topics="answer", **options)

    def cascade(label_roles=None, **params):
        slow = ngram(**params).set_params(n_features=2**13)
        return CascadeClassifier(ngram(**params), slow, label_roles=label_roles)

    # An entailment model, so that they start from a stance head.
    judging = {name: getattr(zero_shot(), name) for name in ("encoder", "text_encoder")}

    return TRANSFORMERS | {
        **{name: partial(baseline, kind) for name, kind in BASELINES.items()},
        "ngram": ngram,
        "zero-shot": with_those_it_has(zero_shot),
        "distilled": distilled,
        "llm": llm,
        "cascade": cascade,
        "toad": toad,
        "toad-distilled": lambda **params: toad(embeddings=DistilledEmbeddings(), **params),
        "toad-words": lambda **params: toad(embeddings=WordVectors(str(vectors)), **params),
        "toad-head": lambda **params: toad(**judging | params),
        "crab": crab,
        "crab-head": lambda **params: crab(**judging | params),
        "crab-frozen": lambda **params: crab(trainable_layers=0, **params),
        "crab-whole": lambda **params: crab(trainable_layers="all", text_encoder=None, **params),
    }


@pytest.fixture(scope="session")
def rows(posts):
    """A third of the posts, shuffled."""
    chosen = np.random.default_rng(0).permutation(len(posts[0]))[:120]
    return [posts[0][i] for i in chosen], [posts[1][i] for i in chosen]


@pytest.fixture(scope="session", params=[*MAIN, *VARIANTS])
def make(request, factories):
    """Make a tiny classifier, with each `fit` and each way to read text."""
    return factories[request.param]


@pytest.fixture(scope="session", params=[name for name in CLASSIFIERS if name not in VARIANTS])
def make_class(request, factories):
    """The same, with each class once, also those that only add a head or a loss."""
    return factories[request.param]


@pytest.fixture(scope="session", params=MAIN)
def make_main(request, factories):
    """The same, with each `fit` once, for slower tests."""
    return factories[request.param]


@pytest.fixture(scope="session")
def model(make, rows):
    return make().fit(*rows)


@pytest.fixture(params=[*CLASSIFIERS, *TRANSFORMERS])
def name(request):
    return request.param


@pytest.fixture
def estimator(name, factories):
    return factories[name]()
