"""Labels for CRAB's two sub-tasks: is the topic mentioned, and is there any stance?"""

from collections.abc import Mapping, Sequence
from statistics import median
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skstance._input.columns import MENTION_COLUMN
from skstance._input.labels import find_classes, read_labels, respell_neutral
from skstance._input.names import spelling_key
from skstance._input.roles import NAME_THE_ROLES, can_tell_neutral, find_roles, label_stt
from skstance._input.rows import (
    Rows,
    is_frame,
    read_known_mentions,
    read_rows,
    replace_column,
)
from skstance._language.mentions import MENTION_RULE, MentionFinder, MentionRule
from skstance._preprocessing.row_transformer import RowTransformer
from skstance._storage import Stored
from skstance._utils.parameters import LabelRoles, parameters

_MOST_WORDS_IN_A_USUAL_LABEL = 2


@parameters
class TMTLabeler(RowTransformer):
    """Add a ``topic_mentioned`` column: whether each text mentions its topic.

    Whole words are matched, in any case and English inflection, also within hashtags and
    handles. A capitalised topic is a name, and any distinctive part of it will do. Other topics
    need all their distinctive words, and a claim is mentioned when its subject is. In scripts
    without spaces, the topic may be anywhere in the text.

    A frame comes back as the same kind of frame, and other forms of X as a pandas frame. Values
    that a ``topic_mentioned`` column already has are kept, and only its gaps are filled.

    Parameters
    ----------
    aliases : dict, default=None
        For some topics, a list of other names. Each is matched as a whole.
    topic : str, default=None
        The topic of texts that come without one.

    Examples
    --------
    >>> from skstance import TMTLabeler
    >>> rows = [("#BanNukes now", "nuclear weapons"), ("Nice weather", "nuclear weapons")]
    >>> labeler = TMTLabeler(aliases={"nuclear weapons": ["nuke", "the bomb"]})
    >>> labeler.fit_transform(rows)["topic_mentioned"].tolist()
    [True, False]
    """

    aliases: Mapping[str, Sequence[str]] | None = None
    topic: str | None = None

    _parts: ClassVar = {"_rule": MentionRule}
    _rule = MENTION_RULE

    def transform(self, X: Any) -> Any:
        """Return a copy of X with the ``topic_mentioned`` column."""
        X = self._prepare(X)
        rows = read_rows(X, self.topic)
        mentions = find_mentions(X, rows, self._read_aliases(), self._rule).tolist()
        if not is_frame(X):
            X = rows.as_frame()
        return replace_column(X, _name_of_mentions(X.columns), mentions)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return the names of X's columns, and ``topic_mentioned``."""
        names = self._names_in(input_features)
        if len(names) == 1 and not self._fitted_on_frame:
            names.append("topic")
        return np.array(list(dict.fromkeys([*names, _name_of_mentions(names)])), dtype=object)

    def _read_aliases(self) -> dict[str, list[str]]:
        aliases: dict[str, list[str]] = {}
        for topic, given in (self.aliases or {}).items():
            names = [given] if isinstance(given, str) or not np.iterable(given) else list(given)
            if not all(isinstance(name, str) for name in (topic, *names)):
                raise ValueError(
                    f"aliases must map each topic to a list of strings, got {topic!r}: {given!r}."
                )
            aliases.setdefault(spelling_key(topic), []).extend(names)
        return aliases


def find_mentions(
    X: Any, rows: Rows, aliases: Mapping[str, list[str]], rule: MentionRule = MENTION_RULE
) -> NDArray[np.bool_]:
    """Return whether each row of X mentions its topic: as X says, or else by matching."""
    finders = {
        topic: MentionFinder(topic, aliases.get(spelling_key(topic), ()), rule)
        for topic in set(rows.topics)
    }
    triples = zip(rows.texts, rows.topics, read_known_mentions(X, len(rows)), strict=True)
    return np.array(
        [finders[topic].is_in(text) if known is None else known for text, topic, known in triples]
    )


def _name_of_mentions(names: Any) -> Any:
    return next((n for n in names if spelling_key(str(n)) == MENTION_COLUMN), MENTION_COLUMN)


@parameters
class STTLabeler(Stored, TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Turn stance labels into 1 where there is a stance, and 0 for the neutral class.

    Like :class:`sklearn.preprocessing.LabelBinarizer`, it transforms ``y``, and so is no step
    for a Pipeline.

    Parameters
    ----------
    label_roles : list of {"favor", "against", "neutral", "other"}, default=None
        The role of each class, in sorted class order. None goes by the usual names.

    Attributes
    ----------
    classes_ : ndarray
        The sorted labels.
    label_roles_ : list
        The role of each class; None where it is unknown.

    Examples
    --------
    >>> from skstance import STTLabeler
    >>> STTLabeler().fit_transform(["FAVOR", "NONE", "AGAINST"]).tolist()
    [1, 0, 1]
    """

    label_roles: LabelRoles = None

    def fit(self, y: Any, *others: Any) -> Self:
        """Find the classes of y, and which is neutral."""
        self._validate_params()
        if others or (np.ndim(y) > 1 and np.shape(y)[1] > 1):
            raise _texts_error()
        classes, _ = find_classes(read_labels(y))
        roles = find_roles(classes, self.label_roles)
        n_words = median(len(str(label).split()) for label in classes)
        if not any(roles) and n_words > _MOST_WORDS_IN_A_USUAL_LABEL:
            raise _texts_error()
        if not can_tell_neutral(roles):
            raise ValueError(
                f"Cannot tell which of {classes[:5].tolist()} is neutral. {NAME_THE_ROLES} "
                "If these are texts: STTLabeler transforms the labels y."
            )
        self.classes_, self.label_roles_ = classes, roles
        return self

    def transform(self, y: Any) -> NDArray[np.int64]:
        """Return 1 for each label that is a stance, and 0 for each that is neutral."""
        check_is_fitted(self)
        if np.ndim(y) > 1 and np.shape(y)[1] > 1:
            raise _texts_error()
        labels = respell_neutral(read_labels(y), self.classes_)
        codes = pd.Index(self.classes_).get_indexer(pd.Index(labels))
        if (codes < 0).any():
            raise ValueError(
                f"y has {labels.tolist()[codes.argmin()]!r:.80}, which is not among the labels "
                f"seen in fit: {self.classes_.tolist()}. STTLabeler transforms labels, not texts."
            )
        return label_stt(codes, self.label_roles_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.target_tags.one_d_labels = True
        return tags


def _texts_error() -> ValueError:
    return ValueError(
        "STTLabeler transforms the labels y, not texts, and is no step for a Pipeline. Call "
        "STTLabeler().fit_transform(y). CRABClassifier does so by itself."
    )
