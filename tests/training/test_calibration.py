import numpy as np
import pytest
from scipy.special import softmax

from skstance._training.calibration import fit_temperature


@pytest.mark.parametrize("temperature", [0.4, 3.0])
def test_a_known_temperature_is_found(temperature):
    rng = np.random.default_rng(0)
    logits = 2 * rng.normal(size=(5000, 3))
    labels = rng.multinomial(1, softmax(logits, axis=1)).argmax(1)
    found = fit_temperature(logits * temperature, labels, np.ones(5000))
    assert found == pytest.approx(temperature, rel=0.05)


def test_a_few_right_answers_do_not_make_a_model_certain():
    logits = np.tile([1.0, 0.0], (30, 1))
    temperature = fit_temperature(logits, np.zeros(30, dtype=int), np.ones(30))
    assert 0.9 < softmax(logits[0] / temperature)[0] < 0.99
