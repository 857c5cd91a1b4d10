"""What int8 changes, on every set's dev rows: the stance scores, and the probabilities."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import Results, parse_arguments, score_labels
from real_posts import read_set

from skstance import ZeroShotClassifier
from skstance._input.roles import DEFAULT_LABELS

SETS = ["SemEval", "MPCHI", "Emergent", "P-Stance", "x-stance", "Catalonia", "VAST", "FNC"]


def compare(name: str, cache: Path) -> dict[str, float]:
    rows, scores, chances = read_set(name, is_dev=True), {}, []
    labels = {role: one for role, one in DEFAULT_LABELS.items() if one in set(rows["stance"])}
    for precision in ("float32", "int8"):
        model = ZeroShotClassifier(labels=labels, precision=precision, memory=cache).fit(rows)
        chances.append(model.predict_proba(rows))
        predicted = model.classes_[chances[-1].argmax(1)]
        scores[precision] = score_labels(rows["stance"], predicted)["macro_f1"]
    plain, quantized = chances
    return scores | {
        "changed_labels": np.mean(plain.argmax(1) != quantized.argmax(1)),
        "mean_change_of_probability": np.abs(plain - quantized).mean(),
    }


def main() -> None:
    arguments = parse_arguments(__doc__, SETS)
    results = Results(arguments.output / "precision.jsonl")
    for name in arguments.models:
        results.run(partial(compare, name, arguments.output), set=name)
    print((100 * pd.DataFrame(results.used).set_index("set")).to_markdown(floatfmt=".1f"))


if __name__ == "__main__":
    main()
