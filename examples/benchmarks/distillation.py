"""Students taught on a held-out topic's unlabeled tweets, and tested on its labelled ones."""

from functools import partial
from io import BytesIO
from pathlib import Path

import joblib
import pandas as pd
from common import Results, leave_each_topic_out, parse_arguments, score_labels

from skstance import DistilledClassifier, ZeroShotClassifier
from skstance.datasets import fetch_semeval2016_unlabeled
from skstance.presets import minilm_student, toad_small

STUDENTS = {"small": toad_small, "MiniLM": minilm_student}


def score_fold(
    name: str, seed: int, cache: Path, topic: str, train: pd.DataFrame, test: pd.DataFrame
) -> dict[str, float]:
    teacher = ZeroShotClassifier(memory=cache)
    if name == "teacher":
        return score_labels(test["stance"], teacher.fit(train, train["stance"]).predict(test))
    model = DistilledClassifier(teacher, STUDENTS[name](memory=cache), random_state=seed)
    model.fit(train, train["stance"], X_unlabeled=fetch_semeval2016_unlabeled(topic=topic))
    joblib.dump(model, file := BytesIO())
    return score_labels(test["stance"], model.predict(test)) | {
        "agreement": model.agreement_,
        "megabytes": file.tell() / 1e6,
    }


def main() -> None:
    arguments = parse_arguments(__doc__, ["teacher", *STUDENTS])
    results = Results(arguments.output / "distillation.jsonl")
    for name in arguments.models:
        for seed in arguments.seeds[: 1 if name == "teacher" else None]:
            for topic, train, test in leave_each_topic_out():
                # Atheism's unlabeled tweets have no raw text.
                if topic != "Atheism":
                    measure = partial(score_fold, name, seed, arguments.output, topic, train, test)
                    results.run(measure, model=name, seed=seed, topic=topic)
    results.print_scores("topic")
    print(pd.DataFrame(results.used).groupby("model").mean(numeric_only=True).to_markdown())


if __name__ == "__main__":
    main()
