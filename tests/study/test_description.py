import json

from sklearn.pipeline import make_pipeline

from skstance import CascadeClassifier, DistilledClassifier, LLMClassifier, TweetPreprocessor
from skstance.study import describe


def test_the_record_has_what_was_resolved(toad, posts):
    model = make_pipeline(
        TweetPreprocessor(), toad(validation_fraction=None).set_params(max_epochs=1)
    )
    found = describe(model.fit(*posts))
    record = json.loads(found.to_json())["model"]
    assert record["hypotheses"]["trams"] == "The author is in favor of trams."
    assert (record["precision"], record["language"], record["n_labels"]) == ("float32", "en", 360)
    assert record["earlier_steps"][0]["class"] == "TweetPreprocessor"
    assert "TOAD (Allaway et al., 2021)" in found.text
    assert found.citations[1].startswith("Allaway")
    assert found.record["versions"].keys() > {"skstance", "torch"}


def test_members_are_described_and_no_post_or_folder_is(zero_shot, posts, server, tmp_path):
    (X, y), llm = posts, LLMClassifier("describing", base_url=server.url, memory=tmp_path / "mine")
    taught = DistilledClassifier(llm, zero_shot(), max_unlabeled=20).fit(
        X[::40], y[::40], X_unlabeled=X
    )
    cascade = CascadeClassifier(zero_shot(), llm).fit(X[:50])
    assert "asked about 20 rows, was the language model describing" in describe(taught).text
    assert "(about 30%) were passed to the language model describing" in describe(cascade).text
    stored = describe(taught).to_json()
    assert "You label the stance" in stored
    assert not any(text in stored for text in ["/mine", *(text for text, _ in X)])
