"""Seasons of any length, as sums of waves (Harvey 1989, section 2.3.4).

A year is 52.18 weeks, so no set of weekly dummies stays in step with it, and 365 daily ones would
be far too many. A few waves of 1, 2, 3, ... cycles a year do both jobs, at two states each.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from modelkit.arrays import Array, Maths, Term
from modelkit.data.seasons import waves
from modelkit.filters.system import Block
from modelkit.inference.target import Priors, Values
from modelkit.statespace.equations import Data
from modelkit.structural.component import Component, Scales

SEASONS = ("season", "season 2", "season 3")  # what results call them, shortest first
MOST_CHOSEN = 10  # harmonics, since a filter's work grows with the square of their number


@dataclass(frozen=True)
class Harmonics(Component):
    """Each wave is one coordinate of a point that turns by 2 pi k / `period` a date, for each k in
    `cycles`. If the season is `moving`, both coordinates are shocked. The shocks are scaled so that
    a date's effect differs from that of a period before by sqrt(2) sigma_season, as with dummies.

    `number` is its place among the model's seasons, from 0.
    """

    period: float
    cycles: tuple[int, ...]
    moving: bool
    number: int = 0

    @property
    def name(self) -> str:
        return SEASONS[self.number]

    @property
    def _sigma(self) -> str:
        return "sigma_" + self.name.replace(" ", "")

    @property
    def meanings(self) -> Mapping[str, str]:  # type: ignore[override]
        which = f" (period {self.period:.5g})" if self.number else ""
        return {self._sigma: f"Seasonal shock sd{which}"}

    def priors(self, scales: Scales, flexibility: Mapping[str, float]) -> Priors:
        return {self._sigma: scales.shock(0.3, flexibility["season"])} if self.moving else {}

    @property
    def _waves(self) -> list[str]:
        return [f"{self.name} wave {k}" for k in self.cycles]

    @property
    def _transition(self) -> dict[tuple[str, str], Term]:
        entries: dict[tuple[str, str], Term] = {}
        for k, a in zip(self.cycles, self._waves, strict=True):
            b, angle = f"{a}*", 2 * np.pi * k / self.period
            along, across = float(np.cos(angle)), float(np.sin(angle))
            entries[a, a] = along
            if 2 * k < self.period:  # or else it only changes sign, and needs no second state
                entries |= {(a, b): across, (b, a): -across, (b, b): along}
        return entries

    @property
    def _states(self) -> list[str]:
        return [a for a, b in self._transition if a == b]

    def block(self, q: Values, data: Data, xp: Maths) -> Block:
        states, count = self._states, len(self.cycles)
        variance = q.get(self._sigma, 0) ** 2 * (2 / self.period / count)
        return Block(
            states,
            self._transition,
            state_cov={(s, s): variance for s in states},
            initial_cov={(s, s): data["vague"] for s in states},
        )

    def loadings(self, data: Data) -> dict[str, dict[str, Term]]:
        return {self.name: dict.fromkeys(self._waves, 1)}

    def unknown_starts(self) -> list[dict[str, float]]:
        return [{state: 1} for state in self._states]

    def reported_states(self) -> dict[str, str]:
        return dict.fromkeys(self._waves, self.name)

    def patterns(self, dates: int) -> Array:
        return waves(dates, self.period, self.cycles)


def harmonics_for(y: pd.Series, period: float, shorter: Sequence[float] = ()) -> int:
    """How many harmonics the data call for: the count with the lowest AIC, in a regression on them,
    any `shorter` seasons, time and the value before."""
    values, dates = ((y - y.mean()) / (y.std() or 1)).to_numpy(), len(y)
    before = pd.Series(values).ffill().shift().to_numpy()
    others = [waves(dates, p, range(1, min(int(p // 2), MOST_CHOSEN) + 1)) for p in shorter]
    base = np.column_stack([np.ones(dates), np.arange(dates) / dates, before, *others])
    used = np.isfinite(values + before)
    most = max(min(int(period // 2), MOST_CHOSEN, used.sum() // 8), 1)
    design = np.column_stack([base, waves(dates, period, range(1, most + 1))])[used]
    products, crossed = design.T @ design, design.T @ values[used]

    def aic(count: int) -> float:
        size = base.shape[1] + 2 * count
        slopes = np.linalg.lstsq(products[:size, :size], crossed[:size], rcond=1e-10)[0]
        squares = np.sum((values[used] - design[:, :size] @ slopes) ** 2)
        return float(used.sum() * np.log(max(squares, 1e-12)) + 2 * size)

    return min(range(min(2, most), most + 1), key=aic)
