"""The series as the smoothing equations see it."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from modelkit.arrays import Array
from modelkit.data.periods import season_length
from modelkit.data.seasons import unseen_seasons
from modelkit.inference.cache import Entry
from modelkit.screening import Holidays, Pattern, Screen


@dataclass(frozen=True, eq=False)
class Sample:
    """y with what a robust fit sets aside: a blip counts as a gap, the level starts afresh at a
    step, and any fixed seasonal `pattern` is removed first and put back into the forecasts.
    `holidays` count as gaps too, and their effects go into the forecasts."""

    y: pd.Series
    blips: Array = field(default_factory=lambda: np.zeros(0, int))  # positions
    steps: Array = field(default_factory=lambda: np.zeros(0, int))
    pattern: Pattern | None = None
    holidays: Holidays = field(default_factory=Holidays)

    def setting_aside(self, screen: Screen) -> "Sample":
        return replace(self, blips=np.flatnonzero(screen.blips), steps=np.flatnonzero(screen.steps))

    @cached_property
    def adjusted(self) -> Array:
        """y without the pattern, and with gaps at the holidays."""
        values = self.holidays.hide(self.y).to_numpy(copy=True)
        return self.pattern.remove(values) if self.pattern else values

    @cached_property
    def values(self) -> Array:
        values = self.adjusted.copy()
        values[self.blips] = np.nan
        return values

    @cached_property
    def relearn(self) -> Array:
        """One over the number of values since the last step, as `recursion.py` explains."""
        seen, shares = np.isfinite(self.values), np.zeros(len(self.y))
        for step in self.steps:
            shares[step:] = seen[step:] / np.cumsum(seen[step:])
        return shares

    @cached_property
    def counted(self) -> Array:
        """The dates that are in the likelihood."""
        return np.isfinite(self.values) & (self.relearn < 1)

    @cached_property
    def period(self) -> int:
        return season_length(self.y.index)

    @cached_property
    def unseen(self) -> tuple[int, ...]:
        """Seasons with no data, which follow their neighbours."""
        return unseen_seasons(pd.Series(self.values), self.period)

    def to_arrays(self) -> dict[str, Array]:
        arrays = {"blips": self.blips, "steps": self.steps}
        if self.pattern:
            arrays |= {"pattern": self.pattern.terms, "pattern_in_logs": np.array(self.pattern.log)}
        if self.holidays:
            arrays |= {f"holiday_{k}": np.asarray(v) for k, v in vars(self.holidays).items()}
        return arrays

    @classmethod
    def from_arrays(cls, y: pd.Series, entry: Entry) -> "Sample":
        pattern = None
        if "pattern" in entry:
            pattern = Pattern(entry["pattern"], bool(entry["pattern_in_logs"]))
        holidays = Holidays()
        if "holiday_days" in entry:
            relative = bool(entry["holiday_relative"])
            holidays = Holidays(entry["holiday_days"], entry["holiday_effects"], relative)
        return cls(y, entry["blips"], entry["steps"], pattern, holidays)
