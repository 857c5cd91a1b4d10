import pytest

from skstance._language.corpus import load_corpus
from skstance._language.detection import read_language
from skstance.datasets import load_sample

CORPUS = load_corpus(is_english=False)


def texts_in(language):
    return CORPUS.query("language == @language")["text"].tolist()


@pytest.mark.parametrize("language", ["en", "de", "es", "fr", "ja", "ru"])
def test_the_language_of_a_set_of_posts(language):
    assert read_language("auto", texts_in(language)) == language


def test_no_english_post_alone_passes_for_another_language():
    texts = [*load_sample().frame["text"], "", "lol", "😂😂", "@ana #NoMas https://t.co/x", "12"]
    assert {read_language("auto", [text]) for text in texts} == {"en"}


def test_a_few_foreign_posts_do_not_count_and_many_do():
    english = texts_in("en")[:200]
    assert read_language("auto", english + texts_in("es")[:5]) == "en"
    assert read_language("auto", english + texts_in("es")) == "es"


def test_a_stated_language_is_taken():
    assert [read_language(code, ["hola"]) for code in ("EN-gb", "pt_BR")] == ["en", "pt"]
    with pytest.raises(ValueError, match="a code such as 'en'"):
        read_language("English", ["hello"])
