import numpy as np
import pytest

from skstance import ZeroShotClassifier


def test_without_labels_no_row_is_encoded_in_fit(zero_shot, posts, encoded):
    zero_shot().fit(posts[0][:1])
    before = len(encoded)
    model = zero_shot().fit(posts[0])
    assert len(encoded) == before
    assert model.classes_.tolist() == ["AGAINST", "FAVOR", "NONE"]
    assert model.label_roles_ == ["against", "favor", "neutral"]


def test_labels_rename_the_answers(zero_shot, posts):
    X = posts[0]
    expected = zero_shot().fit(X).predict_proba(X)
    model = zero_shot(labels={"neutral": 0, "favor": 1, "against": -1}).fit(X)
    assert model.classes_.tolist() == [-1, 0, 1]
    np.testing.assert_allclose(model.predict_proba(X), expected[:, [0, 2, 1]])
    sides = zero_shot(labels={"favor": "yes", "against": "no"}).fit(X)
    np.testing.assert_array_equal(sides.predict(X) == "yes", expected[:, 1] > expected[:, 0])


def test_neutral_weight_multiplies_the_odds(zero_shot, posts):
    plain, weighted = (
        zero_shot(neutral_weight=weight).fit(posts[0]).predict_proba(posts[0]) for weight in (1, 3)
    )
    np.testing.assert_allclose(weighted[:, 2] / weighted[:, 0], 3 * plain[:, 2] / plain[:, 0], 1e-4)


def test_a_tight_penalty_keeps_the_verdicts(zero_shot, posts):
    X, y = posts
    expected = zero_shot().fit(X).predict_proba(X)
    np.testing.assert_allclose(zero_shot(C=1e-6).fit(X, y).predict_proba(X), expected, atol=1e-3)


def test_it_learns_any_classes(zero_shot, posts):
    X = posts[0]
    y = np.array([text.split()[1] for text, _ in X])
    model = zero_shot().fit(X[::2], y[::2])
    assert model.label_roles_ == [None] * 6
    assert model.score(X[1::2], y[1::2]) > 0.5


@pytest.mark.parametrize(
    ("y", "labels", "expected"),
    [
        (["FAVOR", "NONE"], None, ["AGAINST", "FAVOR", "NONE"]),
        (["FAVOR", "NONE"] * 50, None, ["FAVOR", "NONE"]),
        (["FAVOR", "AGAINST"], None, ["AGAINST", "FAVOR"]),
        (["a", "b"], {"favor": "a", "against": "b", "neutral": "c"}, ["a", "b", "c"]),
    ],
)
def test_a_class_that_the_sample_lacks(zero_shot, posts, y, labels, expected):
    assert zero_shot(labels=labels).fit(posts[0][: len(y)], y).classes_.tolist() == expected


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"labels": {"favor": "a"}}, "labels must give"),
        ({"labels": {"favor": "a", "against": "a"}}, "labels must give"),
        ({"labels": {"favor": "AGAINST", "against": "FAVOR"}}, "labels must give"),
        ({"labels": {"favor": "a", "against": "b"}}, "'FAVOR', which is not among labels"),
        (
            {"labels": {"favor": 1, "against": 0}, "label_roles": ["favor"]},
            "label_roles describes y",
        ),
        ({"against_template": "no"}, "template must be"),
    ],
)
def test_bad_parameters_are_named(zero_shot, posts, params, message):
    with pytest.raises(ValueError, match=message):
        zero_shot(**params).fit(*posts)


def test_an_encoder_that_judges_nothing_is_refused(encoder, posts):
    with pytest.raises(ValueError, match="cannot judge hypotheses"):
        ZeroShotClassifier(encoder=encoder, text_encoder=None).fit(posts[0])
