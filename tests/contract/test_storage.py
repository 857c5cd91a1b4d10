import json
import os
import pickle
import re
import shutil
import subprocess
import sys
from copy import copy
from inspect import signature
from io import BytesIO
from pathlib import Path

import joblib
import numpy as np
import pytest
from sklearn.base import is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skstance import (
    LeaveOneTopicOut,
    STTLabeler,
    TMTLabeler,
    TweetPreprocessor,
    Unlabeled,
    _storage,
)
from skstance._encoder.loading import load_encoder
from skstance.metrics import f_avg, f_avg_scorer
from skstance.presets import toad_search_refit, toad_search_scorer

STORED = Path(__file__).parents[1] / "stored"
COMMITTED = sorted(STORED.glob("*/*.joblib"))
# Empties every rule and constant that a fit takes from the code.
WITHOUT_CONSTANTS = """
import sys, joblib, numpy
from skstance._crab.module import GAINS
from skstance._language import instructions
from skstance._language.mentions import MENTION_RULE
from skstance._toad import classifier, module
from skstance._base.context import CONTEXT_RULE
from skstance._base.windows import JOINING
from skstance._language.questions import QUESTION_RULE
from skstance._stance_head import fitting
from skstance._stance_head.correction import GAINS as MORE_GAINS
del fitting._USUAL_ADJUSTMENT, fitting._read_shipped, fitting.load_corpus
others = GAINS, MORE_GAINS, JOINING, CONTEXT_RULE, QUESTION_RULE
for rule in (*others, MENTION_RULE.claims, MENTION_RULE.cleaner, MENTION_RULE):
    vars(rule).clear()
del classifier.SHORTCUT_GAIN, module.SHORTCUT_GAIN
del instructions.TASK, instructions.REMINDER
for path in sys.argv[2:]:
    model, X, y, expected = joblib.load(path)
    if hasattr(model, "base_url"):
        model.base_url = sys.argv[1]
    if hasattr(model, "predict_proba"):
        numpy.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-3, err_msg=path)
    elif "stt" not in path:
        assert numpy.asarray(model.transform(X)).tolist() == expected
"""
PREDICT = """
import joblib, numpy, socket
socket.socket.connect = None
for path, options in [("plain", {}), ("plain", {"mmap_mode": "r"}), ("compressed", {})]:
    models, X, expected = joblib.load(path, **options)
    numpy.testing.assert_array_equal([model.predict_proba(X) for model in models], expected)
"""


def fit(estimator, X, y):
    return estimator.fit(y) if isinstance(estimator, STTLabeler) else estimator.fit(X, y)


def answer(estimator, X, y):
    if is_classifier(estimator):
        return estimator.predict_proba(X).tolist()
    return np.asarray(estimator.transform(y if isinstance(estimator, STTLabeler) else X)).tolist()


def dump(value):
    joblib.dump(value, buffer := BytesIO())
    return buffer.getvalue()


def test_models_predict_in_a_new_process_with_nothing_else(factories, rows, make_encoder, tmp_path):
    X, y = rows
    folder = make_encoder(tmp_path / "encoder", seed=5, verdicts=["entailment", "no"])
    local = [make for name, make in factories.items() if name != "llm"]
    models = [make(encoder=folder) for make in local if is_classifier(make())]
    models += [
        make_pipeline(TMTLabeler(), TweetPreprocessor(), factories["crab"](encoder=folder)),
        GridSearchCV(factories["toad"](encoder=folder), {"dropout": [0.1]}, cv=2),
    ]
    stored = models, X, [model.fit(X, y).predict_proba(X) for model in models]
    joblib.dump(stored, tmp_path / "plain")
    joblib.dump(stored, tmp_path / "compressed", compress=3)
    shutil.rmtree(folder)
    bare = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "none"), "CUDA_VISIBLE_DEVICES": ""}
    subprocess.run(
        [sys.executable, "-W", "error::UserWarning", "-c", PREDICT],
        cwd=tmp_path,
        env=os.environ | bare,
        check=True,
    )


@pytest.mark.needs("module")
def test_a_model_whose_gpu_is_gone_predicts_on_the_cpu(model, rows):
    moved = pickle.loads(pickle.dumps(copy(model).set_params(device="cuda:99")))
    with pytest.warns(UserWarning, match="using the CPU"):
        np.testing.assert_array_equal(moved.predict_proba(rows[0]), model.predict_proba(rows[0]))


def test_a_pickle_holds_plain_data_and_no_training_text(estimator, rows):
    stored, names = pickle.dumps(fit(estimator, *rows)), set()

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            if module.partition(".")[0] != "numpy":
                names.add(f"{module}.{name}")
            return super().find_class(module, name)

    assert answer(Recorder(BytesIO(stored)).load(), *rows) == answer(estimator, *rows)
    assert names == {"skstance._storage.check_format"}
    assert stored.count(b"skstance._") == 1
    assert not any(text.encode() in stored for text, _ in rows[0])


def test_the_tools_of_a_search_are_stored_by_their_public_names():
    tools = (
        LeaveOneTopicOut(3),
        Unlabeled(["a"]),
        f_avg_scorer,
        toad_search_scorer,
        toad_search_refit,
    )
    stored = pickle.dumps(tools, protocol=2)
    assert set(re.findall(rb"skstance[\w.]*\._\w+", stored)) == {b"skstance._storage"}
    splitter, unlabeled, *_ = pickle.loads(stored)
    assert (splitter.n_splits, unlabeled.rows) == (3, ["a"])


def test_format_1_would_refuse_this_format_before_it_reads_on(monkeypatch):
    stored = pickle.dumps(TweetPreprocessor(), protocol=2)
    monkeypatch.setattr(_storage, "FORMAT_VERSION", 1)
    with pytest.raises(ValueError, match="stored in format 2"):
        pickle.loads(stored[: stored.index(b"skstance:Tweet")])


def test_a_pickle_grows_with_neither_training_rows_nor_predictions(make, model, posts):
    larger = make().fit(*posts)
    larger.predict(posts[0])
    assert len(dump(larger)) == pytest.approx(len(dump(model)), abs=500)


@pytest.mark.parametrize("through_workers", [False, True])
def test_a_shared_encoder_is_stored_once(toad, crab, encoder, rows, through_workers):
    models = [CalibratedClassifierCV(toad(), cv=2), crab(), crab(trainable_layers=0)]
    models = [model.fit(*rows) for model in models]
    if through_workers:
        models = [pickle.loads(pickle.dumps(model)) for model in models]
    stored, shared = dump(models), load_encoder(encoder)
    assert stored.count(shared.weights["embeddings.word_embeddings.weight"].array.tobytes()) == 1
    assert stored.count(shared.tokenizer.definition.encode()) == 1


def test_a_newer_format_is_refused(estimator, rows, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(_storage, "FORMAT_VERSION", _storage.FORMAT_VERSION + 1)
        stored = pickle.dumps(fit(estimator, *rows))
    with pytest.raises(ValueError, match="Upgrade skstance"):
        pickle.loads(stored)


def test_a_model_of_this_format_is_committed(name, estimator, rows, request):
    path = STORED / f"format-{_storage.FORMAT_VERSION}" / f"{name}.joblib"
    if request.config.getoption("--store-models") and not path.exists():
        X, y = rows[0][:8], rows[1][:8]
        fit(estimator, *rows)
        # Temporary folders' names stay out of the committed files.
        inner = ["embeddings", "embeddings_", "student", "student_"]
        for part in (estimator, *map(vars(estimator).get, inner)):
            for key in {"encoder", "encoder_", "text_encoder", "path"} & set(dir(part)):
                if isinstance(getattr(part, key), str):
                    setattr(part, key, "tiny")
        path.parent.mkdir(parents=True, exist_ok=True)
        joblib.dump((estimator, X, y, answer(estimator, X, y)), path, compress="xz")
    assert path.exists(), "Run pytest --store-models, and commit the new files."


@pytest.mark.parametrize("is_stored_again", [False, True])
@pytest.mark.parametrize("path", COMMITTED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_committed_models_open_whole(path, is_stored_again, llm):
    estimator, X, y, expected = joblib.load(path)
    if hasattr(estimator, "base_url"):
        estimator.set_params(base_url=llm().base_url)
    if is_stored_again:
        estimator = pickle.loads(pickle.dumps(estimator))
    assert set(estimator.get_params(deep=False)) <= set(vars(estimator))
    assert estimator.get_params(deep=False).keys() == signature(type(estimator)).parameters.keys()
    if is_classifier(estimator):
        np.testing.assert_allclose(answer(estimator, X, y), expected, atol=1e-3)
        assert not hasattr(estimator, "max_epochs") or len(estimator.history_) == 2
    else:
        assert answer(estimator, X, y) == expected


def test_committed_models_owe_nothing_to_todays_constants(llm):
    command = [sys.executable, "-c", WITHOUT_CONSTANTS, llm().base_url, *COMMITTED]
    subprocess.run(command, check=True)


def test_the_tools_of_a_search_open_from_format_1():
    splitter, unlabeled, *functions = pickle.loads((STORED / "format-1/search.pickle").read_bytes())
    assert type(splitter) is LeaveOneTopicOut
    assert type(unlabeled) is Unlabeled
    assert (splitter.n_splits, unlabeled.rows) == (3, [("oh", "trams")])
    assert functions == [f_avg, toad_search_scorer, toad_search_refit]


@pytest.mark.needs("encoder")
def test_an_encoders_own_code_is_never_run(make_main, rows, make_encoder, tmp_path):
    folder = make_encoder(tmp_path / "encoder")
    path, sign = Path(folder, "config.json"), tmp_path / "it ran"
    custom = {"model_type": "own", "auto_map": {"AutoConfig": "own.C", "AutoModel": "own.M"}}
    path.write_text(json.dumps(json.loads(path.read_text()) | custom))
    Path(folder, "own.py").write_text(f"open({str(sign)!r}, 'w')")
    with pytest.raises(OSError, match="custom code"):
        make_main(encoder=folder).fit(*rows)
    assert not sign.exists()
