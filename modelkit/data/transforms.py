"""FRED's nine unit transforms, and averaging to a lower frequency. All go by the calendar."""

import numpy as np
import pandas as pd

from modelkit.data.periods import PER_YEAR, frequency_of, label, noun, periods_per_year
from modelkit.data.series import as_series
from modelkit.errors import InputError, choice

UNITS = {
    "lin": "Level",
    "chg": "Change",
    "ch1": "Change from a year ago",
    "pch": "Percent change",
    "pc1": "Percent change from a year ago",
    "pca": "Percent change, annual rate",
    "cch": "Log change, percent",
    "cca": "Log change, percent, annual rate",
    "log": "Natural log",
}


def transform(series: pd.Series, units: str) -> pd.Series:
    """`series` in FRED's `units`. A result that needs a missing period is missing too."""
    choice("units", units, UNITS)
    now = as_series(series)
    year = periods_per_year(now.index)
    before = now.shift(year if units in ("ch1", "pc1") else 1)
    if units not in ("lin", "chg", "ch1") and (now <= 0).any():
        raise InputError(
            f"{UNITS[units]} needs values above zero, and the one for "
            f"{label(now.index[now <= 0][0])} isn't: use the level or the change."
        )
    match units:
        case "chg" | "ch1":
            return now - before
        case "pch" | "pc1":
            return 100 * (now / before - 1)
        case "pca":
            return 100 * ((now / before) ** year - 1)
        case "cch":
            return 100 * np.log(now / before)
        case "cca":
            return 100 * year * np.log(now / before)
        case "log":
            return np.log(now)
    return now


def average(series: pd.Series, frequency: str) -> pd.Series:
    """Means over quarters ("Q") or years ("Y"). One that lacks any of its parts is a gap."""
    series = as_series(series)
    own = frequency_of(series.index)
    if choice("frequency", frequency, ("M", "Q", "Y")) == own:
        return series
    if own not in ("M", "Q") or PER_YEAR[frequency] > PER_YEAR[own]:
        raise InputError(
            f"A series with one value a {noun(series.index)} can't be put on frequency "
            f"{frequency}: only months and quarters can be averaged, over longer periods."
        )
    groups = series.groupby(series.index.asfreq(frequency))
    return groups.mean().where(groups.count() == PER_YEAR[own] // PER_YEAR[frequency])
