"""The commands and their options. The work is imported late, so that --help is quick."""

import os
import sys
import warnings
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

import click

from skstance import __version__

Decorator = Callable[[Any], Any]

_FILE = click.Path(exists=True, path_type=Path)
_NEW_FILE = click.Path(dir_okay=False, path_type=Path)


class _Program(click.Group):
    def main(self, *arguments: Any, **options: Any) -> NoReturn:
        """Give every error as one line. SKSTANCE_DEBUG=1 shows the traceback."""
        options["standalone_mode"] = False
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: _say("Warning", message)
                sys.exit(super().main(*arguments, **options))
        except click.exceptions.NoArgsIsHelpError as error:
            error.show()
            sys.exit(error.exit_code)
        except click.ClickException as error:
            _say("Error", error.format_message())
            sys.exit(error.exit_code)
        except click.Abort:
            _say("Error", "Interrupted.")
            sys.exit(130)
        except Exception as error:
            if os.environ.get("SKSTANCE_DEBUG"):
                raise
            _say("Error", import_module("skstance.cli.wording").explain(error))
            sys.exit(1)


def _say(kind: str, message: object) -> None:
    click.echo(f"{kind}: {' '.join(str(message).split())}", err=True)


def _all_of(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for one in reversed(decorators):
            command = one(command)
        return command

    return decorate


def _column(name: str, text: str) -> Decorator:
    def read(context: Any, option: Any, value: str | None) -> str | int | None:
        return int(value) if value and value.isdecimal() else value

    return click.option(f"--{name}-column", metavar="NAME", callback=read, help=text)


def _output(text: str, required: bool = False) -> Decorator:
    return click.option("-o", "--output", type=_NEW_FILE, required=required, help=text)


_reading = _all_of(
    click.argument("file", type=_FILE),
    _column("text", "The texts' column: its name, or its number from 0."),
    click.option("--encoding", help="That of a text file that is not Unicode, such as cp1252."),
    click.option("--quoted/--no-quoted", default=None, help="Whether quotes enclose cells."),
    click.option("--sheet", help="The sheet of a workbook."),
    click.option("--member", help="The file within a zip archive."),
)
_topic_column = _column("topic", "The topics' column.")
_labelled = _all_of(
    _topic_column,
    _column("label", "The labels' column. Rows with no label are left out."),
    click.option("--topic", help="The topic of rows that have none."),
)
_model = _all_of(
    click.option("--model", type=_FILE, help="From 'train'. Load only files that you trust."),
    click.option(
        "--llm", metavar="NAME", help="Ask this LLM. Its key is read from SKSTANCE_API_KEY."
    ),
    click.option(
        "--base-url", metavar="URL", help="Its server, such as http://localhost:11434/v1."
    ),
    click.option(
        "--max-requests", type=click.IntRange(0), default=1000, help="The most to pay for."
    ),
    click.option("--memory", type=Path, help="A folder that caches encodings and answers."),
)
_overwrite = click.option("--overwrite", is_flag=True, help="Replace the output if it exists.")
_table = _all_of(_output("A .csv, .xlsx or .parquet file. Without it, CSV is printed."), _overwrite)
_by = click.option("--by", multiple=True, metavar="COLUMN", help="Group by it. May be repeated.")


def _run(name: str, options: dict[str, Any]) -> None:
    getattr(import_module("skstance.cli.work"), name)(**options)


@click.group(cls=_Program, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Is the author of a post in favor of a topic, against it, or neither?"""


@main.command()
@_reading
@click.option("--topic", "topics", multiple=True, help="Ask about it. May be repeated.")
@_topic_column
@_model
@_table
def predict(**options: Any) -> None:
    """Add stances to a file of posts.

    It needs no labels. With --output, a run that was stopped goes on where it was.
    """
    _run("predict", options)


@main.command()
@_reading
@_labelled
@click.option(
    "--method",
    type=click.Choice(["zero-shot", "toad", "crab"]),
    default="zero-shot",
    help="zero-shot, the default, for up to a few hundred labels; crab for more.",
)
@_output("The file for the model.", required=True)
@_overwrite
def train(**options: Any) -> None:
    """Train a model on labelled posts, and print its method."""
    _run("train", options)


@main.command()
@_reading
@_labelled
@_model
@_table
def evaluate(**options: Any) -> None:
    """Score a model on labelled posts that it was not trained on."""
    _run("evaluate", options)


@main.command()
@_reading
@click.option("-n", type=click.IntRange(1), help="How many posts.")
@click.option(
    "--width", type=float, help="Or as many as intervals this wide need: 0.2 is ±10 points."
)
@_by
@click.option("--strategy", type=click.Choice(["random", "uncertain"]), default="random")
@click.option("--seed", type=click.IntRange(0), default=0)
@click.option("--codebook", type=_FILE, help="A text file of instructions for the coders.")
@_output("The .xlsx coding sheet.", required=True)
def sample(**options: Any) -> None:
    """Draw posts from the output of 'predict', for people to label."""
    _run("sample", options)


@main.command()
@_reading
@click.option(
    "--labels",
    "sheets",
    type=_FILE,
    multiple=True,
    required=True,
    help="A coder's sheet. May be repeated.",
)
@click.option("--settle", help="Where coders differ: majority, first, or another sheet.")
@_by
@click.option("--cluster", metavar="COLUMN", help="That of the authors.")
@click.option("--time", metavar="COLUMN", help="Give a trend over it.")
@_table
def shares(**options: Any) -> None:
    """Estimate each stance's share from the output of 'predict', and coders' labels."""
    _run("shares", options)
