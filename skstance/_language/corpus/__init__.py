"""The posts that stance heads are fitted on. All are model-written and model-labelled.

contrasts.csv has polished posts, each with its stance toward two topics. posts.csv has the kinds
that those lack: headlines, scientific prose, rough tweets and other languages. articles.csv has
news and opinion of a window's length, and replies.csv replies that name no topic. The people are
invented. To keep benchmarks unseen, no post is on pandemics, masks, vaccines, climate change,
abortion, feminism, atheism or a real politician.
"""

from importlib.resources import files
from zlib import crc32

import numpy as np
import pandas as pd

# The rough posts are few, and most like real ones.
_WEIGHTS = {"contrasts": 1.0, "posts": 6.0, "articles": 12.0, "mismatched": 3.0, "replies": 2.0}
# These are also read with the topic worded as the wrong kind, phrase or claim.
_SHARES_READ_TWICE = dict.fromkeys(_WEIGHTS, 0.2) | {"posts": 1.0, "articles": 0.0}
_N_MISMATCHED, _N_REPLIES = 600, 300


def load_corpus(is_english: bool) -> pd.DataFrame:
    """Return `text`, `topic`, `stance`, `language`, `weight` and `is_read_twice`, shuffled."""
    contrasts, posts, replies = map(_read, ("contrasts", "posts", "replies"))
    posts = posts[posts["language"] == "en"] if is_english else posts
    pool = pd.concat([contrasts, posts], ignore_index=True)

    texts = _draw(pool, _N_MISMATCHED)
    topics = _draw(pool.drop_duplicates("topic"), _N_MISMATCHED, "topic")["topic"]
    parents = _draw(contrasts[contrasts["stance"] != "NONE"], _N_REPLIES)["text"]
    parts = {
        "contrasts": _on_both_topics(contrasts),
        "articles": _on_both_topics(_read("articles")),
        "posts": posts,
        "mismatched": texts.assign(topic=topics, stance="NONE")[texts["topic"] != topics],
        # A reply's stance toward the post that it answers is whether it agrees.
        "replies": _draw(replies, _N_REPLIES).assign(topic=parents.str[:160] + "."),
    }
    rows = pd.concat(_weigh(part, name) for name, part in parts.items()).fillna({"language": "en"})
    rows = rows[["text", "topic", "stance", "language", "weight", "is_read_twice"]]
    return _draw(rows, len(rows))


def _weigh(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    draws = np.array([crc32(pair.encode()) / 2**32 for pair in rows["text"] + rows["topic"]])
    is_read_twice = (draws < _SHARES_READ_TWICE[name]) & ~rows["topic"].str.contains(
        "?", regex=False
    )
    return rows.assign(weight=_WEIGHTS[name], is_read_twice=is_read_twice)


def _on_both_topics(rows: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([rows, rows.assign(topic=rows["other_topic"], stance=rows["other_stance"])])


def _draw(rows: pd.DataFrame, n_rows: int, column: str = "text") -> pd.DataFrame:
    """Shuffle by a checksum, so that new rows leave the others' encodings in the cache."""
    order = np.argsort([crc32(value.encode()) for value in rows[column]], kind="stable")
    return rows.iloc[np.resize(order, n_rows)].reset_index(drop=True)


def _read(name: str) -> pd.DataFrame:
    with (files(__package__) / f"{name}.csv").open("rb") as file:
        return pd.read_csv(file, keep_default_na=False)
