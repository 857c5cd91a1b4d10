import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.optimize import linear_sum_assignment
from scipy.special import softmax

from skstance._language.corpus import load_corpus
from skstance._stance_head import fitting
from skstance._stance_head.head import HeadShape, StanceHead
from skstance.datasets import load_sample


def match_roles(names, logits, targets):
    head = StanceHead(HeadShape(1, len(names)))
    roles = [name.lower() if name == "FAVOR" else None for name in names]
    roles = head.assign_classes(np.array(names), roles, torch.tensor(logits), targets)
    return roles, head.role_of_class.numpy()


def test_roles_are_matched_only_where_the_evidence_is_clear():
    targets = np.eye(3)[[0, 1, 2] * 5]
    logits = 2 * targets[:, [2, 0, 1]]
    assert match_roles(list("abc"), logits, targets)[0] == ["against", "neutral", "favor"]
    roles, matrix = match_roles(list("abc"), 0.05 * logits, targets)
    assert roles == [None] * 3
    assert matrix[0].argmax() == 2
    assert matrix[0, 2] < 0.5
    assert match_roles(["FAVOR", "b", "c"], logits, targets)[0][0] == "favor"


def test_classes_that_have_nothing_to_do_with_the_verdicts_get_no_role():
    rng = np.random.default_rng(0)
    targets, logits = np.eye(2)[rng.integers(2, size=400)], 3 * rng.normal(size=(400, 3))
    roles, matrix = match_roles(["long", "short"], logits, targets)
    assert roles == [None, None]
    assert matrix.max() < 0.01


def test_a_head_is_fitted_once_for_each_wording(zero_shot, posts, encoded, tmp_path, monkeypatch):
    calls, fit = [], fitting.fit_head
    monkeypatch.setattr(fitting, "fit_head", lambda *given: calls.append(1) or fit(*given))
    for template in ("so {topic}", "so {topic}", "oh {topic}"):
        zero_shot(template=template, memory=tmp_path).fit(posts[0])
    fitting.cache.clear_rows()
    zero_shot(template="so {topic}", memory=tmp_path).fit(posts[0])
    assert len(calls) == 2


@pytest.mark.parametrize("name", ["toad", "crab"])
def test_an_untrained_network_answers_as_the_head_and_its_correction_do(
    request, zero_shot, posts, name
):
    X = posts[0][::7]
    shared = {key: getattr(zero_shot(), key) for key in ("encoder", "text_encoder", "template")}
    expected = zero_shot(against_template="auto").fit(X).predict_proba(X)
    # Labels that agree with the head, but for one row of each class in each topic.
    y, topics = expected.argmax(1), np.array(X)[:, 1]
    for topic in set(topics):
        at = np.flatnonzero(topics == topic)
        y[at[linear_sum_assignment(expected[at].T, maximize=True)[1]]] = range(3)
    y = np.array(["AGAINST", "FAVOR", "NONE"])[y]
    # CRAB fits its linear head and each topic's class shares before any step.
    even = {"prefit_head": False, "class_weight": "topic_balanced"}
    options = even if name == "crab" else {"class_weight": None}
    model = request.getfixturevalue(name)(learning_rate=1e-9, **shared, **options).fit(X, y)
    assert np.ptp(expected, axis=0).min() > 0.1
    corrected = zero_shot(against_template="auto", C=1, class_weight=options["class_weight"])
    share = len(X) / (len(X) + 200) / (2 if name == "toad" else 1)
    logits = share * np.log(expected) + (1 - share) * corrected.fit(X, y).decision_function(X)
    expected = softmax(logits, axis=1)
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=0.06)
    model.set_params(stance_head=False).fit(X, y)
    assert np.abs(model.predict_proba(X) - expected).max() > 0.1


def test_the_corpus_keeps_clear_of_all_that_is_tested_on():
    corpus = load_corpus(is_english=False)
    subjects = (
        r"covid|pandemic|vaccin|lockdown|climate change|abortion|feminis|atheis|trump\b|clinton"
    )
    assert not [one for one in corpus["text"] + corpus["topic"] if re.search(subjects, one, re.I)]
    held_out = Path(__file__).parents[2].glob("examples/benchmarks/neutral_posts*.csv")
    tested = pd.concat([*map(pd.read_csv, held_out), load_sample().frame])
    assert len(tested) > 450
    assert not set(tested["text"]) & set(corpus["text"])
    assert set(corpus["stance"]) == {"FAVOR", "AGAINST", "NONE"}


def test_toad_overrules_a_head_that_the_labels_contradict(toad, zero_shot, posts):
    X, shared = posts[0], {key: getattr(zero_shot(), key) for key in ("encoder", "template")}
    verdicts = zero_shot(against_template="auto").fit(X).predict_proba(X)
    y = np.array(["AGAINST", "FAVOR", "NONE"])[verdicts.argmin(1)]
    model = toad(learning_rate=1e-9, **shared).fit(X, y)
    found = model.predict_proba(X)
    without = toad(learning_rate=1e-9, stance_head=False, **shared).fit(X, y).predict_proba(X)
    assert np.abs(found - without).max() < 0.01
    # Without the network's random start, only what is left of the head moves the answers.
    for weight in model.module_.output_weights:
        weight.data.zero_()
    found = model.predict_proba(X)
    assert np.ptp(found, axis=0).max() < 0.01 < np.ptp(verdicts, axis=0).min()


@pytest.mark.parametrize("name", ["toad", "crab"])
def test_a_side_that_a_few_labels_lack_is_kept(request, zero_shot, posts, name):
    X, y = zip(*[row for row in zip(*posts, strict=True) if row[1] != "FAVOR"][:16], strict=True)
    make = request.getfixturevalue(name)
    model = make(encoder=zero_shot().encoder).fit(X, y)
    assert model.classes_.tolist() == ["AGAINST", "FAVOR", "NONE"]
    assert make().fit(X, y).classes_.tolist() == ["AGAINST", "NONE"]


@pytest.mark.parametrize("prefit_head", [True, False])
def test_crab_overrules_a_head_that_the_labels_contradict(crab, zero_shot, posts, prefit_head):
    X, shared = posts[0], {key: getattr(zero_shot(), key) for key in ("encoder", "template")}
    verdicts = zero_shot(against_template="auto").fit(X).predict_proba(X)
    y = np.array(["AGAINST", "FAVOR", "NONE"])[verdicts.argmin(1)]
    model = crab(prefit_head=prefit_head, **shared).fit(X, y)
    assert model.module_.head.role_of_class.max() < 0.1


@pytest.mark.parametrize("name", ["toad", "crab"])
def test_with_a_few_labels_a_network_answers_as_zero_shot_does(request, zero_shot, posts, name):
    X = posts[0][::11]
    shared = {key: getattr(zero_shot(), key) for key in ("encoder", "text_encoder", "template")}
    reference = zero_shot(against_template="auto", C=1)
    unlabeled = reference.fit(X).predict_proba(posts[0])
    # Labels that the head mostly has right, since others would overrule it.
    y = reference.classes_[(unlabeled / unlabeled.mean(0))[::11].argmax(1)]
    labeled = reference.fit(X, y).predict_proba(posts[0])
    found = request.getfixturevalue(name)(**shared).fit(X, y).predict_proba(posts[0])
    assert np.abs(found - labeled).mean() < np.abs(unlabeled - labeled).mean() / 4
