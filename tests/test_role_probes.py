import numpy as np
import pytest

from skstance._role_probes import probe_roles


@pytest.mark.parametrize(
    ("known", "answers", "expected"),
    [
        ([None] * 3, [2, 0, 1], ["against", "neutral", "favor"]),
        ([None] * 3, [1, 1, 1], [None] * 3),
        (["favor", None, None], [2, 0, 1], ["favor", None, None]),
    ],
)
def test_roles_are_taken_only_from_clear_answers(known, answers, expected):
    answer = iter(answers)
    assert probe_roles(known, lambda rows: np.eye(3)[[next(answer)] * len(rows)]) == expected
