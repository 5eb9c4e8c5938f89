"""What a DSGE model must say about itself. `small_nk.py` is a whole one."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from modelkit.arrays import Array, Maths, Term
from modelkit.data.frames import as_frame
from modelkit.data.series import MIN_OBSERVATIONS, to_fit
from modelkit.dsge.linear import Linear, Variables
from modelkit.dsge.matrices import Matrices, Solution
from modelkit.dsge.parameter import Parameter
from modelkit.errors import InputError, Spec, choice, number
from modelkit.inference.target import Values

MAX_QUARTERS = 2000


@dataclass(frozen=True)
class Model(Spec, ABC):
    """`priors` gives some parameters another (mean, sd) in the same family."""

    priors: Any = ()

    title: ClassVar[str]
    parameters: ClassVar[Mapping[str, Parameter]]
    shocks: ClassVar[Mapping[str, str]]  # e_j, whose sd is the parameter sd_j, and its meaning
    observed: ClassVar[tuple[str, ...]]
    reported: ClassVar[Mapping[str, str]]  # the measurements to chart, and their titles
    rule: ClassVar[tuple[str, str]]  # the policy rule's responses to inflation and to the gap
    credit: ClassVar[str]

    def __post_init__(self) -> None:
        try:
            edits = {
                name: (float(mean), float(sd)) for name, (mean, sd) in dict(self.priors).items()
            }
        except (TypeError, ValueError):
            raise InputError(
                'priors must look like {"kappa": (0.2, 0.1)}: a mean and an sd.'
            ) from None
        own = {
            name: self.parameters[choice("A prior's name", name, self.parameters)] for name in edits
        }
        self._set(
            priors=tuple(sorted((n, e) for n, e in edits.items() if e != (own[n].mean, own[n].sd)))
        )
        for name, _ in self.priors:
            self.beliefs[name].prior  # noqa: B018 (raises if it is impossible)

    @abstractmethod
    def equations(self, p: Any, v: Variables) -> list[tuple[Linear, Linear]]:
        """The left and right side of each, in parameters `p` and variables `v`."""

    @abstractmethod
    def measurements(self, p: Any, v: Variables) -> dict[str, Linear]:
        """Everything observed or reported, from variables at t and t - 1."""

    @abstractmethod
    def data(self, start: Any = None, end: Any = None) -> pd.DataFrame:
        """US data for the `observed` series: by default, the model's usual sample."""

    def floors(self, p: Any, xp: Maths) -> dict[str, Term]:
        """Parameters that must exceed a function of the others for a unique solution. The sampler
        moves in their distance above it, and so never hits the wall."""
        return {}

    @cached_property
    def beliefs(self) -> dict[str, Parameter]:
        edits = {
            name: replace(self.parameters[name], mean=m, sd=sd) for name, (m, sd) in self.priors
        }
        return {**self.parameters, **edits}

    @property
    def defaults(self) -> dict[str, float]:
        return {name: parameter.value for name, parameter in self.parameters.items()}

    def matrices(self, q: Values) -> Matrices:
        p, v = SimpleNamespace(**q), Variables()
        sds = {shock: q[f"sd{shock[1:]}"] for shock in self.shocks}
        return Matrices(
            [left - right for left, right in self.equations(p, v)], self.measurements(p, v), sds
        )

    def checked(self, params: Mapping[str, float]) -> dict[str, float]:
        """`params` over the defaults."""
        given = {
            choice("A parameter", k, self.parameters): number(k, v, -1e6, 1e6)
            for k, v in params.items()
        }
        return self.defaults | given

    def observations(self, data: Any) -> pd.DataFrame:
        if not isinstance(data, pd.DataFrame) or data.empty:
            raise InputError(
                f"The data must be a DataFrame of {', '.join(self.observed)} by quarter."
            )
        index = to_fit(pd.Series(0.0, data.index)).index
        if not index.freqstr.startswith("Q") or not MIN_OBSERVATIONS <= len(index) <= MAX_QUARTERS:
            raise InputError(
                f"The model needs from {MIN_OBSERVATIONS} to {MAX_QUARTERS:,} quarters."
            )
        return as_frame(data, self.observed, index)

    def _at(self, params: Mapping[str, float]) -> Matrices:
        with np.errstate(all="ignore"):
            return self.matrices(
                {name: np.float64(value) for name, value in self.checked(params).items()}
            )

    def verdict(self, params: Mapping[str, float]) -> str:
        """ "unique", "indeterminate" (many stable solutions) or "explosive" (none)."""
        return self._at(params).verdict()

    def solve(self, params: Mapping[str, float]) -> Solution:
        return self._at(params).solve()

    def loglik(self, params: Mapping[str, float], data: pd.DataFrame) -> float:
        """From a stationary start. Minus infinity where there is no unique stable solution."""
        from modelkit.filters import kalman

        y = self.observations(data)
        if self.verdict(params) != "unique":
            return -np.inf
        solution = self.solve(params)
        return kalman.loglik(solution.system(self.observed), y - solution.means(self.observed))

    def taylor_boundary(self, params: Mapping[str, float], gap_responses: Array) -> Array:
        """The response to inflation below which the solution isn't unique, at each response to the
        gap. There a root crosses 1, so det(A + B + C), which is linear in it, is zero."""

        def determinant(to_inflation: float, to_gap: float) -> float:
            changed = {**params, **dict(zip(self.rule, (to_inflation, to_gap), strict=True))}
            return float(np.linalg.det(sum(self._at(changed).arrays()[:3])))

        at_one, at_two = np.array([[determinant(a, b) for b in gap_responses] for a in (1, 2)])
        return 1 + at_one / (at_one - at_two)

    def analyse(self, params: Mapping[str, float], data: pd.DataFrame | None = None) -> Any:
        """An `Analysis` at given parameters."""
        from modelkit.dsge.estimates import estimate
        from modelkit.dsge.result import Analysis

        y, draws = self.observations(self.data() if data is None else data), [self.checked(params)]
        return Analysis(self, y, draws, estimate(self, y, draws))
