"""Whether a series has a season, and its average shape, by a regression on waves.

    change[t] = drift + (change in a sum of waves)[t] + error[t]

The errors are those of a random walk seen through noise, so neighbours are correlated, by
`correlation`, and the regression is by generalised least squares. Blips are left out, the change at
a step gets no weight, and the others are weighted by their local sds.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import linalg, special

from modelkit.arrays import Array
from modelkit.data.seasons import calendar_periods, distinct_cycles, waves
from modelkit.screening.unusual import Screen

CORRELATIONS = (-0.499, -0.49, -0.46, -0.4, -0.3, -0.15, 0.0, 0.2, 0.4)
MOST_WAVES = 26
RECENT_CYCLES = 20  # that decide whether there is a season now
SIGNIFICANCE = 0.005


@dataclass(frozen=True)
class Pattern:
    """A fixed seasonal pattern: a row for each wave, of its cycles per date and the weights on its
    cosine and sine. In logs, it multiplies the series."""

    terms: Array
    log: bool

    @property
    def size(self) -> int:
        """The count of estimated numbers. A wave that only changes sign has no sine."""
        return 2 * len(self.terms) - int((self.terms[:, 0] == 0.5).sum())

    def sums(self, dates: int) -> Array:
        """Of the waves, at the series' first `dates` dates, which may run on into the future."""
        return waves(dates, 1, self.terms[:, 0]) @ self.terms[:, 1:].ravel()

    def effects(self, dates: int) -> Array:
        return np.exp(self.sums(dates)) if self.log else self.sums(dates)

    def remove(self, values: Array) -> Array:
        effects = self.effects(len(values))
        return values / effects if self.log else values - effects

    def restore(self, values: Array, first: int = 0) -> Array:
        """`values` has dates on its first axis, of which the first is the series' date `first`."""
        effects = self.effects(first + len(values))[first:].reshape(-1, *[1] * (values.ndim - 1))
        return values * effects if self.log else values + effects


@dataclass(frozen=True)
class Regression:
    """On one season's waves, after the drift and any shorter season. Entry k is for k waves."""

    frequencies: Array
    weights: list[Array]  # on the cosine and sine of each wave
    squares: Array  # the weighted sum of squared errors
    deviance: Array  # -2 log-likelihood, but for a constant
    sizes: Array  # the count of weights that the data can tell apart
    spare: int  # degrees of freedom, with no waves

    @property
    def p_value(self) -> float:
        """Of the F test against no season, for one wave, two or all, whichever is clearest."""
        counts = sorted({1, min(2, len(self.frequencies)), len(self.frequencies)})
        used = self.sizes[counts].clip(1)
        ratio = np.exp((self.deviance[0] - self.deviance[counts]).clip(0, 600) / self.spare)
        left = self.spare - used
        return float(special.fdtrc(used, left, (ratio - 1) * left / used).min())


def regress(screen: Screen, period: float, shorter: tuple[float, ...], cycles: int) -> Regression:
    """On the last `cycles` cycles of data, or for a week, on at least a year's."""
    seen = np.flatnonzero(np.isfinite(screen.values) & ~screen.blips)
    seen = seen[-int(cycles * period) :] if len(seen) > cycles * period else seen
    most = max(min(int(period // 2), MOST_WAVES, len(seen) // 3), 1)
    own = np.array(distinct_cycles(period, most, shorter)) / period
    known = [k / p for p in shorter for k in range(1, int(p // 2) + 1)]
    dates = len(screen.values)
    table = np.column_stack([np.arange(dates), waves(dates, 1, [*known, *own]), screen.values])
    table = np.diff(table[seen], axis=0)
    ordinary = ~screen.steps[seen[1:]]
    table[:, -1] *= ordinary
    table *= (ordinary * screen.sds[seen].mean() / screen.sds[seen[1:]])[:, None]
    table[:, -1] /= (unit := np.sqrt(np.mean(table[:, -1] ** 2)) or 1.0)

    ends, count = 1 + 2 * len(known) + 2 * np.arange(len(own) + 1), int(ordinary.sum())
    roots, deviances = [], []
    for correlation in CORRELATIONS:
        variances = (1 + 2 * correlation) * np.diff(seen) - 2 * correlation
        bands = [variances, correlation * ordinary * np.r_[ordinary[1:], False]]
        factor = linalg.cholesky_banded(bands, lower=True, check_finite=False)
        products = table.T @ linalg.cho_solve_banded((factor, True), table, check_finite=False)
        # The ridge settles waves that are zero at every date, or that gaps make alike.
        roots.append(root := np.linalg.cholesky(products + 1e-7 * np.eye(len(products))))
        squares = np.cumsum(root[-1, ::-1] ** 2)[::-1][ends]
        deviances.append(count * np.log(squares) + 2 * np.log(factor[0]).sum())

    best = [roots[i] for i in np.argmin(deviances, axis=0)]
    ranks = np.r_[0, np.cumsum(np.diag(best[-1]) > 1e-2)][ends]
    weights = [
        unit * linalg.solve_triangular(root[:end, :end].T, root[-1, :end])[ends[0] :]
        for root, end in zip(best, ends, strict=True)
    ]
    squares = np.cumsum(best[-1][-1, ::-1] ** 2)[::-1][ends]
    sizes, spare = ranks - ranks[0], count - int(ranks[0])
    return Regression(own, weights, squares, np.min(deviances, axis=0), sizes, spare)


@lru_cache(maxsize=8)
def evidence(screen: Screen) -> dict[float, float]:
    """The p-value of each of the calendar's seasons that the data run through twice."""
    periods, count = calendar_periods(screen.index), (~screen.blips & screen.usual).sum()
    return {
        period: regress(screen, period, periods[:i], RECENT_CYCLES).p_value
        for i, period in enumerate(periods)
        if len(screen.values) >= 2 * int(period) and count >= min(period, 24) + 6
    }


def seasonal_periods(screen: Screen) -> tuple[float, ...]:
    """The calendar's seasons that the series clearly has, shortest first."""
    return tuple(period for period, p_value in evidence(screen).items() if p_value < SIGNIFICANCE)


def fit_pattern(screen: Screen, longer_than: float = 1, cycles: int = 8) -> Pattern | None:
    """The average shape, over the last `cycles` cycles, of the seasons that the series has.

    Each wave is shrunk by the share of it that noise could explain, so that a weak season isn't
    overstated (as in James and Stein 1961).
    """
    periods, terms = calendar_periods(screen.index), []
    for period in seasonal_periods(screen):
        if period <= longer_than:
            continue
        found = regress(screen, period, periods[: periods.index(period)], cycles)
        count = len(found.frequencies)
        if period > 12:
            count = 1 + int(np.argmin((found.deviance + 2 * found.sizes)[1:]))
        noise = found.squares[count] / max(found.spare - found.sizes[count], 1)
        explained = found.squares[0] - found.squares[count]
        kept = max(1 - found.sizes[count] * noise / max(explained, 1e-300), 0)
        weights = kept * found.weights[count].reshape(-1, 2)
        terms.append(np.column_stack([found.frequencies[:count], weights]))
    return Pattern(np.vstack(terms), screen.log) if terms else None
