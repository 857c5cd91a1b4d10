import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.pipeline import make_pipeline

from skstance import STTLabeler, TMTLabeler, TweetPreprocessor

TEXTS = ["#MoreTrams now", "the streetcar is late", "nice day"]
FRAME = pd.DataFrame({"id": [7, 8, 9], "Target": "trams", "Tweet": TEXTS}, index=[5, 3, 3])


class TestTMT:
    @pytest.mark.parametrize(
        "X",
        [
            FRAME,
            pl.from_pandas(FRAME),
            FRAME[["Tweet", "Target"]].to_numpy(),
            FRAME[["Tweet", "Target"]].set_axis(["a", "b"], axis=1),
            FRAME[["Tweet"]],
            TEXTS,
        ],
    )
    @pytest.mark.parametrize("output", ["default", "pandas"])
    def test_the_column_is_added_and_the_preprocessor_keeps_it(self, X, output):
        labeler = TMTLabeler(topic="trams", aliases={"Trams ": "streetcar"})
        pipeline = make_pipeline(labeler, TweetPreprocessor()).set_output(transform=output)
        result = pipeline.fit_transform(X)
        assert result["topic_mentioned"].to_list() == [True, True, False]
        assert list(result.columns) == pipeline.get_feature_names_out().tolist()

    def test_a_frame_comes_back_whole_and_is_not_changed(self):
        before = FRAME.copy()
        result = TMTLabeler().fit_transform(FRAME)
        pd.testing.assert_frame_equal(result, before.assign(topic_mentioned=[True, False, False]))
        pd.testing.assert_frame_equal(FRAME, before)

    def test_known_labels_are_kept_and_gaps_filled(self):
        known = FRAME.assign(topic_mentioned=[np.nan, 1, 0])
        result = TMTLabeler().fit_transform(known)
        assert result["topic_mentioned"].tolist() == [True, True, False]
        with pytest.raises(ValueError, match="Row 0 of X has 'no' as its topic_mentioned"):
            TMTLabeler().transform(FRAME.assign(topic_mentioned="no"))

    def test_bad_aliases_are_named(self):
        with pytest.raises(ValueError, match="aliases must map"):
            TMTLabeler(aliases={"trams": 3}).fit_transform(FRAME)


class TestSTT:
    @pytest.mark.parametrize(
        ("y", "roles", "expected"),
        [
            (["pro", "neutral", "con"], None, [1, 0, 1]),
            (["yes", "None", "no"], None, [1, 0, 1]),
            ([-1, 0, 1], ["against", "neutral", "favor"], [1, 0, 1]),
            (["FAVOR", "AGAINST"], None, [1, 1]),
        ],
    )
    def test_neutral_is_zero(self, y, roles, expected):
        assert STTLabeler(label_roles=roles).fit_transform(y).tolist() == expected

    def test_it_does_not_guess_among_numbers(self):
        with pytest.raises(ValueError, match="label_roles"):
            STTLabeler().fit([0, 1, 2])

    @pytest.mark.parametrize("X", [FRAME, TEXTS, TEXTS[:2], [(text, "trams") for text in TEXTS]])
    def test_it_says_so_when_given_texts(self, X):
        y = ["FAVOR", "AGAINST", "NONE"]
        for call in (STTLabeler().fit, STTLabeler().fit(y).transform):
            with pytest.raises(ValueError, match="STTLabeler transforms"):
                call(X)
        with pytest.raises(ValueError, match="no step for a Pipeline"):
            make_pipeline(STTLabeler()).fit_transform(X, y)


def test_a_long_run_of_marks_does_not_hang():
    # Marks out of order are sorted pair by pair, which here would take many minutes.
    text = "trams a" + "\u0301" * 300_000 + "\u0316" * 300_000
    assert TMTLabeler().transform([(text, "trams")])["topic_mentioned"].item()
