"""Any kind of teacher, on a budget."""

import numpy as np
import pytest
from scripted_server import by_cue, say
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline

from skstance import (
    CascadeClassifier,
    DistilledClassifier,
    LLMClassifier,
    TweetPreprocessor,
    ZeroShotClassifier,
)
from skstance._base.answers import measure_margins
from skstance._distilled.members import choose_student
from skstance.baselines import NGramClassifier, TransformerClassifier


def small():
    return NGramClassifier(n_features=2**12)


class Oracle:
    def __init__(self, posts):
        self.label_of, self.asked = (
            {text: label for (text, _), label in zip(*posts, strict=True)},
            [],
        )

    def answer(self, text, topic):
        self.asked.append((text, topic))
        return self.label_of[text]

    def predict(self, X):
        return list(map(self.answer, X["text"], X["topic"], strict=True))


@pytest.mark.parametrize("kind", ["object", "function of a row", "function of a frame", "llm"])
def test_every_kind_of_teacher_keeps_to_the_budget(posts, server, kind):
    (X, y), oracle = posts, Oracle(posts)
    teacher = {
        "object": oracle,
        "function of a row": oracle.answer,
        "function of a frame": oracle.predict,
        "llm": LLMClassifier("teaching", base_url=server.url),
    }[kind]
    model = DistilledClassifier(
        teacher, small(), max_unlabeled=90, label_weight=0.5, mismatch_rate=0.5, random_state=0
    )
    model.fit(X[::7], y[::7], X_unlabeled=X * 2)
    asked = oracle.asked or [(one.row["post"], one.row["topic"]) for one in server.requests]
    assert 80 < len(set(asked)) == len(asked) <= model.n_asked_ <= 90
    assert len(set(asked) - set(X)) > 20
    assert model.score(X, y) > 0.9


def test_by_default_no_request_is_spent_on_labelled_or_mismatched_rows(zero_shot, posts):
    (X, y), oracle = posts, Oracle(posts)
    DistilledClassifier(oracle, zero_shot()).fit(X[:60], y[:60], X_unlabeled=X[60:120])
    assert sorted(oracle.asked) == sorted(X[60:120])


@pytest.mark.parametrize("selection", ["auto", "random"])
def test_a_zero_shot_student_picks_the_rows_that_it_is_least_sure_of(zero_shot, posts, selection):
    X, oracle = posts[0][:200], Oracle(posts)
    model = DistilledClassifier(
        oracle, zero_shot(), max_unlabeled=40, selection=selection, random_state=0
    )
    model.fit(X)
    least_sure = np.argsort(measure_margins(zero_shot().fit(X).predict_proba(X)))[:10]
    assert (set(oracle.asked) >= {X[at] for at in least_sure}) == (selection == "auto")
    assert len(set(oracle.asked)) == len(oracle.asked) == model.n_asked_ == 40
    assert model.predict([("love it", "a topic that was not taught")]).shape == (1,)


def test_agreement_is_measured_on_a_random_draw_while_other_rows_are_picked(zero_shot, posts):
    models = [
        DistilledClassifier(
            Oracle(posts),
            zero_shot(),
            max_unlabeled=100,
            validation_fraction=0.4,
            selection=one,
            random_state=0,
        ).fit(posts[0])
        for one in ("auto", "random")
    ]
    picking, drawing = (set(model.teacher.asked) for model in models)
    assert [(model.n_asked_, model.n_held_out_) for model in models] == [(100, 40)] * 2
    assert 40 <= len(picking & drawing) < 80


def test_crab_learns_from_an_llm(crab, posts, server):
    teacher = LLMClassifier("teaching crab", base_url=server.url)
    model = DistilledClassifier(teacher, crab(), max_unlabeled=150, random_state=0).fit(posts[0])
    assert model.score(*posts) > 0.8
    assert teacher.get_usage().requests == len(server.requests) <= 150


def test_rows_with_no_answer_are_left_out_and_counted(posts, server):
    server.script = lambda r: say("No.") if r.row["post"] == "oh love trams" else by_cue(r)
    oracle = Oracle(posts)
    oracle.label_of["oh love trams"] = None
    for teacher in (oracle, LLMClassifier("refusing teacher", base_url=server.url)):
        with pytest.warns(UserWarning, match="no answer on 1 of 120 rows"):
            model = DistilledClassifier(teacher, small(), mismatch_rate=0).fit(posts[0][-120:])
        assert model.classes_.tolist() == ["AGAINST", "FAVOR", "NONE"]


@pytest.mark.parametrize(
    ("teacher", "message"),
    [
        (lambda text, topic: None, "no answer on 9 of 9 rows"),
        (lambda text: "FAVOR", "one label for each of 9 rows"),
        (lambda X: ["FAVOR", "NONE", "I cannot help"] * 3, "'I cannot help', which is no stance"),
    ],
)
def test_what_is_no_label_never_becomes_a_class(teacher, message):
    with pytest.raises(ValueError, match=message):
        DistilledClassifier(teacher, small(), topic="trams").fit([f"post {n}" for n in range(9)])


def test_a_few_answers_that_are_all_alike_keep_every_class(zero_shot, posts):
    model = DistilledClassifier(lambda text, topic: "NONE", zero_shot(), max_unlabeled=8)
    assert model.fit(posts[0]).classes_.tolist() == ["AGAINST", "FAVOR", "NONE"]


def test_a_budget_beyond_the_teachers_cap_is_refused_before_any_request(zero_shot, posts, server):
    teacher = LLMClassifier("capped teacher", base_url=server.url, max_requests=50)
    with pytest.raises(ValueError, match=r"100 rows, .* max_requests=50. Lower max_unlabeled"):
        DistilledClassifier(teacher, zero_shot(), max_unlabeled=100).fit(posts[0])
    assert not server.requests


def test_only_a_local_teacher_gets_the_small_student():
    llm, local = LLMClassifier("any", base_url="http://localhost/v1"), ZeroShotClassifier()
    for teacher in (local, make_pipeline(TweetPreprocessor(), FrozenEstimator(local))):
        assert type(choose_student(teacher)) is TransformerClassifier
    for teacher in (llm, len, small(), CascadeClassifier(local, llm)):
        assert type(choose_student(teacher)) is ZeroShotClassifier


def test_a_refit_asks_about_the_same_rows_in_any_order(posts):
    asked = [
        set(
            DistilledClassifier(
                Oracle(posts), small(), max_unlabeled=50, mismatch_rate=0, random_state=seed
            )
            .fit(X)
            .teacher.asked
        )
        for X, seed in [(posts[0], None), (posts[0][::-1], None), (posts[0], 1)]
    ]
    assert asked[0] == asked[1] != asked[2]
