"""Telling which posts are the same text, as retweets are."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skstance._input.names import spelling_key
from skstance._input.rows import Rows, hash_rows

# The apostrophe keeps a spreadsheet from reading "@ann" as a formula. Each copy has its own link.
_WRAPPING = r"^'?(RT @\w+:)?|https?://\S+"


def identify(rows: Rows, with_topic: bool) -> NDArray[np.uint64]:
    """Return a number for each row, which its copies share, in any table and process."""
    texts = pd.Series(rows.texts, dtype="str")
    bare = (
        texts.str.replace(_WRAPPING, "", regex=True)
        .str.replace(r"\s+", " ", regex=True)
        .str.strip()
    )
    key_of = {topic: spelling_key(topic) * with_topic for topic in set(rows.topics)}
    topics = list(map(key_of.__getitem__, rows.topics))
    return hash_rows(Rows(bare.where(bare != "", texts).tolist(), topics, rows.all_contexts))
