"""FRED's nine unit transforms, and averaging to a lower frequency. All go by the calendar."""

from typing import Any

import numpy as np
import pandas as pd

from modelkit.data.periods import (
    NOUNS,
    PER_YEAR,
    frequency_code,
    frequency_of,
    frequency_to_match,
    label,
    noun,
    periods_per_year,
    span_label,
    within,
)
from modelkit.data.series import as_series
from modelkit.data.trading_days import without_holidays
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
ADDITIVE = ("lin", "chg", "ch1")
AGGREGATES = {"mean": "Average", "sum": "Sum", "last": "Last value"}


def transform(series: pd.Series, units: str) -> pd.Series:
    """`series` in FRED's `units`. A result that needs a missing period is missing too."""
    levels = as_series(series)
    require_positive(levels, units, None, None)
    return where_defined(levels, units)


def periods_back(units: str, index: pd.PeriodIndex) -> int:
    """How far back lies the value that each one is compared with."""
    return {"lin": 0, "log": 0, "ch1": (year := periods_per_year(index)), "pc1": year}.get(units, 1)


def require_positive(levels: pd.Series, units: str, start: Any, end: Any) -> None:
    """Ratios and logs need values above zero, but only those that the window is made from."""
    if choice("units", units, UNITS) in ADDITIVE or not (bad := levels <= 0).any():
        return
    dates = pd.Series(levels.index.asi8, levels.index).where(levels.notna())
    inside = within(levels.index, start, end)
    needed = bad & (inside | dates.isin(_earlier(dates, units)[inside]))
    if needed.any():
        raise InputError(
            f"{UNITS[units]} needs values above zero, and the one for {label(needed.idxmax())} "
            "isn't: use the level or the change, or a window without it."
        )


def where_defined(levels: pd.Series, units: str) -> pd.Series:
    """`transform`, with a gap wherever a ratio or log would need a value of zero or less."""
    now = levels if units in ADDITIVE else levels.where(levels > 0)
    before = _earlier(levels, units)
    before = before if units in ADDITIVE else before.where(before > 0)
    result = _formula(units, now, before, periods_per_year(levels.index))
    result.attrs = levels.attrs | ({} if units == "lin" else {"units": units})
    return result


def _earlier(levels: pd.Series, units: str) -> pd.Series:
    """At each date, the value that it is compared with. A holiday keeps the last trading day's."""
    carried = without_holidays(levels).reindex(levels.index, method="ffill")
    return carried.shift(periods_back(units, levels.index))


def _formula(units: str, now: pd.Series, before: pd.Series, year: int) -> pd.Series:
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


def average(series: pd.Series, frequency: str, how: str = "mean") -> pd.Series:
    """The "mean", "sum" or "last" value in each longer period.

    A period that lacks one of its months or quarters is a gap. Days and weeks have holidays, so
    for them it is a gap if the data don't reach its ends, or if it has under half the usual count.
    A week belongs to the period in which it ends, or to the week that has most of its days.
    """
    series = as_series(series)
    own = frequency_of(series.index)
    choice("how", how, AGGREGATES)
    code = frequency_code(frequency)
    if frequency in (own, series.index.freqstr):
        return series
    if PER_YEAR[code] > PER_YEAR[own]:
        raise InputError(
            f"A series with one value a {noun(series.index)} can't be split into {NOUNS[code]}s: "
            "choose a lower frequency."
        )
    dates = series.index.asfreq("D") - 3 if own == code == "W" else series.index
    groups = series.groupby(dates.asfreq(frequency))
    result, counts = groups.agg(how), groups.count()
    if own in ("M", "Q", code):
        return result.where(counts == PER_YEAR[own] // PER_YEAR[code])
    days = series.dropna().index.asfreq("D").asi8
    slack = 6 if own == "W" else 3 if code != "W" else 2
    begins, ends = (result.index.asfreq("D", edge).asi8 for edge in ("start", "end"))
    covered = (begins >= days.min(initial=10**9) - slack) & (
        ends <= days.max(initial=-(10**9)) + slack
    )
    return result.where(covered & (counts > 0) & (counts >= counts[counts > 0].median() / 2))


def prepare(
    levels: pd.Series,
    units: str = "lin",
    start: Any = None,
    end: Any = None,
    *,
    frequency: str | None = None,
    how: str = "mean",
    minus: pd.Series | None = None,
) -> pd.Series:
    """Aggregate to `frequency`, subtract `minus`, transform to `units`, then cut the window. In
    that order, growth in the window's first period is there."""
    parts = [as_series(part) for part in (levels, minus) if part is not None]
    slowest = min(parts, key=lambda part: PER_YEAR[frequency_of(part.index)])
    series, *others = (
        average(part, frequency or frequency_to_match(slowest.index), how) for part in parts
    )
    for other in others:
        other = average(other, frequency_to_match(series.index))
        if other.index.freqstr != series.index.freqstr:
            raise InputError(
                "The two series' periods end on different days: use a lower frequency."
            )
        series = as_series((series - other).rename(f"{levels.name} less {other.name}"))
        series.attrs = {}
    require_positive(series, units, start, end)
    return window(trimmed(where_defined(series, units)), start, end)


def trimmed[T: (pd.Series, pd.DataFrame)](series: T) -> T:
    """From the first value to the last, of a series or of a frame."""
    if series.ndim == 1 and series.isna().all():
        raise InputError(f"Nothing is left of {series.name} in that form: choose another.")
    return series.loc[series.first_valid_index() : series.last_valid_index()]


def window(series: pd.Series, start: Any, end: Any) -> pd.Series:
    inside = series[within(series.index, start, end)]
    if inside.empty:
        covered = span_label(series.index[0], series.index[-1])
        raise InputError(f"{series.name} covers {covered}: choose a window that overlaps it.")
    return inside
