import os
import pickle
import shutil
import subprocess
import sys

import joblib
import numpy as np
import pytest

from skstance import _storage

PREDICT = """
import joblib, numpy, sys
model, X = joblib.load(sys.argv[1], mmap_mode="r")
numpy.save(sys.argv[2], model.predict_proba(X))
"""


def test_a_stored_model_predicts_alone_in_a_new_process(toad, posts, make_encoder, tmp_path):
    X, y = posts
    model = toad(encoder=make_encoder(tmp_path / "encoder")).fit(X, y)
    joblib.dump((model, X), tmp_path / "model.joblib")
    shutil.rmtree(tmp_path / "encoder")
    subprocess.run(
        [sys.executable, "-W", "error::UserWarning", "-c", PREDICT, "model.joblib", "out.npy"],
        cwd=tmp_path,
        env=os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")},
        check=True,
    )
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), model.predict_proba(X))


def test_a_pickle_holds_no_object_of_the_deep_learning_libraries(fitted, posts, tmp_path):
    path = tmp_path / "model.pickle"
    path.write_bytes(pickle.dumps(fitted))
    packages = set()

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            packages.add(module.partition(".")[0])
            return super().find_class(module, name)

    with path.open("rb") as file:
        assert Recorder(file).load().history_ == fitted.history_
    assert packages == {"numpy", "skstance"}
    assert posts[0][0][0].encode() not in path.read_bytes()


def test_a_newer_format_is_refused(fitted, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(_storage, "FORMAT_VERSION", _storage.FORMAT_VERSION + 1)
        stored = pickle.dumps(fitted)
    with pytest.raises(ValueError, match="Upgrade skstance"):
        pickle.loads(stored)
