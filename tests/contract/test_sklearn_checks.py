import inspect
import traceback
from contextlib import suppress
from functools import partial
from importlib import import_module
from itertools import filterfalse, islice
from unittest import SkipTest

import numpy as np
import pytest
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.utils import estimator_checks as checks
from sklearn.utils import get_tags
from sklearn.utils.validation import validate_data

import skstance
from skstance._input.rows import Rows
from skstance.baselines import TransformerClassifier

pytestmark = pytest.mark.filterwarnings("ignore:.*label_roles")

WORDS = ["hate", "awful", "today", "maybe", "well", "oh", "great", "love"]
NEED_ACCURACY = ["check_classifiers_train", "check_classifiers_classes", "check_class_weight"]
EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": (
        "A repeated row changes the batches, and a weight does not."
    ),
    "check_methods_subset_invariance": (
        "It allows 1e-7, which is within float32's rounding. test_inputs.py checks the same."
    ),
}


class ReadsNumbers:
    """scikit-learn's checks send numbers whatever the tags say, so these become words."""

    def _read_rows(self, X, y=None, name="X"):
        X = validate_data(self, X, reset=self._is_fitting, dtype=float)
        levels = np.digitize(X, np.linspace(-1.5, 1.5, len(WORDS) - 1))
        texts = [" ".join(WORDS[level] for level in row) for row in levels]
        return Rows(texts, ["trams"] * len(texts))

    @property
    def _is_fitting(self):
        callers = islice(traceback.walk_stack(inspect.currentframe()), 6)
        return any(frame.f_code.co_name == "fit" for frame, _ in callers)

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.string = False
        return tags


def test_every_public_estimator_is_in_the_suite(factories):
    public = [getattr(skstance, name) for name in skstance.__all__]
    for module in filter(inspect.ismodule, list(public)):
        public += [getattr(import_module(module.__name__), name) for name in module.__all__]
    estimators = {
        item
        for item in public
        if inspect.isclass(item) and issubclass(item, BaseEstimator) and hasattr(item, "fit")
    }
    assert set(filterfalse(inspect.isabstract, estimators)) == {
        type(make()) for make in factories.values()
    }


def test_scikit_learns_checks_pass(make_class, monkeypatch):
    if hasattr(make_class(), "codebook"):
        make_class = partial(make_class, codebook="Go by the words.")
    model = make_class(max_epochs=1)
    subclass = type("Numeric", (ReadsNumbers, type(model)), {"__module__": __name__})
    monkeypatch.setitem(globals(), "Numeric", subclass)
    quick, trained = (
        subclass(**one.get_params(deep=False)) for one in (model, make_class(max_epochs=10))
    )
    adds_only_a_head = TransformerClassifier in type(model).__mro__[1:]
    n_passed = 0
    for _, check in checks.estimator_checks_generator(
        quick, expected_failed_checks=EXPECTED_FAILURES, mark="skip"
    ):
        # Only those that must reach an accuracy need the epochs.
        needs_epochs = not get_tags(model).classifier_tags.poor_score and any(
            name in repr(check) for name in NEED_ACCURACY
        )
        # Its forms for float32 and read-only arrays differ only in numbers, which no model sees.
        if "check_classifiers_train" in repr(check) and "readonly_memmap" in repr(check):
            continue
        # These train for long, on labels and weights that only the inherited `fit` sees.
        if needs_epochs and adds_only_a_head and "check_classifiers_train" not in repr(check):
            continue
        with suppress(SkipTest):
            check(trained if needs_epochs else quick)
            n_passed += 1
    assert n_passed > 55


@pytest.mark.parametrize(
    "check",
    [
        checks.check_estimator_cloneable,
        checks.check_estimator_repr,
        checks.check_estimator_tags_renamed,
        checks.check_valid_tag_types,
        checks.check_mixin_order,
        checks.check_no_attributes_set_in_init,
        checks.check_parameters_default_constructible,
        checks.check_get_params_invariance,
        checks.check_set_params,
        checks.check_do_not_raise_errors_in_init_or_set_params,
    ],
)
def test_the_checks_that_need_no_data_pass_unaided(estimator, check):
    check(type(estimator).__name__, estimator)


def test_every_parameter_is_checked_and_documented(estimator, rows):
    for parameter in estimator.get_params(deep=False):
        assert any(parameter in (kind.__doc__ or "") for kind in type(estimator).__mro__)
        bad = clone(estimator).set_params(**{parameter: object()})
        with pytest.raises(ValueError, match=f"'{parameter}' parameter"):
            bad.fit(*rows) if is_classifier(bad) else bad.fit(rows[1])
