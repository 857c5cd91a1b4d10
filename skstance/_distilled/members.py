"""What kind of teacher or student a model is."""

from typing import Any

from sklearn.frozen import FrozenEstimator

from skstance._base.composite import is_estimator
from skstance._base.neural import ModuleClassifier
from skstance._distilled.presets import minilm_student
from skstance._llm import LLMClassifier
from skstance._zero_shot import ZeroShotClassifier


def is_local(teacher: Any) -> bool:
    """Whether it runs one of our encoders: its answers are then free, and speed is the aim."""
    parts = _list_parts(teacher)
    has_llm = any(isinstance(part, LLMClassifier) for part in parts)
    return not has_llm and any(isinstance(part, ModuleClassifier) for part in parts)


def choose_student(teacher: Any) -> Any:
    """A small student needs thousands of answers to match a model that has had none."""
    return minilm_student() if is_local(teacher) else ZeroShotClassifier()


def wants_head(student: Any) -> bool:
    """Whether it starts from the stance head, and so knows neutral posts already."""
    return isinstance(student, ModuleClassifier) and student._wants_head()


def refuse_too_dear(teacher: Any, n_rows: int) -> None:
    """The LLM checks each round by itself, but a later one must not be the first to fail."""
    for part in _list_parts(teacher):
        if (
            isinstance(part, LLMClassifier)
            and part.max_requests is not None
            and n_rows > part.max_requests
        ):
            raise ValueError(
                f"The teacher would be asked about {n_rows:,} rows, and has max_requests="
                f"{part.max_requests:,}. Lower max_unlabeled, or raise that."
            )


def _list_parts(model: Any) -> list[Any]:
    if isinstance(model, FrozenEstimator):
        return _list_parts(model.estimator)
    inner = model.get_params().values() if is_estimator(model) else ()
    frozen = (
        part for one in inner if isinstance(one, FrozenEstimator) for part in _list_parts(one)
    )
    return [model, *inner, *frozen]
