"""What int8 changes, on dev rows: the stance scores, and the probabilities."""

from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import Results, parse_arguments, score_labels
from real_posts import read_set

from skstance import CRABClassifier, TOADClassifier, ZeroShotClassifier
from skstance._encoder.loading import LARGE_ENCODER
from skstance._input.roles import DEFAULT_LABELS
from skstance.datasets import fetch_semeval2016
from skstance.presets import minilm_student

SETS = ["SemEval", "MPCHI", "Emergent", "P-Stance", "x-stance", "Catalonia", "VAST", "FNC"]
N_SETS = {"zero-shot": 8, "large": 4, "TOAD": 3, "CRAB": 3, "student": 1}
TRAINED = {"TOAD": TOADClassifier, "CRAB": CRABClassifier, "student": minilm_student}
TRAINING_ROWS = {"TOAD": 400, "CRAB": 400, "student": 1500}


@cache
def train(name: str, folder: Path) -> Any:
    """Fit in int8, on SemEval's training rows that are not among its dev rows."""
    rows = fetch_semeval2016(subset="train").frame
    rows = rows[~rows["text"].isin(read_set("SemEval", is_dev=True)["text"])]
    rows = rows.sample(TRAINING_ROWS[name], random_state=0)
    return TRAINED[name](precision="int8", memory=folder, random_state=0).fit(rows, rows["stance"])


def compare(name: str, set_name: str, folder: Path) -> dict[str, float]:
    rows, scores, chances = read_set(set_name, is_dev=True), {}, []
    labels = {role: one for role, one in DEFAULT_LABELS.items() if one in set(rows["stance"])}
    encoder = LARGE_ENCODER if name == "large" else "auto"
    for precision in ("float32", "int8"):
        if name in TRAINED:
            model = train(name, folder).set_params(precision=precision)
        else:
            options = {"encoder": encoder, "precision": precision, "memory": folder}
            model = ZeroShotClassifier(labels=labels, **options).fit(rows)
        chances.append(model.predict_proba(rows))
        predicted = model.classes_[chances[-1].argmax(1)]
        scores[precision] = score_labels(rows["stance"], predicted)["macro_f1"]
    plain, quantized = chances
    return scores | {
        "changed_labels": np.mean(plain.argmax(1) != quantized.argmax(1)),
        "mean_change_of_probability": np.abs(plain - quantized).mean(),
    }


def main() -> None:
    arguments = parse_arguments(__doc__, list(N_SETS))
    results = Results(arguments.output / "precision.jsonl")
    for name in arguments.models:
        for set_name in SETS[: N_SETS[name]]:
            measure = partial(compare, name, set_name, arguments.output)
            results.run(measure, model=name, set=set_name)
    table = pd.DataFrame(results.used).set_index(["model", "set"])
    print((100 * table).to_markdown(floatfmt=".1f"))


if __name__ == "__main__":
    main()
