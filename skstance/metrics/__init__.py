"""Scores for stance predictions."""

from skstance.metrics._f_avg import f_avg, f_avg_scorer, make_f_avg_scorer
from skstance.metrics._report import stance_report

__all__ = ["f_avg", "f_avg_scorer", "make_f_avg_scorer", "stance_report"]
