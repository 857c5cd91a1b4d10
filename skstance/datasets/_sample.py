"""The sample that ships with the package."""

from importlib.resources import files

import pandas as pd

from skstance.datasets._bunch import Dataset, as_dataset

_DESCRIPTION = """\
Short English posts on eight topics, labelled FAVOR, AGAINST or NONE. The topics are names,
phrases and claims. The posts are model-written and model-labelled, and the people in them are
invented. They are for trying the package out: real posts are harder, so do not report scores
on these as results."""


def load_sample(*, return_X_y: bool = False) -> Dataset:
    """Load 304 model-written, model-labelled posts on eight topics.

    Parameters
    ----------
    return_X_y : bool, default=False
        Return ``(data, target)`` in place of a Bunch.

    Returns
    -------
    Bunch or tuple
        ``data`` is a DataFrame of ``text`` and ``topic``, ``target`` a Series of FAVOR, AGAINST
        and NONE, ``frame`` holds both, and ``DESCR`` describes them.

    Examples
    --------
    >>> from skstance.datasets import load_sample
    >>> X, y = load_sample(return_X_y=True)
    >>> X.shape
    (304, 2)
    """
    with (files(__package__) / "sample.tsv").open("rb") as file:
        frame = pd.read_csv(file, sep="\t", keep_default_na=False)
    return as_dataset(frame[["text", "topic", "stance"]], _DESCRIPTION, return_X_y)
