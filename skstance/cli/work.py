"""What each command does: a file in, a call of the library, a file out."""

import shutil
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import click
import joblib
import pandas as pd

import skstance
from skstance._input.columns import Column
from skstance._utils.files import replacing
from skstance.cli.tables import check_output, check_table, write_table
from skstance.datasets import read_stance
from skstance.datasets._files.stance import read_whole_table
from skstance.metrics import estimate_shares, estimate_trend, stance_report
from skstance.study import DisagreementError, describe, draw_sample, read_sheets, write_sheet
from skstance.study._posts import Posts

_METHODS = {"zero-shot": "ZeroShotClassifier", "toad": "TOADClassifier", "crab": "CRABClassifier"}
_MODEL_OPTIONS = "model", "llm", "base_url", "max_requests", "memory"


def predict(
    file: Path,
    topics: tuple[str, ...],
    topic_column: Column | None,
    output: Path | None,
    overwrite: bool,
    **options: Any,
) -> None:
    check_output(output, overwrite, file, options["model"])
    # An LLM's answers are paid for, so none may wait for the checkpoint's next chunk.
    answers = output and output.with_name(f"{output.name}.answers")
    if is_kept_here := bool(options["llm"] and not options["memory"]):
        options["memory"] = answers
    model = _load_model(*map(options.pop, _MODEL_OPTIONS))
    if topics and topic_column is not None:
        raise ValueError("Give --topic or --topic-column, and not both.")
    posts = read_whole_table(file, **options)
    check_table(posts, output, max(len(topics), 1))
    checkpoint = output and output.with_name(f"{output.name}.checkpoint")
    options = {"topics": topics or None, "topic_column": topic_column, "checkpoint": checkpoint}
    write_table(skstance.annotate(model, posts, **options), output)
    if checkpoint:
        checkpoint.unlink()
    if answers and is_kept_here:
        shutil.rmtree(answers, ignore_errors=True)


def train(file: Path, method: str, output: Path, overwrite: bool, **options: Any) -> None:
    check_output(output, overwrite, file)
    model = getattr(skstance, _METHODS[method])()
    model.set_params(**{"random_state": 0} if hasattr(model, "random_state") else {})
    model.fit(*_read_labelled(file, **options))
    with replacing(output) as draft:
        joblib.dump(model, draft)
    click.echo(describe(model))


def evaluate(file: Path, output: Path | None, overwrite: bool, **options: Any) -> None:
    check_output(output, overwrite, file, options["model"])
    check_table(pd.DataFrame(), output)
    model = _load_model(*map(options.pop, _MODEL_OPTIONS))
    X, y = _read_labelled(file, **options)
    report = stance_report(y, skstance.annotate(model, X)["stance"], X[["text", "topic"]])
    write_table(report.reset_index(), output)


def sample(
    file: Path,
    n: int | None,
    width: float | None,
    by: tuple[str, ...],
    strategy: str,
    seed: int,
    codebook: Path | None,
    output: Path,
    **options: Any,
) -> None:
    check_output(output, True, file, codebook)
    scored = read_whole_table(file, **options)
    drawn = draw_sample(
        scored, n, width=width, by=list(by) or None, strategy=strategy, random_state=seed
    )
    write_sheet(drawn, output, codebook=codebook.read_text("utf-8-sig") if codebook else None)
    click.echo(f"{len(drawn)} posts to label are in {output}.", err=True)


def shares(
    file: Path,
    sheets: tuple[Path, ...],
    settle: str | None,
    by: tuple[str, ...],
    cluster: str | None,
    time: str | None,
    output: Path | None,
    overwrite: bool,
    **options: Any,
) -> None:
    check_output(output, overwrite, file, *sheets, settle and Path(settle))
    scored = read_whole_table(file, **options)
    try:
        y = read_sheets(sheets, scored, settle=settle, encoding=options["encoding"])
    except DisagreementError as error:
        write_sheet(error.rows, open_rows := sheets[0].with_name("disagreements.xlsx"))
        raise ValueError(
            f"The coders differ on {len(error.rows)} posts, which are now in {open_rows}. "
            "Label them there and pass it as --settle, or pass --settle majority or first."
        ) from error
    chances = Posts.read(scored, None).read_probabilities()
    if not chances.shape[1]:
        raise ValueError(f"{file} has no predictions. Give the output of 'skstance predict'.")
    data = chances, scored, y.map(str, na_action="ignore")
    options = {"groups": list(dict.fromkeys(["topic", *by])), "cluster": cluster}
    table = (
        estimate_trend(*data, time=time, **options) if time else estimate_shares(*data, **options)
    )
    write_table(table.reset_index(), output)


def _load_model(
    path: Path | None, llm: str | None, base_url: str | None, max_requests: int, memory: Path | None
) -> Any:
    if (llm is None) != (base_url is None) or (path and llm):
        raise ValueError("Give --model, or both --llm and --base-url, or none of them.")
    if llm and base_url:
        return skstance.LLMClassifier(
            llm, base_url=base_url, max_requests=max_requests, memory=memory
        )
    if path is None:
        return skstance.ZeroShotClassifier(memory=memory)
    try:
        model = joblib.load(path)
    except (LookupError, EOFError, UnpicklingError) as error:
        raise ValueError(f"{path} is not a stored model, or is damaged.") from error
    return model.set_params(memory=memory) if memory and hasattr(model, "memory") else model


def _read_labelled(file: Path, topic: str | None, **options: Any) -> tuple[pd.DataFrame, pd.Series]:
    X, y = read_stance(file, default_topic=topic, keep_columns="all", **options)
    if y is None:
        raise ValueError(f"{file} has no labels. Name their column with label_column=.")
    X = X[X.columns.intersection(["text", "topic", "context"])]
    return X[y.notna()], y.dropna()
