"""Students beside their teacher, alone and in a cascade with it.

On P-Stance they are taught on 10,000 tweets without labels, and tested on others of the same pool.
On SemEval they are taught on a held-out topic's unlabeled tweets, which are unlike its test tweets.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from common import (
    CASCADE_SHARES,
    Results,
    leave_each_topic_out,
    parse_arguments,
    read_split,
    score_labels,
)
from sklearn.frozen import FrozenEstimator

from skstance import CascadeClassifier, DistilledClassifier, ZeroShotClassifier
from skstance.baselines import NGramClassifier
from skstance.datasets import fetch_semeval2016_unlabeled
from skstance.presets import minilm_student, toad_small

STUDENTS = {"MiniLM": minilm_student, "small": toad_small, "n-grams": NGramClassifier}

# A name, the arguments of `fit`, unlabeled posts to set a cascade's threshold on, and test rows.
Task = tuple[str, dict[str, Any], pd.DataFrame, pd.DataFrame]


def list_tasks(with_semeval: bool) -> Iterator[Task]:
    pool, others = (
        read_split("pstance", part).sample(n, random_state=0)[["text", "topic"]]
        for part, n in [("train", 10_000), ("dev", 1000)]
    )
    yield "P-Stance", {"X": pool}, others, read_split("pstance", "test")
    for topic, train, test in leave_each_topic_out() if with_semeval else ():
        # Atheism's unlabeled tweets have no raw text.
        if topic != "Atheism":
            pool = fetch_semeval2016_unlabeled(topic=topic)
            yield topic, {"X": train, "y": train["stance"], "X_unlabeled": pool}, test, test


def score(name: str, seed: int, cache: Path, task: Task) -> dict[str, float]:
    _, given, others, test = task
    teacher = ZeroShotClassifier(memory=cache).fit(given["X"], given.get("y"))
    verdicts = teacher.predict(test)

    def judge(predicted: Any) -> dict[str, float]:
        return score_labels(test["stance"], predicted) | {
            "agreement": (predicted == verdicts).mean(),
            "neutral_share": (predicted == "NONE").mean(),
            "teachers_neutrals": (predicted[verdicts == "NONE"] == "NONE").mean(),
        }

    if name == "teacher":
        return judge(verdicts)
    student = STUDENTS[name]()
    student.set_params(**{"memory": cache} if hasattr(student, "memory") else {})
    model = DistilledClassifier(teacher, student, random_state=seed).fit(**given)
    scores = judge(model.predict(test))
    for share in CASCADE_SHARES if name == "MiniLM" else ():
        cascade = CascadeClassifier(FrozenEstimator(model), FrozenEstimator(teacher), share=share)
        cascaded = judge(cascade.fit(others).predict(test))
        scores |= {f"cascade_{share}_{score}": value for score, value in cascaded.items()}
    return scores


def main() -> None:
    arguments = parse_arguments(
        __doc__, ["teacher", *STUDENTS], full="also on SemEval, but for small"
    )
    results = Results(arguments.output / "distillation.jsonl")
    for name in arguments.models:
        for seed in arguments.seeds[: 1 if name == "teacher" else None]:
            for task in list_tasks(arguments.full and name != "small"):
                measure = partial(score, name, seed, arguments.output, task)
                results.run(measure, model=name, seed=seed, topic=task[0])
    table = pd.DataFrame(results.used).drop(columns="seed").groupby(["topic", "model"], sort=False)
    print(table.agg(["mean", "std"]).T.to_string(float_format="%.3f"))


if __name__ == "__main__":
    main()
