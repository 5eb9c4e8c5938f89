"""A structural model with its data: the sum of its components."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add
from typing import Any

import numpy as np
import pandas as pd

from modelkit import statespace
from modelkit.arrays import Array, Maths, Term
from modelkit.data import Fingerprint, fingerprint
from modelkit.data.frames import as_frame, lagged
from modelkit.data.periods import label
from modelkit.data.series import require_variation, to_fit
from modelkit.data.trading_days import extended_back
from modelkit.errors import InputError
from modelkit.inference.target import Values
from modelkit.statespace.equations import Combination, Data, Equations
from modelkit.statespace.problem import MAX_MOMENTS, maths_for
from modelkit.statespace.shocks import ShockSizes
from modelkit.structural.component import Component, Scales
from modelkit.structural.model import Model
from modelkit.structural.ridge import RidgeTrend
from modelkit.structural.trend import PolarTrend
from modelkit.structural.unusual import SHOCKS, STEP, Findings
from modelkit.structural.version import FAMILY


@dataclass(frozen=True, eq=False)
class Problem(statespace.Problem):
    """A date where a predictor is missing counts as a gap in y. Non-stationary states start from a
    wide prior, or if `diffuse`, a flat one."""

    model: Model
    y: pd.Series
    diffuse: bool = False
    unlagged: pd.DataFrame | None = None  # if there are lags: see `predictors`
    findings: Findings | None = None  # of the search that comes before a robust fit

    @classmethod
    def of(cls, y: Any, model: Model, x: Any = None, diffuse: bool = False) -> "Problem":
        if not isinstance(model, Model):
            raise InputError('The model must be a structural.Model, such as Model(trend="linear").')
        y, lags = to_fit(y), dict(model.lags)
        given = as_frame(x, model.needs, extended_back(y.index, max(lags.values(), default=0)))
        x = lagged(given, lags)
        y = to_fit(y.where(x.loc[y.index].notna().all(axis=1)))
        require_variation(y)
        if model.log and (bad := y <= 0).any():
            raise InputError(
                f"A model in logs needs values above zero, and the one for {label(bad.idxmax())} "
                "isn't: fit the series as it is."
            )
        problem = cls(model, y, x.loc[y.index], diffuse, given if lags else None)
        if len(flat := problem.x.columns[problem.x.nunique() < 2]):
            raise InputError(f"The predictor {flat[0]} is constant over these dates: leave it out.")
        events = model.event_columns(y.index)[y.notna()]
        if len(unseen := events.columns[events.nunique() < 2]):
            raise InputError(f'"{unseen[0]}" covers none of the data, or all: change its dates.')
        if y.count() < len(problem.states) + 6:
            raise InputError("The series is too short for so many components: use fewer.")
        if len(y) * len(problem.states) ** 2 > MAX_MOMENTS:
            raise InputError("That many dates and states is too large: use a lower frequency.")
        return problem

    @property
    def predictors(self) -> pd.DataFrame:
        """The predictors on their own dates, from as far back as lags reach. `x` has them as they
        enter the equations, after any lag."""
        return self.x if self.unlagged is None else self.unlagged

    @cached_property
    def fingerprint(self) -> Fingerprint:
        return fingerprint(self.y, self.predictors)

    @property
    def in_logs(self) -> bool:
        return self.model.log

    @cached_property
    def cleaned(self) -> pd.Series:
        """`modelled` without its blips and steps, which would distort the priors' scales."""
        return self.modelled - self.findings.jumps if self.findings else self.modelled

    @cached_property
    def movers(self) -> dict[int, str]:
        """By kind of unusual date, the state that it shocks."""
        named = {k: v for part in self.components[::-1] for k, v in part.movers().items()}
        return {SHOCKS.index(kind): state for kind, state in named.items()}

    def undecided(self, findings: Findings) -> int | None:
        """The last value's position, if it is unusual and could be either a blip or a step."""
        last = int(np.flatnonzero(self.y.notna())[-1])
        return last if last in findings.dates and self.model.noise and STEP in self.movers else None

    @cached_property
    def shock_sizes(self) -> ShockSizes | None:
        return self.findings.shock_sizes(self.movers) if self.findings else None

    def shock_sizes_ahead(
        self, dates: int, paths: int, rng: np.random.Generator
    ) -> ShockSizes | None:
        return self.findings.ahead(self.movers, dates, paths, rng) if self.findings else None

    @cached_property
    def components(self) -> tuple[Component, ...]:
        trend, *others = self.model.components(self.in_units(self.cleaned), self.x)
        # Polar coordinates don't help under bsts's priors or ML, where an sd is often near zero.
        reverting = self.model.trend in ("damped", "semilocal")
        if reverting and self.model.priors == "default" and not self.diffuse:
            loose = min(self.model.factors["level"], self.model.factors["slope"]) >= 0.5
            ridge = self.findings and self.model.noise and loose  # a tight prior leaves no ridge
            trend = (RidgeTrend if ridge else PolarTrend)(self.model.trend)
        return trend, *others

    @cached_property
    def scales(self) -> Scales:
        x = self.x.join(self.model.event_columns(self.y.index))
        least = self.findings.floor if self.findings else 0
        return Scales.of(self.cleaned, x, self.components, self.model.priors == "bsts", least)

    @cached_property
    def constants(self) -> dict[str, float]:
        own = {k: v for part in self.components for k, v in part.constants(self.scales).items()}
        return own | {"vague": self.scales.vague**2}

    @cached_property
    def priors(self) -> dict[str, Any]:
        scales = self.scales
        own = {
            k: v for c in self.components for k, v in c.priors(scales, self.model.factors).items()
        }
        priors = ({"sigma_obs": scales.noise} if self.model.noise else {}) | own
        return dict(sorted(priors.items(), key=lambda item: not item[0].startswith("sigma")))

    @property
    def meanings(self) -> Mapping[str, str]:
        own = {k: v for part in self.components for k, v in part.meanings.items()}
        return own | {"sigma_obs": "Noise sd"}

    def columns(self, x: pd.DataFrame) -> dict[str, Array]:
        x = x.join(self.model.event_columns(x.index))
        return {k: v for part in self.components for k, v in part.columns(x).items()}

    def derive(self, drawn: Values, data: Data, xp: Maths) -> Values:
        return drawn | {k: v for c in self.components for k, v in c.derive(drawn, data, xp).items()}

    def equations(self, q: Values, data: Data, xp: Maths) -> Equations:
        """The components' states, stacked. The results are ("state", name) for the reported states,
        then ("part", name) for the parts that add up to y."""
        results: dict[tuple[str, str], dict[str, Term]] = {}
        for component in self.components:
            for state, name in component.reported_states().items():
                results.setdefault(("state", name), {})[state] = 1
        design: dict[str, Term] = {}
        for component in self.components:
            for name, weights in component.loadings(data).items():
                results.setdefault(("part", name), {}).update(weights)
                design |= {state: design.get(state, 0) + w for state, w in weights.items()}
        return Equations(
            states=reduce(add, (part.block(q, data, xp) for part in self.components)),
            observed={"y": Combination(design)},
            noise_variance={"y": q.get("sigma_obs", 0) ** 2},
            results={name: Combination(weights) for name, weights in results.items()},
            unknown_starts=[s for c in self.components if self.diffuse for s in c.unknown_starts()],
        )

    @property
    def options(self) -> Mapping[str, Any]:
        model, parts = self.model, self.components
        stated = {k: v for c in parts for k, v in c.stated(self.scales, model.factors).items()}
        shape = parts, model.noise, model.priors, self.diffuse, bool(self.findings)
        return {
            "structure": FAMILY.structure(model, shape),
            "dimensions": {
                name: (f"{name}_lag", [f"lag {i + 1}" for i in range(len(priors))])
                for name, priors in self.priors.items()
                if isinstance(priors, list)
            },
            "drawn_as": {k: v for part in parts for k, v in part.drawn_as.items()},
            "stated": stated,
            "log_jacobian": self._log_jacobian if stated else None,
            # bsts's priors are flat in log sd and then fall steeply, which needs small NUTS steps.
            "target_accept": 0.97 if self.scales.bsts else 0.85,
        }

    def _log_jacobian(self, drawn: Values, data: Data) -> Term:
        return sum(part.log_jacobian(drawn, data, maths_for(drawn)) for part in self.components)
