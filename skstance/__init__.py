"""Stance detection as scikit-learn estimators."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from skstance._storage.format_1 import register_moved_modules

if TYPE_CHECKING:
    from skstance import (
        baselines,
        datasets,
        embeddings,
        inspection,
        metrics,
        presets,
        robustness,
        study,
    )
    from skstance._annotate import annotate
    from skstance._base.custom import StanceClassifier
    from skstance._base.unanswered import UnansweredError
    from skstance._cascade import CascadeClassifier
    from skstance._crab import CRABClassifier
    from skstance._distilled import DistilledClassifier
    from skstance._input.rows import Unlabeled
    from skstance._input.splitting import LeaveOneTopicOut
    from skstance._llm import LLMClassifier
    from skstance._preprocessing import STTLabeler, TMTLabeler, TweetPreprocessor
    from skstance._toad import TOADClassifier
    from skstance._zero_shot import ZeroShotClassifier

__version__ = "0.1.0"
__all__ = [
    "CRABClassifier",
    "CascadeClassifier",
    "DistilledClassifier",
    "LLMClassifier",
    "LeaveOneTopicOut",
    "STTLabeler",
    "StanceClassifier",
    "TMTLabeler",
    "TOADClassifier",
    "TweetPreprocessor",
    "UnansweredError",
    "Unlabeled",
    "ZeroShotClassifier",
    "annotate",
    "baselines",
    "datasets",
    "embeddings",
    "inspection",
    "metrics",
    "presets",
    "robustness",
    "study",
]

# Names load on first use, so that only those that need torch pay for importing it.
_HOME_OF_NAME = {
    "CRABClassifier": "_crab",
    "CascadeClassifier": "_cascade",
    "DistilledClassifier": "_distilled",
    "LLMClassifier": "_llm",
    "LeaveOneTopicOut": "_input.splitting",
    "STTLabeler": "_preprocessing",
    "StanceClassifier": "_base.custom",
    "TMTLabeler": "_preprocessing",
    "TOADClassifier": "_toad",
    "TweetPreprocessor": "_preprocessing",
    "UnansweredError": "_base.unanswered",
    "Unlabeled": "_input.rows",
    "ZeroShotClassifier": "_zero_shot",
    "annotate": "_annotate",
}


def __getattr__(name: str) -> Any:
    if name in _HOME_OF_NAME:
        return getattr(import_module(f"skstance.{_HOME_OF_NAME[name]}"), name)
    if name in __all__:
        return import_module(f"skstance.{name}")
    raise AttributeError(f"module 'skstance' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


register_moved_modules()
