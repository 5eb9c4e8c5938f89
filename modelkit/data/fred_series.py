"""Inferring a FRED series' calendar periods, and the transform that suits it."""

import re

import numpy as np
import pandas as pd

from modelkit.data.periods import frequency_of, periods_per_year
from modelkit.data.series import as_series, trends
from modelkit.data.transforms import average

WEEKS = [f"W-{day}" for day in ("MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN")]
# Units of what is already a rate or a change, whose own percent change would mean little.
RATE = re.compile(r"percent|%|basis point|growth rate|^rate$|\bchange\b", re.IGNORECASE)


def on_calendar(values: pd.Series, frequency: str) -> pd.Series:
    """`values`, dated by day, in the periods that hold those days."""
    values = values.dropna()
    if frequency == "W":
        frequency = _weeks_for(values.index)
    return as_series(values.to_period(frequency), str(values.name))


def _weeks_for(dates: pd.DatetimeIndex) -> str:
    """The weeks that give each date one of its own, leave fewest empty, and end soonest after.

    That is the dates' own weekday if they keep to one. But releases move for holidays, and change
    their day over the years: Friday 26 and Wednesday 31 December 2003 are successive weeks of the
    mortgage rate, and both fall in the week that ends on Thursday 1 January. If no choice of weeks
    keeps all the dates apart, they stay days, so that no value is lost.
    """
    costs = {}
    for frequency in WEEKS:
        weeks = dates.to_period(frequency)
        if weeks.is_unique:
            costs[frequency] = np.ptp(weeks.asi8), weeks.asfreq("D", "end").asi8.sum()
    return min(costs, key=costs.__getitem__, default="D")


def usual_units(levels: pd.Series, unit: str, adjusted: bool) -> str:
    """The transform that leaves `levels` with no trend and no season.

    An amount or index that is always positive is taken in percent changes. Those mean little for
    a rate, and aren't defined for a balance, spread or index that reaches zero: such a series stays
    as it is, or is taken in changes if it trends. A seasonal one is compared with a year before.
    """
    grows = levels.min() > 0 and not RATE.search(unit)
    if frequency_of(levels.index) == "D" and len(levels) > periods_per_year(levels.index):
        levels = average(levels, "M")  # as the pages first show it
    if not adjusted and _is_seasonal(np.log(levels) if grows else levels):
        return "pc1" if grows else "ch1"
    return "pch" if grows else "chg" if trends(levels) else "lin"


def _is_seasonal(levels: pd.Series) -> bool:
    """Whether a change is like the one a year before, and more so than like the one just before.

    FRED's "not seasonally adjusted" can't tell, as it is said of interest rates and share prices
    too. The second condition sets aside smooth series, whose changes are alike at every lag.
    """
    year, changes = periods_per_year(levels.index), levels.diff().rank()
    like = pd.DataFrame({lag: changes.shift(lag) for lag in (0, 1, year)}).corr(
        min_periods=3 * year
    )
    return bool(like.loc[0, year] > max(0.5, like.loc[0, 1]))
