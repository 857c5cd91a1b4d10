import io
import os
import subprocess
import sys
from pathlib import Path

import joblib
import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner
from scripted_server import by_cue, fail

import skstance
from skstance._annotate import job
from skstance.baselines import NGramClassifier
from skstance.cli import main, tables, work

TRICKY = ["=1+1", "@ann i love it", "-2+3", "x;=1+1", 'café "so"\ngreat', "", "-5"]


def run(*arguments, code=0):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == code, result.output
    return result


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, posts):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame(posts[0], columns=["body", "topic"]).assign(label=posts[1])
    table.assign(day=[f"2024-05-0{1 + n % 7}" for n in range(360)], author=table.index // 2).to_csv(
        "posts.csv", index=False
    )
    pd.DataFrame({"id": [str(2**62 + n) for n in range(7)], "=zip": "007", "body": TRICKY}).to_csv(
        "tricky.csv", index=False
    )
    joblib.dump(NGramClassifier(n_features=2**12).fit(*posts), "model")


def test_help_imports_no_library_that_is_slow():
    code = "import sys, skstance.cli; print({'numpy', 'pandas', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
    assert "predict" in subprocess.check_output(
        [sys.executable, "-m", "skstance", "--help"], text=True
    )


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_the_users_columns_are_intact_and_no_post_is_a_formula(suffix):
    run(
        "predict", "tricky.csv", "--topic=trams", "--model=model", "-o", path := Path(f"a.{suffix}")
    )
    options = {} if suffix == "parquet" else {"dtype": str}
    table = getattr(pd, f"read_{suffix.replace('xlsx', 'excel')}")(path, **options).fillna("")
    assert table["id"].tolist() == [str(2**62 + n) for n in range(7)]
    assert table.iloc[:, 1].tolist() == ["007"] * 7
    assert table["problem"].tolist() == [""] * 5 + ["no text", ""]
    if suffix == "csv":
        assert table["body"].tolist() == [f"'{one}" for one in TRICKY[:3]] + TRICKY[3:]
        assert path.read_bytes().startswith(b'\xef\xbb\xbf"id","\'=zip"')
        assert b'"x;=1+1"' in path.read_bytes()
    else:
        assert table["body"].tolist() == TRICKY
    if suffix == "xlsx":
        assert all(
            cell.data_type != "f" for row in openpyxl.load_workbook(path).active for cell in row
        )
    assert sorted(os.listdir()) == [path.name, "model", "posts.csv", "tricky.csv"]  # noqa: PTH208


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_values_of_any_kind_can_be_written(suffix):
    kinds = {"tags": [["a"], None], "mixed": [1, "a"], "big": pd.array([2**62 + 1, None], "Int64")}
    table = pd.DataFrame(kinds).assign(at=pd.Timestamp("2024-05-01", tz="UTC"), seen=True)
    tables.write_table(table, path := Path(f"a.{suffix}"))
    options = {} if suffix == "parquet" else {"dtype": str}
    found = getattr(pd, f"read_{suffix.replace('xlsx', 'excel')}")(path, **options)
    assert list(map(str, found.iloc[0, 1:])) == [
        "1",
        str(2**62 + 1),
        "2024-05-01 00:00:00+00:00",
        "True",
    ]


def test_a_run_that_fails_writes_nothing_and_resumes(server, monkeypatch):
    monkeypatch.setattr(job, "_ROWS_PER_CHUNK", 100)
    server.script = lambda request: fail(401) if len(server.requests) > 230 else by_cue(request)
    command = "predict", "posts.csv", "--llm=resuming", f"--base-url={server.url}", "-o", "a.csv"
    assert "SKSTANCE_API_KEY" in run(*command, code=1).stderr
    assert not Path("a.csv").exists()
    monkeypatch.setattr("skstance._llm.asking._known", {})
    server.script, server.requests = by_cue, []
    run(*command)
    scored = pd.read_csv("a.csv", keep_default_na=False)
    assert scored["stance"].equals(scored["label"])
    assert len(server.requests) == 130
    assert [path.name for path in Path().glob("a.*")] == ["a.csv"]


def test_an_output_is_whole_or_as_it_was(monkeypatch):
    def fill_the_disk(table, path):
        path.write_text("half")
        raise OSError("No space left on device")

    Path("a.csv").write_text("before")
    monkeypatch.setitem(tables._WRITERS, ".csv", fill_the_disk)
    run("predict", "posts.csv", "--model=model", "-o", "a.csv", "--overwrite", code=1)
    assert Path("a.csv").read_text() == "before"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("predict posts.csv -o ./posts.csv --overwrite", "is, or lies within, the input"),
        ("train posts.csv -o posts.csv --overwrite", "the input"),
        ("predict posts.csv -o tricky.csv", "exists.* --overwrite"),
        ("predict posts.csv -o a.txt", "must end in"),
        ("predict none.csv", "does not exist"),
        ("predict tricky.csv", "no topic column.* --topic="),
        ("predict posts.csv --text-column words", "no header.*--text-column="),
        ("predict posts.csv --model posts.csv", "not a stored model"),
        ("predict posts.csv --llm any", "--base-url"),
        ("evaluate tricky.csv --topic trams", "no labels.* --label-column="),
        ("sample posts.csv -o a.xlsx", "either n"),
        ("nothing", "No such command"),
    ],
)
def test_an_error_is_one_line_and_changes_no_file(arguments, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = CliRunner().invoke(main, arguments.split())
    assert result.exit_code in (1, 2)
    assert pd.Series(result.stderr).str.fullmatch(f"Error: .*{message}.*\n").item(), result.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_train_and_evaluate(zero_shot, monkeypatch):
    monkeypatch.setattr(skstance, "tiny", zero_shot, raising=False)
    monkeypatch.setitem(work._METHODS, "zero-shot", "tiny")
    table = pd.read_csv("posts.csv", keep_default_na=False)
    table.assign(label=table["label"].where(table.index % 5 > 0)).to_excel("some.xlsx")
    assert "trained on 288 rows" in run("train", "some.xlsx", "-o", "new").stdout
    report = pd.read_csv(io.StringIO(run("evaluate", "posts.csv", "--model=new").stdout))
    assert report.iloc[-1]["support"] == 360
    assert report.iloc[-1]["macro_f1"] > 0.9


def test_from_posts_to_shares():
    run("predict", "posts.csv", "--model=model", "-o", "scored.csv")
    run("sample", "scored.csv", "-n", 150, "--by=topic", "--strategy=uncertain", "-o", "sheet.xlsx")
    sheet, posts = pd.read_excel("sheet.xlsx"), pd.read_csv("posts.csv", keep_default_na=False)
    sheet["label"] = sheet["post"].map(posts.set_index("body")["label"])
    sheet.to_excel("ann.xlsx")
    sheet.assign(label=sheet["label"].mask(sheet.index < 9, "NONE")).to_csv("bo.csv")
    command = "shares", "scored.csv", "--labels=ann.xlsx", "--labels=bo.csv", "--cluster=author"
    assert "now in disagreements.xlsx" in run(*command, code=1).stderr
    shares = pd.read_csv(io.StringIO(run(*command, "--settle=first").stdout))
    assert len(shares) == 9
    assert ((shares["low"] < 1 / 3) & (shares["high"] > 1 / 3) & (shares["high"] < 0.55)).all()
    run(*command, "--settle=first", "--time=day", "-o", "trend.xlsx")
    assert pd.read_excel("trend.xlsx")["low"].count() == 9 * 7
