"""Reading the arguments that every corrected estimate takes."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import _safe_indexing, check_random_state
from sklearn.utils._param_validation import Interval, StrOptions, validate_params
from sklearn.utils.validation import _num_samples

from skstance._input.alignment import refuse_misaligned
from skstance._input.columns import PROBLEM_COLUMN
from skstance._input.labels import match_labels, read_some_labels
from skstance._input.layout import NO_TEXT, NO_TOPIC
from skstance._input.rows import is_frame, unwrap
from skstance.metrics._correction import Codes, Floats, Sample
from skstance.metrics._cross_fitting import predict_unseen, read_predictions
from skstance.metrics._groups import find_topics, read_groups
from skstance.metrics._sampling import find_copies, read_weights, spread_over_copies

MIN_LABELS, _MIN_CLUSTERS = 20, 10
# In standard errors. A random sample is this far from the whole less than once in 100,000.
_MOST_DRIFT = 5.0

check_options = validate_params(
    {
        "unit": [StrOptions({"post", "cluster"})],
        "repeats": [StrOptions({"merge", "keep"})],
        "family": [StrOptions({"linear", "logistic"})],
        "confidence": [Interval(Real, 0, 1, closed="neither")],
        "cv": [Interval(Integral, 2, None, closed="left")],
        "params": [dict, None],
        "random_state": ["random_state"],
    },
    prefer_skip_nested_validation=False,
)


@dataclass(frozen=True)
class Study:
    """All rows of X. The arrays of two dimensions have a column for each class."""

    X: Any
    classes: list[Any]
    predicted: Floats
    true: Floats
    weights: Floats  # one over the chance that the row's text has a label; 0 if it has none
    drawn_weights: Floats  # as given, for one row of each labelled text
    texts: Codes
    copies: Codes  # the same text on the same topic
    clusters: Codes | None
    is_by_cluster: bool
    is_post: NDArray[np.bool_]
    keys: pd.DataFrame  # each row's group

    @classmethod
    def read(
        cls,
        model: Any,
        X: Any,
        y: Any,
        groups: Any,
        cluster: Any,
        unit: str,
        repeats: str,
        sample_weight: Any,
        cv: int,
        params: dict[str, Any] | None,
        random_state: Any,
    ) -> Self:
        refuse_misaligned(
            predictions=model, X=X, y=y, groups=groups, cluster=cluster, sample_weight=sample_weight
        )
        X, is_estimator = unwrap(X), hasattr(model, "fit")
        if is_estimator and X is None:
            raise ValueError("An estimator needs the posts. Pass them as X.")
        if unit == "cluster" and cluster is None:
            raise ValueError("unit='cluster' needs cluster=, such as the column of authors.")
        if not (n_rows := _num_samples(model if X is None else X)):
            raise ValueError("There are no rows; at least one is needed.")
        if not is_estimator and (n_given := _num_samples(model)) != n_rows:
            raise ValueError(f"There are {n_given} predictions for {n_rows} rows; they must match.")
        problems = _read_problems(X, n_rows)
        is_post = ~problems.isin([NO_TEXT, NO_TOPIC]).to_numpy()
        labeled, labels = read_some_labels([None] * n_rows if y is None else y, n_rows=n_rows)
        labeled, labels = labeled[is_post[labeled]], labels[is_post[labeled]]
        keys = (
            find_topics(model, X, is_post)
            if groups is None
            else read_groups(groups, X, is_post, "groups")
        )
        texts, copies = find_copies(
            X if repeats == "merge" else None, _number(keys), labeled, labels
        )
        weights = read_weights(sample_weight, X, y, labeled, copies)
        # One row stands for each labelled text, so that copying a label changes nothing.
        _, firsts = np.unique(copies[labeled], return_index=True)
        firsts.sort()
        labeled, labels, weights = labeled[firsts], labels[firsts], weights[firsts]

        if is_estimator:
            rows = np.flatnonzero(is_post)
            table = predict_unseen(
                model,
                X if is_post.all() else _safe_indexing(X, rows),
                np.searchsorted(rows, labeled),
                labels,
                texts[rows],
                rng=check_random_state(random_state),
                n_folds=cv,
                params=params or {},
            )
        else:
            rows = np.flatnonzero(problems == "")
            table = read_predictions(model if len(rows) == n_rows else _safe_indexing(model, rows))
        labels = match_labels(labels, "y", table.columns.to_numpy(), "the predictions")
        classes = sorted({*table.columns, *labels.tolist()})
        # A row that an LLM refused is still a post, and any guess for it keeps the estimate valid.
        predicted, true = np.zeros((n_rows, len(classes))), np.zeros((n_rows, len(classes)))
        predicted[rows] = table.reindex(columns=classes, fill_value=0.0)
        predicted[~predicted.any(1)] = predicted[rows].mean(0)
        true[copies[labeled], pd.Index(classes).get_indexer(pd.Index(labels))] = 1
        drawn = np.bincount(labeled, weights, n_rows)
        return cls(
            X,
            classes,
            predicted,
            true[copies],
            spread_over_copies(weights, labeled, copies, is_post),
            np.bincount(copies, drawn)[copies],
            texts,
            copies,
            None if cluster is None else _number(read_groups(cluster, X, is_post, "cluster")),
            unit == "cluster",
            is_post,
            keys,
        )

    def read_columns(self, given: Any, argument: str) -> pd.DataFrame:
        refuse_misaligned(X=self.X, **{argument: given})
        return read_groups(given, self.X, self.is_post, argument)

    def split(self, keys: pd.DataFrame) -> Iterator[tuple[dict[Any, Any], Codes]]:
        """Yield each group's names and rows."""
        for names, group in keys[self.is_post].groupby(list(keys.columns), observed=True):
            yield dict(zip(keys.columns, names, strict=True)), group.index.to_numpy()

    def take(self, rows: Codes) -> Sample:
        texts = pd.factorize(self.texts[rows])[0]
        clusters = None if self.clusters is None else pd.factorize(self.clusters[rows])[0]
        masses = np.ones(len(rows))
        if clusters is not None and self.is_by_cluster:
            masses /= np.bincount(clusters)[clusters]
        weights = masses * self.weights[rows]
        weights /= weights.sum() or 1
        masses /= masses.sum()
        return Sample(self.predicted[rows], self.true[rows], masses, weights, texts, clusters)

    def count(self, rows: Codes) -> dict[str, int]:
        known = rows[self.weights[rows] > 0]
        return {"n_rows": len(rows), "n_labeled": len(pd.unique(self.copies[known]))}

    def find_fault(self, rows: Codes, least: int = MIN_LABELS) -> str:
        """Return why these rows' labels allow no estimate, if so."""
        sample, known = self.take(rows), rows[self.weights[rows] > 0]
        drawn = self.drawn_weights[known[np.unique(self.copies[known], return_index=True)[1]]]
        if len(drawn) < least:
            return f"Too few labels: {len(drawn)}. Label at least {least} texts, drawn at random."
        # Kish (1965).
        if round(size := float(drawn.sum() ** 2 / (drawn @ drawn))) < least:
            return f"Too few labels: their uneven weights count as {size:.0f} of {least}."
        if (
            self.clusters is not None
            and (n := len(pd.unique(self.clusters[known]))) < _MIN_CLUSTERS
        ):
            return f"Too few clusters have a label: {n}, where {_MIN_CLUSTERS} are needed."
        size = 1 / np.square(np.bincount(sample.texts, sample.weights)).sum()
        mean = sample.masses @ sample.predicted
        # The second term allows for a rare class, whose counts have a long tail.
        error = np.sqrt(sample.masses @ (sample.predicted - mean) ** 2 / size + size**-2)
        if (np.abs(sample.weights @ sample.predicted - mean) >= _MOST_DRIFT * error).any():
            return (
                "The labelled rows are predicted unlike the others. Draw them at random, or give "
                "sample_weight."
            )
        return ""


def _read_problems(X: Any, n_rows: int) -> pd.Series:
    """Return why `annotate` gave a row no stance, or ""."""
    if not (is_frame(X) and {"stance", PROBLEM_COLUMN} <= set(X.columns)):
        return pd.Series("", range(n_rows))
    stances, problems = (
        pd.Series(X[name].to_list(), dtype=object).fillna("") for name in ("stance", PROBLEM_COLUMN)
    )
    return problems.where(stances == "", "")


def _number(keys: pd.DataFrame) -> Codes:
    return keys.groupby(list(keys.columns), observed=True, dropna=False).ngroup().to_numpy()
