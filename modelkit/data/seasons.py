"""Seasons: their lengths, the waves that make them up, and those that a series never shows.

The data can't separate the effect of an unseen season, such as August in a survey that skips the
holidays, from the level. Every model therefore puts it on the line between its neighbours, give or
take the error that this makes where it can be checked.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from modelkit.arrays import Array
from modelkit.data.periods import frequency_of, season_length

WEEKS_A_YEAR = 365.25 / 7


def calendar_periods(index: pd.PeriodIndex) -> tuple[float, ...]:
    """The seasons that data on these dates may have, shortest first: a year, and for daily data a
    week, with a year too from two years of data on."""
    length, frequency = season_length(index), frequency_of(index)
    if frequency == "Y":
        return ()
    if frequency != "D":
        return (WEEKS_A_YEAR if frequency == "W" else length,)
    year = length * WEEKS_A_YEAR
    if length == 1:
        return (year,)
    return (length, year) if len(index) >= 2 * 52 * length else (length,)


def waves(dates: int, period: float, cycles: Sequence[float] | Array) -> Array:
    """(dates, 2 x cycles): the cosine and then the sine of each."""
    angles = 2 * np.pi / period * np.outer(np.arange(dates), cycles)
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1).reshape(dates, 2 * len(cycles))


def distinct_cycles(period: float, count: int, shorter: Sequence[float]) -> tuple[int, ...]:
    """1 to `count`, less those that repeat within a `shorter` season, which has them already."""
    repeats = np.outer(np.arange(1, count + 1), shorter) / period
    return tuple((1 + np.flatnonzero(~np.isclose(repeats, repeats.round()).any(axis=1))).tolist())


def unseen_seasons(y: pd.Series, period: int) -> tuple[int, ...]:
    """Their places in the cycle, where 0 is the season of the first date."""
    seen = np.flatnonzero(y.notna()) % period
    return tuple(np.setdiff1d(np.arange(period), seen).tolist())


def fill_seasons(effects: Array, unseen: tuple[int, ...]) -> Array:
    """`effects`, a whole cycle on the last axis, with the `unseen` ones interpolated around it."""
    period = effects.shape[-1]
    seen = np.setdiff1d(np.arange(period), unseen)
    weights = [np.interp(np.arange(period), seen, seen == k, period=period) for k in seen]
    return effects[..., seen] @ np.array(weights)


def interpolation_sd(y: pd.Series) -> float:
    """The typical error in taking a value for the mean of its two neighbours."""
    errors = y - (y.shift(1) + y.shift(-1)) / 2
    return float(np.sqrt((errors**2).mean()) if errors.count() > 1 else y.dropna().diff().std())
