"""The one correction: a regression of a class on any design, from predictions and a few labels.

It is PPI++ (Angelopoulos, Duchi and Zrnic, 2023). A share is that regression on a constant, and a
trend is that on a spline.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from scipy.stats import t as student

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]

# One mistake each way is assumed beyond those seen, as a small sample may hold none.
_UNSEEN_ERRORS = 2
_MOST_LEVERAGE, _LEAST_FREEDOM = 0.6, 3
_MOST_STEPS, _TINY = 50, 1e-12


@dataclass(frozen=True)
class Sample:
    """One group's rows. `true` and `predicted` have a column for each class."""

    predicted: Floats
    true: Floats  # zero where there is no label
    masses: Floats  # each row's part in the population; they sum to 1
    weights: Floats  # its part in the labelled sample, or 0; they sum to 1
    texts: Codes
    clusters: Codes | None

    def list_groupings(self) -> list[Codes]:
        """Return the ways in which rows hang together. With two, the third is what both count."""
        if self.clusters is None:
            return [self.texts]
        if self.texts.max() + 1 == len(self.texts):
            return [self.clusters]
        both = np.unique(
            self.texts * (self.clusters.max() + 1) + self.clusters, return_inverse=True
        )
        return [self.texts, self.clusters, both[1]]


class Estimate(NamedTuple):
    value: float
    variance: float
    freedom: float
    size: float  # as how many independent labels the sample counts
    skew: float
    influence: Floats  # of each row

    def bound(self, confidence: float) -> tuple[float, float]:
        radius = student.ppf((1 + confidence) / 2, self.freedom) * self.variance**0.5
        return self.value - radius, self.value + radius

    def bound_share(self, confidence: float) -> tuple[float, float]:
        """Wilson's interval, for errors of any skew. A symmetric one is too short for rare classes.

        At a distance d from the estimate, one error's variance is taken to have grown by
        d * skew - d ** 2. That is exact for labels alone.
        """
        z, value = student.ppf((1 + confidence) / 2, self.freedom), np.clip(self.value, 0, 1)
        step = z**2 / self.size
        shift = step * self.skew / 2
        radius = np.sqrt(shift**2 + (1 + step) * z**2 * self.variance)
        low, high = (value + (shift + sign * radius) / (1 + step) for sign in (-1, 1))
        return np.clip(low, 0, value), np.clip(high, value, 1)


class Correction:
    """`trust` is the weight of the predictions. None tunes it, and 0 leaves the labels alone."""

    def __init__(
        self,
        sample: Sample,
        column: int,
        design: Floats | None = None,
        *,
        is_logistic: bool = False,
        trust: float | None = None,
    ) -> None:
        self.sample, self.is_logistic = sample, is_logistic
        self.design = np.ones((len(sample.masses), 1)) if design is None else design
        self._true, self._predicted = sample.true[:, column], sample.predicted[:, column]
        self._groupings = sample.list_groupings()
        self._n_texts = int(np.count_nonzero(np.bincount(sample.texts, sample.weights)))
        self._solve(trust or 0.0)
        if trust is None:
            self._solve(self._tune_trust())

    def estimate(self, contrast: Sequence[float] | Floats = (1.0,)) -> Estimate:
        """Return a weighted sum of the coefficients."""
        sample, trust = self.sample, self.trust
        reach = self.design @ (self._inverse @ contrast)
        guesses = reach * (self._predicted - self._fitted)
        errors = reach * (self._true - self._fitted) - trust * guesses
        of_errors = sample.weights * (errors - sample.weights @ errors)
        influence = of_errors + trust * sample.masses * (guesses - sample.masses @ guesses)

        pulls = np.abs(reach) * sample.weights
        squares, value = pulls**2, float(self.coefficients @ contrast)
        size = 1 / squares.sum()
        unseen = _UNSEEN_ERRORS * size * (squares @ squares)
        variance = self.sum_squares(influence) + trust**2 * unseen
        # Satterthwaite's, as if each cluster were of one mind.
        stakes = np.maximum(pulls, trust * np.abs(reach) * sample.masses)
        spreads = [np.bincount(codes, stakes) ** 2 for codes in self._groupings[:2]]
        counts = [float(one.sum() ** 2 / (one @ one)) for one in spreads]
        freedom = max(min(counts) - 1, _LEAST_FREEDOM)
        # Where few mistakes are seen, a share's are taken to be as skewed as its labels.
        cubes = size * (of_errors**2 @ of_errors) + unseen * (1 - 2 * np.clip(value, 0, 1))
        skew = cubes / (of_errors @ of_errors + unseen)
        return Estimate(value, float(variance), freedom, min(size, self._n_texts), skew, influence)

    def sum_squares(self, influence: Floats) -> float:
        """A cluster's residuals are short by its own pull on the fit (Bell and McCaffrey, 2002)."""
        sums = []
        for codes in self._groupings:
            leverage = np.bincount(codes, self._leverage).clip(max=_MOST_LEVERAGE)
            # Copies are of one mind, so they get the jackknife's larger allowance.
            are_copies = codes is self.sample.texts and len(leverage) < len(codes)
            shortfall = (1 - leverage) ** (2 if are_copies else 1)
            sums.append((np.bincount(codes, influence) ** 2 / shortfall).sum())
        # Two-way clustering (Cameron, Gelbach and Miller, 2011).
        return max(*sums[:2], sum(sums[:2]) - sum(sums[2:]))

    def _solve(self, trust: float) -> None:
        """Newton's method. It raises LinAlgError where the labels do not fix the coefficients."""
        sample, design, self.trust = self.sample, self.design, trust
        masses = trust * sample.masses + (1 - trust) * sample.weights
        totals = (
            sample.weights * self._true + trust * (sample.masses - sample.weights) * self._predicted
        )
        self.coefficients = np.zeros(design.shape[1])
        for _ in range(_MOST_STEPS):
            scores = design @ self.coefficients
            self._fitted = expit(scores) if self.is_logistic else scores
            slopes = self._fitted * (1 - self._fitted) if self.is_logistic else 1
            self._inverse = np.linalg.inv(design.T * (masses * slopes) @ design)
            step = self._inverse @ (design.T @ (totals - masses * self._fitted))
            if np.abs(design @ step).max() < 1e-8:
                reach = np.einsum("ij,ij->i", design @ self._inverse, design)
                self._leverage = np.maximum(sample.weights, sample.masses * trust) * slopes * reach
                return
            self.coefficients += step
        raise np.linalg.LinAlgError

    def _tune_trust(self) -> float:
        """Return the weight that gives the least variance, from 0 for useless predictions to 1."""
        weights, masses = self.sample.weights, self.sample.masses
        # In units that make every coefficient count alike.
        reach = self.design @ self._inverse / np.sqrt(np.diag(self._inverse))
        true, guesses = (
            reach * (one - self._fitted)[:, None] for one in (self._true, self._predicted)
        )
        true, guesses = true - weights @ true, guesses - masses @ guesses
        spreads = np.square(guesses).sum(1)
        # All rows' spread too, since a small sample of a rare class has almost none.
        spread = max(weights**2 @ spreads, weights @ weights * (masses @ spreads), _TINY)
        return float(np.clip(weights**2 @ (true * guesses).sum(1) / spread, 0, 1))
