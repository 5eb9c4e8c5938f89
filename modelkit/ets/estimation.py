"""Maximum likelihood for one ETS model, as a least-squares problem from several starts."""

from itertools import product

import numpy as np
import pandas as pd
from scipy.optimize import least_squares
from statsmodels.tsa.exponential_smoothing.ets import ETSModel

from modelkit.arrays import Array
from modelkit.data.periods import season_length
from modelkit.data.seasons import fill_seasons, unseen_seasons
from modelkit.ets import recursion
from modelkit.ets.model import Model

LOW, HIGH = 1e-4, 0.9999  # R's bounds
GRID = {
    "alpha": (0.02, 0.2, 0.5, 0.8, 0.98),
    "beta": (0.005, 0.1, 0.4),
    "gamma": (0.005, 0.2, 0.9),
    "phi": (0.1, 0.9),
}


class Problem:
    """The least-squares problem. A `point` holds each free smoothing parameter as a share of its
    range, then the starting states' offsets from a first guess, in sds of a one-period change."""

    def __init__(self, y: pd.Series, model: Model) -> None:
        self.model, self.y = model, y.to_numpy(copy=True)
        self.period = 1 if model.season == "N" else season_length(y.index)
        self.multiplicative = model.error == "M", model.season == "M"
        self.free = [name for name in model.smoothing if getattr(model, name) is None]
        self.unit = float(y.diff().std() if y.diff().std() > 0 else y.std())
        self.base = self._first_states(y.interpolate().to_numpy())
        self.unseen = unseen_seasons(y, self.period)
        self.states = 1 + (model.trend != "N") + self.period - len(self.unseen) - 1
        # How each free seasonal move changes the whole cycle, whose sum stays as it is.
        seen = np.delete(np.eye(self.period), self.unseen, axis=0)
        self.pattern = self._interpolated(seen[:-1] - seen[-1], mean=0)
        self.base[2:] = self._interpolated(self.base[2:], mean=self.multiplicative[1])

    def _interpolated(self, seasons: Array, mean: float) -> Array:
        """The seasonal effects, with unobserved ones interpolated, recentred on `mean`."""
        if not self.unseen:
            return seasons
        filled = fill_seasons(seasons, self.unseen)
        return filled - filled.mean(axis=-1, keepdims=True) + mean

    def _first_states(self, filled: Array) -> Array:
        """statsmodels' heuristic, from a classical decomposition of the first few cycles."""
        season = {"N": None, "A": "add", "M": "mul"}[str(self.model.season)]
        enough = len(filled) >= 10 + 2 * (self.period // 2)
        guess = ETSModel(
            filled if enough else np.tile(filled[: self.period * 2], 4),
            trend=None if self.model.trend == "N" else "add",
            seasonal=season,
            seasonal_periods=self.period if season else None,
            initialization_method="heuristic",
        )
        seasons = guess.initial_seasonal if season else [0.0]
        return np.r_[guess.initial_level, guess.initial_trend or 0.0, seasons]

    def unpack(self, points: Array) -> tuple[Array, Array]:
        share = dict(zip(self.free, points.T, strict=False))

        def value(name: str, low: float, high: float | Array, absent: float) -> Array:
            given = getattr(self.model, name) if name in self.model.smoothing else absent
            return (
                low + (high - low) * share[name] if given is None else np.full(len(points), given)
            )

        alpha = value("alpha", LOW, HIGH, 0)
        others = value("beta", LOW, alpha, 0), value("gamma", LOW, np.maximum(1 - alpha, LOW), 0)
        weights = np.column_stack([alpha, *others, value("phi", 0.8, 0.98, 1)])

        moves, trended = points[:, len(self.free) :], self.model.trend != "N"
        starts = np.tile(self.base, (len(points), 1))
        starts[:, : 1 + trended] += moves[:, : 1 + trended] * self.unit
        seasons = moves[:, 1 + trended :] * (0.1 if self.multiplicative[1] else self.unit)
        starts[:, 2:] += seasons @ self.pattern
        return weights, starts

    def residuals(self, points: Array) -> Array:
        rows = recursion.residuals(self.y, *self.unpack(points), *self.multiplicative) / self.unit
        return np.nan_to_num(rows, nan=1e30).clip(-1e30, 1e30)

    def jacobian(self, point: Array) -> Array:
        rows = self.residuals(np.vstack([point, point + 1e-7 * np.eye(len(point))]))
        return (rows[1:] - rows[0]).T / 1e-7

    def minimise(self, point: Array, steps: int) -> tuple[float, Array]:
        bounds = np.array([[0, 1]] * len(self.free) + [[-np.inf, np.inf]] * self.states).T
        with np.errstate(all="ignore"):
            best = least_squares(
                lambda p: self.residuals(p[None])[0],
                point,
                self.jacobian,
                bounds,
                ftol=1e-7,
                max_nfev=steps,
            )
        return (best.cost if self.is_forecastable(best.x) else np.inf), best.x

    def is_forecastable(self, point: Array) -> bool:
        """Whether the weight on old data dies away: every root of the characteristic polynomial is
        in the unit circle (Hyndman et al. 2008). If not, the starting states can overfit."""
        (alpha, beta, gamma, phi), m = self.unpack(point[None])[0][0], self.period
        if m == 1 or not self.free:
            return True
        middle = [alpha + phi * beta - alpha * phi] * (m - 2)
        tail = [alpha + phi * beta - alpha * phi + gamma - 1, phi * (1 - alpha - gamma)]
        return bool(
            np.abs(np.roots([1, alpha + phi * beta - phi, *middle, *tail])).max() < 1 + 1e-6
        )


def estimate(y: pd.Series, model: Model) -> tuple[Array, Array] | None:
    """The weights and starting states, or None if a multiplicative model can't stay positive."""
    problem = Problem(y, model)
    grid = np.array(
        [
            (*shares, *[0] * problem.states)
            for shares in product(*(GRID[name] for name in problem.free))
        ]
    )
    costs = (problem.residuals(grid) ** 2).sum(axis=1)
    # The best start at each alpha, since the likelihood often has a peak at each end of its range.
    order = np.argsort(costs)
    starts = order[np.unique(grid[order, 0], return_index=True)[1]]
    tries = sorted(
        (problem.minimise(grid[i], 8) for i in starts if costs[i] < 1e50), key=lambda t: t[0]
    )
    tries += [problem.minimise(point, 150) for _, point in tries[:2]]
    tries += [
        (costs[i] / 2, grid[i])
        for i in order[:40]
        if costs[i] < 1e50 and problem.is_forecastable(grid[i])
    ]
    cost, point = min(tries, key=lambda t: t[0], default=(np.inf, grid[0]))
    weights, starts = problem.unpack(point[None])
    return (weights[0], starts[0]) if cost < 1e50 else None
