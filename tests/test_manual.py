"""The examples in the README and the manual run, page by page."""

import io
import re
import runpy
import shutil
import sys
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from skstance import datasets
from skstance.cli import main
from skstance.datasets._bunch import as_dataset

ROOT = Path(__file__).parents[1]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

pytestmark = pytest.mark.real


@pytest.fixture(autouse=True)
def users_files(tmp_path, monkeypatch):
    whole = datasets.load_sample().frame
    # Half of the topics make cross-validation four times as quick.
    rows = whole[whole["topic"].isin(whole["topic"].unique()[:4])].reset_index(drop=True)
    monkeypatch.setattr(datasets, "load_sample", partial(as_dataset, rows, ""))
    rows.to_excel(tmp_path / "posts.xlsx")
    rows.assign(date="2024-05-01", context="").to_csv(tmp_path / "posts.csv")
    monkeypatch.chdir(tmp_path)
    # The whole of SemEval would take minutes.
    few = whole[["text", "topic"]][::5], whole["stance"][::5]
    monkeypatch.setattr(datasets, "fetch_semeval2016", lambda **options: few)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))],
    ids=lambda p: p.stem,
)
def test_a_pages_examples_run(page, server):
    names = {}
    if page.stem == "guide":
        shutil.copytree(ROOT / "examples/study", ".", dirs_exist_ok=True)
    for code in EXAMPLE.findall(page.read_text("utf-8")):
        code = re.sub('base_url=".*?"', f'base_url="{server.url}"', code)
        exec(compile(code, page.name, "exec"), names)


def test_the_commands_of_the_guide_and_the_readme_run():
    shutil.copytree(ROOT / "examples/study", ".", dirs_exist_ok=True)
    text = "".join((ROOT / name).read_text("utf-8") for name in ("README.md", "docs/guide.md"))
    commands = re.findall(r"(?:^|bin/)skstance ((?:predict|sample|shares) .*)", text, re.MULTILINE)
    results = [CliRunner().invoke(main, one.replace("examples/study/", "")) for one in commands]
    assert [one.exit_code for one in results] == [0] * 4
    assert results[0].stdout.count('"a car-free city centre"') == 180
    assert pd.read_csv(io.StringIO(results[-1].stdout))["low"].count() == 3 * 12


def test_the_shares_example_goes_from_a_file_to_a_plot(data_home, monkeypatch, capsys):
    pd.read_csv(data_home / "pstance/dev.csv.gz").sample(600, random_state=0).to_csv("pstance.csv")
    monkeypatch.setattr(sys, "argv", ["example", "pstance.csv", "--labels=40", "--taught=60"])
    runpy.run_path(str(ROOT / "examples/pstance_shares.py"), run_name="__main__")
    lines = capsys.readouterr().out.splitlines()
    assert sum("FAVOR" in line and "NaN" not in line for line in lines) == 3
    assert Path("shares.png").read_bytes().startswith(b"\x89PNG")
