"""The local level model on the Nile."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from modelkit import data
from modelkit.arrays import Z90, Array, mixture, spread_out
from modelkit.filters.system import System

NOISE, DRIFT = 15099.0, 1469.1  # the variances in Durbin and Koopman (2012), section 2.10


def steady_gain(ratio: float) -> float:
    """The share of a surprise that the filter ends up believing, at a signal-to-noise `ratio`."""
    return float((np.sqrt(ratio**2 + 4 * ratio) - ratio) / 2)


def beliefs(y: pd.Series, ratio: float = DRIFT / NOISE) -> dict[str, pd.DataFrame]:
    """The level's predicted, filtered and smoothed mean and 90% band, from a diffuse start."""
    from modelkit.filters import kalman

    result = kalman.smooth(System([[1]], NOISE, [[1]], NOISE * ratio, diffuse=True), y)
    tables = {}
    for kind in ("predicted", "filtered", "smoothed"):
        mean, sd = getattr(result, kind).mean[:, 0], getattr(result, kind).sd[:, 0]
        tables[kind] = pd.DataFrame(
            {"mean": mean, "lower": mean - Z90 * sd, "upper": mean + Z90 * sd}, y.index
        )
    return tables


@dataclass(frozen=True)
class Surface:
    """On a grid of the two sds, with a flat prior over it."""

    y: pd.Series
    grid: pd.DataFrame  # noise, drift, loglik, posterior
    plug_in: pd.DataFrame  # forecasts: mean, lower, upper
    averaged: pd.DataFrame


@lru_cache(maxsize=16)
def surface(years: int, horizon: int = 25) -> Surface:
    from modelkit.filters import kalman

    y = data.load("Nile").iloc[-years:]
    values, rows = y.to_numpy(), []
    for noise in np.arange(4, 240, 8.0):
        for drift in np.arange(3, 180, 6.0):
            # Given the first value, a diffuse level is that value give or take the noise.
            system = System(
                [[1]],
                noise**2,
                [[1]],
                drift**2,
                initial_mean=values[0],
                initial_cov=noise**2 + drift**2,
            )
            run = kalman.Pass(system, values[1:], keep=1)
            rows.append(
                (noise, drift, run.loglik, run.filtered.mean[-1, 0], run.filtered.cov[-1, 0, 0])
            )
    grid = pd.DataFrame(rows, columns=["noise", "drift", "loglik", "mean", "variance"])
    weights = np.exp(grid["loglik"] - grid["loglik"].max())
    grid["posterior"] = weights / weights.sum()

    def forecast(points: Array) -> pd.DataFrame:
        at, ahead = grid.iloc[points], np.arange(1, horizon + 1)[:, None]
        variances = (at["variance"] + at["noise"] ** 2).to_numpy() + ahead * at[
            "drift"
        ].to_numpy() ** 2
        table = mixture(np.broadcast_to(at["mean"], variances.shape), variances).T
        return pd.DataFrame(
            table, pd.period_range(y.index[-1] + 1, periods=horizon), ["mean", "lower", "upper"]
        )

    evenly = np.searchsorted(grid["posterior"].cumsum(), (spread_out(1000, 1000) + 0.5) / 1000)
    return Surface(
        y,
        grid[["noise", "drift", "loglik", "posterior"]],
        forecast(np.array([grid["loglik"].argmax()])),
        forecast(evenly),
    )
