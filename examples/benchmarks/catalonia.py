"""Spanish tweets about Catalan independence, with labels."""

from functools import partial
from pathlib import Path

from common import DATA, Results, parse_arguments, score_labels

from skstance import ZeroShotClassifier
from skstance.baselines import NGramClassifier
from skstance.datasets import read_stance

SIZES = {"zero-shot": [256], "n-grams": [256, "all"]}


def score(name: str, seed: int, size: int | str, cache: Path) -> dict[str, float]:
    (X, y), (X_test, y_test) = (
        read_stance(
            DATA / "catalonia/02_CIC_ES.zip",
            member=f"spanish_{split}.csv",
            default_topic="la independencia de Cataluña",
        )
        for split in ("train", "test")
    )
    rows = X.index if size == "all" else X.sample(size, random_state=seed).index
    model = NGramClassifier() if name == "n-grams" else ZeroShotClassifier(memory=cache)
    return score_labels(y_test, model.fit(X.loc[rows], y[rows]).predict(X_test))


def main() -> None:
    arguments = parse_arguments(__doc__, list(SIZES))
    results = Results(arguments.output / "catalonia.jsonl")
    for name in arguments.models:
        for size in SIZES[name]:
            for seed in arguments.seeds[: 1 if size == "all" else None]:
                measure = partial(score, name, seed, size, arguments.output)
                results.run(measure, model=name, seed=seed, labels=str(size))
    results.print_scores("labels", mean=False)


if __name__ == "__main__":
    main()
