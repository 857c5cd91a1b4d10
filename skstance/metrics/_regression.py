"""A stance as the outcome of a regression."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import t as student

from skstance._input.columns import PROBABILITY_PREFIX
from skstance._input.layout import as_pandas
from skstance._input.names import spelling_key
from skstance.metrics._correction import Correction, Floats, Sample
from skstance.metrics._shares import LABELS_ONLY
from skstance.metrics._study import MIN_LABELS, Study, check_options

_COLUMNS = ["estimate", "low", "high", "std_error", "p_value"]
_LABELS_FOR_EACH_TERM = 10


@check_options
def estimate_regression(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    formula: str,
    family: str = "linear",
    groups: Any = None,
    cluster: Any = None,
    unit: str = "post",
    repeats: str = "merge",
    sample_weight: Any = None,
    confidence: float = 0.95,
    cv: int = 5,
    params: dict[str, Any] | None = None,
    random_state: Any = 0,
) -> pd.DataFrame:
    """Regress a stance on columns of X, corrected for the classifier's mistakes.

    Parameters
    ----------
    model, X, y
        As in :func:`estimate_shares`. X is a data frame.
    formula : str
        A class, a tilde and the terms, as in R: ``"FAVOR ~ party + np.log(likes)"``.
        The terms are run as Python, so take them from no one else.
    family : {"linear", "logistic"}, default="linear"
        Coefficients are changes in the share, or in its log-odds.
    groups : str, list of str, array-like or DataFrame, default=None
        Each group gets its own regression. None gives each topic one, unless ``topic`` is a term.
    cluster, unit, repeats, sample_weight, confidence, cv, params, random_state
        As in :func:`estimate_shares`.

    Returns
    -------
    pandas.DataFrame
        A row for each group and term, with its ``estimate``, ``low``, ``high``, ``std_error`` and
        ``p_value``, and the same from the labels alone, as ``labels_only_estimate`` and so on. A
        group needs ten labels for each term; where those are missing, ``reason`` says why.

    Examples
    --------
    >>> import pandas as pd
    >>> from skstance.metrics import estimate_regression
    >>> X = pd.DataFrame({"topic": "trams", "party": ["left", "left", "right", "right"] * 500})
    >>> predicted = ["FAVOR", "AGAINST", "FAVOR", "FAVOR"] * 500
    >>> y = predicted[:100] + [None] * 1900
    >>> found = estimate_regression(predicted, X, y, formula="FAVOR ~ party")
    >>> found.loc["trams", "estimate"].round(2).to_dict()
    {'Intercept': 0.5, 'party[T.right]': 0.5}
    """
    # It takes a second to import.
    from formulaic import Formula

    outcome, _, right = (part.strip() for part in formula.partition("~"))
    terms, table = Formula(right), as_pandas(X).reset_index(drop=True)
    used = [name for name in table.columns if name in terms.required_variables]
    if any(name == "stance" or str(name).startswith(PROBABILITY_PREFIX) for name in used):
        raise ValueError("A predicted stance is corrected only as the outcome, and not as a term.")
    is_pooled = groups is None and "topic" in used
    groups = np.zeros(len(table)) if is_pooled else groups
    study = Study.read(
        model, X, y, groups, cluster, unit, repeats, sample_weight, cv, params, random_state
    )
    names = [spelling_key(str(label)) for label in study.classes]
    if not right or spelling_key(outcome) not in names:
        raise ValueError(
            f"formula must be one of {study.classes}, '~' and the terms; got {formula!r}."
        )
    column, table = names.index(spelling_key(outcome)), _read_terms(table[used], study)
    keys, parts = study.keys, []
    for group, rows in study.split(keys):
        matrix = terms.get_model_matrix(table.iloc[rows], na_action="raise", context={"np": np})
        design = np.asarray(matrix, float)
        if not np.isfinite(design).all():
            raise ValueError(f"The terms {right!r} are not finite in every row.")
        reason = study.find_fault(rows, max(MIN_LABELS, _LABELS_FOR_EACH_TERM * design.shape[1]))
        part = pd.DataFrame(group | {"term": list(matrix.columns)})
        for prefix, trust in [("", None), (LABELS_ONLY, 0)]:
            found = (
                None
                if reason
                else _fit(study.take(rows), column, design, family, trust, confidence)
            )
            if found is None and not reason:
                reason = "Among the labels, a term is constant, redundant or decides the stance."
            part[[prefix + one for one in _COLUMNS]] = np.nan if found is None else found
        parts.append(part.assign(**study.count(rows), reason=reason))
    result = pd.concat(parts).set_index([*keys.columns, "term"])
    return result.droplevel(0) if is_pooled else result


def _read_terms(table: pd.DataFrame, study: Study) -> pd.DataFrame:
    """Refuse gaps. Numbers from a text file are strings, which would each become a term."""
    table = study.read_columns(table, "formula") if table.shape[1] else table
    for name in table.select_dtypes([object, "str"]):
        with suppress(ValueError, TypeError):
            table[name] = pd.to_numeric(table[name].where(study.is_post))
    return table


def _fit(
    sample: Sample, column: int, design: Floats, family: str, trust: float | None, confidence: float
) -> Floats | None:
    # Terms of very different sizes would pass for redundant.
    sizes = np.abs(design).max(0).clip(1e-300)
    if np.linalg.matrix_rank((design / sizes)[sample.weights > 0]) < len(sizes):
        return None
    try:
        fit = Correction(
            sample, column, design / sizes, is_logistic=family == "logistic", trust=trust
        )
    except np.linalg.LinAlgError:
        return None
    rows = []
    for one, size in zip(map(fit.estimate, np.diag(1 / sizes)), sizes, strict=True):
        if not (error := one.variance**0.5) * size > 1e-9:
            return None
        p_value = 2 * student.sf(abs(one.value) / error, one.freedom)
        rows.append([one.value, *one.bound(confidence), error, p_value])
    return np.array(rows)
