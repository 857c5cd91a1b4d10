from itertools import chain
from string import ascii_lowercase

import numpy as np
import pandas as pd
import pytest

from skstance import DistilledClassifier
from skstance.baselines import NGramClassifier
from skstance.embeddings import DistilledEmbeddings
from skstance.presets import crab_paper, minilm_student, toad_paper, toad_small
from skstance.robustness import robustness_report


@pytest.mark.parametrize("settings", ["FM", "feminist movement"])
def test_table_8_by_code_or_name(settings):
    model = toad_paper(settings=settings, gamma=3)
    sizes = model.hidden_size, model.stance_hidden_size, model.discriminator_hidden_size
    assert (sizes, model.identity_weight, model.gamma) == ((113, 201, 140), 10, 3)


def test_unknown_settings_are_refused():
    with pytest.raises(ValueError, match="settings must name"):
        toad_paper(settings="trams")


def test_the_papers_adversary_starts_after_fifty_epochs(tmp_path, posts):
    path = tmp_path / "glove.txt"
    path.write_text("love 1 0\ngreat 1 0\nhate -1 0\nawful -1 0\ntrams 0 1\ndrones 0 -1\n")
    X, y = posts
    model = toad_paper(vectors=path, max_epochs=52, hidden_size=8, random_state=0).fit(X, y)
    assert [rho > 0 for rho in model.history_[:, "rho"]] == [False] * 50 + [True] * 2
    assert model.best_epoch_ > 50
    assert "confusion_loss" not in model.history_[-1]
    assert model.score(X, y) > 0.9


@pytest.mark.filterwarnings("error:.*knows only English")
def test_the_papers_model_takes_vectors_of_another_language(tmp_path):
    (path := tmp_path / "glove.txt").write_text("amo 1 0\nodio -1 0\ntrenes 0 1\n")
    X, y = [("amo trenes", "trenes"), ("odio trenes", "trenes")] * 10, ["FAVOR", "AGAINST"] * 10
    model = toad_paper(path, language="es", max_epochs=30, hidden_size=8, random_state=0)
    assert model.set_params(adversary=None).fit(X, y).score(X, y) == 1


@pytest.fixture(scope="module")
def fit_briefly(tmp_path_factory):
    """Fit toad_paper on posts whose words tell the topic, and one of them the stance."""
    rng, stances = np.random.default_rng(0), {"love": "FAVOR", "hate": "AGAINST"}
    own = {topic: [topic + letter for letter in ascii_lowercase[:20]] for topic in "xyz"}
    words = [*stances, *own, *chain(*own.values())]
    vectors = rng.normal(0, 0.6, (len(words), 16)).round(3)
    lines = (" ".join([word, *map(str, row)]) for word, row in zip(words, vectors, strict=True))
    (path := tmp_path_factory.mktemp("vectors") / "glove.txt").write_text("\n".join(lines))
    rows = [(cue, topic) for cue in stances for topic in own] * 60
    X = [(" ".join(rng.permutation([cue, t, *rng.choice(own[t], 3)])), t) for cue, t in rows]
    y = [stances[cue] for cue, _ in rows]

    def fit(**params):
        # A higher rate makes up for having a thirtieth of the paper's steps.
        short = {"warmup_epochs": 5, "max_epochs": 60, "learning_rate": 0.003, "monitor": None}
        options = short | {"hidden_size": 32, "language": "en", "preprocessor": None} | params
        return toad_paper(path, random_state=0, **options).fit(X, y), X, y

    return fit


def test_gradient_reversal_lowers_the_leakage_while_the_stance_loss_stays_down(fit_briefly):
    def measure_leakage(model, X):
        """Return the share of the representation's variance that lies between topics."""
        vectors = pd.DataFrame(model.get_representations(X))
        means = vectors.groupby(np.array(X)[:, 1]).transform("mean")
        return means.var().sum() / vectors.var().sum()

    # So few steps cannot settle the swings of the full strength.
    opposed, X, y = fit_briefly(adversary_weight=0.2)
    assert measure_leakage(opposed, X) < 0.6 * measure_leakage(fit_briefly(adversary=None)[0], X)
    assert max(opposed.history_[15:, "stance_loss"]) < 0.3
    assert opposed.score(X, y) > 0.95


def test_the_papers_adversary_diverges_with_a_whole_matrix_and_not_with_the_preset(fit_briefly):
    (mended, X, y), (whole, *_) = (
        fit_briefly(max_epochs=30, learning_rate=0.005, **change)
        for change in ({}, {"transformation": True})
    )
    peaks = [max(model.history_[:, "discriminator_loss"]) for model in (mended, whole)]
    assert peaks[0] < 5 < peaks[1]
    assert mended.score(X, y) > 0.95


def test_the_papers_preprocessing():
    tweet = "@bob I do NOT want #MoreRoads, ever! 😡 https://t.co/x"
    assert toad_paper().preprocessor.transform([tweet])[0] == "want roads ever"


def test_toad_small_takes_any_encoder(encoder, posts):
    model = toad_small(encoder=encoder, random_state=0).fit(*posts)
    assert isinstance(model.embeddings_, DistilledEmbeddings)
    assert model.score(*posts) > 0.9


def test_crab_paper_trains_one_whole_encoder_for_both_branches(encoder, posts):
    model = crab_paper(encoder=encoder, learning_rate=1e-3, random_state=0).fit(*posts)
    assert model.module_.top.config.is_whole
    assert model.module_.config.text_size is None
    assert {"tmt_loss", "stt_loss", "kl_loss"} <= set(model.history_[-1])
    assert model.score(*posts) > 0.9


def test_small_models_refuse_topics_that_they_were_not_taught(encoder, posts):
    X, y = posts
    new, options = [("i love soup", "soup")], {"encoder": encoder, "max_epochs": 1}
    models = [
        toad_small(**options).fit(X, y, X_unlabeled=new),
        minilm_student(**options).fit(X, y),
        DistilledClassifier(NGramClassifier(n_features=2**10), toad_small(**options)).fit(X, y),
    ]
    for model in models:
        assert model.predict([("oh", "TRAMS")]).shape == (1,)
        with pytest.raises(ValueError, match=r"not taught the topic 'soup'.*unseen_topics="):
            model.predict(X * 12 + new)
        assert robustness_report(model, X, y).loc["Target Negated", "support"] == len(X)
        assert model.set_params(unseen_topics="answer").predict(new).shape == (1,)
