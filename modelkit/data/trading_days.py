"""The calendar of daily data that skip weekends and holidays.

Days of the week on which a series never has a value aren't periods of it, so its index leaves them
out. Holidays stay in the index as gaps, which keeps a weekly season in step, but changes and lags
pass over them: the period before a trading day is the trading day before.
"""

import numpy as np
import pandas as pd

LONGEST_CLOSURE = 9  # days in a row: a week with both its weekends. Anything longer is a gap.
SATURDAY = 5


def without_closed_weekdays(series: pd.Series) -> pd.Series:
    """For a series with a row for every period. An empty Saturday or Sunday needs no more evidence.
    Another day of the week must have been empty four times."""
    if series.index.freqstr != "D" or series.isna().all():
        return series
    days = series.index.day_of_week.to_numpy()
    rows, values = (np.bincount(d, minlength=7) for d in (days, days[series.notna()]))
    closed = (values == 0) & ((np.arange(7) >= SATURDAY) | (rows >= 4))
    return series[~closed[days]]


def without_holidays(series: pd.Series) -> pd.Series:
    """Less its short runs of empty days, if some day of the week is mostly empty. In a series that
    is recorded every day, an empty day is a missing value and stays."""
    if series.index.freqstr != "D":
        return series
    dates = series.dropna().index
    weekly = np.bincount(dates.day_of_week, minlength=7)
    if weekly.min() >= weekly.max() / 2:
        return series
    recorded = pd.Series(series.index.asi8, series.index).where(series.notna())
    empty_days = recorded.bfill() - recorded.ffill() - 1
    return series[series.notna() | ~(empty_days <= LONGEST_CLOSURE)]


def periods_after(index: pd.PeriodIndex, count: int) -> pd.PeriodIndex:
    """The next `count` periods on the calendar of `index`, which can't know of future holidays."""
    return _on_open_days(index, pd.period_range(index[-1] + 1, periods=7 * count))[:count]


def extended_back(index: pd.PeriodIndex, count: int) -> pd.PeriodIndex:
    """`index` with the `count` periods before it on its calendar."""
    earlier = _on_open_days(index, pd.period_range(end=index[0] - 1, periods=7 * count))
    return earlier[len(earlier) - count :].append(index)


def period_before(index: pd.PeriodIndex) -> pd.Period:
    return extended_back(index, 1)[0]


def _on_open_days(index: pd.PeriodIndex, candidates: pd.PeriodIndex) -> pd.PeriodIndex:
    if index.freqstr != "D":
        return candidates
    return candidates[candidates.day_of_week.isin(index.day_of_week)]
