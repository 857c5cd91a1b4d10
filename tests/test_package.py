import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


# As docs/contributing.md lists them. A folder imports from its own line and those below.
LAYERS = """
__main__ cli
_annotate presets inspection robustness study
_distilled _cascade
_toad _crab _zero_shot _llm baselines
_base
_stance_head
_training _nn embeddings
_encoder
metrics datasets _preprocessing
_language
_input _storage _utils
"""


def run(*arguments, **options):
    result = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_imports_run_one_way():
    level = {name: n for n, line in enumerate(LAYERS.splitlines()) for name in line.split()}
    for path in set((ROOT / "skstance").rglob("*.py")) - {ROOT / "skstance/__init__.py"}:
        own = path.relative_to(ROOT / "skstance").parts[0].removesuffix(".py")
        imported = re.findall(r"^ *from skstance\.(\w+)", path.read_text("utf-8"), re.MULTILINE)
        assert all(level[name] >= level[own] for name in [own, *imported]), path


def test_light_names_import_without_torch():
    code = (
        "import sys; from skstance import LeaveOneTopicOut, TweetPreprocessor, Unlabeled, "
        "StanceClassifier, LLMClassifier, CascadeClassifier, annotate, "
        "STTLabeler, TMTLabeler, robustness, "
        "datasets, inspection, metrics, study; "
        "print({'torch', 'transformers', 'matplotlib'} & set(sys.modules))"
    )
    assert run("-c", code).strip() == "set()"


@pytest.mark.real
def test_the_quickstart_runs_from_a_built_wheel(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info"))
    run("-m", "pip", "install", "--no-deps", "--target", site, source)
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    assert run("-c", "import skstance; print(skstance.__file__)", **options).startswith(str(site))
    assert "predict" in run(next(site.glob("bin/skstance*")), "--help", **options)
    lines = run(source / "examples/quickstart.py", **options).splitlines()
    report = next(line for line in lines if line.startswith("remote work"))
    assert float(report.split()[2]) > 0.6
    assert [line.split()[0] for line in lines[-3:]] == ["FAVOR", "AGAINST", "NONE"]
