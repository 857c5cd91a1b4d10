import numpy as np
import pytest

from skstance._input.roles import find_roles
from skstance._training.role_probes import ask_probes


def probe_roles(known, compute_logits):
    return find_roles(known, evidence=lambda candidates: ask_probes(compute_logits, candidates))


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


@pytest.mark.parametrize(("neutral", "expected"), [(-1, ["against", "favor"]), (-5, [None, None])])
def test_two_classes_are_opposites_only_if_neutral_cases_fall_between(neutral, expected):
    log_odds = iter([3, -3, neutral])
    found = probe_roles([None, None], lambda rows: np.array([[0, next(log_odds)]] * len(rows)))
    assert found == expected
