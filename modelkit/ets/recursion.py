"""The smoothing equations of R's `ets` (Hyndman et al. 2008). With additive seasons of period m,

    trend = level[t-1] + phi slope[t-1]         error = y[t] - trend - season[t-m]
    level[t] = trend + alpha error              slope[t] = phi slope[t-1] + beta error
    season[t] = season[t-m] + gamma error

Multiplicative seasons forecast trend x season, and divide the error by the season (for the level
and slope) or by the trend. statsmodels can't pass a gap, and updates those seasons differently.

    weights    alpha, beta, gamma, phi
    start      level, slope, then the m seasonal effects in the order in which they will be used
    relearn    by date, the least share of the error that the level takes. It is 1 at a step, where
               the slope and season take none, and then 1/2, 1/3, ...: the mean since the step.
    relative   whether errors are multiplicative
    scaling    whether seasons are
"""

import numba
import numpy as np

from modelkit.arrays import Array

kernel = numba.njit(cache=True, nogil=True, error_model="numpy")


@kernel
def gains(weights: Array, relearn: float) -> tuple[float, float, float]:
    """The shares of a date's error that go to the level, slope and season."""
    if relearn == 1:
        return 1.0, 0.0, 0.0
    return max(weights[0], relearn), weights[1], weights[2]


@kernel
def update(
    trend: float,
    slope: float,
    season: float,
    error: float,
    shares: tuple[float, float, float],
    scaling: bool,
) -> tuple[float, float, float]:
    """The new level, slope and season, from what was expected of each."""
    adjusted = error / season if scaling else error
    return (
        trend + shares[0] * adjusted,
        slope + shares[1] * adjusted,
        season + shares[2] * (error / trend if scaling else error),
    )


@kernel
def run(y: Array, relearn: Array, weights: Array, start: Array, scaling: bool) -> Array:
    """(T, 4): the one-step forecast, then the level, slope and season after each date. Where y is
    NaN, the error is zero."""
    level, slope, period = start[0], start[1], len(start) - 2
    out = np.empty((len(y), 4))
    for t in range(len(y)):
        slope *= weights[3]
        trend, season = level + slope, start[2 + t] if t < period else out[t - period, 3]
        expected = trend * season if scaling else trend + season
        error = 0.0 if np.isnan(y[t]) else y[t] - expected
        shares = gains(weights, relearn[t])
        level, slope, season = update(trend, slope, season, error, shares, scaling)
        out[t, 0], out[t, 1], out[t, 2], out[t, 3] = expected, level, slope, season
    return out


@kernel
def simulate(shocks: Array, weights: Array, starts: Array, relative: bool, scaling: bool) -> Array:
    """A path of y for each column of `shocks`, from the rows of `weights` and `starts` by turns."""
    paths, seasons = np.empty(shocks.shape), np.empty(starts.shape[1] - 2)
    for path in range(shocks.shape[1]):
        i, turn = path % len(weights), 0
        level, slope = starts[i, 0], starts[i, 1]
        shares = weights[i, 0], weights[i, 1], weights[i, 2]
        for k in range(len(seasons)):
            seasons[k] = starts[i, 2 + k]
        for t in range(len(shocks)):
            slope *= weights[i, 3]
            trend, season = level + slope, seasons[turn]
            expected = trend * season if scaling else trend + season
            error = shocks[t, path] * (expected if relative else 1)
            paths[t, path] = expected + error
            level, slope, seasons[turn] = update(trend, slope, season, error, shares, scaling)
            turn = turn + 1 if turn + 1 < len(seasons) else 0
    return paths
