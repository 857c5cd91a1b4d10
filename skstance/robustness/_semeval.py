"""The two hard sets that only SemEval-2016 can give."""

import pandas as pd
from sklearn.utils import Bunch

from skstance.datasets import fetch_semeval2016
from skstance.datasets._download import DataHome


def opinion_towards(*, data_home: DataHome = None) -> tuple[pd.DataFrame, pd.Series]:
    """Return X and y of SemEval's 425 test tweets whose opinion is not about the topic itself.

    Examples
    --------
    >>> from skstance.robustness import opinion_towards
    >>> X, y = opinion_towards()  # doctest: +SKIP
    """
    test: Bunch = fetch_semeval2016(subset="test", data_home=data_home)
    is_implicit = test.frame["opinion_towards"] != "TARGET"
    return test.data[is_implicit], test.target[is_implicit]


def donald_trump(*, data_home: DataHome = None) -> tuple[pd.DataFrame, pd.Series]:
    """Return X and y of SemEval's 707 tweets on a topic that its training rows lack.

    Examples
    --------
    >>> from skstance.robustness import donald_trump
    >>> X, y = donald_trump()  # doctest: +SKIP
    """
    return fetch_semeval2016(subset="trump", data_home=data_home, return_X_y=True)
