"""Which topics get parameters of their own."""

from collections import Counter

from skstance._input.names import spelling_key
from skstance._input.rows import group_strings

_MIN_ROWS_OF_OWN_TOPIC = 5
_MAX_OWN_TOPICS = 256


def common_topics(topics: list[str]) -> list[str]:
    """Return the topics with rows enough for parameters of their own."""
    names, indices = group_strings(topics)
    counts = Counter(sorted(indices.tolist())).most_common(_MAX_OWN_TOPICS)
    return [names[index] for index, count in sorted(counts) if count >= _MIN_ROWS_OF_OWN_TOPIC]


def number_topics(topics: list[str], own: list[str]) -> list[int]:
    """Return each topic's place in `own`, from 1; or 0 where it has none."""
    id_of = {spelling_key(topic): index for index, topic in enumerate(own, 1)}
    return [id_of.get(spelling_key(topic), 0) for topic in topics]
