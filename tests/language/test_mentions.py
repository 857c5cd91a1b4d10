import pytest
from hypothesis import given
from hypothesis import strategies as st

from skstance._language.mentions import MentionFinder

CASES = {
    "art": (["ART!", "the arts", "#StreetArt"], ["a party", "#partytime", "an artery"]),
    "vaccination": (["get vaccinated", "vaccines work"], ["a vacation"]),
    "Socialism": (["a socialist plot", "#socialists"], ["a social call"]),
    "Ilse Varga": (
        ["varga's plan", "Go Ilse", "@IlseVarga", "@realilsevarga", "#neverVarga", "#vargaout"],
        ["vulgar", "https://example.org/varga"],
    ),
    "Tom Bell": (["#tombell2030", "Bell wins"], ["tomorrow", "a bellow", "#BellowCurve"]),
    "the Reform Party": (["the reform party", "#ReformParty"], ["a party", "the reform"]),
    "Green Movement": (["the greens"], ["a movement"]),
    "school uniforms": (["a uniform at school", "#schooluniforms"], ["off to school"]),
    "banning cars": (["my car"], ["a ban", "I care"]),
    "Zoos are cruel": (["the zoo"], ["so cruel", "they are"]),
    "WHO": (["the WHO says"], ["who says"]),
    "the U.S.": (["US policy", "the U.S. army"], ["tell us"]),
    "Cataluña": (["viva cataluna", "CATALUÑA"], ["catalog"]),
    "Путин": (["ПУТИН!"], ["путь"]),
    "原発": (["私は原発に反対です"], ["原因を発見"]),
    "รถไฟ": (["ฉันชอบรถไฟมาก"], ["ฉันชอบรถมาก"]),
    "원전": (["원전은 위험하다"], ["전원"]),
    "Varga": (["我支持Varga当选"], ["我支持他"]),
    "🚲": (["love my 🚲"], ["love my bike", ""]),
}


@pytest.mark.parametrize("topic", CASES)
def test_what_counts_as_a_mention(topic):
    mentioning, others = CASES[topic]
    assert list(filter(MentionFinder(topic).is_in, mentioning + others)) == mentioning


def test_an_alias_is_matched_whole():
    finder = MentionFinder("nuclear power", ["atomic energy", "@AtomAgency", "#nukes", ""])
    mentioning = ["Atomic energy!", "#atomicenergy", "ask @atomagency", "no nuke", "nuclear"]
    others = ["atomic habits need energy", "an agency"]
    assert list(filter(finder.is_in, mentioning + others)) == mentioning


@given(st.text(min_size=1).filter(str.strip), st.text())
def test_any_topic_mentions_itself(topic, text):
    finder = MentionFinder(topic)
    assert finder.is_in(text) in (True, False)
    assert finder.is_in(topic)
