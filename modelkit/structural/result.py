"""A fitted structural model."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from modelkit import statespace
from modelkit.arrays import DEFAULT_PROB, KINDS, Z90, Array
from modelkit.errors import choice
from modelkit.inference.fitted import Forecast
from modelkit.screening import find_holidays
from modelkit.screening.positive import above_zero
from modelkit.screening.unusual import OTHER_READING, comebacks
from modelkit.statespace.forecast import BAND
from modelkit.statespace.result import Results, band_of
from modelkit.structural import logs
from modelkit.structural.model import Model
from modelkit.structural.problem import Problem
from modelkit.structural.scenario import Scenario
from modelkit.structural.unusual import BLIP, SHOCKS, STEP, Findings


class Decomposition(Results):
    """What both kinds of fit offer. In `states`, a predictor's or event's column is its
    coefficient.

    A model in logs reports in the units of y too, as `logs.py` explains. Its "mean" is then the
    exponential of the mean log, which is close to the median.
    """

    problem: Problem
    model: Model

    @property
    def state_names(self) -> list[str]:
        return [name for kind, name in self.problem.layout.results if kind == "state"]

    @property
    def part_names(self) -> list[str]:
        return [name for kind, name in self.problem.layout.results if kind == "part"]

    def _tables(self, kind: str, parts: bool = False) -> list[pd.DataFrame]:
        states, components = np.split(
            self._entry[choice("kind", kind, KINDS)], [len(self.state_names)], axis=-1
        )
        if self.model.log:
            states = logs.states_in_units(states, self.state_names, states[0])
            components = logs.parts_in_units(components)
        tables, names = (components, self.part_names) if parts else (states, self.state_names)
        return [pd.DataFrame(table, self.y.index, names, copy=True) for table in tables]

    def components(self, kind: str = "smoothed") -> pd.DataFrame:
        """Dates x the parts that add up to y, in its units, with the remainder as "noise". The
        trend is the series with any predictors at their means."""
        parts = self._tables(kind, parts=True)[0]
        return parts.assign(noise=self.y - parts.sum(axis=1, skipna=False))

    def band(self, name: str, kind: str = "smoothed", part: bool = False) -> pd.DataFrame:
        """`mean`, `lower` and `upper` (90%) of one state, or with `part`, of one component."""
        return band_of(self._tables(kind, part), name)

    def shares(self) -> pd.DataFrame:
        """Each component's covariance with y over y's variance, for levels and for one-period
        changes. Each column sums to 1, and a component that offsets the others is negative."""
        parts = self.components().dropna().reindex(self.y.index)
        tables = {"levels": parts, "changes": parts.diff()}
        covariances = {name: table.cov().sum() for name, table in tables.items()}
        return pd.DataFrame({name: column / column.sum() for name, column in covariances.items()})

    def unusual(self) -> pd.DataFrame:
        """A row for each date that has a shock of its own: its `kind`, and its `size` in the units
        of y. A "blip" lasts one date, a "step" stays, and a "turn" changes the slope by `size` a
        date. An unusual last value is a "blip or step": the fit takes it for the likelier, and a
        fifth of the forecast's paths for the other."""
        kinds, sizes, dates = [], np.zeros(0), np.zeros(0, int)
        if findings := self.problem.findings:
            dates = findings.dates
            sizes = findings.sizes[dates].sum(axis=1)
            kinds = [SHOCKS[kind] for kind in findings.variances[dates].argmax(axis=1)]
            if self.problem.undecided(findings) is not None:
                kinds[-1] = "blip or step"
        if self.model.log:  # the value, less what it would have been without the shock
            sizes = -self.y.to_numpy()[dates] * np.expm1(-sizes)
        return pd.DataFrame({"kind": pd.array(kinds, str), "size": sizes}, self.y.index[dates])

    def volatility(self) -> pd.DataFrame | None:
        """By date, `mean`, `lower` and `upper` (90%) of the factor on the shocks' usual size, which
        is the size in `summary`. None if the data show no change in it."""
        if not (drift := self.problem.findings and self.problem.findings.volatility):
            return None
        ends = drift.log_factor[:, None] + np.outer(drift.log_sd, [0, -Z90, Z90])
        return pd.DataFrame(np.exp(ends), self.y.index, BAND)

    def outlook(self, horizon: int, x: Any = None) -> Forecast:
        """Simulated futures. `x` gives a predictor a path, or has it "held" or "forecast"."""
        scenario = Scenario.of(self.problem, horizon, x)
        ahead = scenario.outlook(partial(super().outlook, horizon), self.seed)
        mean, paths = ahead.mean, ahead.paths
        if findings := self.problem.findings:
            shifts = self._other_readings(findings, paths.shape)
            paths = paths * np.exp(shifts) if self.model.log else paths + shifts
            if findings.holidays is not None:
                holidays = find_holidays(self.y)
                mean, paths = (holidays.restore(v, ahead.dates) for v in (mean, paths))
        if self.model.robust and not (self.model.log or self.problem.scales.bsts):
            mean, paths = above_zero(mean, self.y), above_zero(paths, self.y)
        return Forecast(ahead.dates, mean, paths)

    def _other_readings(self, findings: Findings, shape: tuple[int, int]) -> Array:
        """(horizon, paths), in the units modelled: the shift in those paths where a recent step is
        undone, or where an unusual last value is of the less likely kind."""
        steps, rng = findings.sizes[:, STEP], np.random.default_rng([self.seed, 3])
        other = np.zeros(shape[1])
        if (last := self.problem.undecided(findings)) is not None:
            other[rng.random(shape[1]) < 1 / OTHER_READING] = (
                findings.sizes[last, BLIP] - steps[last]
            )
        return other + comebacks(self.y, steps, shape, self.seed)

    def predictor_paths(
        self, horizon: int = 8, x: Any = None, prob: float = DEFAULT_PROB
    ) -> dict[str, pd.DataFrame]:
        """What `forecast` assumes of each predictor, before any lag: `mean`, `lower`, `upper`."""
        scenario = Scenario.of(self.problem, horizon, x)
        return {name: scenario.table(name, prob) for name in self.model.needs}

    def sample_states(self, count: int = 20, seed: int = 1) -> Array:
        shown = super().sample_states(count, seed)[..., : len(self.state_names)]
        return logs.states_in_units(shown, self.state_names, shown) if self.model.log else shown


class Fit(Decomposition, statespace.Fit):
    """By NUTS, with the states integrated out."""


class MaximumLikelihood(Decomposition, statespace.MaximumLikelihood):
    """From an exact diffuse start. Its bands and forecasts take the parameters as known."""

    @property
    def aic(self) -> float:
        """Counting any unusual dates, and the volatility's effective number of parameters, too."""
        findings = self.problem.findings
        return super().aic + 2 * (findings.parameters if findings else 0)

    def summary(self) -> pd.DataFrame:
        """`estimate` and `std_error` of each parameter, constant coefficient and event.
        An estimate at the edge of its range, such as an sd of zero, has NaN for its error."""
        rows = [super().summary()]
        for name in (*self.model.predictors, *dict(self.model.events)):
            mean, _, upper = self.band(name).iloc[-1]
            rows.append(pd.DataFrame([[mean, (upper - mean) / Z90]], [name], rows[0].columns))
        return pd.concat(rows)
