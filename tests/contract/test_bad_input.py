import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from skstance import LeaveOneTopicOut

ODD_TEXTS = [
    "",
    " \n\t",
    "https://example.org/a",
    "😀🇪🇸",
    "電車が好き",
    "أحب الترام",
    "\x00\u200b\ud83d",
    "{} {text} {topic} {0.__class__} %s",
    "[SEP] [CLS] </s> <mask>",
]


def test_odd_texts_and_topics_work(make, rows):
    topics = ["trams", "{topic} {text}", "[SEP]", "😀", "電車"]
    X = [(text, topic) for text in ODD_TEXTS for topic in topics]
    model = make().fit(X + rows[0][:5], rows[1][:50])
    np.testing.assert_allclose(model.predict_proba(X).sum(1), 1)


@pytest.mark.needs("learning")
def test_texts_that_are_all_empty_work(make_main):
    X = [("", "trams")] * 10
    model = make_main(max_epochs=10).fit(X, ["FAVOR", "AGAINST"] * 5)
    np.testing.assert_allclose(model.predict_proba(X), 0.5, atol=0.2)


def test_ten_rows_and_a_class_of_one_work(make, rows):
    X = rows[0][:10]
    model = make().fit(X, ["FAVOR"] * 5 + ["AGAINST"] * 4 + ["NONE"])
    assert model.classes_.tolist() == ["AGAINST", "FAVOR", "NONE"]
    np.testing.assert_allclose(model.predict_proba(X).sum(1), 1)


@pytest.mark.filterwarnings("ignore:.*not read")
def test_a_huge_text_is_cut_and_its_topic_is_not(make_main, rows):
    start = "i love it " * 100_000
    huge = start + "hate " * 2_000_000
    model = make_main().fit([*rows[0], (huge, "trams")], [*rows[1], "FAVOR"])
    cut, short, other = model.predict_proba([(huge, "trams"), (start, "trams"), (huge, "drones")])
    np.testing.assert_allclose(cut, short, atol=1e-6)
    assert not np.allclose(cut, other, rtol=1e-5, atol=0)


def with_row_7(values, value):
    return [*values[:7], value, *values[8:]]


def as_frame(pairs):
    return pd.DataFrame(pairs, columns=["text", "topic"])


def swap(pairs):
    return [(topic, f"{text}, as I have said many times") for text, topic in pairs]


BAD_X = {
    "Row 7 .* as its text.* Fill in or drop": lambda X: with_row_7(X, (None, "trams")),
    "Row 7 .* as its topic.* Fill in or drop": lambda X: as_frame(with_row_7(X, ("oh", np.nan))),
    "Row 7 .* blank topic.* Fill it in": lambda X: with_row_7(X, ("oh", " ")),
    "no topics.* topic=": lambda X: [text for text, _ in X],
    r"\(topic, text\) rows.* text first": swap,
    r"\(topic, text\) rows.* named 'text'": lambda X: as_frame(swap(X)),
}


@pytest.mark.parametrize(("message", "spoil"), BAD_X.items())
def test_bad_rows_are_named(make, model, rows, message, spoil):
    X, y = rows
    with pytest.raises(ValueError, match=message):
        make().fit(spoil(X), y)
    with pytest.raises(ValueError, match=message):
        model.predict(spoil(X))


def test_one_swapped_row_is_told_by_the_training_topics(model):
    with pytest.raises(ValueError, match="'trams' is a training topic"):
        model.predict([("trams", "we really love them")])
    assert model.predict([("trams", "trams"), ("trams", "drones")]).shape == (2,)


@pytest.mark.parametrize(
    ("message", "spoil"),
    [
        ("Row 7 of y has no label.* Drop the row", lambda y: with_row_7(y, None)),
        ("Row 7 of y has no label", lambda y: pd.Series(with_row_7(y, None), dtype="category")),
        ("differ only in case or spaces.* one way", lambda y: with_row_7(y, "favor ")),
        ("at least two classes.* Add rows", lambda y: ["FAVOR"] * len(y)),
        ("119 labels for 120 rows", lambda y: y[1:]),
    ],
)
def test_bad_labels_are_named(make_main, rows, message, spoil):
    with pytest.raises(ValueError, match=message):
        make_main().fit(rows[0], spoil(rows[1]))


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"encoder": "no/such/folder"}, "Could not load the encoder 'no/such/folder'. Give"),
        ({"device": "tpu"}, "device='tpu' is not available.* Use 'auto'"),
        ({"device": "cuda:99"}, "device='cuda:99' is not available"),
        ({"precision": "half"}, "'precision' parameter.* must be"),
    ],
)
@pytest.mark.needs("encoder")
def test_bad_parameters_are_named(make_main, rows, params, message):
    with pytest.raises((OSError, ValueError), match=message):
        make_main(**params).fit(*rows)


@pytest.mark.needs("epochs")
def test_a_loss_that_is_not_finite_is_named(make_main, rows):
    with pytest.raises(ValueError, match=r"loss became .* Lower learning_rate"):
        make_main(learning_rate=3e38).fit(*rows)


def test_topics_that_differ_in_case_or_spaces_are_one(make, model, rows):
    X = [(text, f" {topic.upper()}" if n % 2 else topic) for n, (text, topic) in enumerate(rows[0])]
    assert len(make().fit(X, rows[1]).topics_) == len(model.topics_) == 3
    assert LeaveOneTopicOut().get_n_splits(X) == 3


def test_indexes_in_another_order_are_refused(make_main, rows):
    X, y = as_frame(rows[0]), pd.Series(rows[1])
    with pytest.raises(ValueError, match="X and y have the same index in a different order"):
        make_main().fit(X, y[::-1])


def test_neutral_counts_as_none_in_the_score(model, rows):
    y = model.predict(rows[0])
    assert model.score(rows[0], np.where(y == "NONE", "Neutral", y)) == 1
    with pytest.raises(ValueError, match="same names"):
        model.score(rows[0], ["yay", "nay"] * 60)


@pytest.mark.filterwarnings("error::UserWarning")
def test_four_classes_work(make_main, rows):
    names = {"FAVOR": "support", "AGAINST": "deny", "NONE": "comment"}
    y = ["query" if "maybe" in X[0] else names[one] for X, one in zip(*rows, strict=True)]
    model = make_main().fit(rows[0], y)
    assert model.label_roles_ == ["neutral", "against", "other", "favor"]
    assert model.predict_proba(rows[0]).shape == (120, 4)


def test_an_arrow_table_is_a_frame(model, rows):
    table = pa.Table.from_pandas(as_frame(rows[0]).assign(likes=1))
    np.testing.assert_array_equal(model.predict_proba(table), model.predict_proba(rows[0]))
