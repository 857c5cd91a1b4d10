"""Score a folder of Parquet files on a Dask cluster. Needs `pip install skstance[dask]`."""

import argparse
from pathlib import Path
from typing import Any

import joblib
import pandas as pd
from dask.distributed import Client


def score_file(source: Path, target: Path, model: Any) -> int:
    posts = pd.read_parquet(source)
    probabilities = model.predict_proba(posts) if len(posts) else None
    names = [f"probability_{label}" for label in model.classes_]
    scores = pd.DataFrame(probabilities, posts.index, names, dtype=float)
    scores["predicted_stance"] = model.classes_[scores.to_numpy().argmax(1)]
    pd.concat([posts, scores], axis="columns").to_parquet(target)
    return len(posts)


def score_folder(client: Client, model: Any, source: Path, target: Path) -> int:
    """Write each file with its scores to the new folder `target`, and return the count of rows."""
    files = sorted(source.absolute().glob("*.parquet"))
    if not files:
        raise FileNotFoundError(f"{source} holds no .parquet file.")
    target.mkdir(parents=True)
    # Sent once to each worker. Passed as it is, the model would travel with every task.
    (shared,) = client.scatter([model], broadcast=True, hash=False)
    tasks = [
        client.submit(score_file, file, target.absolute() / file.name, shared, pure=False)
        for file in files
    ]
    return sum(client.gather(tasks))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a classifier stored with joblib.dump")
    parser.add_argument("source", type=Path, help="a folder of files with text and topic columns")
    parser.add_argument("target", type=Path, help="a new folder for the scored files")
    parser.add_argument("--scheduler", help="a cluster's address; its workers must see the folders")
    arguments = parser.parse_args()
    options = {} if arguments.scheduler else {"threads_per_worker": 1}
    with Client(arguments.scheduler, **options) as client:
        model = joblib.load(arguments.model)
        print(score_folder(client, model, arguments.source, arguments.target), "rows scored")


if __name__ == "__main__":
    main()
