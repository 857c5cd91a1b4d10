"""Hard test sets, which show whether a classifier reads the topic or leans on the text alone."""

from skstance.robustness._report import robustness_report
from skstance.robustness._rewritten import target_negated, target_replaced
from skstance.robustness._semeval import donald_trump, opinion_towards
from skstance.robustness._subsets import pmi_tail, tweet_only_failed

__all__ = [
    "donald_trump",
    "opinion_towards",
    "pmi_tail",
    "robustness_report",
    "target_negated",
    "target_replaced",
    "tweet_only_failed",
]
