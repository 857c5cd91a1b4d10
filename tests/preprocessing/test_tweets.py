import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline

from skstance import TweetPreprocessor
from skstance._input.rows import Rows, read_rows

ALL_OFF = dict.fromkeys(TweetPreprocessor().get_params(), False)


@pytest.mark.parametrize(
    ("switch", "text", "expected"),
    [
        ("unescape_html", "a &amp; b &amp;amp; c &amp;lt;3 &#39;x&#x27;", "a & b & c <3 'x'"),
        ("unescape_html", "yes&nothing; R&D;", "yes&nothing; R&D;"),
        ("remove_urls", "see https://t.co/x?a=1#b and www.example.org/a now", "see and now"),
        ("remove_urls", "看https://t.co/x反对 awww.so cute", "看 反对 awww.so cute"),
        ("remove_urls", "https://t.co/x,Never www.a.org/@1.5,2.5 again", ",Never again"),
        ("remove_html_tags", "<p>N<b>o</b><br/>way</P><img src='a' alt=b>", "No way"),
        ("remove_html_tags", "a <b and c> d <sarcasm> <3<br>", "a <b and c> d <sarcasm> <3"),
        ("remove_mentions", "RT @a_b: hi @c's mail me@example.org", "RT hi mail me@example.org"),
        (
            "split_hashtags",
            "#NoNewCoal#USAToday2 #we_can #NGOs",
            "No New Coal USA Today 2 we can NGOs",
        ),
        ("split_hashtags", "#SíSePuede #1 in C# #НетВойне", "Sí Se Puede #1 in C# Нет Войне"),
        ("remove_emoji", "a👨‍👩‍👧b 👍🏽 🇫🇷 ❤️ 1️⃣ 2 中文", "a b 2 中文"),
        ("remove_punctuation", "don’t stop...now, «pro-life»!", "dont stop now prolife"),
        ("lowercase", "ÉCOLE Now", "école now"),
        ("remove_stop_words", "This is not the end", "end"),
    ],
)
def test_each_switch_does_its_own_step(switch, text, expected):
    assert TweetPreprocessor(**ALL_OFF | {switch: True}).transform([text])[0] == expected
    assert TweetPreprocessor(**ALL_OFF).transform([text])[0] == text


@pytest.mark.parametrize(
    "text", ["I do NOT back @Ilse, don't ask 🙄", "我反对这个。", "نمی‌خواهم", "मैं विरोध करता हूँ", ""]
)
def test_defaults_keep_meaning(text):
    assert TweetPreprocessor().transform([text])[0] == text


@given(st.lists(st.text(), min_size=1, max_size=5))
def test_any_text_keeps_its_row_and_topic(texts):
    everything = TweetPreprocessor(**dict.fromkeys(ALL_OFF, True))
    rows = read_rows(everything.transform([(text, "#The Topic") for text in texts]))
    assert rows.topics == ["#The Topic"] * len(texts)


def test_frames_keep_their_other_columns_and_are_not_changed():
    X = pd.DataFrame({"Target": ["#A"], "likes": [3], "Tweet": ["#GoTrams"]}, index=[7])
    before = X.copy()
    result = TweetPreprocessor().fit_transform(X)
    pd.testing.assert_frame_equal(result, X.assign(Tweet="Go Trams"))
    pd.testing.assert_frame_equal(X, before)


@pytest.mark.parametrize(("output", "kind"), [("pandas", pd.DataFrame), ("polars", pl.DataFrame)])
@pytest.mark.parametrize(
    ("X", "names"),
    [
        ([("#GoTrams", "trams"), ("no", "trams")], ["text", "topic"]),
        (["#GoTrams", "no"], ["text"]),
        (pd.DataFrame([("#GoTrams", "trams"), ("no", "trams")]), ["text", "topic"]),
        (pd.DataFrame({"topic": "trams", "post": ["#GoTrams", "no"]}), ["topic", "post"]),
        (pl.DataFrame({"topic": "trams", "post": ["#GoTrams", "no"]}), ["topic", "post"]),
    ],
)
def test_set_output(X, names, output, kind):
    step = TweetPreprocessor().set_output(transform=output)
    result = step.fit_transform(X)
    assert isinstance(result, kind)
    assert list(result.columns) == step.get_feature_names_out().tolist() == names
    assert read_rows(result, "trams") == Rows(["Go Trams", "no"], ["trams", "trams"])


def test_columns_in_another_order_are_not_mislabelled():
    X = pd.DataFrame({"text": ["#GoTrams"], "topic": ["trams"]})
    step = TweetPreprocessor().set_output(transform="pandas").fit(X)
    assert read_rows(step.transform(X[["topic", "text"]])) == Rows(["Go Trams"], ["trams"])
    with pytest.raises(ValueError, match="columns seen in fit"):
        step.fit(X[["topic", "text"]]).transform([("#GoTrams", "trams")])


def test_plain_texts_feed_a_vectorizer():
    pipeline = make_pipeline(TweetPreprocessor(), CountVectorizer()).fit(np.array(["#GoTrams"]))
    assert set(pipeline[-1].vocabulary_) == {"go", "trams"}


@pytest.mark.parametrize(
    ("text", "own"),
    [
        ("> Trams rock\n>\n> truly\n\nNo they don't", "No they don't"),
        ("Well.\r\n&amp;gt; Trams rock\r\nNo", "Well. No"),
        (">> first\n> second\nthird", "third"),
        ("> all of it quoted", "> all of it quoted"),
        (">50% agree\nand so do I", ">50% agree and so do I"),
        ("trams > cars\nalways", "trams > cars always"),
        (">_<\nugh", ">_< ugh"),
    ],
)
def test_quoted_lines_are_dropped(text, own):
    assert TweetPreprocessor().transform([text]).tolist() == [own]
    kept = TweetPreprocessor(remove_quotes=False, unescape_html=False).transform([text])
    assert kept.tolist() == [" ".join(text.split())]
