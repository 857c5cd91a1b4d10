import pickle
from zlib import crc32

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from skstance import DistilledClassifier, Unlabeled
from skstance._distilled.shares import find_offsets
from skstance._encoder.loading import load_encoder
from skstance.baselines import NGramClassifier, TransformerClassifier
from skstance.embeddings import DistilledEmbeddings


class Unsure(ClassifierMixin, BaseEstimator):
    """Gives FAVOR 0.7 where a text has "love", and otherwise 0.2."""

    classes_ = np.array(["AGAINST", "FAVOR"], dtype=object)

    def fit(self, X, y):
        return self

    def predict_proba(self, X):
        favor = np.where(X["text"].str.contains("love"), 0.7, 0.2)
        return np.c_[1 - favor, favor]


class Recorder(NGramClassifier):
    def fit(self, X, y, sample_weight=None):
        self.texts_ = X["text"].tolist()
        return super().fit(X, y, sample_weight)


def on_words(classifier):
    return make_pipeline(make_column_transformer((CountVectorizer(), "text")), classifier)


def small(kind=NGramClassifier):
    return kind(n_features=2**12)


@pytest.mark.parametrize("kind", ["toad", "crab", "zero-shot", "transformer", "ngram", "foreign"])
def test_the_student_learns_the_teachers_doubt(toad, crab, zero_shot, baseline, posts, kind):
    student = {
        "toad": toad(
            embeddings=DistilledEmbeddings(), class_weight=None, max_epochs=15, patience=None
        ),
        "crab": crab(text_branch=False, validation_fraction=None, max_epochs=8),
        "zero-shot": zero_shot(class_weight=None, C=1e5),
        "transformer": baseline(TransformerClassifier, max_epochs=4, monitor=None),
        "ngram": small(),
        "foreign": on_words(LogisticRegression(alpha=0.01)),
    }[kind]
    model = DistilledClassifier(Unsure(), student, temperature=1, random_state=0).fit(posts[0])
    favor = model.predict_proba(posts[0])[:, 1]
    loves = np.array(["love" in text for text, _ in posts[0]])
    assert (favor[loves].mean(), favor[~loves].mean()) == pytest.approx((0.7, 0.2), abs=0.12)
    assert model.agreement_ > 0.85


def test_a_student_without_weights_learns_the_verdicts(posts):
    student = on_words(KNeighborsClassifier(1))
    model = DistilledClassifier(Unsure(), student, validation_fraction=None).fit(posts[0])
    assert model.predict([("i love trams", "trams"), ("i hate trams", "trams")]).tolist() == [
        "FAVOR",
        "AGAINST",
    ]
    assert np.isnan(model.agreement_)


@pytest.mark.parametrize(
    ("label_weight", "temperature", "expected"),
    [(0, 1, 0.7), (0.5, 1, 0.35), (1, 1, 0), (0, 0.5, 0.49 / 0.58)],
)
def test_the_mix_that_the_student_is_taught(label_weight, temperature, expected):
    X, y = [("love", "trams"), ("fine", "trams")] * 20, ["AGAINST", "FAVOR"] * 20
    model = DistilledClassifier(
        Unsure(), small(), label_weight=label_weight, temperature=temperature
    ).fit(X, y)
    assert model.predict_proba(X)[0, 1] == pytest.approx(expected, abs=0.02)


def test_agreement_is_measured_on_texts_that_the_student_never_saw(posts):
    X, y = posts
    model = DistilledClassifier(small(), small(Recorder), validation_fraction=0.3, random_state=0)
    model.fit(X[:60], y[:60], X_unlabeled=Unlabeled(X * 2))
    unseen = [row for row in X * 2 if row[0] not in model.student_.texts_]
    # Each row is there twice, and counts once.
    assert 2 * model.n_held_out_ == len(unseen) > 100
    teacher = small().fit(X[:60], y[:60])
    assert model.agreement_ == np.mean(teacher.predict(unseen) == model.predict(unseen))


def test_a_topics_student_also_meets_posts_that_are_off_topic():
    X = [(f"{word} {n}", "boats") for word in ("love", "hate") for n in range(20)]
    X_unlabeled = [(f"love {n}", "trams") for n in range(40)]
    with_them, without = (
        DistilledClassifier(Unsure(), small(Recorder), mismatch_rate=rate).fit(
            X, ["FAVOR"] * 20 + ["AGAINST"] * 20, X_unlabeled=X_unlabeled
        )
        for rate in (0.5, 0)
    )
    added = with_them.student_.texts_[80:]
    assert (len(without.student_.texts_), len(added)) == (80, 20)
    assert any("hate" in text for text in added)


def test_many_unlabeled_rows_are_sampled(posts):
    model = DistilledClassifier(Unsure(), small(Recorder), max_unlabeled=50, topic="trams")
    assert len(model.fit([text for text, _ in posts[0]]).student_.texts_) == 50


def test_only_the_student_is_stored(zero_shot, posts):
    teacher = zero_shot()
    stored = pickle.dumps(DistilledClassifier(teacher, small()).fit(*posts))
    weights = load_encoder(teacher.encoder).weights["embeddings.word_embeddings.weight"]
    assert weights.array.tobytes() in pickle.dumps(teacher.fit(*posts))
    assert weights.array.tobytes() not in stored


def test_a_frozen_teacher_is_not_trained_again(posts):
    X, y = posts
    teacher = FrozenEstimator(small().fit(X, y))
    assert DistilledClassifier(teacher, small(), random_state=0).fit(X).score(X, y) > 0.95
    with pytest.raises(ValueError, match="'pro', which is not among the teacher's classes"):
        DistilledClassifier(teacher, small()).fit(X[:2], ["pro", "con"])


def test_the_student_is_told_the_roles(toad, posts):
    X, y = posts[0], np.unique(posts[1], return_inverse=True)[1]
    roles = ["against", "favor", "neutral"]
    model = DistilledClassifier(small().set_params(label_roles=roles), toad()).fit(X, y)
    assert model.student_.label_roles_ == model.label_roles_ == roles
    assert model.student.label_roles is None


def by_chance(text, topic):
    """Neutral on a third of the posts with "oh", and no student can tell which."""
    if "oh" in text and crc32(text.encode()) % 3 == 0:
        return "NONE"
    return "FAVOR" if "love" in text else "AGAINST"


@pytest.mark.parametrize("kind", ["ngram", "toad", "transformer"])
def test_the_student_keeps_the_teachers_neutral_class(toad, baseline, kind):
    words = np.random.default_rng(0).choice(["love", "hate", "oh", "so", "we", "it"], (4000, 6))
    X = [(" ".join(row), "trams") for row in words]
    student = {
        "ngram": small().set_params(C=0.1),
        "toad": toad(embeddings=DistilledEmbeddings(), class_weight=None, max_epochs=1),
        "transformer": baseline(TransformerClassifier, max_epochs=1, ngram_weight=0.4),
    }[kind]
    wanted = np.mean([by_chance(*row) == "NONE" for row in X[2000:]])

    def neutral_share(**params):
        model = DistilledClassifier(by_chance, student, validation_fraction=0.5, **params)
        return np.mean(model.fit(X[:2000]).student_.predict(X[2000:]) == "NONE")

    assert neutral_share(match_shares=False) < wanted / 2
    assert neutral_share() == pytest.approx(wanted, abs=0.04)


def write_posts(cues, topic, count):
    rng = np.random.default_rng(0)
    return [(f"{cues[at % len(cues)]} {rng.integers(1e6)}", topic) for at in range(count)]


def by_cue(text, topic):
    return {"love": "FAVOR", "hate": "AGAINST"}.get(text.split()[0], "NONE")


def test_a_student_taught_on_posts_found_by_keyword_still_calls_others_neutral():
    X = write_posts(["love drones", "hate drones", "soup"], "drones", 90)
    pool = write_posts(["love trams", "hate trams"], "trams", 600)
    model = DistilledClassifier(by_cue, small().set_params(C=0.3))
    model.fit(X, [by_cue(*row) for row in X], X_unlabeled=pool)
    posts = [("soup", "trams"), ("love trams", "trams"), ("hate trams", "trams")]
    assert model.predict(posts).tolist() == ["NONE", "FAVOR", "AGAINST"]
    assert model.n_asked_ == len(pool)


def test_a_student_taught_on_posts_found_by_keyword_gives_a_side_to_posts_without_it():
    X = write_posts(["love drones", "hate drones", "soup"], "drones", 900)
    pool = write_posts(["love #Trams_Now trams", "hate #Trams_Now trams"], "trams", 600)
    y = [by_cue(*row) for row in X]
    model = DistilledClassifier(by_cue, small(Recorder).set_params(C=0.3))
    model.fit(X, y, X_unlabeled=pool)
    added = model.student_.texts_[len(X) + len(pool) - model.n_held_out_ :]
    cut = [text for text in added if not text.startswith("soup")]
    assert len(cut) == len(added) / 2 > 100
    assert set(cut) <= {text.replace("#Trams_Now trams ", "") for text, _ in pool}
    posts = [("soup 1", "trams"), ("love 1", "trams"), ("hate 1", "trams")]
    assert model.predict(posts).tolist() == ["NONE", "FAVOR", "AGAINST"]


def test_a_neutral_text_is_not_lent_to_a_topic_where_it_has_an_answer():
    # Each takes a side on trams, and none on drones.
    pool = write_posts(["love trams", "hate trams"], "trams", 40)
    X = [(text, "drones") for text, _ in pool] + write_posts(["love", "hate"], "drones", 4)
    y = ["NONE"] * 40 + ["FAVOR", "AGAINST"] * 2
    model = DistilledClassifier(by_cue, small(Recorder)).fit(X, y, X_unlabeled=pool)
    assert len(model.student_.texts_) == len(X) + len(pool)


def test_a_class_that_the_teacher_never_answers_gets_a_finite_offset():
    logits = np.random.default_rng(0).normal(size=(300, 3))
    offsets = find_offsets(logits, np.arange(300) % 2)
    assert np.bincount((logits + offsets).argmax(1), minlength=3) == pytest.approx(
        [150, 150, 0], abs=6
    )
    assert np.abs(offsets).max() < 5
