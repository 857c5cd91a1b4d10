"""What the transformers of X share."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils._set_output import _get_output_config
from sklearn.utils.validation import _check_feature_names_in, check_is_fitted

from skstance._input.rows import is_frame, read_columns, unwrap
from skstance._storage import Stored


class RowTransformer(Stored, TransformerMixin, BaseEstimator):
    def fit(self, X: Any, y: Any = None) -> Self:
        """Check X and note its columns. Nothing is learned, so ``transform`` works without."""
        self._validate_params()
        X = unwrap(X)
        columns = read_columns(X)
        self.n_features_in_, self._text_position = columns.n_columns, columns.text_position
        self._fitted_on_frame = is_frame(X)
        self.__dict__.pop("feature_names_in_", None)
        if is_frame(X) and all(isinstance(name, str) for name in X.columns):
            self.feature_names_in_ = np.array(list(X.columns), dtype=object)
        # Today's rules become the object's own, and are stored with it.
        self.__dict__.update({name: getattr(type(self), name) for name in self._parts})
        return self

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return the names of the columns: those of X, or else ``text`` and ``topic``."""
        return np.array(self._names_in(input_features), dtype=object)

    def _names_in(self, input_features: Any = None) -> list[str]:
        check_is_fitted(self, "n_features_in_")
        names = _check_feature_names_in(self, input_features, generate_names=False)
        return ["text", "topic"][: self.n_features_in_] if names is None else names.tolist()

    def _prepare(self, X: Any) -> Any:
        """Return X for `transform`, its columns lined up if set_output renames them by position."""
        self._validate_params()
        X = unwrap(X)
        if (
            not hasattr(self, "n_features_in_")
            or _get_output_config("transform", self)["dense"] == "default"
        ):
            return X
        names = self._names_in()
        if is_frame(X) and set(names) <= set(X.columns):
            return X[names]
        columns = read_columns(X)
        layout = columns.n_columns, columns.text_position
        if len(names) > 2 or layout != (len(names), self._text_position):
            raise ValueError(f"With set_output, X needs the columns seen in fit: {names}.")
        return X

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.string = True
        tags.input_tags.one_d_array = True
        tags.transformer_tags.preserves_dtype = []
        return tags
