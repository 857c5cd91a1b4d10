"""SemEval-2016 Task 6, and the unlabeled tweets that TOAD's authors used with it."""

import csv
import json
from contextlib import suppress
from pathlib import Path
from zipfile import ZipFile

import pandas as pd

from skstance.datasets._bunch import Dataset, as_dataset
from skstance.datasets._download import DataHome, RemoteFile, fetch_files

_FOLDER = "semeval2016"
_GITHUB = "https://raw.githubusercontent.com"
_LABELED = f"{_GITHUB}/HLT-HITSZ/TPDG/aad887378248eed145730eef2eef3e9014d256f9/data/"
_TRIAL = RemoteFile(
    "trialdata-all-annotations.txt",
    _LABELED,
    "69c9f166c740f9efc765f5c73afa1e5652368278a47ef1a68aeb99b46a71e6cb",
)
_TRAINING = RemoteFile(
    "trainingdata-all-annotations.txt",
    _LABELED,
    "7ab529629803ebeffb6628fbe898207c85e2fb50857e67bafef988363f8c923c",
)
_TASK_A = RemoteFile(
    "testdata-taskA-all-annotations.txt",
    _LABELED,
    "d3ad990af6e7c12d8a585ccb2121e2fc0026930401c0d6ee6da14cabc08d0b00",
)
_TASK_B = RemoteFile(
    "testdata-taskB-all-annotations.txt",
    _LABELED,
    "d0231619458bcd11486d099b7bac0869384f85ff6542cc45507053dacef0e724",
)
_TOAD_FOLDS = RemoteFile(
    "twitter_data_naacl.zip",
    f"{_GITHUB}/MalavikaSrikanth16/adversarial-learning-for-stance/"
    "e21a85b96994306ca7a146a3d0085b9cb84c024b/src/data/",
    "457abe8e567297f62c50ce66dbbd9536d93e0cc55e2d4e8f736cc0e58bba7072",
)
_SUBSETS = {
    "all": [_TRIAL, _TRAINING, _TASK_A, _TASK_B],
    "train": [_TRIAL, _TRAINING],
    "test": [_TASK_A],
    "trump": [_TASK_B],
}
_COLUMNS = {
    "Tweet": "text",
    "Target": "topic",
    "Stance": "stance",
    "Opinion towards": "opinion_towards",
    "Sentiment": "sentiment",
    "ID": "id",
}
_FOLD_OF_TOPIC = {
    "Atheism": "A",
    "Climate Change is a Real Concern": "CC",
    "Donald Trump": "DT",
    "Feminist Movement": "FM",
    "Hillary Clinton": "HC",
    "Legalization of Abortion": "LA",
}
_UNLABELED = 3
_DESCRIPTION = """\
SemEval-2016 Task 6: English tweets on six topics, labelled for stance, for the target of their
opinion and for sentiment, by Mohammad, Kiritchenko, Sobhani, Zhu and Cherry (2016).
Credit and terms of use: http://www.saifmohammad.com/WebPages/StanceDataset.htm"""


def fetch_semeval2016(
    *,
    subset: str = "all",
    data_home: DataHome = None,
    download_if_missing: bool = True,
    return_X_y: bool = False,
) -> Dataset:
    """Load the tweets of SemEval-2016 Task 6 (Mohammad et al., 2016), without ``#SemST``.

    Parameters
    ----------
    subset : {"all", "train", "test", "trump"}, default="all"
        All 4,870 rows; the 2,914 training rows; task A's 1,249 test rows; task B's 707.
    data_home : path, default=None
        The folder that holds ``semeval2016/``. None means ``SKSTANCE_DATA`` or, failing that,
        the user's cache folder. It may be read-only once the files are there.
    download_if_missing : bool, default=True
        If False, a missing file is an error.
    return_X_y : bool, default=False
        Return ``(data, target)`` in place of a Bunch.

    Returns
    -------
    Bunch or tuple
        ``data`` is a DataFrame of ``text`` and ``topic``, and ``target`` a Series of FAVOR,
        AGAINST and NONE. ``frame`` also has ``opinion_towards``, ``sentiment`` and ``id``.
        ``DESCR`` gives the credit and terms.

    Examples
    --------
    >>> from skstance.datasets import fetch_semeval2016
    >>> X, y = fetch_semeval2016(subset="train", return_X_y=True)  # doctest: +SKIP
    """
    if subset not in _SUBSETS:
        raise ValueError(f"subset must be one of {list(_SUBSETS)}, got {subset!r}.")
    paths = fetch_files(_SUBSETS[subset], _FOLDER, data_home, download_if_missing)
    frame = pd.concat(map(_read_annotations, paths), ignore_index=True)
    frame = frame[list(_COLUMNS)].rename(columns=_COLUMNS)
    frame["text"] = frame["text"].str.removesuffix("#SemST").str.strip()
    return as_dataset(frame, _DESCRIPTION, return_X_y)


def fetch_semeval2016_unlabeled(
    *,
    topic: str | None = None,
    tokens: bool = False,
    data_home: DataHome = None,
    download_if_missing: bool = True,
) -> pd.DataFrame:
    """Load about 1,900 unlabeled tweets for each SemEval-2016 topic.

    Augenstein et al. (2016) collected them, and Allaway, Srikanth and McKeown (2021) picked
    them by keyword. Atheism's tweets survive only as tokens, so they need ``tokens=True``.

    Parameters
    ----------
    topic : str, default=None
        One topic, spelt as in :func:`fetch_semeval2016`. None gives all that are available.
    tokens : bool, default=False
        Give the authors' preprocessed tokens, joined by spaces, in place of the raw tweets.
        These have lost their stop words, negations among them.
    data_home : path, default=None
        As in :func:`fetch_semeval2016`.
    download_if_missing : bool, default=True
        If False, a missing file is an error.

    Returns
    -------
    pandas.DataFrame
        ``text`` and ``topic``, ready to pass as ``X_unlabeled``.

    Examples
    --------
    >>> from skstance.datasets import fetch_semeval2016_unlabeled
    >>> tweets = fetch_semeval2016_unlabeled(topic="Donald Trump")  # doctest: +SKIP
    """
    if topic is not None and topic not in _FOLD_OF_TOPIC:
        raise ValueError(f"topic must be None or one of {list(_FOLD_OF_TOPIC)}, got {topic!r}.")
    if topic == "Atheism" and not tokens:
        raise ValueError("Atheism's unlabeled tweets have no raw text. Pass tokens=True.")
    (path,) = fetch_files([_TOAD_FOLDS], _FOLDER, data_home, download_if_missing)
    topics = list(_FOLD_OF_TOPIC) if topic is None else [topic]
    return pd.concat([_read_unlabeled(path, name, tokens) for name in topics], ignore_index=True)


def _read_annotations(path: Path) -> pd.DataFrame:
    # Tweets hold stray quotation marks, and a few bytes of the training file are not UTF-8.
    return pd.read_csv(
        path, sep="\t", quoting=csv.QUOTE_NONE, encoding="latin-1", keep_default_na=False
    )


def _read_unlabeled(path: Path, topic: str, tokens: bool) -> pd.DataFrame:
    member = f"twitter_data_naacl/twitter_test{_FOLD_OF_TOPIC[topic]}_seenval/train.csv"
    with ZipFile(path) as archive, archive.open(member) as file:
        rows = pd.read_csv(file, keep_default_na=False).query(f"label == {_UNLABELED}")
    if tokens:
        texts = [" ".join(" ".join(words) for words in json.loads(text)) for text in rows["text"]]
    else:
        texts = [_undo_latin1(tweet) for tweet in rows["tweet"] if tweet]
    return pd.DataFrame({"text": pd.Series(texts, dtype=str), "topic": topic})


def _undo_latin1(tweet: str) -> str:
    """Repair a tweet: the archive's makers read UTF-8 files and one Windows file as Latin-1."""
    for encoding in ("utf-8", "cp1252"):
        with suppress(UnicodeError):
            return tweet.encode("latin-1").decode(encoding)
    return tweet
