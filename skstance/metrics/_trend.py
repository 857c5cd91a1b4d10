"""Each stance's share over time."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.interpolate import CubicSpline
from scipy.stats import chi2

from skstance.metrics._correction import Codes, Correction, Floats, Sample
from skstance.metrics._shares import LABELS_ONLY, SHARE_COLUMNS, tabulate_shares
from skstance.metrics._study import Study, check_options
from skstance.metrics._trend_plot import Trend

_MOST_PERIODS, _MOST_PERIODS_UNASKED = 1000, 60
_LABELS_FOR_EACH_KNOT, _MOST_KNOTS = 40, 12
# A model that sees less of a change than this tells too little of its size.
_LEAST_SLOPE = 0.3
_CHANCE_OF_JUMP = 0.01
_TWITTER_FORMAT = "%a %b %d %H:%M:%S %z %Y"


@check_options
def estimate_trend(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    time: Any,
    freq: str = "auto",
    groups: Any = None,
    cluster: Any = None,
    unit: str = "post",
    repeats: str = "merge",
    sample_weight: Any = None,
    confidence: float = 0.95,
    cv: int = 5,
    params: dict[str, Any] | None = None,
    random_state: Any = 0,
) -> Trend:
    """Estimate each stance's share as a smooth curve over time, with a band.

    The labels of all periods are pooled, so each period needs none of its own. The curve is a
    spline with a knot for every 40 labels. Where the predictions show a sudden change that it
    smooths away, the band widens to hold that.

    Parameters
    ----------
    model, X, y
        As in :func:`estimate_shares`.
    time : str or array-like
        A column of X, or each row's value: dates, strings such as "2024-05-31", or numbers such as
        the week. Times with a zone count in UTC.
    freq : str, default="auto"
        The period of dates: "h", "D", "W", "M", "Q" or "Y". "auto" takes the shortest that gives
        at most 60.
    groups, cluster, unit, repeats, sample_weight, confidence, cv, params, random_state
        As in :func:`estimate_shares`.

    Returns
    -------
    pandas.DataFrame
        A row for each group, period and stance, with the columns of :func:`estimate_shares`. Each
        period is named by its start. Its ``plot(stance=None, ax=None)`` draws the share in favor,
        or that of the stance named, and returns the axes.

    Examples
    --------
    >>> from skstance.metrics import estimate_trend
    >>> weeks = list(range(10)) * 200
    >>> predicted = ["FAVOR" if n // 10 % 10 < week else "AGAINST" for n, week in enumerate(weeks)]
    >>> trend = estimate_trend(predicted, y=predicted[:100] + [None] * 1900, time=weeks)
    >>> trend.xs("FAVOR", level="stance")["share"].round(1).tolist()[::3]
    [0.0, 0.3, 0.6, 0.9]
    """
    study = Study.read(
        model, X, y, groups, cluster, unit, repeats, sample_weight, cv, params, random_state
    )
    (name, times), *_ = study.read_columns(time, "time").items()
    periods, keys, parts = _read_periods(times[study.is_post], freq), study.keys, []
    for names, rows in study.split(keys):
        codes, starts = pd.factorize(periods[rows], sort=True)
        sample, reason = study.take(rows), study.find_fault(rows)
        places = pd.to_numeric(starts).to_numpy(float)
        basis = _make_basis(places, codes[sample.weights > 0], study.count(rows)["n_labeled"])
        if not reason and basis is None:
            reason = "The labels are all of one period. Draw them from all posts, or shorten freq."
        part = pd.MultiIndex.from_product([starts, study.classes], names=[name, "stance"]).to_frame(
            index=False
        )
        for prefix, trust in [("", None), (LABELS_ONLY, 0)]:
            found = (
                np.nan
                if reason or basis is None
                else _trace(sample, codes, basis, trust, confidence)
            )
            part[[prefix + one for one in SHARE_COLUMNS]] = found
        n_classes = len(study.classes)
        cells = np.bincount(
            codes * n_classes + sample.predicted.argmax(1), sample.masses, len(part)
        )
        part["predicted_share"] = cells / np.bincount(codes, sample.masses).repeat(n_classes)
        counts = pd.DataFrame([study.count(rows[codes == at]) for at in range(len(starts))])
        part[counts.columns] = counts.to_numpy().repeat(n_classes, axis=0)
        parts.append(
            pd.concat([pd.DataFrame(names, part.index), part.assign(reason=reason)], axis=1)
        )
    return Trend(pd.concat(parts).set_index([*keys.columns, name, "stance"]))


def _read_periods(times: pd.Series, freq: str) -> pd.Series:
    if isinstance(times.dtype, pd.PeriodDtype):
        times = times.dt.start_time
        freq = "s" if freq == "auto" else freq
    elif not pd.api.types.is_datetime64_any_dtype(times):
        times = _parse(times)
    if pd.api.types.is_datetime64_any_dtype(times):
        times = times.dt.tz_convert(None) if times.dt.tz else times
        if freq == "auto":
            spans = {
                one: times.max().to_period(one) - times.min().to_period(one) for one in "hDWMQY"
            }
            freq = next((one for one in spans if spans[one].n < _MOST_PERIODS_UNASKED), "Y")
        times = times.dt.to_period(freq).dt.start_time
    if (n_periods := times.nunique()) > _MOST_PERIODS:
        raise ValueError(
            f"time has {n_periods:,} periods, and the limit is {_MOST_PERIODS:,}. Choose a longer "
            "freq=, or turn timestamps into dates with pandas.to_datetime."
        )
    return times


def _parse(times: pd.Series) -> pd.Series:
    """Only forms with one meaning are read: 03/04/2024 has two."""
    if (numbers := pd.to_numeric(times, errors="coerce")).notna().all():
        return numbers
    dates = pd.to_datetime(times.astype(str), errors="coerce", utc=True, format="ISO8601")
    if dates.isna().all():
        dates = pd.to_datetime(times.astype(str), errors="coerce", utc=True, format=_TWITTER_FORMAT)
    if dates.isna().any():
        raise ValueError(
            f"Row {dates.isna().idxmax()} has the time {times[dates.isna().idxmax()]!r:.80}. Write "
            "dates as 2024-05-31, or convert them with pandas.to_datetime(format=...)."
        )
    return dates


def _make_basis(places: Floats, labeled: Codes, n_labels: int) -> Floats | None:
    """Return a natural spline's weights on its knots, for each period."""
    if len(known := np.unique(labeled)) < 2:
        return None
    n_knots = min(max(-(-n_labels // _LABELS_FOR_EACH_KNOT), 2), _MOST_KNOTS, len(known))
    knots = places[known[np.linspace(0, len(known) - 1, n_knots).round().astype(int)]]
    return CubicSpline(knots, np.eye(n_knots), bc_type="natural")(places)


def _trace(
    sample: Sample, periods: Codes, basis: Floats, trust: float | None, confidence: float
) -> Floats:
    columns = range(sample.true.shape[1])
    fits = [Correction(sample, at, basis[periods], trust=trust) for at in columns]
    table = np.array(
        [tabulate_shares([fit.estimate(row) for fit in fits], confidence) for row in basis]
    )
    for at in columns if trust is None else ():
        jumps = _find_jumps(sample, at, periods, basis)
        table[:, at, 1:] += np.c_[jumps.clip(max=0), jumps.clip(min=0)]
    return table.reshape(-1, len(SHARE_COLUMNS)).clip(0, 1)


def _find_jumps(sample: Sample, column: int, periods: Codes, basis: Floats) -> Floats:
    """Return how far each period's share lies off any smooth curve, unless that is chance."""
    predicted, true = sample.predicted[:, column], sample.true[:, column]
    masses = np.bincount(periods, sample.masses)
    means, roots = np.bincount(periods, sample.masses * predicted) / masses, np.sqrt(masses)
    gaps = means - basis @ np.linalg.lstsq(basis * roots[:, None], means * roots)[0]
    noise = np.sqrt(np.bincount(periods, sample.masses**2) * predicted.var()) / masses
    surprise = np.square(gaps / noise.clip(1e-12)).sum()
    if not chi2.sf(surprise, len(basis) - basis.shape[1]) < _CHANCE_OF_JUMP:
        return np.zeros(len(gaps))
    # A model's mistakes shrink every change that it shows.
    (spread, link), _ = np.cov(true, predicted, aweights=sample.weights, ddof=0)
    return gaps / max(link / max(spread, 1e-12), _LEAST_SLOPE)
