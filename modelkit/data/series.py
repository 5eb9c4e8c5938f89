"""Checks that turn what a caller passes into a series on a complete calendar."""

from typing import Any

import numpy as np
import pandas as pd

from modelkit.data.periods import PER_YEAR, frequency_of, label, within
from modelkit.errors import InputError

MAX_PERIODS = 20_000


def as_series(values: Any, name: str = "The series") -> pd.Series:
    """Floats on a sorted PeriodIndex with no period absent. Gaps are NaN."""
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if not isinstance(values, pd.Series) or not isinstance(
        values.index, pd.PeriodIndex | pd.DatetimeIndex
    ):
        raise InputError(
            f"{name} must be a pandas Series with dates as its index, such as "
            "pd.Series(values, pd.period_range('2000Q1', periods=len(values), freq='Q'))."
        )
    if values.empty:
        raise InputError(f"{name} is empty.")
    if values.index.hasnans:
        raise InputError(f"{name} has a row with no date: remove it.")
    index = _as_periods(values.index, name)
    if index.has_duplicates:
        twice = label(index[index.duplicated()][0])
        raise InputError(f"{name} has more than one value for {twice}: keep one of them.")
    length = index.asi8.max() - index.asi8.min() + 1
    if length > MAX_PERIODS:
        raise InputError(
            f"{name} spans {length:,} periods and the limit is {MAX_PERIODS:,}: use a shorter "
            "window or a lower frequency."
        )
    try:
        numbers = values.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError):
        raise InputError(f"{name} holds text: give numbers, with NaN for a gap.") from None
    if np.isinf(numbers).any():
        when = label(index[np.isinf(numbers)][0])
        raise InputError(f"{name} is infinite in {when}: correct that value or make it NaN.")
    calendar = pd.period_range(index.min(), index.max())
    series = pd.Series(numbers, index, name=values.name).reindex(calendar)
    series.attrs = values.attrs
    return series


def _as_periods(index: pd.PeriodIndex | pd.DatetimeIndex, name: str) -> pd.PeriodIndex:
    """Timestamps are read as the longest period that gives each date one of its own, provided
    that neighbouring periods are the rule."""
    if isinstance(index, pd.PeriodIndex):
        frequency_of(index)
        return index
    dates = index.tz_localize(None)
    for frequency in (code for code in PER_YEAR if code != "B"):
        steps = np.diff(np.sort(dates.unique().to_period(frequency).asi8))
        if len(steps) and steps.min() == 1 and np.median(steps) == 1:
            return dates.to_period(frequency)
    raise InputError(f"{name} has dates with no regular frequency: put it on a PeriodIndex.")


def leave_out(series: pd.Series, start: Any, end: Any) -> pd.Series:
    """`series` with a gap from `start` through `end`. The dates stay, so time still passes."""
    series = as_series(series)
    return series.mask(within(series.index, start, end))


def trends(series: pd.Series) -> bool:
    """Whether the values mostly rise, or mostly fall, with time.

    The test is a rank correlation with time above 0.9 in size. A single step between two steady
    levels, which is a fair job for a regime model, reaches 0.87 at most on average.
    """
    ranks = series.dropna().rank().to_numpy()
    return bool(ranks.std() > 0 and abs(np.corrcoef(ranks, np.arange(len(ranks)))[0, 1]) > 0.9)
