"""The base class of DSGE models: parameters, equations, data. `small_nk.py` is an example."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from modelkit.arrays import Array, Maths, Term
from modelkit.data.frames import as_frame
from modelkit.data.periods import span_label, within
from modelkit.data.series import MIN_OBSERVATIONS, to_fit
from modelkit.dsge.linear import Linear, Variables
from modelkit.dsge.matrices import Matrices, Solution
from modelkit.dsge.parameter import Parameter
from modelkit.dsge.units import Units, check_scale
from modelkit.errors import InputError, Spec, choice, names, number
from modelkit.inference.target import Values

MAX_QUARTERS = 2000


@dataclass(frozen=True)
class Specification(Spec, ABC):
    """`priors` gives some parameters another (mean, sd) in the same family.

    `outliers` lists years or quarters that the likelihood skips, so that they don't move the
    parameters. The states, shocks and forecasts are still read from all of the data.
    """

    priors: Any = ()
    outliers: Any = field(default=(), kw_only=True)

    title: ClassVar[str]
    parameters: ClassVar[Mapping[str, Parameter]]
    shocks: ClassVar[Mapping[str, str]]  # e_j, whose sd is the parameter sd_j, and its meaning
    observed: ClassVar[tuple[str, ...]]
    units: ClassVar[Mapping[str, Units]] = {}  # of the observed series, to check data against
    # The gap, inflation, the policy rate, growth and the natural rate, each as "Title, units".
    reported: ClassVar[Mapping[str, str]]
    rule: ClassVar[tuple[str, str]]  # the policy rule's responses to inflation and to the gap
    # Other reasonable priors, if the estimate of the first of these parameters can hinge on them.
    looser_priors: ClassVar[Mapping[str, tuple[float, float]]] = {}
    credit: ClassVar[str]
    usual_sample: ClassVar[tuple[str | None, str | None]] = (None, None)
    data_notes: ClassVar[Mapping[str, str]] = {}  # for a sample that includes the quarter

    def __post_init__(self) -> None:
        try:
            edits = {k: (float(mean), float(sd)) for k, (mean, sd) in dict(self.priors).items()}
        except (TypeError, ValueError):
            raise InputError(
                'priors must look like {"kappa": (0.2, 0.1)}: a mean and an sd.'
            ) from None
        own = {k: self.parameters[choice("A prior's name", k, self.parameters)] for k in edits}
        changed = ((k, edit) for k, edit in edits.items() if edit != (own[k].mean, own[k].sd))
        self._set(priors=tuple(sorted(changed)))
        for name, _ in self.priors:
            self.edited_parameters[name].prior  # noqa: B018 (raises if it is impossible)
        self._set(outliers=names("outliers", self.outliers, MAX_QUARTERS))

    @abstractmethod
    def equations(self, p: Any, v: Variables) -> list[tuple[Linear, Linear]]:
        """The left and right side of each, in parameters `p` and variables `v`."""

    @abstractmethod
    def measurements(self, p: Any, v: Variables) -> dict[str, Linear]:
        """Everything observed or reported, from variables at t and t - 1."""

    def all_data(self) -> pd.DataFrame:
        """Every quarter of the `observed` series that comes with the model."""
        raise InputError("This model comes with no data: pass your own.")

    def data(self, start: Any = None, end: Any = None) -> pd.DataFrame:
        """`all_data` from `start` through `end`: by default, the model's usual sample."""
        table = self.all_data()
        first, last = table.index[[0, -1]]
        for when in filter(None, (start, end)):
            if not within(table.index, when, when).any():
                raise InputError(
                    f"The {self.title} data cover {span_label(first, last)}, which doesn't include "
                    f"{when}: choose dates in that range, or pass data of your own."
                )
        usual_start, usual_end = self.usual_sample
        return table[within(table.index, start or usual_start, end or usual_end)]

    def floors(self, p: Any, xp: Maths) -> dict[str, Term]:
        """Lower bounds that a unique solution puts on some parameters, given the others. The
        sampler draws the distance above each bound, so it never proposes a value below one."""
        return {}

    @cached_property
    def edited_parameters(self) -> dict[str, Parameter]:
        """`parameters`, with the changes to their priors that `priors` asks for."""
        edits = {k: replace(self.parameters[k], mean=mean, sd=sd) for k, (mean, sd) in self.priors}
        return {**self.parameters, **edits}

    @property
    def defaults(self) -> dict[str, float]:
        return {name: parameter.value for name, parameter in self.parameters.items()}

    @property
    def policy_shock(self) -> str:
        return next(name for name, title in self.shocks.items() if "policy" in title)

    def name_of(self, series: str) -> str:
        return self.reported[series].partition(", ")[0]

    def units_of(self, series: str) -> str:
        return self.reported[series].partition(", ")[2]

    def to_annual(self, series: str) -> int:
        """What a reported series is multiplied by to give it at an annual rate."""
        return 4 if self.units_of(series).endswith("a quarter") else 1

    def matrices(self, q: Values) -> Matrices:
        p, v = SimpleNamespace(**q), Variables()
        sds = {shock: q[f"sd{shock[1:]}"] for shock in self.shocks}
        residuals = [left - right for left, right in self.equations(p, v)]
        return Matrices(residuals, self.measurements(p, v), sds)

    def checked(self, params: Mapping[str, float]) -> dict[str, float]:
        """`params` over the defaults."""
        given = {
            choice("A parameter", k, self.parameters): number(k, v, -1e6, 1e6)
            for k, v in params.items()
        }
        return self.defaults | given

    def observations(self, data: Any) -> pd.DataFrame:
        if not isinstance(data, pd.DataFrame) or data.empty or set(self.observed) - set(data):
            raise InputError(
                f"The data must be a DataFrame by quarter, with columns {', '.join(self.observed)}."
            )
        index = to_fit(pd.Series(0.0, data.index)).index
        if not index.freqstr.startswith("Q") or not MIN_OBSERVATIONS <= len(index) <= MAX_QUARTERS:
            raise InputError(
                f"The model needs from {MIN_OBSERVATIONS} to {MAX_QUARTERS:,} quarters."
            )
        y = as_frame(data, self.observed, index)
        self._check_units(y)
        return y

    def _check_units(self, y: pd.DataFrame) -> None:
        for name in y.columns.intersection(list(self.units)):
            self.units[name].check(y[name])
        if not self.units and self.verdict({}) == "unique":
            variances = self.solve({}).variances(self.observed).sum(axis=1)
            check_scale(y, pd.Series(np.sqrt(variances), y.columns))

    def is_outlier(self, quarters: pd.PeriodIndex) -> Array:
        flags = [within(quarters, when, when) for when in self.outliers]
        return np.any([np.zeros(len(quarters), dtype=bool), *flags], axis=0)

    def without_outliers(self, y: pd.DataFrame) -> pd.DataFrame:
        """`y` with NaN at the outliers."""
        ordinary = y[~self.is_outlier(y.index)]
        if ordinary.empty:
            raise InputError("Every quarter of the data is among the outliers: list fewer.")
        return ordinary.reindex(y.index)

    def _at(self, params: Mapping[str, float]) -> Matrices:
        with np.errstate(all="ignore"):
            return self.matrices({k: np.float64(v) for k, v in self.checked(params).items()})

    def verdict(self, params: Mapping[str, float]) -> str:
        """ "unique", "indeterminate" (many stable solutions) or "explosive" (none)."""
        return self._at(params).verdict()

    def solve(self, params: Mapping[str, float], series: Sequence[str] | None = None) -> Solution:
        """With every variable as a state, or with just the states that `series` need."""
        return self._at(params).solve(series)

    def taylor_boundary(self, params: Mapping[str, float], gap_responses: Array) -> Array:
        """The response to inflation below which the solution isn't unique, at each response to the
        gap. There a root crosses 1, so det(A + B + C), which is linear in it, is zero."""

        def determinant(to_inflation: float, to_gap: float) -> float:
            changed = {**params, **dict(zip(self.rule, (to_inflation, to_gap), strict=True))}
            return float(np.linalg.det(sum(self._at(changed).arrays()[:3])))

        at_one, at_two = np.array([[determinant(a, b) for b in gap_responses] for a in (1, 2)])
        return 1 + at_one / (at_one - at_two)

    def taylor_principle_decides(self, params: Mapping[str, float], gap_responses: Array) -> bool:
        """Whether rules above `taylor_boundary` have one solution and those below it many, tried
        on both sides at each of `gap_responses`. Extreme values of the other parameters can move
        other roots across 1, and then the boundary says nothing."""
        own = self.checked(params)[self.rule[0]]
        edges = self.taylor_boundary(params, gap_responses)
        return all(
            self.verdict({**params, self.rule[0]: response, self.rule[1]: to_gap})
            == ("unique" if response > edge else "indeterminate")
            for to_gap, edge in zip(gap_responses, edges, strict=True)
            for response in (edge - 0.01, max(edge, 0) + 0.01, own, 3)
            if response >= 0 and abs(response - edge) > 1e-6
        )
