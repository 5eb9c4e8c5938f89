"""FRED's nine unit transforms, and averaging to a lower frequency. All go by the calendar."""

from typing import Any

import numpy as np
import pandas as pd

from modelkit.data.periods import (
    NOUNS,
    PER_YEAR,
    frequency_of,
    label,
    noun,
    periods_per_year,
    span_label,
    within,
)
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
AGGREGATES = {"mean": "Average", "sum": "Sum", "last": "Last value"}


def transform(series: pd.Series, units: str) -> pd.Series:
    """`series` in FRED's `units`. A result that needs a missing period is missing too."""
    choice("units", units, UNITS)
    now = as_series(series)
    year, steps = periods_per_year(now.index), now
    if frequency_of(now.index) == "D" and now[now.index.day_of_week > 4].isna().all():
        year, steps = 260, now[now.index.day_of_week <= 4]  # Monday follows Friday
    before = steps.shift(year if units in ("ch1", "pc1") else 1).reindex(now.index)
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


def average(series: pd.Series, frequency: str, how: str = "mean") -> pd.Series:
    """The "mean", "sum" or "last" value in each longer period.

    A period that lacks one of its months or quarters is a gap. Days and weeks have holidays, so
    for them it is a gap if the data don't reach its ends, or if it has under half the usual count.
    A week belongs to the period in which it ends.
    """
    series = as_series(series)
    own = frequency_of(series.index)
    choice("how", how, AGGREGATES)
    if choice("frequency", frequency, PER_YEAR) == own:
        return series
    if PER_YEAR[frequency] > PER_YEAR[own]:
        raise InputError(
            f"A series with one value a {noun(series.index)} can't be split into "
            f"{NOUNS[frequency]}s: put the others on its frequency instead."
        )
    groups = series.groupby(series.index.asfreq(frequency))
    result, counts = groups.agg(how), groups.count()
    if own in ("M", "Q"):
        return result.where(counts == PER_YEAR[own] // PER_YEAR[frequency])
    days = series.dropna().index.asfreq("D").asi8
    slack = 6 if own == "W" else 3 if frequency != "W" else 2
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
    frequency = frequency or min(
        (frequency_of(part.index) for part in parts), key=PER_YEAR.__getitem__
    )
    series, *others = (average(part, frequency, how) for part in parts)
    for other in others:
        if other.index.freqstr != series.index.freqstr:
            raise InputError(
                "The two series' periods end on different days: use a lower frequency."
            )
        series = series - other
    series = transform(series, units).rename(levels.name)
    if series.isna().all():
        raise InputError(f"Nothing is left of {levels.name} in that form: choose another.")
    return window(series.loc[series.first_valid_index() : series.last_valid_index()], start, end)


def window(series: pd.Series, start: Any, end: Any) -> pd.Series:
    inside = series[within(series.index, start, end)]
    if inside.empty:
        covered = span_label(series.index[0], series.index[-1])
        raise InputError(f"{series.name} covers {covered}: choose a window that overlaps it.")
    return inside
