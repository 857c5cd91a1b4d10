"""The topics and negations of the hard test sets."""

# CRABClassifier trains on none of these wordings.
NEGATIONS = ("resisting {}", "doing away with {}", "the campaign to block {}", "denouncing {}")
CLAIM_NEGATIONS = ("it is wrong to think that {}", "it is a mistake to suppose that {}")
UNRELATED_TOPICS = (
    "school uniforms",
    "daylight saving time",
    "cryptocurrency",
    "video games",
    "space tourism",
    "the metric system",
    "self-driving cars",
    "tipping in restaurants",
    "Roger Federer",
    "Ed Sheeran",
    "Chess is a sport",
    "Museums should be free",
)
