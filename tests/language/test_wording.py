import pytest

from skstance._language.wording import Wording

WORDING = Wording.read(("name: {topic}.", "claim: {topic}."), "{text}")


@pytest.mark.parametrize(
    "topic",
    [
        "Coal Is a Dead End",
        "voting should be compulsory",
        "Vaccines cause autism",
        "Immigration benefits the economy",
        "Tariffs don’t work",
        "Robots will take our jobs",
        "Brexit damaged trade",
        "God exists",
        "We spend too much on roads",
        "Inequality leads to crime",
        "Tax cuts create jobs",
        "Trump rigged the election",
        "People who are rich should pay more",
        "Man hospitalized after winning eggnog contest in Utah",
    ],
)
def test_claims(topic):
    assert WORDING.write_hypotheses([topic]) == [f"claim: {topic}."]


@pytest.mark.parametrize(
    "topic",
    [
        "Theresa May",
        "Will Smith",
        "free will",
        "arms control treaty",
        "a ban on cars in the centre of the city",
        "tax cuts",
        "tax cuts for the rich",
        "the right to work laws",
        "health care reform",
        "people who are homeless",
        "raising the minimum wage",
        "the costs of college",
        "IT outsourcing",
        "核电",
    ],
)
def test_names_and_phrases(topic):
    assert WORDING.write_hypotheses([topic]) == [f"name: {topic}."]


def test_a_full_stop_marks_a_claim_and_is_not_doubled():
    topics = ["Cats  rule the internet.", "aid from the U.S."]
    assert WORDING.write_hypotheses(topics) == [
        "claim: Cats rule the internet.",
        "name: aid from the U.S.",
    ]


def test_the_user_can_state_the_form():
    topics = ["free will", "Zoos are cruel"]
    for form, expected in [("claim", [True, True]), ({"ZOOS are cruel": "phrase"}, [False, False])]:
        wording = Wording.read("auto", "{text}", form)
        assert [wording.understand(topic)[1] for topic in topics] == expected
    with pytest.raises(ValueError, match="topic_form must give"):
        Wording.read("auto", "{text}", {"zoos": "noun"})


def test_braces_stay_text():
    wording = Wording.read("{x} {topic}", "{y} {text}")
    assert wording.write_hypotheses(["{0} {topic}"]) == ["{x} {0} {topic}"]
    assert wording.write_premises(["{0} {text}"]) == ["{y} {0} {text}"]


@pytest.mark.parametrize("template", ["no placeholder", ("{topic}",), ("{topic}", 3)])
def test_bad_templates_are_refused(template):
    with pytest.raises(ValueError, match="template must be"):
        Wording.read(template, "{text}")
