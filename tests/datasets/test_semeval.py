import pytest

from skstance.datasets import fetch_semeval2016, fetch_semeval2016_unlabeled


@pytest.fixture
def local(data_home):
    return {"data_home": data_home, "download_if_missing": False}


@pytest.mark.parametrize(
    ("subset", "rows", "topics"),
    [("all", 4870, 6), ("train", 2914, 5), ("test", 1249, 5), ("trump", 707, 1)],
)
def test_subsets(local, subset, rows, topics):
    X, y = fetch_semeval2016(subset=subset, return_X_y=True, **local)
    assert (list(X), len(X), X["topic"].nunique()) == (["text", "topic"], rows, topics)
    assert set(y) == {"FAVOR", "AGAINST", "NONE"}
    assert not X["text"].str.contains("SemST|\t").any()


def test_opinion_and_sentiment(local):
    frame = fetch_semeval2016(subset="test", **local).frame
    assert (frame["opinion_towards"] != "TARGET").sum() == 425
    assert set(frame["sentiment"]) == {"POSITIVE", "NEGATIVE", "NEITHER"}


def test_unlabeled_tweets(local):
    raw = fetch_semeval2016_unlabeled(**local)
    tokens = fetch_semeval2016_unlabeled(tokens=True, **local)
    assert set(tokens["topic"]) == set(fetch_semeval2016(**local).data["topic"])
    assert set(tokens["topic"]) - set(raw["topic"]) == {"Atheism"}
    assert len(fetch_semeval2016_unlabeled(topic="Donald Trump", **local)) == 2194
    assert raw["text"].str.contains("…").any()
    assert not raw["text"].str.contains("â\x80").any()


def test_bad_arguments_are_refused_before_any_download(tmp_path):
    local = {"data_home": tmp_path, "download_if_missing": False}
    with pytest.raises(ValueError, match="subset must be"):
        fetch_semeval2016(subset="dev", **local)
    with pytest.raises(ValueError, match="topic must be"):
        fetch_semeval2016_unlabeled(topic="trams", **local)
    with pytest.raises(ValueError, match="tokens=True"):
        fetch_semeval2016_unlabeled(topic="Atheism", **local)
