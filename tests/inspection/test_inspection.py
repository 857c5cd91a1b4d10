import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from scipy.spatial.distance import jensenshannon
from scipy.special import softmax
from sklearn.pipeline import make_pipeline

from skstance import TweetPreprocessor, inspection
from skstance._input.rows import Rows
from skstance.embeddings import DistilledEmbeddings, WordVectors

FORMULA = r"$\nonsense{$"


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def test_divergence_in_both_vocabularies():
    X = [("a a b", "one"), ("c", " One"), ("a b b d", "two"), ("e", "zed")]
    both = inspection.topic_divergence(X, preprocessor=None)
    row = inspection.topic_divergence(X, preprocessor=None, vocabulary="row")
    for found, p, q in [
        (both.loc["one", "two"], [2, 1, 1, 0], [1, 2, 0, 1]),
        (both.loc["two", "one"], [2, 1, 1, 0], [1, 2, 0, 1]),
        (row.loc["one", "two"], [2, 1, 1], [1, 2, 0]),
        (row.loc["two", "one"], [1, 2, 1], [2, 1, 0]),
    ]:
        assert found == pytest.approx(jensenshannon(p, q, base=2) ** 2)
    assert both.loc["zed"].tolist() == row.loc["zed"].tolist() == pytest.approx([1, 1, 0])


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([("a", f"topic {n}") for n in range(101)], "100 at most"),
        ([("the", "trams")], "have no words"),
    ],
)
def test_divergence_refuses(X, message):
    with pytest.raises(ValueError, match=message):
        inspection.topic_divergence(X)


def test_leakage_tells_topical_vectors_from_noise(posts, fitted):
    X = posts[0]
    topical = pd.get_dummies([topic for _, topic in X]).to_numpy(float)
    noise = np.random.default_rng(0).normal(size=topical.shape)
    assert inspection.topic_leakage(topical, X).completeness == pytest.approx(1)
    assert inspection.topic_leakage(noise, X).homogeneity < 0.1
    of_vectors = inspection.topic_leakage(fitted.get_representations(X), X)
    assert inspection.topic_leakage(fitted, X).homogeneity == of_vectors.homogeneity
    with pytest.raises(ValueError, match="two topics or more"):
        inspection.topic_leakage(fitted, X[:6])


def test_attention_sums_each_words_tokens(toad, posts):
    model = toad(text_template='oh "{text}" well').fit(*posts)
    text = "i love abc so"
    (tokens,) = model._run(Rows([text], ["trams"]), "attention")
    attention = inspection.word_attention(make_pipeline(TweetPreprocessor(), model), text, "trams")
    assert attention.index.tolist() == text.split()
    np.testing.assert_allclose(
        attention, [tokens[3], tokens[4], tokens[5:8].sum(), tokens[8]], 1e-5
    )


def test_attention_ends_where_the_text_is_cut(toad, posts):
    model = toad(template="{topic}", max_length=10, max_windows=1).fit(*posts)
    (tokens,) = model._run(Rows(["i " * 20], ["trams"]), "attention")
    np.testing.assert_allclose(inspection.word_attention(model, "i " * 20, "trams"), tokens[1:-1])


@pytest.mark.parametrize("kind", ["distilled", "words"])
def test_static_attention_is_all_on_the_words(toad, posts, tmp_path, kind):
    (path := tmp_path / "vectors.txt").write_text("love 1 0\nhate 0 1")
    embeddings = DistilledEmbeddings() if kind == "distilled" else WordVectors(path)
    model = toad(embeddings=embeddings, topic="trams").fit(*posts)
    attention = inspection.word_attention(model, "we love, love xyz")
    assert attention.index.tolist() == ["we", "love,", "love", "xyz"]
    assert attention.sum() == pytest.approx(1)
    assert inspection.word_attention(model, "").empty


def test_effects_give_the_models_probabilities(crab, fitted, posts):
    model = crab().fit(*posts)
    effects = inspection.causal_effects(model, *posts[0][0])
    np.testing.assert_allclose(
        softmax(effects["indirect"]), model.predict_proba(posts[0][:1])[0], 1e-4
    )
    display = inspection.EffectsDisplay.from_estimator(model, *posts[0][0])
    heights = [bar.get_height() for bar in display.ax_.containers[2]]
    np.testing.assert_allclose(heights, softmax(effects["indirect"]))
    with pytest.raises(TypeError, match="must be a CRABClassifier"):
        inspection.causal_effects(fitted, *posts[0][0])


def test_users_words_are_drawn_as_text(fitted, posts):
    X = [(text, FORMULA if topic == "trams" else topic) for text, topic in posts[0]]
    effects = pd.DataFrame(1.0, [FORMULA, "b"], ["total", "direct", "indirect"])
    _, ax = pyplot.subplots()
    displays = [
        inspection.TopicDivergenceDisplay.from_data(X, ax=ax),
        inspection.TopicLeakageDisplay.from_estimator(fitted, X),
        inspection.AttentionDisplay.from_estimator(fitted, f"love {FORMULA} \ud83d", "trams"),
        inspection.EffectsDisplay(effects).plot(),
    ]
    assert displays[0].ax_ is ax
    for display in displays:
        display.figure_.canvas.draw()
        labels = display.ax_.get_xticklabels() + display.ax_.get_yticklabels()
        assert FORMULA in [label.get_text() for label in labels]
