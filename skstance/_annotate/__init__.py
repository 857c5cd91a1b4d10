"""Running a model over a table of posts."""

from skstance._annotate.job import annotate

__all__ = ["annotate"]
