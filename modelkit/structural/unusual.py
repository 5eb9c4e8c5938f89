"""Dates with a shock of their own, and what a fit found out about the sizes of its shocks.

    blip   extra variance in that date's noise: the series returns at once
    step   in the level's shock: the series stays where it went
    turn   in the slope's shock: the series heads in a new direction

An unusual date is the first at which the shock shows in y.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from modelkit.arrays import Array
from modelkit.inference.cache import Entry
from modelkit.statespace.shocks import ShockSizes
from modelkit.structural.volatility import Volatility

# In this order, a kind's place is also the number of dates that its shock takes to show in y.
SHOCKS = ("blip", "step", "turn")
BLIP, STEP, TURN = range(3)
AFTERMATH = 3


@dataclass(frozen=True, eq=False)
class Findings:
    """sizes       (T, 3): the estimated shock of each kind, in the units modelled. 0 at most dates.
    variances   (T, 3): the extra variance that allows for it
    floor       a trace of noise, as an sd, for a series that is exact but for its unusual dates.
                Without it, the likelihood would rise for ever as the usual shocks shrink.
    holidays    (T,): what any holidays add, in the units modelled. The fit all but ignores those
                dates. They come by the calendar, so they aren't among the unusual ones.
    """

    sizes: Array
    variances: Array
    floor: float = 0
    volatility: Volatility | None = None
    holidays: Array | None = None

    @property
    def dates(self) -> Array:
        """The positions of the unusual dates."""
        return np.flatnonzero(self.variances.any(axis=1))

    @property
    def factor(self) -> Array:
        return np.exp(self.volatility.log_factor) if self.volatility else np.ones(len(self.sizes))

    @property
    def jumps(self) -> Array:
        """(T,): what the blips, steps and holidays add to the series."""
        return self.sizes[:, BLIP] + self.sizes[:, STEP].cumsum() + self._holidays

    @property
    def _holidays(self) -> Array:
        return np.zeros(len(self.sizes)) if self.holidays is None else self.holidays

    @property
    def parameters(self) -> float:
        """How many were estimated, in effect."""
        return len(self.dates) + (self.volatility.parameters if self.volatility else 0)

    @property
    def occam(self) -> float:
        """About the log prior chance of these findings: a marginal likelihood that takes them as
        known must pay for that. Each unusual date is one choice among all dates and kinds."""
        chosen = -len(self.dates) * float(np.log(self.variances.size))
        return chosen + (self.volatility.occam if self.volatility else 0)

    def shock_sizes(self, movers: Mapping[int, str]) -> ShockSizes:
        """`movers` names the state that a step moves, and a turn, in a model that has them."""
        sizes = _placed(self.factor, self.variances, movers)
        return replace(sizes, noise=sizes.noise + self.floor**2 + (10 * self._holidays) ** 2)

    def ahead(
        self, movers: Mapping[int, str], dates: int, paths: int, rng: np.random.Generator
    ) -> ShockSizes:
        """Simulated sizes from the last date of the data on.

        Unusual dates come in clusters. For AFTERMATH dates after one, another with the same
        variances is as likely as it was at such times in the data, counting half a case in six more
        dates for when there are few. At other times it has the data's rate for those, and the
        variances of any past one."""
        drift = self.volatility
        factor = drift.ahead(dates, paths, rng.spawn(1)[0]) if drift else np.ones((dates, paths))
        variances = np.zeros((dates, len(SHOCKS), paths))
        if len(past := self.dates):
            quiet_for = len(self.variances) - 1 - past[-1]
            gaps = np.diff(past)
            followers = np.count_nonzero(gaps <= AFTERMATH)
            exposed = np.r_[gaps, quiet_for].clip(max=AFTERMATH).sum()
            soon_after = (followers + 0.5) / (exposed + 6)
            otherwise = (len(past) - followers) / (len(self.variances) - exposed)
            latest, since = np.full(paths, past[-1]), np.full(paths, quiet_for)
            for t in range(1, dates):
                shaken = since < AFTERMATH
                strikes = rng.random(paths) < np.where(shaken, soon_after, otherwise)
                latest = np.where(shaken, latest, rng.choice(past, paths))
                variances[t] = self.variances[latest].T * strikes
                since = np.where(strikes, 0, since + 1)
        return _placed(factor, variances, movers)

    def to_arrays(self) -> dict[str, Array]:
        drift = vars(self.volatility) if self.volatility else {}
        own = {"unusual_sizes": self.sizes, "unusual_variances": self.variances}
        own["noise_floor"] = np.asarray(self.floor)
        if self.holidays is not None:
            own["holidays"] = self.holidays
        return own | {f"volatility_{name}": np.asarray(value) for name, value in drift.items()}

    @classmethod
    def from_arrays(cls, entry: Entry) -> "Findings | None":
        if "unusual_sizes" not in entry:
            return None
        stored = (entry.get(f"volatility_{field.name}") for field in fields(Volatility))
        drift: list[Any] = [value[()] for value in stored if value is not None]
        volatility = Volatility(*drift) if drift else None
        floor = float(entry["noise_floor"])
        sizes, variances = entry["unusual_sizes"], entry["unusual_variances"]
        return cls(sizes, variances, floor, volatility, entry.get("holidays"))


def _placed(factor: Array, variances: Array, movers: Mapping[int, str]) -> ShockSizes:
    """Each extra variance at the date when its shock strikes."""
    states = {
        state: np.concatenate([variances[kind:, kind], 0 * variances[:kind, kind]])
        for kind, state in movers.items()
    }
    return ShockSizes(factor, variances[:, BLIP], states)
