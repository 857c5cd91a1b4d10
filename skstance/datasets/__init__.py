"""Stance data: your own files, a sample that ships with the package, and SemEval-2016 Task 6."""

from skstance.datasets._files.stance import read_stance
from skstance.datasets._sample import load_sample
from skstance.datasets._semeval import fetch_semeval2016, fetch_semeval2016_unlabeled

__all__ = ["fetch_semeval2016", "fetch_semeval2016_unlabeled", "load_sample", "read_stance"]
