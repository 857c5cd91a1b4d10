"""The public sets of real posts, each cut into rows to choose on and rows to report on."""

from pathlib import Path

import pandas as pd
from common import DATA, read_split

from skstance.datasets import fetch_semeval2016, read_stance

_FILES = {"MPCHI": "mpchi", "Emergent": "emergent", "FNC": "fnc", "x-stance": "xstance"}
_DEV_ROWS = {"SemEval": 1000, "VAST": 300, "P-Stance": 400, "Catalonia": 400}
_CATALONIA_TEST_ROWS = 600


def read_set(name: str, is_dev: bool) -> pd.DataFrame:
    """Return `text`, `topic` and `stance`. SemEval is reported on all rows, its dev rows too."""
    if name in _FILES:
        rows = pd.read_csv(DATA / f"dev/{_FILES[name]}.csv.gz", keep_default_na=False)
        rows = rows[0 if is_dev else 1 :: 2]
    elif name == "SemEval":
        rows = fetch_semeval2016(subset="train" if is_dev else "all").frame
    elif name == "Catalonia":
        X, y = read_stance(
            DATA / "catalonia/02_CIC_ES.zip",
            member=f"spanish_{'train' if is_dev else 'test'}.csv",
            default_topic="la independencia de Cataluña",
        )
        rows = X.assign(stance=y.replace("NEUTRAL", "NONE"))
        rows = rows if is_dev else rows.sample(_CATALONIA_TEST_ROWS, random_state=0)
    else:
        rows = read_split(name.lower().replace("-", ""), "dev" if is_dev else "test")
    if is_dev and name in _DEV_ROWS:
        rows = rows.sample(_DEV_ROWS[name], random_state=0)
    return rows[["text", "topic", "stance"]].reset_index(drop=True)


def read_neutral_posts(is_dev: bool) -> pd.DataFrame:
    """Return model-written neutral posts on topic: 50 to tune on, or 100 that nothing was."""
    path = Path(__file__).with_name(f"neutral_posts{'_dev' * is_dev}.csv")
    return pd.read_csv(path)[["text", "topic"]].assign(stance="NONE")
