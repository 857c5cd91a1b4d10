"""What can be told of GPUs without one."""

import os
import pickle
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from pathlib import Path

import pytest
import torch

from skstance._base import neural
from skstance._encoder import runtime
from skstance._encoder.runtime import Runtime

ON_THE_SIMULATED_DEVICE = """
import pickle, sys, numpy, simulated_device
models, X, y = pickle.load(sys.stdin.buffer)
for name, model in models.items():
    print(name, file=sys.stderr)
    for work in (lambda: model.fit(X, y), lambda: model.predict([("we love it, oh", name)])):
        simulated_device.operations_run.clear()
        work()
        # Static vectors and their BiLSTM predict on the CPU, after the check of the device.
        assert len(simulated_device.operations_run) > (0 if "toad-" in name else 20)
    assert {weight.device.type for weight in model.module_.state_dict().values()} == {"cpu"}
    stored = pickle.loads(pickle.dumps(model)).set_params(device="cpu", precision="float32")
    tolerance = 0.01 if model.precision == "float32" else 0.2
    numpy.testing.assert_allclose(stored.predict_proba(X), model.predict_proba(X), atol=tolerance)
"""


def test_models_fit_predict_and_are_stored_on_a_simulated_device(factories, rows):
    if not hasattr(torch.utils.backend_registration, "_DummyBackendModule"):
        pytest.skip("this release of torch cannot add a device from Python")
    models = {
        f"{name} in {precision}": make(device="auto", precision=precision, max_epochs=1)
        for name, make in factories.items()
        for precision in ["float32", *["bfloat16"] * name.startswith("crab")]
        if hasattr(make(), "device")
    }
    result = subprocess.run(
        [sys.executable, "-c", ON_THE_SIMULATED_DEVICE],
        input=pickle.dumps((models, rows[0][:48], rows[1][:48])),
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parent)},
        capture_output=True,
    )
    assert result.returncode == 0, result.stderr.decode()


@pytest.fixture
def gpu_without_kernels(monkeypatch):
    move = torch.Tensor.to

    def to(tensor, *args, **kwargs):
        if args == (torch.device("cuda"),):
            raise RuntimeError("CUDA error: no kernel image is available\nfor execution")
        return move(tensor, *args, **kwargs)

    monkeypatch.setattr(runtime, "_count_devices", lambda: {"cuda": 1, "cpu": 1})
    monkeypatch.setattr(torch.Tensor, "to", to)


@pytest.mark.usefixtures("gpu_without_kernels")
def test_a_gpu_that_cannot_run_is_passed_over_or_named(toad, fitted, rows):
    expected = toad().fit(*rows).predict(rows[0]).tolist()
    assert toad(device="auto").fit(*rows).predict(rows[0]).tolist() == expected
    with pytest.raises(ValueError, match=r"device='cuda' fails \(CUDA error: no kernel image"):
        toad(device="cuda").fit(*rows)
    with pytest.warns(UserWarning, match="no kernel image.*using the CPU"):
        copy(fitted).set_params(device="cuda").predict(rows[0])


@pytest.mark.parametrize(
    ("chip", "is_new_system", "expected"),
    [
        ("Apple M1 Pro", True, False),
        ("Apple M2", True, False),
        ("Apple M3 Max", True, True),
        ("Apple M10", True, True),
        ("Apple M3", False, False),
        ("AMD Radeon Pro 5500M", True, False),
    ],
)
def test_mps_takes_bfloat16_only_where_it_is_native(monkeypatch, chip, is_new_system, expected):
    monkeypatch.setattr(torch.backends.mps, "get_name", lambda: chip, raising=False)
    monkeypatch.setattr(torch.backends.mps, "is_macos_or_newer", lambda *_: is_new_system)
    assert runtime.has_fast_bfloat16(torch.device("mps")) == expected


@pytest.mark.parametrize(("device", "expected"), [("mps", 1), ("cpu", 4)])
def test_threads_take_turns_on_mps(fitted, toad, rows, monkeypatch, device, expected):
    inside, counts = set(), []

    def work(*arguments):
        inside.add(threading.get_ident())
        time.sleep(0.3)
        counts.append(len(inside))
        inside.remove(threading.get_ident())
        return [torch.zeros(len(rows[0]), 3).numpy()]

    chosen = Runtime(torch.device(device), torch.float32, None, False)
    monkeypatch.setattr(Runtime, "resolve", lambda *args, **kwargs: chosen)
    monkeypatch.setattr(type(fitted), "_train", work)
    monkeypatch.setattr(type(fitted), "_has_head", lambda self: False)
    monkeypatch.setattr(type(fitted), "_read_inputs", lambda *args: None)
    monkeypatch.setattr(neural, "run_fields", work)
    with ThreadPoolExecutor(4) as pool:
        jobs = [pool.submit(toad().fit, *rows) for _ in range(2)]
        jobs += [pool.submit(fitted.predict, rows[0]) for _ in range(2)]
    assert all(job.result() is not None for job in jobs)
    assert max(counts) == expected
