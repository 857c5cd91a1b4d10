"""What classifiers that are made of others share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags
from sklearn.utils.validation import _check_sample_weight, has_fit_parameter

from skstance._base.classifier import Classifier
from skstance._input.labels import read_labels
from skstance._input.roles import find_roles
from skstance._input.rows import Rows

Weights = NDArray[np.float64]


class Composite(Classifier):
    def _read_labeled(
        self, X: Any, y: Any, sample_weight: Any
    ) -> tuple[Rows, NDArray[Any], Weights | None]:
        """Return the rows whose weight is above zero."""
        rows = self._read_rows(X, y)
        labels = read_labels(y, n_rows=len(rows))
        weights = _check_sample_weight(sample_weight, labels, dtype=float, ensure_non_negative=True)
        kept = np.flatnonzero(weights)
        return rows.take(kept), labels[kept], None if sample_weight is None else weights[kept]

    def _clone(self, member: Any, roles: Any, seed: int | None = None) -> Any:
        """Return an estimator's unfitted twin. Anything else counts as trained already."""
        if not is_estimator(member):
            return member
        member = clone(member)
        unset: dict[str, Any] = dict.fromkeys(list_unset_seeds(member), seed)
        if isinstance(member, Classifier):
            # Now, and not after another member's slow work.
            member._validate_params()
            tell_roles(member, roles)
            if member.verbose == "auto":
                unset["verbose"] = self.verbose
        return member.set_params(**unset) if unset else member

    def _adopt_classes(self, classes: NDArray[Any], member: Any) -> None:
        """Take the member's roles for them too, unless the user gave some."""
        self.classes_, self.preprocessor_ = classes, None
        roles = getattr(member, "label_roles_", None) if self.label_roles is None else None
        self.label_roles_ = roles or find_roles(classes, self.label_roles)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags


def is_estimator(member: Any) -> bool:
    return hasattr(member, "get_params") and hasattr(member, "fit")


def list_unset_seeds(estimator: Any) -> list[str]:
    unset = [name for name, value in estimator.get_params().items() if value is None]
    return [name for name in unset if name.rpartition("__")[2] == "random_state"]


def tell_roles(estimator: Any, roles: Any) -> None:
    """Give one of our classifiers the roles, unless it has its own."""
    if not isinstance(estimator, Classifier) or roles is None or None in roles:
        return
    if estimator.label_roles is None and getattr(estimator, "labels", None) is None:
        estimator.set_params(label_roles=roles)


def fit_member(member: Any, rows: Rows, y: Any, weights: Weights | None = None) -> Any:
    if is_estimator(member):
        options = {} if weights is None else {weight_argument(member) or "sample_weight": weights}
        with config_context(enable_metadata_routing=False):
            member.fit(rows.as_frame(), y, **options)
    return member


def weight_argument(estimator: Any) -> str | None:
    """Return the name under which `fit` takes sample weights, if it does."""
    if not isinstance(estimator, Pipeline):
        return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None
    name, last = estimator.steps[-1]
    return (inner := weight_argument(last)) and f"{name}__{inner}"
