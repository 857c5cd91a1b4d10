"""From `random_state` to a seed."""

import numpy as np


def draw_seed(random_state: int | np.random.RandomState | None) -> int:
    """Return a seed for one fit. None draws afresh, and leaves numpy's global state alone."""
    if not isinstance(random_state, np.random.RandomState):
        random_state = np.random.RandomState(random_state)
    return int(random_state.randint(2**31 - 1))
