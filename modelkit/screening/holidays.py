"""Days of the calendar on which daily or weekly data are unusual in most years, such as Christmas.

They are too sharp for a season made of waves. So a model is fitted without them, and its forecasts
for those days get the effect that they have had. A holiday that moves, such as Easter, isn't found.
"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import special

from modelkit.arrays import Array
from modelkit.data.periods import frequency_of

NEIGHBOURS = {"D": 43, "W": 13}  # the dates whose median is the ordinary level
THRESHOLD = 3.5  # sds from that level
FALSE_ALARMS = 0.02  # the chance that unusual dates with no pattern pass for a holiday


@dataclass(frozen=True, eq=False)
class Holidays:
    """`days` are written as 1225 for 25 December, and in weekly data stand for the week with that
    day. Their `effects` are added to the ordinary level, or if `relative`, are shares of it."""

    days: Array = field(default_factory=lambda: np.zeros(0, int))
    effects: Array = field(default_factory=lambda: np.zeros(0))
    relative: bool = False

    def __bool__(self) -> bool:
        return bool(len(self.days))

    def on(self, index: pd.PeriodIndex) -> Array:
        """Each date's effect, which is zero on an ordinary one."""
        effects = np.zeros(len(index))
        if self:
            days = _days_in(index)
            for day, effect in zip(self.days[::-1], self.effects[::-1], strict=True):
                effects[(days == day).any(axis=1)] = effect
        return effects

    def hide(self, y: pd.Series) -> pd.Series:
        return y.mask(self.on(y.index) != 0) if self else y

    def restore(self, values: Array, index: pd.PeriodIndex) -> Array:
        """`values` are ordinary levels, with the dates of `index` on their first axis."""
        effects = self.on(index).reshape(-1, *[1] * (values.ndim - 1))
        return values * (1 + effects) if self.relative else values + effects


def find_holidays(y: pd.Series) -> Holidays:
    """Days that are unusual in the same direction in most years, and in more of them than the rate
    of other unusual dates could explain. The strongest come first."""
    if frequency_of(y.index) not in NEIGHBOURS or (y.index[-1].year == y.index[0].year):
        return Holidays()
    departures, relative = _departures(y)
    sd = max(departures.abs().quantile(0.75), departures.diff().abs().quantile(0.75) / np.sqrt(2))
    if not sd > 1e-9 * departures.abs().max():  # it mostly stands still
        return Holidays()
    departures = departures.dropna()
    scores, days = departures.to_numpy() / sd * special.ndtri(0.875), _days_in(departures.index)
    large, claimed = np.sign(scores) * (np.abs(scores) > THRESHOLD), np.zeros(len(scores), bool)
    years = {day: np.flatnonzero((days == day).any(axis=1)) for day in np.unique(days[large != 0])}
    recurring = {}
    for day in sorted(years, key=lambda day: -abs(scores[years[day]].mean())):
        dates = years[day]
        count = int(np.sum((large[dates] == np.sign(np.median(scores[dates]))) & ~claimed[dates]))
        if count >= 2 and count > len(dates) / 2:
            recurring[day], claimed[dates] = count, True
    rate = (np.count_nonzero(large[~claimed]) + 0.5) / (np.sum(~claimed) + 1)
    found = [
        day
        for day, count in recurring.items()
        if 365 * special.bdtrc(count - 1, len(years[day]), rate) < FALSE_ALARMS
    ]
    effects = [departures.iloc[years[day]].median() for day in found]
    return Holidays(np.array(found, int), np.array(effects), relative)


def _departures(y: pd.Series) -> tuple[pd.Series, bool]:
    """From the ordinary level for the time and the day of the week, and whether they are shares of
    it, as they are for a series that is never negative and seldom near zero."""
    width, weekday = NEIGHBOURS[frequency_of(y.index)], y.index.day_of_week

    def level(values: pd.Series) -> pd.Series:
        return values.rolling(width, center=True, min_periods=1).median()

    def weekly(values: pd.Series) -> pd.Series:
        return values.groupby(weekday).transform("median")

    rough = level(y)
    if y.min() >= 0 and rough.min() > 0:
        week = weekly(y / rough)
        adjusted = y / week.where(week > 0.05)  # a day when it is always closed says nothing
        if (ordinary := level(adjusted)).min() > 0:
            return adjusted / ordinary - 1, True
    adjusted = y - weekly(y - rough)
    return adjusted - level(adjusted), False


def _days_in(index: pd.PeriodIndex) -> Array:
    """(dates, 1 or 7): the days of the calendar in each date."""
    last = index.asfreq("D", "end")
    days = [last - back for back in range(7 if frequency_of(index) == "W" else 1)]
    return np.column_stack([100 * each.month + each.day for each in days])
