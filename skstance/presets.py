"""Unfitted estimators, set up as published or for speed."""

from skstance._crab.presets import crab_paper
from skstance._distilled.presets import minilm_student
from skstance._toad.presets import toad_paper, toad_small
from skstance._toad.search import toad_search_refit, toad_search_scorer, toad_search_space

__all__ = [
    "crab_paper",
    "minilm_student",
    "toad_paper",
    "toad_search_refit",
    "toad_search_scorer",
    "toad_search_space",
    "toad_small",
]

# A search's pickle names its functions, and should do so by their public names.
toad_search_refit.__module__ = toad_search_scorer.__module__ = __name__
