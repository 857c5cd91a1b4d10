"""The search for TOAD's settings in appendix A.2 of its paper."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.stats import randint, rankdata
from sklearn.pipeline import Pipeline

from skstance.metrics import f_avg

_LEAST_DISCRIMINATOR_F1 = 0.01


def toad_search_space() -> dict[str, Any]:
    """Return the ``param_distributions`` of the TOAD paper's Table 8.

    The settings that it holds fixed are those of :func:`toad_paper`.

    Examples
    --------
    >>> from sklearn.model_selection import RandomizedSearchCV, ShuffleSplit
    >>> from skstance import presets
    >>> search = RandomizedSearchCV(
    ...     presets.toad_paper(),
    ...     presets.toad_search_space(),
    ...     n_iter=20,
    ...     scoring=presets.toad_search_scorer,
    ...     refit=presets.toad_search_refit,
    ...     cv=ShuffleSplit(1, test_size=0.15),
    ... )
    """
    return {
        "hidden_size": randint(40, 151),
        "stance_hidden_size": randint(80, 301),
        "discriminator_hidden_size": randint(40, 151),
        "identity_weight": [0.1, 1.0, 10.0],
        "gamma": randint(10, 16),
    }


def toad_search_scorer(estimator: Any, X: Any, y: Any) -> dict[str, float]:
    """Return ``f_avg`` on the given rows, and the topic discriminator's ``discriminator_f1``.

    As in the paper, the second is the macro-F1 on the training rows, here those of the epoch that
    was kept. So it also works where the given rows are on a new topic.
    """
    toad = estimator[-1] if isinstance(estimator, Pipeline) else estimator
    epoch = toad.history_[toad.best_epoch_ - 1] if hasattr(toad, "best_epoch_") else {}
    if "discriminator_f1" not in epoch:
        raise ValueError(
            "The estimator has no topic discriminator. Use a TOADClassifier with an adversary, "
            "and train it on two topics or more."
        )
    roles = dict(zip(toad.label_roles_, toad.classes_.tolist(), strict=True))
    score = f_avg(y, estimator.predict(X), neutral_label=roles.get("neutral", "auto"))
    return {"f_avg": score, "discriminator_f1": epoch["discriminator_f1"]}


def toad_search_refit(cv_results: Mapping[str, Any]) -> int:
    """Pick the setting with the best mean rank of a high F_avg and a low discriminator F1.

    Settings whose discriminator F1 is under 0.01 are dropped first, as their representations are
    taken to be corrupt. Ties go to the higher F_avg.
    """
    if "mean_test_discriminator_f1" not in cv_results:
        raise ValueError("toad_search_refit needs scoring=toad_search_scorer.")
    stance, topic = (
        np.asarray(cv_results[f"mean_test_{name}"]) for name in ("f_avg", "discriminator_f1")
    )
    kept = np.flatnonzero((topic >= _LEAST_DISCRIMINATOR_F1) & np.isfinite(stance))
    if not len(kept):
        raise ValueError(
            f"Every setting failed or has a discriminator F1 under {_LEAST_DISCRIMINATOR_F1}. Try "
            "a lower adversary_weight or, with many topics, select on f_avg alone."
        )
    ranks = rankdata(-stance[kept]) + rankdata(topic[kept])
    return int(kept[np.lexsort((-stance[kept], ranks))[0]])
