import re

import pytest

from skstance._language.claims import CLAIM_RULE
from skstance._language.hard_sets import CLAIM_NEGATIONS, NEGATIONS
from skstance._language.mentions import _stem
from skstance._language.rewording import reword as reword_as
from skstance._language.stop_words import STOP_WORDS

is_claim = CLAIM_RULE.is_claim


def reword(topic, reverse):
    return reword_as(topic, is_claim(topic), reverse)


@pytest.mark.parametrize("topic", ["night trains", "Ilse Varga", "Zoos are cruel"])
def test_a_claim_stays_a_claim_and_a_phrase_a_phrase(topic):
    tested = [form.format(topic) for form in (CLAIM_NEGATIONS if is_claim(topic) else NEGATIONS)]
    for wording in reword(topic, True) + reword(topic, False) + tested:
        assert is_claim(wording) == is_claim(topic), wording


def test_claims_are_also_negated_in_place_but_never_twice():
    assert "Zoos are not cruel" in reword("Zoos are cruel", True)
    assert not any("not not" in wording for wording in reword("Zoos are not cruel", True))


@pytest.mark.parametrize(
    ("claim", "negation"),
    [
        ("People who are rich should pay more", "People who are rich should not pay more"),
        ("Some cars are safe", None),
        ("Zoos are cruel and circuses are worse", None),
        ("Experts say fuel is cheap", None),
        ("Varga lied that she is ill", None),
        ("Cars are dangerous when drivers are tired", None),
    ],
)
def test_not_is_put_in_only_where_it_reverses_the_claim(claim, negation):
    in_place = {one for one in reword_as(claim, True, True) if not one.startswith("it is")}
    assert in_place == {negation} - {None}


def test_the_hard_set_negates_with_words_that_training_never_uses():
    def stems(wordings):
        return set(map(_stem, set(re.findall(r"\w+", " ".join(wordings))) - STOP_WORDS))

    trained = [w for t in ("x", "x is y") for reverse in (True, False) for w in reword(t, reverse)]
    assert not stems(trained) & stems(NEGATIONS + CLAIM_NEGATIONS)
