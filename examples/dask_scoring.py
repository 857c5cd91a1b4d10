"""Score a folder of Parquet files on a Dask cluster. Needs `pip install skstance[dask]`."""

import argparse
from pathlib import Path
from typing import Any

import dask.dataframe
import joblib
from dask.distributed import Client

from skstance import annotate


def score_folder(model: Any, source: Path, target: Path) -> None:
    """Write the posts with their stances to the new folder `target`."""
    posts = dask.dataframe.read_parquet(source.absolute())
    target.mkdir(parents=True)
    annotate(model, posts).to_parquet(target.absolute())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a classifier stored with joblib.dump")
    parser.add_argument("source", type=Path, help="a folder of files with text and topic columns")
    parser.add_argument("target", type=Path, help="a new folder for the scored files")
    parser.add_argument("--scheduler", help="a cluster's address; its workers must see the folders")
    arguments = parser.parse_args()
    options = {} if arguments.scheduler else {"threads_per_worker": 1}
    with Client(arguments.scheduler, **options):
        score_folder(joblib.load(arguments.model), arguments.source, arguments.target)


if __name__ == "__main__":
    main()
