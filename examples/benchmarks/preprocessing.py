"""Compare the tokens of toad_paper()'s preprocessing with those of TOAD's authors."""

import json
import re
from collections import Counter
from zipfile import ZipFile

import pandas as pd
from common import DATA

from skstance.datasets import fetch_semeval2016_unlabeled
from skstance.presets import toad_paper

# A tweet whose tokens differ is counted under the first sign that it shows.
SIGNS = {
    "a hashtag of the topic's own name, which the authors cut out": (
        r"(?i)#(donald|trump|hillary|climate|feminis|abortion)"
    ),
    "characters outside ASCII, which the authors drop": r"[^\x00-\x7f]",
    "a word that NLTK's tokenizer splits, such as gonna": r"(?i)\b(cannot|gonna|wanna|gotta)\b",
    "a hashtag with capitals in a row": r"#\w*[A-Z]{2}[a-z]",
    "a hashtag or mention that touches other characters": r"\S[#@]\w|[#@]\w+[^\w\s]+\w",
    "punctuation within a word or number": r"\w[^\w\s'-]+\w",
}


def compare(name: str, tweets: pd.Series, their_tokens: pd.Series) -> None:
    our_tokens = toad_paper().preprocessor.transform(tweets)
    outcomes = Counter(
        "identical" if ours == theirs else explain(tweet)
        for tweet, ours, theirs in zip(tweets, our_tokens, their_tokens, strict=True)
    )
    print(f"{len(tweets)} {name} tweets")
    for outcome, count in outcomes.most_common():
        print(f"  {count / len(tweets):6.1%}  {outcome}")


def explain(tweet: str) -> str:
    tweet = re.sub(r"https?://\S+", "", tweet)
    return next((cause for cause, sign in SIGNS.items() if re.search(sign, tweet)), "other")


def main() -> None:
    raw, tokens = fetch_semeval2016_unlabeled(), fetch_semeval2016_unlabeled(tokens=True)
    with ZipFile(DATA / "semeval2016" / "twitter_data_naacl.zip") as archive:
        names = [name for name in archive.namelist() if name.endswith("test.csv")]
        labeled = pd.concat(pd.read_csv(archive.open(name)) for name in names)
    words = labeled["text"].map(lambda text: " ".join(map(" ".join, json.loads(text))))
    compare("labelled", labeled["tweet"], words)
    compare("unlabeled", raw["text"], tokens.query("topic != 'Atheism'")["text"])


if __name__ == "__main__":
    main()
