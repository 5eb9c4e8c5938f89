"""The local level model of the Nile: y[t] = level[t] + noise, where level is a random walk."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np
import pandas as pd
from scipy import special

from modelkit import data, ets
from modelkit.arrays import KINDS, Array, mixture, normal_band
from modelkit.filters.system import System

NOISE, DRIFT = 15099.0, 1469.1  # the variances in Durbin and Koopman (2012), section 2.10
CELL = {"noise_sd": 8.0, "level_sd": 6.0}  # the sides of one cell of the grid
CELLS = 30  # along each side


def steady_gain(ratio: float) -> float:
    """The steady-state Kalman gain (sqrt(q^2 + 4 q) - q) / 2, for the signal-to-noise `ratio` q."""
    return float((np.sqrt(ratio**2 + 4 * ratio) - ratio) / 2)


def estimates(y: pd.Series, ratio: float = DRIFT / NOISE) -> dict[str, pd.DataFrame]:
    """The level's predicted, filtered and smoothed mean and 90% band, from a diffuse start."""
    from modelkit.filters import kalman

    result = kalman.smooth(System([[1]], NOISE, [[1]], NOISE * ratio, diffuse=True), y)
    tables = {}
    for kind in KINDS:
        mean, sd = getattr(result, kind).mean[:, 0], getattr(result, kind).sd[:, 0]
        tables[kind] = pd.DataFrame(normal_band(mean, sd), y.index)
    return tables


def against_smoothing(ratio: float) -> pd.DataFrame:
    """The Nile's filtered level (`mean`, `lower`, `upper`), its level by exponential smoothing at
    the steady gain (`smoothing`), and the first less the second (`gap`). Both start at the first
    observation."""
    y = data.load("Nile")
    filtered = estimates(y, ratio)["filtered"]
    fit = ets.at(y, ets.Model("A", "N", "N", alpha=steady_gain(ratio)), level=y.iloc[0])
    smoothing = fit.states()["level"]
    return filtered.assign(smoothing=smoothing, gap=filtered["mean"] - smoothing)


@dataclass(frozen=True)
class Surface:
    """The likelihood on a grid of the two sds, with a flat prior over that grid."""

    y: pd.Series
    grid: pd.DataFrame  # noise_sd, level_sd, loglik, posterior
    best: pd.Series  # noise_sd, level_sd and loglik at the maximum, which is between grid points
    plug_in: pd.DataFrame  # forecasts: mean, lower, upper
    averaged: pd.DataFrame

    @property
    def widening(self) -> pd.Series:
        """By forecast date, the width of the posterior's band over that of the plug-in band."""
        plug_in, averaged = (t["upper"] - t["lower"] for t in (self.plug_in, self.averaged))
        return averaged / plug_in


def _filter(y: Array, noise_sd: float, level_sd: float) -> dict[str, float]:
    """The two sds, their log-likelihood, and the filtered mean and variance of the last level."""
    from modelkit.filters import kalman

    noise, shocks = noise_sd**2, level_sd**2
    # Given the first value, a diffuse level is that value give or take the noise.
    system = System([[1]], noise, [[1]], shocks, initial_mean=y[0], initial_cov=noise + shocks)
    run = kalman.FilterRun(system, y[1:], keep=1)
    return {
        "noise_sd": noise_sd,
        "level_sd": level_sd,
        "loglik": run.loglik,
        "mean": run.filtered.mean[-1, 0],
        "variance": run.filtered.cov[-1, 0, 0],
    }


def _forecast(runs: pd.DataFrame, dates: pd.PeriodIndex) -> pd.DataFrame:
    """The mean and 90% band of an equal mixture of forecasts, one for each result of `_filter`."""
    ahead = np.arange(1, len(dates) + 1)
    without_drift = (runs["variance"] + runs["noise_sd"] ** 2).to_numpy()
    variances = without_drift + np.outer(ahead, runs["level_sd"] ** 2)
    table = mixture(np.broadcast_to(runs["mean"], variances.shape), variances).T
    return pd.DataFrame(table, dates, ["mean", "lower", "upper"])


@lru_cache(maxsize=16)
def surface(years: int, horizon: int = 25) -> Surface:
    """From the last `years` of the Nile."""
    from scipy.optimize import minimize

    y = data.load("Nile").iloc[-years:]
    values, dates = y.to_numpy(), pd.period_range(y.index[-1] + 1, periods=horizon)
    middles = (side * (np.arange(CELLS) + 0.5) for side in CELL.values())
    grid = pd.DataFrame(_filter(values, *sds) for sds in product(*middles))
    grid["posterior"] = special.softmax(grid["loglik"])

    start = grid.nlargest(1, "loglik")[list(CELL)].to_numpy()[0]
    peak = minimize(lambda sds: -_filter(values, *sds)["loglik"], start, method="Nelder-Mead")
    best = pd.DataFrame([_filter(values, *np.abs(peak.x))])

    evenly = np.searchsorted(grid["posterior"].cumsum(), (np.arange(1000) + 0.5) / 1000)
    return Surface(
        y,
        grid[[*CELL, "loglik", "posterior"]],
        best[[*CELL, "loglik"]].iloc[0],
        _forecast(best, dates),
        _forecast(grid.iloc[evenly], dates),
    )
