from skstance.datasets import load_sample


def test_every_topic_has_every_stance_and_no_text_repeats():
    sample = load_sample()
    counts = sample.frame.groupby(["topic", "stance"]).size().unstack()
    assert counts.shape == (8, 3)
    assert counts.min().min() >= 10
    assert sample.data["text"].is_unique
    assert "model-written and model-labelled" in sample.DESCR
