"""Getting the head for an encoder and a wording: a shipped one, or else one fitted now."""

import hashlib
import json
from dataclasses import replace
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import cosine_similarity

from skstance._encoder import cache
from skstance._encoder.reader import Reader
from skstance._encoder.reproducibility import on_one_thread
from skstance._encoder.ruler import Ruler
from skstance._encoder.runtime import Runtime
from skstance._input.roles import DEFAULT_LABELS
from skstance._input.rows import Rows
from skstance._language.corpus import load_corpus
from skstance._language.wording import Wording
from skstance._preprocessing.tweets import TweetPreprocessor, preprocess
from skstance._stance_head.head import HeadShape, StanceHead
from skstance._training.convex import fit_logistic
from skstance._utils.caches import cached
from skstance._utils.disk import Entry

# A head's `center`, `scale`, `weight`, `bias` and `by_similarity`.
Weights = dict[str, NDArray[np.float32]]


class Adjustment(NamedTuple):
    """The constants that real posts choose, since they are harder than the corpus."""

    sharpness: float
    favor: float
    neutral: float
    by_similarity: tuple[float, float, float]


_MAX_LENGTH = 256
_ROWS_ON_FIRST_USE, _ROWS_FOR_SIMILARITY = 1500, 128
_PENALTY = 2.0
# So that the claim rule's guess matters little, some rows are also worded as the wrong kind of
# topic. That takes a share of their weight, and the squared gap between the readings has a cost.
_MISWORDED_SHARE, _COST_OF_GAP = 0.25, 0.03
# What train_heads.py finds for the shipped heads, roughly.
_USUAL_ADJUSTMENT = Adjustment(0.85, 0.0, -0.25, (-0.75, 1.2, 0.5))


def load_head(
    reader: Reader,
    wordings: list[Wording],
    sentence: Reader | None,
    n_classes: int,
    runtime: Runtime,
) -> StanceHead:
    """Return a head for a whole encoder's summaries. Its classes are yet to be assigned."""
    reader = replace(reader, gives="vector", max_length=_MAX_LENGTH)
    key = name_head(reader, wordings)
    weights = _read_shipped(key) or _fit_on_first_use(key, reader, wordings, runtime)
    head = StanceHead(HeadShape(len(weights["center"]), n_classes))
    head.load_state_dict({name: torch.tensor(one) for name, one in weights.items()}, strict=False)
    if sentence:
        head.cosines.copy_(measure_cosines(sentence, bool(wordings[0].claims), runtime))
    return head


def read_sentences(sentence: Reader, rows: Rows, runtime: Runtime) -> tuple[Tensor, ...]:
    """Return the vectors of the texts, and those of the topics."""
    return torch.from_numpy(sentence.read_vectors(rows.texts + rows.topics, None, runtime)).chunk(2)


def measure_similarity(sentence: Reader, rows: Rows, runtime: Runtime) -> Tensor:
    texts, topics = read_sentences(sentence, rows, runtime)
    return cosine_similarity(texts, topics)


def name_head(reader: Reader, wordings: list[Wording]) -> str:
    """Return a digest of what a head depends on, whatever folder or library loaded the encoder."""
    matrices = sorted(
        one.digest.hex() for one in reader.encoder.weights.values() if one.array.ndim == 2
    )
    templates = [
        (one.text, one.name, one.claim, one.question, bool(one.claims)) for one in wordings
    ]
    return hashlib.sha256(json.dumps([matrices, reader.taps, templates]).encode()).hexdigest()[:12]


def fit_head(
    reader: Reader,
    wordings: list[Wording],
    runtime: Runtime,
    n_rows: int | None = None,
) -> Weights:
    """Fit a logistic regression on the corpus, or on a sample that favours its weightier rows."""
    corpus = load_corpus(is_english=bool(wordings[0].claims))
    if n_rows:
        usual = corpus["weight"].mean()
        corpus = corpus.sample(n_rows, weights="weight", replace=True, random_state=0)
        corpus = corpus.assign(weight=usual)
    wordings = [replace(one, stated={}) for one in wordings]
    corpus = corpus[_leaves_room(corpus["topic"], reader, wordings)]
    twice = np.flatnonzero(corpus["is_read_twice"])
    summaries = _summarize(corpus, reader, wordings, runtime)
    misworded = _summarize(corpus.iloc[twice], reader, list(map(_misword, wordings)), runtime)
    targets = (corpus["stance"].to_numpy()[:, None] == [*DEFAULT_LABELS.values()]).astype(float)
    weights = corpus["weight"].to_numpy()
    weights = weights * (targets @ (weights.sum() / 3 / (weights @ targets)))
    with on_one_thread():
        center, scale = summaries.mean(0), (summaries.std(0) + 1e-4) * summaries.shape[1] ** 0.5
        features = (torch.cat([summaries, misworded]) - center) / scale
    gaps = (
        (summaries[twice.tolist()] - misworded)
        / scale
        * torch.tensor(weights[twice, None]).float().sqrt()
    )
    moved = _MISWORDED_SHARE * weights[twice]
    weights[twice] -= moved
    weight = torch.zeros(summaries.shape[1], 3, requires_grad=True)
    bias = torch.zeros(3, requires_grad=True)
    fit_logistic(
        lambda: features @ weight + bias,
        np.concatenate([targets, targets[twice]]),
        np.append(weights, moved),
        [weight, bias],
        [weight],
        _PENALTY,
        lambda: _COST_OF_GAP * (gaps @ weight).square().sum(),
    )
    found = {"center": center, "scale": scale, "weight": weight, "bias": bias}
    return {name: one.detach().numpy() for name, one in found.items()}


def adjust(weights: Weights, by: Adjustment) -> Weights:
    adjusted: dict[str, Any] = {
        "weight": by.sharpness * weights["weight"],
        "bias": by.sharpness * (weights["bias"] + [by.favor, 0, by.neutral]),
        "by_similarity": by.sharpness * np.array(by.by_similarity),
    }
    return weights | {name: np.array(one, np.float32) for name, one in adjusted.items()}


def _misword(wording: Wording) -> Wording:
    english = Wording.read((wording.name, wording.claim), wording.text)
    return replace(english, name=wording.claim, claim=wording.name)


def _leaves_room(topics: pd.Series, reader: Reader, wordings: list[Wording]) -> NDArray[np.bool_]:
    """An encoder of very short rows has no room for the longest claims."""
    ruler = Ruler.for_pairs(reader.encoder, reader.max_length, [])
    lengths = [
        ruler.count(wording.write_hypotheses(list(topics)), ruler.size)
        for wording in [*wordings, *map(_misword, wordings)]
    ]
    return np.max(lengths, axis=0) <= ruler.size // 2


def _summarize(
    corpus: pd.DataFrame, reader: Reader, wordings: list[Wording], runtime: Runtime
) -> Tensor:
    rows = preprocess(Rows(list(corpus["text"]), list(corpus["topic"])), TweetPreprocessor())
    pairs = [
        (one.write_premises(rows.texts), one.write_hypotheses(rows.topics)) for one in wordings
    ]
    return torch.from_numpy(np.hstack([reader.read_vectors(*pair, runtime) for pair in pairs]))


def _read_shipped(key: str) -> Weights | None:
    for path in (files(__package__) / "weights").iterdir():
        if path.name.endswith(f"-{key}.npz"):
            with path.open("rb") as file:
                return dict(np.load(file))
    return None


def _fit_on_first_use(
    key: str, reader: Reader, wordings: list[Wording], runtime: Runtime
) -> Weights:
    def compute() -> Entry:
        return tuple(fit_head(reader, wordings, runtime, _ROWS_ON_FIRST_USE).values())

    address = cache.make_key(reader.encoder, runtime, "head", key, _digest_corpus())
    entry = cache.compute_once(address, runtime.cache_folder, compute)
    weights = dict(zip(("center", "scale", "weight", "bias"), entry, strict=True))
    return adjust(weights, _USUAL_ADJUSTMENT)


@cached(maxsize=1)
def _digest_corpus() -> str:
    """So that a cache folder does not serve a head of another release."""
    contents = load_corpus(is_english=False).to_csv() + repr(
        (_PENALTY, _MISWORDED_SHARE, _COST_OF_GAP)
    )
    return hashlib.sha256(contents.encode()).hexdigest()


@cached(maxsize=2)
def _load_related_pairs(is_english: bool) -> Rows:
    corpus = load_corpus(is_english).query("stance != 'NONE'")
    corpus = corpus[(corpus["language"] == "en") == is_english][:_ROWS_FOR_SIMILARITY]
    return Rows(list(corpus["text"]), list(corpus["topic"]))


def measure_cosines(sentence: Reader, is_english: bool, runtime: Runtime) -> Tensor:
    """Each sentence encoder has its own range: E5's cosines all lie above 0.7."""
    rows = _load_related_pairs(is_english)
    shuffled = Rows(rows.texts, rows.topics[1:] + rows.topics[:1])
    low, high = (measure_similarity(sentence, one, runtime).mean() for one in (shuffled, rows))
    return torch.stack([high, (high - low).clamp(min=0.02)])
