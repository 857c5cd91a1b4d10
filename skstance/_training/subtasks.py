"""The labels of the two sub-tasks that CRAB and SSR share."""

import numpy as np
from numpy.typing import NDArray

from skstance._input.roles import Roles, can_tell_neutral, label_stt
from skstance._preprocessing.labelers import find_mentions
from skstance._training.examples import Examples


def can_learn_stt(roles: Roles) -> bool:
    """With two classes, the sub-task would be the task itself."""
    return "neutral" in roles and len(roles) > 2


def explain_lost_stt(roles: Roles) -> list[str]:
    is_unclear = not can_tell_neutral(roles)
    return ["The STT task is off, as it is unclear which class is neutral."] * is_unclear


def label_subtasks(examples: Examples, roles: Roles) -> NDArray[np.int64]:
    """Return whether each row mentions its topic (TMT), and whether it has a stance (STT)."""
    mentions = find_mentions(examples.X, examples.given, aliases={})
    return np.stack([mentions[examples.origins], label_stt(examples.labels, roles)])
