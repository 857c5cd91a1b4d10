"""Test rows with another topic, and the label that follows from it."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from numpy.typing import NDArray
from sklearn.utils import _safe_indexing, check_random_state

from skstance._input.labels import find_classes, read_labels
from skstance._input.names import spelling_key
from skstance._input.roles import NAME_THE_ROLES, find_roles, opposite_classes
from skstance._input.rows import Rows, is_frame, read_columns, read_rows, replace_column, unwrap
from skstance._language.hard_sets import CLAIM_NEGATIONS, NEGATIONS, UNRELATED_TOPICS
from skstance._language.mentions import MentionFinder
from skstance._language.wording import Wording


def target_negated(
    X: Any,
    y: Any,
    *,
    topic: str | None = None,
    label_roles: Sequence[str] | None = None,
    random_state: Any = 0,
) -> tuple[Any, NDArray[Any]]:
    """Return every row with its topic negated in English, and favor and against exchanged.

    Parameters
    ----------
    X, y
        The test rows and their labels.
    topic : str, default=None
        The topic of texts that come without one.
    label_roles : list of {"favor", "against", "neutral", "other"}, default=None
        The role of each class of y, in sorted class order. None goes by the usual names.
    random_state : int, RandomState or None, default=0
        Seeds each row's choice among the wordings.

    Returns
    -------
    X, y
        A frame comes back as a frame, and other forms of X as a list of pairs.

    Examples
    --------
    >>> from skstance.robustness import target_negated
    >>> X, y = target_negated([("Yes!", "trams"), ("No!", "trams")], ["FAVOR", "AGAINST"])
    >>> X[0], y[0]
    (('Yes!', 'resisting trams'), 'AGAINST')
    """
    rows, rng = read_rows(X, topic, y=y), check_random_state(random_state)
    classes, codes = find_classes(read_labels(y, n_rows=len(rows)))
    if not (opposite := opposite_classes(find_roles(classes, label_roles))):
        raise ValueError(
            f"Negating topics needs one class in favor and one against, and y has "
            f"{classes[:5].tolist()}. {NAME_THE_ROLES}"
        )
    understand, topics = cache(Wording.read("auto", "{text}").understand), []
    for name, is_claim in map(understand, rows.topics):
        forms = CLAIM_NEGATIONS if is_claim else NEGATIONS
        topics.append(forms[rng.randint(len(forms))].format(name))
    return _with_topics(X, topic, Rows(rows.texts, topics)), classes[opposite][codes]


def target_replaced(
    X: Any,
    y: Any,
    *,
    topic: str | None = None,
    unrelated_topics: Sequence[str] = UNRELATED_TOPICS,
    label_roles: Sequence[str] | None = None,
    random_state: Any = 0,
) -> tuple[Any, NDArray[Any]]:
    """Return every row with an unrelated topic, and the neutral label.

    A row never gets a topic that its text or its own topic mentions. One for which no other is
    left is dropped.

    Parameters
    ----------
    X, y, topic, label_roles, random_state
        As in :func:`target_negated`.
    unrelated_topics : list of str, default: a dozen everyday topics
        Topics on which none of the texts takes a stance. Give your own if the default ones
        (schools, sport, music, technology...) are near yours.

    Returns
    -------
    X, y
        A frame comes back as a frame, and other forms of X as a list of pairs.

    Examples
    --------
    >>> from skstance.robustness import target_replaced
    >>> X, y = [("Yes!", "trams"), ("Hm.", "trams")], ["FAVOR", "NONE"]
    >>> target_replaced(X, y, unrelated_topics=["jazz"])[0]
    [('Yes!', 'jazz'), ('Hm.', 'jazz')]
    """
    rows, rng = read_rows(X, topic, y=y), check_random_state(random_state)
    classes, _ = find_classes(read_labels(y, n_rows=len(rows)))
    if "neutral" not in (roles := find_roles(classes, label_roles)):
        raise ValueError(
            f"Replacing topics needs a neutral class, and y has {classes[:5].tolist()}. If one is "
            "neutral, name the classes' roles with label_roles=."
        )
    if isinstance(unrelated_topics, str) or not len(unrelated_topics):
        raise ValueError(f"unrelated_topics must be a list of topics, got {unrelated_topics!r}.")
    finders = [(name, MentionFinder(name)) for name in unrelated_topics]
    topic_of_row = {}
    for row, (text, own) in enumerate(zip(rows.texts, rows.topics, strict=True)):
        for name, finder in map(finders.__getitem__, rng.permutation(len(finders))):
            if not finder.is_in(f"{text} {own}"):
                topic_of_row[row] = name
                break
    kept = list(topic_of_row)
    if not kept:
        raise ValueError("Every row mentions all of unrelated_topics. Give other topics.")
    replaced = Rows(rows.take(kept).texts, list(topic_of_row.values()))
    # Of two neutral classes, such as "discuss" and "unrelated", the latter is meant.
    neutral = [at for at, role in enumerate(roles) if role == "neutral"]
    unrelated = max(neutral, key=lambda at: spelling_key(str(classes[at])) == "unrelated")
    labels = classes[[unrelated] * len(kept)]
    return _with_topics(_safe_indexing(X, kept), topic, replaced), labels


def _with_topics(X: Any, topic: str | None, rows: Rows) -> Any:
    """Keep a frame's own columns, which the classifier under test may pick by name."""
    if not is_frame(X := unwrap(X)):
        return list(zip(rows.texts, rows.topics, strict=True))
    position = read_columns(X, topic_is_optional=topic is not None).topic_position
    return replace_column(X, "topic" if position is None else X.columns[position], rows.topics)
