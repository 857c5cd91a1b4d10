"""A grid search on a Dask cluster, through joblib. Needs `pip install skstance[dask]`."""

from typing import Any

import joblib
from dask.distributed import Client
from sklearn.model_selection import GridSearchCV

from skstance import LeaveOneTopicOut, TOADClassifier
from skstance.datasets import load_sample
from skstance.metrics import f_avg_scorer


def search_on_cluster(model: Any, grid: dict[str, list[Any]], X: Any, y: Any) -> GridSearchCV:
    """Fit the folds on the current client's workers, and the best setting here."""
    search = GridSearchCV(model, grid, cv=LeaveOneTopicOut(), scoring=f_avg_scorer, n_jobs=-1)
    with joblib.parallel_config(backend="dask"):
        return search.fit(X, y)


def main() -> None:
    # With `memory` set to a folder, the workers of one machine share their encoded rows.
    model = TOADClassifier(random_state=0)
    # For other machines, give the scheduler's address. Fits in one process take turns, so each
    # worker gets one thread.
    with Client(n_workers=2, threads_per_worker=1):
        search = search_on_cluster(model, {"dropout": [0.1, 0.3]}, *load_sample(return_X_y=True))
    print(search.best_params_, f"F_avg {search.best_score_:.2f}")


if __name__ == "__main__":
    main()
