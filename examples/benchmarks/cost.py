"""Time and memory of a default cross-validation on SemEval-2016, from an empty cache."""

import resource
import sys
import time

import numpy as np
from sklearn.model_selection import cross_validate

from skstance import LeaveOneTopicOut, TOADClassifier
from skstance.datasets import fetch_semeval2016
from skstance.embeddings import clear_cache
from skstance.metrics import f_avg_scorer


def main() -> None:
    X, y = fetch_semeval2016(return_X_y=True)
    few = y.drop_duplicates().index
    model = TOADClassifier(random_state=0).fit(X.loc[few], y[few])
    clear_cache()

    start = time.perf_counter()
    model.predict(X)
    encoding = time.perf_counter() - start
    folds = cross_validate(model, X, y, cv=LeaveOneTopicOut(), scoring=f_avg_scorer)

    fit = np.mean(folds["fit_time"])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"Encoding and predicting {len(X)} rows: {encoding:.0f} s")
    print(f"Fitting a fold: {fit:.1f} s, or 1/{encoding / fit:.0f} of that")
    print(f"Peak memory: {peak * (1 if sys.platform == 'darwin' else 1024) / 1e9:.1f} GB")
    print(f"F_avg: {folds['test_score'].round(4)}")


if __name__ == "__main__":
    main()
