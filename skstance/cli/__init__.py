"""The command line."""

from skstance.cli.commands import main

__all__ = ["main"]
