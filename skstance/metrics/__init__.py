"""Scores for stance predictions, and the shares of the stances."""

from skstance.metrics._comparison import compare_models
from skstance.metrics._differences import compare_shares
from skstance.metrics._f_avg import f_avg, f_avg_scorer, make_f_avg_scorer
from skstance.metrics._regression import estimate_regression
from skstance.metrics._report import stance_report
from skstance.metrics._shares import estimate_shares
from skstance.metrics._trend import estimate_trend

__all__ = [
    "compare_models",
    "compare_shares",
    "estimate_regression",
    "estimate_shares",
    "estimate_trend",
    "f_avg",
    "f_avg_scorer",
    "make_f_avg_scorer",
    "stance_report",
]

# A scorer's pickle names its function, and should do so by the public name.
f_avg.__module__ = __name__
