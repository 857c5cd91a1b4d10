import pytest

from skstance._language.wording import Wording

WORDING = Wording.read("auto", "{text}")


@pytest.mark.parametrize(
    ("question", "claim"),
    [
        ("Are wood stoves safe?", "Wood stoves are safe"),
        ("Does coffee cause migraines?", "Coffee causes migraines"),
        ("Do phone masts lead to cancer?", "Phone masts lead to cancer"),
        ("Should the town ban fireworks?", "The town should ban fireworks"),
        ("Should voting be compulsory", "Voting should be compulsory"),
        ("Is nuclear power safer than coal?", "Nuclear power is safer than coal"),
        ("Isn't homework a waste of time?", "Homework is a waste of time"),
        ("Do you think that zoos are cruel?", "zoos are cruel"),
    ],
)
def test_a_question_means_its_claim(question, claim):
    assert WORDING.understand(question) == (claim, True)


def test_a_question_about_support_means_its_subject():
    assert WORDING.understand("Do you support a flight tax?") == ("a flight tax", False)


@pytest.mark.parametrize("topic", ["Will Smith", "Do not resuscitate orders", "Why trams?", "?"])
def test_other_topics_stay_as_they_are(topic):
    assert WORDING.understand(topic)[0] == topic


def test_no_english_rule_reads_another_language():
    wording = Wording.read("auto", "{text}", is_english=False)
    assert wording.understand("Was will die Partei") == ("Was will die Partei", False)
    assert wording.write_hypotheses(["Was kostet das?"]) == ["Was kostet das? The author says yes."]
