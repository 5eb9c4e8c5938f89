"""Calendar periods: how many make a year, and how they are read and written."""

from typing import Any

import pandas as pd

from modelkit.errors import InputError

PER_YEAR = {"Y": 1, "Q": 4, "M": 12, "W": 52, "B": 260, "D": 365}
NOUNS = {"Y": "year", "Q": "quarter", "M": "month", "W": "week", "B": "day", "D": "day"}


def frequency_of(dated: pd.PeriodIndex | pd.Period) -> str:
    code = dated.freqstr.split("-")[0]
    if code not in PER_YEAR:
        raise InputError(
            f"The frequency {dated.freqstr} isn't supported: use years, quarters, months, weeks "
            "or days."
        )
    return code


def periods_per_year(index: pd.PeriodIndex) -> int:
    return PER_YEAR[frequency_of(index)]


def noun(index: pd.PeriodIndex) -> str:
    """What one period is called: "quarter"."""
    return NOUNS[frequency_of(index)]


def label(period: pd.Period) -> str:
    """2020 Q2, Apr 2020, 2020 or 2020-04-15."""
    formats = {"Y": "%Y", "Q": "%F Q%q", "M": "%b %Y"}
    return str(period.strftime(formats.get(frequency_of(period), "%Y-%m-%d")))


def span_label(first: pd.Period, last: pd.Period) -> str:
    return label(first) if first == last else f"{label(first)} to {label(last)}"


def to_period(when: Any, frequency: str, edge: str) -> pd.Period:
    """The first (`edge="start"`) or last period that `when` covers: 2019 ends in 2019Q4."""
    try:
        period = when if isinstance(when, pd.Period) else pd.Period(str(when).replace(" Q", "Q"))
        return period.asfreq(frequency, how=edge)
    except (ValueError, AttributeError):
        raise InputError(
            f"{when!r} isn't a date: write it like 2010, 2010Q1, 2010-01 or 2010-01-31."
        ) from None


def within(index: pd.PeriodIndex, start: Any, end: Any) -> Any:
    """Which periods lie from `start` through `end`. Either may be None."""
    first = index[0] if start is None else to_period(start, index.freqstr, "start")
    last = index[-1] if end is None else to_period(end, index.freqstr, "end")
    if start is not None and end is not None and first > last:
        raise InputError(f"The start, {label(first)}, comes after the end, {label(last)}.")
    return (index >= first) & (index <= last)
