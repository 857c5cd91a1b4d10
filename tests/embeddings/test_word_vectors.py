import pickle

import numpy as np
import pytest

from skstance.embeddings import WordVectors

GLOVE = "love 1 0.5\nhate -1 0.25\nadore 1 0.5\n\x85 2 2\n. . . 3 3\n"
X, Y = [("We LOVE it", "trams"), ("we hate it", "trams")], ["FAVOR", "AGAINST"]


@pytest.fixture
def fit(toad, tmp_path):
    def fit(content, **params):
        path = tmp_path / "vectors.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return toad(embeddings=WordVectors(path, **params), max_epochs=30).fit(X, Y)

    return fit


@pytest.mark.parametrize(
    "content",
    [
        GLOVE,
        "5 2\n" + GLOVE.replace("\n", " \n"),
        "\ufeff" + GLOVE.replace("\n", "\r\n\r\n"),
        GLOVE.replace(" ", "\t").strip("\n"),
    ],
)
def test_files_as_people_have_them_read_alike(fit, content):
    embeddings = fit(content).embeddings_
    assert list(embeddings.vocabulary_) == ["love", "hate", "adore", "\x85", ". . ."]
    assert embeddings.vectors_[:-1].tolist() == [[1, 0.5], [-1, 0.25], [1, 0.5], [2, 2], [3, 3]]


def test_a_word_first_seen_at_predict_time_has_its_vector_without_the_file(fit, tmp_path):
    stored = pickle.dumps(fit(GLOVE))
    (tmp_path / "vectors.txt").unlink()
    texts = ["we love it", "we adore it", "we zzz it", ""]
    love, adore, unknown, _ = pickle.loads(stored).predict_proba([(t, "boats") for t in texts])
    np.testing.assert_allclose(adore, love, atol=1e-6)
    assert abs(unknown - love).max() > 0.01


def test_max_words(fit):
    assert list(fit(GLOVE, max_words=2).embeddings_.vocabulary_) == ["love", "hate"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("love 1 2\nhate 1\n", "Line 2 of"),
        ("love 1 2\nhate 0.5 1 2\n", "Line 2 of"),
        ("love 1 2\nhate 1 nan\n", "Line 2 of"),
        ("love 1,5 2,5\n", "Line 1 of"),
        ("3 2\nlove 1 2\n", "announces 3 words but has 1"),
        ("", "no word vectors"),
        (b"1 2\nlove \x00\x00\x80\xbf", "binary format"),
        ("amour 1 2\n", "No word of the training texts"),
    ],
)
def test_bad_files_are_named(fit, content, message):
    with pytest.raises(ValueError, match=message):
        fit(content)
