"""Rows per second of each public feature and of its peers, from raw strings. Run it alone."""

import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import pandas as pd
import peers
import torch
from common import CASCADE_SHARES, Results, parse_arguments, read_split
from nltk import TweetTokenizer
from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator

from skstance import (
    CascadeClassifier,
    CRABClassifier,
    LeaveOneTopicOut,
    STTLabeler,
    TMTLabeler,
    TOADClassifier,
    TweetPreprocessor,
    ZeroShotClassifier,
)
from skstance._encoder.cache import clear_rows
from skstance._encoder.fast import can_pack, pack_linear_layers
from skstance._encoder.loading import LARGE_ENCODER
from skstance._encoder.runtime import Runtime
from skstance.baselines import NGramClassifier
from skstance.datasets import fetch_semeval2016, load_sample, read_stance
from skstance.inspection import topic_divergence
from skstance.metrics import compare_models, estimate_shares, estimate_trend, stance_report
from skstance.presets import crab_paper, minilm_student, toad_small
from skstance.robustness import robustness_report
from skstance.study import draw_sample

# The weights of the default encoder's matrix products. Each costs two operations a token.
ENCODER_WEIGHTS = 12 * 12 * 768**2
SECONDS_TO_REPEAT = 2
LIGHT_SIZES = {"tweets": [1, 1000, 100_000], "comments": [1, 1000, 100_000]}
ENCODER_SIZES = {"tweets": [1, 1000], "comments": [1, 200]}
NGRAM_SIZES = {"tweets": [1, 1000, 100_000], "comments": [1, 1000]}
SLOW_SIZES = {"tweets": [1, 500], "comments": [1, 100]}
PIPELINE_SIZES = {"tweets": [1, 64], "comments": [1, 16]}
DTYPE = Runtime.resolve("cpu").dtype

# A name, the data, the count of rows, and what measures it.
Job = tuple[str, str, int, Callable[[], dict[str, float]]]
# What predicts, and the rows that it is timed on.
Works = dict[str, tuple[peers.Predict, pd.DataFrame]]


@cache
def take(data: str, n_rows: int) -> pd.DataFrame:
    rows = fetch_semeval2016().frame if data == "tweets" else read_split("vast", "train")
    rows = rows.sample(n_rows, replace=n_rows > len(rows), random_state=0, ignore_index=True)
    return rows[["text", "topic", "stance"]]


def best_seconds(work: Callable[[], Any]) -> float:
    """Repeat short work and keep its best time. No encoded row is cached."""
    times: list[float] = []
    while sum(times) < SECONDS_TO_REPEAT:
        clear_rows()
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


@cache
def matrix_rate(dtype: torch.dtype) -> float:
    """Return the operations per second of the encoder's largest product, by its fastest route."""
    states, rates = torch.randn(2048, 768, dtype=dtype), []
    layers = torch.nn.Sequential(torch.nn.Linear(768, 3072, dtype=dtype)).requires_grad_(False)
    for is_packed in (False, can_pack(states.device, dtype)):
        if is_packed:
            pack_linear_layers(layers)
        rates.append(2 * 2048 * 768 * 3072 / best_seconds(partial(layers, states)))
    return max(rates)


def at_sizes(
    name: str,
    make: Callable[[], Callable[[pd.DataFrame], Any]],
    sizes: dict[str, list[int]],
    dtype: torch.dtype | None = DTYPE,
) -> Iterator[Job]:
    make = cache(make)

    def measure(rows: pd.DataFrame) -> dict[str, float]:
        work = make()
        work(rows[:1])
        rate = len(rows) / best_seconds(partial(work, rows))
        if sizes is LIGHT_SIZES or dtype is None:
            return {"rows_per_second": rate}
        # Tokens of the bare pair. Those that a template or a second pass adds count as waste.
        tokens = sum(peers.run_sorted(lambda ids, mask: int(mask.sum()), rows)) / len(rows)
        operations = 2 * ENCODER_WEIGHTS * tokens * rate
        return {"rows_per_second": rate, "share_of_matrix_rate": operations / matrix_rate(dtype)}

    for data, counts in sizes.items():
        for n_rows in counts:
            yield name, data, n_rows, partial(measure, take(data, n_rows))


def predictor(make: Callable[..., Any], **params: Any) -> Callable[[pd.DataFrame], Any]:
    X, y = load_sample(return_X_y=True)
    model = make(**params)
    quick = {"max_epochs": 1, "device": "cpu", "unseen_topics": "answer"}
    model.set_params(**{name: value for name, value in quick.items() if hasattr(model, name)})
    return model.fit(X[::10], y[::10]).predict


def damage(folder: Path, rows: pd.DataFrame) -> dict[str, float]:
    """Return the share of the encoder's verdicts that quantising changes."""
    plain, quantized = (
        torch.cat(predict(rows)).argmax(1)
        for predict in (peers.plain_pass(DTYPE), peers.onnx_runtime_int8(folder))
    )
    return {"changed_verdicts": (plain != quantized).float().mean().item()}


def predicting(folder: Path) -> Iterator[Job]:
    yield from at_sizes("TOAD", partial(predictor, TOADClassifier), ENCODER_SIZES)
    in_float32 = partial(predictor, TOADClassifier, precision="float32")
    yield from at_sizes("TOAD, float32", in_float32, {"tweets": [500]}, torch.float32)
    yield from at_sizes("CRAB", partial(predictor, CRABClassifier), ENCODER_SIZES)
    yield from at_sizes("zero-shot", partial(predictor, ZeroShotClassifier), SLOW_SIZES)
    yield from at_sizes("plain pass", partial(peers.plain_pass, DTYPE), ENCODER_SIZES)
    yield from at_sizes("ONNX Runtime", partial(peers.onnx_runtime_int8, folder), ENCODER_SIZES)
    yield "ONNX Runtime's damage", "tweets", 200, partial(damage, folder, take("tweets", 200))
    yield from at_sizes("zero-shot pipeline", peers.zero_shot_pipeline, PIPELINE_SIZES)
    yield from at_sizes("toad_small", partial(predictor, toad_small), LIGHT_SIZES)
    yield from at_sizes("MiniLM student", partial(predictor, minilm_student), ENCODER_SIZES, None)
    yield from at_sizes("n-grams", partial(predictor, NGramClassifier), NGRAM_SIZES, None)


def side_by_side(folder: Path) -> Iterator[Job]:
    """Take turns, so that a machine whose speed drifts treats all alike."""

    def on_tweets() -> Works:
        return {
            "TOAD": (predictor(TOADClassifier), tweets(160)),
            "CRAB": (predictor(CRABClassifier), tweets(160)),
            "zero-shot": (predictor(ZeroShotClassifier), tweets(160)),
            "zero-shot, float32": (predictor(ZeroShotClassifier, precision="float32"), tweets(160)),
            "plain pass": (peers.plain_pass(DTYPE), tweets(160)),
            "ONNX Runtime": (peers.onnx_runtime_int8(folder), tweets(160)),
            "zero-shot pipeline": (peers.zero_shot_pipeline(), tweets(32)),
        }

    def with_large_encoder() -> Works:
        return {
            "zero-shot": (predictor(ZeroShotClassifier, encoder=LARGE_ENCODER), tweets(64)),
            "plain pass": (peers.plain_pass(DTYPE, encoder=LARGE_ENCODER), tweets(64)),
        }

    def of_students() -> Works:
        rows, (X, y) = read_split("pstance", "test"), load_sample(return_X_y=True)
        student = minilm_student(max_epochs=1, unseen_topics="answer").fit(X, y)
        teacher, timed = ZeroShotClassifier().fit(X), rows.sample(300, random_state=0)
        members = FrozenEstimator(student), FrozenEstimator(teacher)
        cascades = [CascadeClassifier(*members, share=one).fit(timed) for one in CASCADE_SHARES]
        return {
            "teacher": (teacher.predict, timed[:150]),
            "MiniLM student": (student.predict, rows[:1000]),
            **{f"cascade at {one.share}": (one.predict, timed) for one in cascades},
            "n-grams": (predictor(NGramClassifier), rows),
            "toad_small": (predictor(toad_small), rows),
        }

    def measure(make_works: Callable[[], Works]) -> dict[str, float]:
        works = make_works()
        for work, rows in works.values():
            work(rows[:2])
        rounds = [
            {name: len(X) / best_seconds(partial(work, X)) for name, (work, X) in works.items()}
            for _ in range(3)
        ]
        print(pd.DataFrame(rounds).round(1).to_markdown())
        return pd.DataFrame(rounds).median().to_dict()

    tweets, processor = partial(take, "tweets"), torch.backends.cpu.get_cpu_capability()
    for make_works in (on_tweets, with_large_encoder, of_students):
        yield f"medians {make_works.__name__}", processor, 0, partial(measure, make_works)


def training(folder: Path) -> Iterator[Job]:
    def measure(make: Any, plain: Any, rows: pd.DataFrame, n_plain: int) -> dict[str, float]:
        model = make(max_epochs=2, validation_fraction=None, device="cpu", memory=folder)
        model.fit(rows[["text", "topic"]], rows["stance"])
        labels = pd.factorize(rows["stance"], sort=True)[0].tolist()
        return {
            "rows_per_second": len(rows) / model.history_[-1, "dur"],
            "plain_rows_per_second": n_plain / plain(model, rows[:n_plain], labels[:n_plain]),
        }

    for name, make, plain, data, n_rows, n_plain in [
        ("crab_paper epoch", crab_paper, peers.plain_crab_epoch, "tweets", 256, 96),
        ("toad_small epoch", toad_small, peers.plain_toad_epoch, "tweets", 4870, 4870),
        ("toad_small epoch", toad_small, peers.plain_toad_epoch, "comments", 2000, 2000),
    ]:
        yield name, data, n_rows, partial(measure, make, plain, take(data, n_rows), n_plain)


def light_work(folder: Path) -> Iterator[Job]:
    @cache
    def as_file(data: str, n_rows: int) -> Path:
        take(data, n_rows).to_csv(path := folder / f"{data}-{n_rows}.csv")
        return path

    def read(data: str, n_rows: int) -> dict[str, float]:
        return {
            "rows_per_second": n_rows / best_seconds(partial(read_stance, as_file(data, n_rows)))
        }

    for data, counts in LIGHT_SIZES.items():
        yield from (("read_stance", data, n, partial(read, data, n)) for n in counts)
    tokenize = TweetTokenizer().tokenize
    works = {
        "TweetPreprocessor": TweetPreprocessor().fit_transform,
        "NLTK": lambda rows: list(map(tokenize, rows["text"])),
        "TMTLabeler": TMTLabeler().fit_transform,
        "STTLabeler": lambda rows: STTLabeler().fit_transform(rows["stance"]),
    }
    for name, work in works.items():
        yield from at_sizes(name, lambda work=work: work, LIGHT_SIZES)

    def evaluate(work: Callable[..., Any], rows: pd.DataFrame) -> dict[str, float]:
        X, y = rows[["text", "topic"]], rows["stance"]
        return {"rows_per_second": len(rows) / best_seconds(partial(work, X, y))}

    model = DummyClassifier().fit([0], ["FAVOR"])
    works = {
        "LeaveOneTopicOut": lambda X, y: list(LeaveOneTopicOut(5).split(X)),
        "stance_report": lambda X, y: stance_report(y, y.to_numpy()[::-1], X),
        "robustness_report": partial(robustness_report, model),
        "compare_models": lambda X, y: compare_models(y, y.to_numpy()[::-1], sorted(y)),
        "estimate_shares": lambda X, y: estimate_shares(
            y.to_numpy()[::-1], X, y.where(X.index < 500)
        ),
        "estimate_trend": lambda X, y: estimate_trend(
            y.to_numpy()[::-1], X, y.where(X.index < 500), time=X.index % 12
        ),
        "draw_sample": lambda X, y: draw_sample(X, 150),
        "topic_divergence": lambda X, y: topic_divergence(X),
    }
    for name, work in works.items():
        for n_rows in LIGHT_SIZES["tweets"][1:]:
            yield name, "tweets", n_rows, partial(evaluate, work, take("tweets", n_rows))


def main() -> None:
    parts = {
        "side-by-side": side_by_side,
        "predicting": predicting,
        "training": training,
        "light": light_work,
    }
    arguments = parse_arguments(__doc__, list(parts))
    results = Results(arguments.output / "speed.jsonl")
    for dtype in {DTYPE, torch.float32}:
        print(f"Matrix products in {dtype}: {matrix_rate(dtype) / 1e9:.0f} GFLOP/s")
    for part in arguments.models:
        for name, data, n_rows, measure in parts[part](arguments.output):
            results.run(measure, work=name, data=data, rows=n_rows)
    print(pd.DataFrame(results.used).to_markdown(index=False, floatfmt=",.2f"))


if __name__ == "__main__":
    main()
