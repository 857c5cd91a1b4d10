"""One suite for every public estimator. A new one needs only an entry here."""

import numpy as np
import pytest

from skstance import STTLabeler, TMTLabeler, TweetPreprocessor
from skstance.embeddings import DistilledEmbeddings, WordVectors

CLASSIFIERS = ["toad", "toad-distilled", "toad-words", "crab", "crab-frozen", "crab-whole"]
TRANSFORMERS = {"preprocessor": TweetPreprocessor, "tmt": TMTLabeler, "stt": STTLabeler}


@pytest.fixture(scope="session")
def factories(toad, crab, posts, tmp_path_factory):
    vectors = tmp_path_factory.mktemp("vectors") / "vectors.txt"
    words = sorted({word for text, _ in posts[0] for word in text.split()})
    values = np.random.default_rng(0).normal(size=(len(words), 16)).round(3)
    lines = (" ".join([word, *map(str, row)]) for word, row in zip(words, values, strict=True))
    vectors.write_text("\n".join(lines))
    return TRANSFORMERS | {
        "toad": toad,
        "toad-distilled": lambda **params: toad(embeddings=DistilledEmbeddings(), **params),
        "toad-words": lambda **params: toad(embeddings=WordVectors(str(vectors)), **params),
        "crab": crab,
        "crab-frozen": lambda **params: crab(trainable_layers=0, **params),
        "crab-whole": lambda **params: crab(trainable_layers="all", text_encoder=None, **params),
    }


@pytest.fixture(scope="session")
def rows(posts):
    """A third of the posts, shuffled."""
    chosen = np.random.default_rng(0).permutation(len(posts[0]))[:120]
    return [posts[0][i] for i in chosen], [posts[1][i] for i in chosen]


@pytest.fixture(scope="session", params=CLASSIFIERS)
def make(request, factories):
    """Make a tiny classifier, of each kind and each way to read text."""
    return factories[request.param]


@pytest.fixture(scope="session", params=[name for name in CLASSIFIERS if "-" not in name])
def make_main(request, factories):
    """The same, with each class once, for slower tests."""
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
