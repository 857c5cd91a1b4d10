"""A fit depends on its arguments alone, and changes nothing else."""

import gc
import os
import pickle
import random
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_validate
from sklearn.utils.validation import has_fit_parameter
from skorch.callbacks import Callback, EarlyStopping

from skstance import LeaveOneTopicOut
from skstance._encoder.tokenizer import TextTokenizer
from skstance.embeddings import clear_cache

IN_PARALLEL = """
import pickle, sys, numpy
from sklearn.model_selection import cross_val_predict
models, X, y = pickle.load(sys.stdin.buffer)
for model in models:
    options = {"cv": 2, "method": "predict_proba"}
    one, two = (cross_val_predict(model, X, y, n_jobs=n_jobs, **options) for n_jobs in (1, 2))
    numpy.testing.assert_allclose(one, two, atol=1e-5)
"""


def weights_of(model):
    if hasattr(model, "messages_"):
        return {"messages": model.messages_}
    if hasattr(model, "fast_"):
        return weights_of(model.fast_) | {"threshold": model.threshold_}
    model = getattr(model, "student_", model)
    weights = model.module_.state_dict() if hasattr(model, "module_") else {"coef": model.coef_}
    return {name: weight.tolist() for name, weight in weights.items()}


def global_state():
    return (
        random.getstate(),
        str(np.random.get_state()),  # noqa: NPY002
        torch.get_rng_state().tolist(),
        torch.get_num_threads(),
        torch.get_default_dtype(),
        torch.is_grad_enabled(),
        torch.are_deterministic_algorithms_enabled(),
        torch.get_float32_matmul_precision(),
    )


@pytest.mark.needs("probabilities")
def test_the_seed_decides_the_model_and_global_state_is_left_alone(factories, name, rows):
    X, y = rows
    make = factories[name]
    before = global_state()
    clear_cache()
    cold, warm, other = (make(random_state=s).fit(X, y).predict_proba(X) for s in (0, 0, None))
    np.testing.assert_array_equal(cold, warm)
    assert np.allclose(cold, other) != hasattr(make(), "random_state")
    assert global_state() == before


def test_the_callers_no_grad_does_not_stop_training(make, model, rows):
    with torch.no_grad():
        assert weights_of(make().fit(*rows)) == weights_of(model)


def test_two_workers_give_what_one_gives_and_leave_no_files(factories, rows, tmp_path):
    # Each `fit`, and each thing that workers load or compute once.
    names = (
        "toad-head",
        "toad-words",
        "crab-head",
        "zero-shot",
        "distilled",
        "bicond",
        "transformer",
    )
    models = [factories[name]() for name in (*names, "ngram")]
    subprocess.run(
        [sys.executable, "-W", "ignore", "-c", IN_PARALLEL],
        input=pickle.dumps((models, *rows)),
        cwd=tmp_path,
        env=os.environ | dict.fromkeys(["TMPDIR", "JOBLIB_TEMP_FOLDER", "HOME"], str(tmp_path)),
        check=True,
    )
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_a_second_fit_starts_afresh(make, model, rows):
    other = [("so great", "boats"), ("so awful", "boats")], ["pro", "con"]
    refitted = make().fit(*other).fit(*rows)
    assert weights_of(refitted) == weights_of(model)
    assert refitted.topics_ == model.topics_
    assert len(getattr(refitted, "history_", [])) == len(getattr(model, "history_", []))


def test_no_object_passed_in_is_changed(make, rows):
    X, y = pd.DataFrame(rows[0], columns=["text", "topic"]), pd.Series(rows[1])
    X["text"] += " #SoGreat"
    model = make(callbacks=[EarlyStopping("train_loss")], class_weight={"FAVOR": 2})
    arguments = {"sample_weight": np.linspace(0, 2, len(y)), "X_val": X[:40], "y_val": y[:40]}
    arguments = {name: arguments[name] for name in arguments if has_fit_parameter(model, name)}

    def digest():
        return joblib.hash((X.to_dict(), y.to_dict(), str(arguments), model.get_params()))

    before = digest()
    model.fit(X, y, **arguments).predict(X)
    assert digest() == before


@pytest.mark.needs("module")
def test_memory_is_flat_over_ten_fits(make_main, rows):
    def count_tensors():
        return sum(type(item) in (torch.Tensor, torch.nn.Parameter) for item in gc.get_objects())

    model = make_main(max_epochs=1).fit(*rows)
    # Python collects cycles by their count and not their size, so none may hold tensors.
    gc.collect()
    gc.disable()
    try:
        first, before = weakref.ref(model.module_), count_tensors()
        for _ in range(10):
            model.fit(*rows)
        assert first() is None
        assert count_tensors() <= before
    finally:
        gc.enable()


class PressCtrlC(Callback):
    def on_epoch_end(self, net, **kwargs):
        raise KeyboardInterrupt


def press_ctrl_c(*args):
    raise KeyboardInterrupt


@pytest.mark.needs("encoder")
@pytest.mark.parametrize("during", ["reading", "training"])
def test_ctrl_c_raises_and_leaves_no_model(make_main, rows, monkeypatch, during):
    model, before = make_main(callbacks=[PressCtrlC()] * (during == "training")), global_state()
    clear_cache()
    if during == "reading":
        monkeypatch.setattr(TextTokenizer, "tokenize", press_ctrl_c)
    elif not hasattr(model, "callbacks"):
        monkeypatch.setattr(torch.optim.LBFGS, "step", press_ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        model.fit(*rows)
    with pytest.raises(NotFittedError):
        model.predict(rows[0])
    assert global_state() == before


@pytest.mark.needs("epochs")
def test_ctrl_c_in_a_second_fit_leaves_the_first_model_whole(make, model, rows):
    X, y = rows
    interrupted = make().fit(X, y).set_params(callbacks=[PressCtrlC()])
    with pytest.raises(KeyboardInterrupt):
        interrupted.fit(X, y[::-1])
    np.testing.assert_array_equal(interrupted.predict_proba(X), model.predict_proba(X))


def test_threads_predict_at_once(model, posts):
    parts = [posts[0][start::4] for start in range(4)] * 2
    expected = [model.predict_proba(part) for part in parts]
    clear_cache()
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_allclose(list(pool.map(model.predict_proba, parts)), expected, atol=1e-5)


def test_threads_fit_at_once(make_main, rows):
    with ThreadPoolExecutor(2) as pool:
        one, other = pool.map(lambda _: make_main().fit(*rows), range(2))
    assert weights_of(one) == weights_of(other) == weights_of(make_main().fit(*rows))


@settings(max_examples=2)
@given(text=st.text(), label=st.sampled_from(["FAVOR", "AGAINST", "NONE"]))
def test_no_test_row_or_label_reaches_the_weights(make, rows, text, label):
    X, y = np.array(rows[0], dtype=object), np.array(rows[1])
    train, test = next(LeaveOneTopicOut().split(X))
    clear_cache()
    alone = make().fit(X[train], y[train])
    X[test, 0], y[test] = text, label
    alone.predict(X[test])
    (fold,) = cross_validate(make(), X, y, cv=[(train, test)], return_estimator=True)["estimator"]
    assert weights_of(fold) == weights_of(alone)


@pytest.mark.needs("epochs")
def test_validation_labels_reach_no_weight_but_the_temperature(make, rows):
    X, y = rows
    one, other = (
        weights_of(make(monitor=None).fit(X[:80], y[:80], X_val=X[80:], y_val=labels))
        for labels in (y[80:], y[:40])
    )
    assert {name for name in one if one[name] != other[name]} <= {"temperature"}


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_the_count_of_threads_does_not_change_the_model(make, rows, precision):
    before, probabilities = torch.get_num_threads(), []
    try:
        for n_threads in (1, 2):
            torch.set_num_threads(n_threads)
            clear_cache()
            probabilities.append(make(precision=precision).fit(*rows).predict_proba(rows[0]))
    finally:
        torch.set_num_threads(before)
    np.testing.assert_allclose(*probabilities, atol=1e-5)
