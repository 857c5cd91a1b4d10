"""How much of the topic a representation gives away: Table 3 of the TOAD paper."""

from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import homogeneity_completeness_v_measure
from sklearn.model_selection import train_test_split
from sklearn.utils import Bunch, check_array
from sklearn.utils._param_validation import Interval, validate_params

from skstance._input.rows import group_strings, read_rows
from skstance.inspection._models import find_classifier
from skstance.inspection._plotting import Display, draw_table


@validate_params(
    {"test_size": [Interval(Real, 0, 1, closed="neither")], "random_state": ["random_state"]},
    prefer_skip_nested_validation=True,
)
def topic_leakage(model: Any, X: Any, *, test_size: float = 0.3, random_state: Any = 0) -> Bunch:
    """Cluster the rows' representations, and measure how well the clusters match the topics.

    k-means, with a cluster for each topic, is fitted on some rows and scored on the others.

    Parameters
    ----------
    model : fitted TOADClassifier, or array of shape (n_rows, n_features)
        The model, also at the end of a pipeline or search; or any vectors of the rows.
    X : list of pairs, array or data frame
        (text, topic) rows, on two topics or more.
    test_size : float, default=0.3
        The share of rows that are scored. With few of them to a topic, even noise scores high.
    random_state : int, RandomState or None, default=0
        Seeds the split and k-means.

    Returns
    -------
    Bunch
        ``homogeneity`` and ``completeness``, from 0 where the clusters tell nothing of the topic to
        1; and ``counts``, a DataFrame of the scored rows by topic and cluster.

    Examples
    --------
    >>> from skstance.inspection import topic_leakage
    >>> X = [("Yes", "trams"), ("No", "drones")] * 20
    >>> topic_leakage([[0.0], [1.0]] * 20, X).homogeneity
    1.0
    """
    topics, topic_of_row = group_strings(read_rows(X).topics)
    if not 2 <= len(topics) <= (1 - test_size) * len(topic_of_row) / 2:
        raise ValueError(
            f"X has {len(topics)} topic(s) in {len(topic_of_row)} rows. It needs two topics or "
            "more, with several rows each."
        )
    vectors = model
    if hasattr(model, "fit"):
        classifier, rows = find_classifier(model, X, "get_representations", "TOADClassifier")
        vectors = classifier.get_representations(rows)
    train, test, _, true = train_test_split(
        check_array(vectors), topic_of_row, test_size=test_size, random_state=random_state
    )
    clusters = KMeans(len(topics), n_init=10, random_state=random_state).fit(train).predict(test)
    homogeneity, completeness, _ = homogeneity_completeness_v_measure(true, clusters)
    names = np.array(topics, dtype=object)[true]
    counts = pd.crosstab(names, clusters + 1, rownames=["topic"], colnames=["cluster"])
    return Bunch(homogeneity=float(homogeneity), completeness=float(completeness), counts=counts)


class TopicLeakageDisplay(Display):
    """A heat map of how each topic's rows spread over the clusters of :func:`topic_leakage`.

    The less the representation gives away, the more alike its lines are.

    Parameters
    ----------
    leakage : Bunch
        What that function returns.

    Examples
    --------
    >>> from skstance.inspection import TopicLeakageDisplay, topic_leakage
    >>> leakage = topic_leakage([[0.0], [1.0]] * 20, [("Yes", "trams"), ("No", "drones")] * 20)
    >>> display = TopicLeakageDisplay(leakage).plot()
    """

    def __init__(self, leakage: Bunch) -> None:
        self.leakage = leakage

    @classmethod
    def from_estimator(cls, model: Any, X: Any, *, ax: Any = None, **options: Any) -> Self:
        """Compute and draw. The options are those of :func:`topic_leakage`."""
        return cls(topic_leakage(model, X, **options)).plot(ax)

    def _draw(self, ax: Any) -> None:
        leakage = self.leakage
        shares = leakage.counts.div(leakage.counts.sum(axis=1), axis=0)
        draw_table(ax, shares, "Share of the topic's rows", ".0%")
        ax.set_xlabel("Cluster")
        ax.set_title(
            f"Homogeneity {leakage.homogeneity:.3f}, completeness {leakage.completeness:.3f}"
        )
