"""From equations to matrices, to their solution, to a state-space model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from modelkit.arrays import NUMPY, Array, Maths, Term
from modelkit.dsge.linear import CONSTANT, Linear
from modelkit.errors import InputError
from modelkit.filters.system import Block, Entries, split
from modelkit.statespace.equations import Combination, Dense, Equations, Sparse

type State = tuple[str, int]  # a variable, now (0) or last period (-1)

WHY_NOT = {
    "indeterminate": (
        "The model has many stable solutions here, so expectations can fulfil themselves: the "
        "usual cure is a stronger policy response to inflation."
    ),
    "explosive": (
        "The model has no stable solution here, because something in it grows without limit: the "
        "usual cause is a persistence of 1 or more."
    ),
}


def state_name(state: State) -> str:
    name, shift = state
    return f"{name}({shift})" if shift else name


@dataclass(frozen=True, eq=False)
class Matrices:
    """A E x[t+1] + B x[t] + C x[t-1] + D e[t] = 0, where each shock in e has sd 1."""

    residuals: Sequence[Linear]
    measurements: Mapping[str, Linear]
    sds: Mapping[str, Term]

    @cached_property
    def variables(self) -> list[str]:
        used = (name for residual in self.residuals for name, _ in residual.terms)
        variables = [name for name in dict.fromkeys(used) if name not in self.sds]
        if len(variables) != len(self.residuals):
            raise InputError(
                f"The model has {len(self.residuals)} equations for {len(variables)} variables."
            )
        return variables

    def entries(self) -> list[tuple[Entries, tuple[int, int]]]:
        """A, B, C and D, each with its shape."""
        n, shocks = len(self.variables), list(self.sds)
        tables: list[dict[tuple[int, int], Term]] = [{}, {}, {}, {}]
        for row, residual in enumerate(self.residuals):
            for (name, shift), c in residual.terms.items():
                if name in shocks:
                    tables[3][row, shocks.index(name)] = c * self.sds[name]
                else:
                    tables[(1, 0, -1).index(shift)][row, self.variables.index(name)] = c
        return list(zip(tables, [(n, n)] * 3 + [(n, len(shocks))], strict=True))

    def arrays(self) -> list[Array]:
        arrays = [split(*table)[0] for table in self.entries()]
        if not all(np.isfinite(array).all() for array in arrays):
            raise InputError("The equations divide by zero at these parameters: move them inwards.")
        return arrays

    def states(self, measured: Sequence[str] | None = None) -> list[State]:
        """What the state must hold to give the `measured` series, or with None, everything."""
        needed = {
            key for name in measured or self.measurements for key in self.measurements[name].terms
        }
        lagged = [name for name in self.variables if (name, -1) in needed]
        needed |= {
            (name, 0) for residual in self.residuals for name, shift in residual.terms if shift < 0
        }
        now = [v for v in self.variables if measured is None or (v, 0) in needed or v in lagged]
        return [*((name, 0) for name in now), *((name, -1) for name in lagged)]

    def placement(self, states: Sequence[State]) -> tuple[Array, Array]:
        """S and L such that the state's transition is S X S' + L, and its shock loading S R."""
        picks = [[state == (name, 0) for name in self.variables] for state in states]
        shifts = [[state == (other[0], other[1] - 1) for other in states] for state in states]
        return np.array(picks, dtype=float), np.array(shifts, dtype=float)

    def combination(self, name: str) -> Combination:
        """A measurement or a variable, in terms of the states."""
        terms = self.measurements.get(name, Linear({(name, 0): 1})).terms
        weights = {state_name(state): c for state, c in terms.items() if state != CONSTANT}
        return Combination(weights, terms.get(CONSTANT, 0))

    def state_space(self, measured: Sequence[str], xp: Maths) -> Equations:
        """The solution, as a model of the `measured` series with a stationary start. It is NaN
        where there is no unique stable one."""
        tables = [Sparse(*table) for table in self.entries()]
        if xp is NUMPY:
            from modelkit.filters.expectations import solve

            arrays = [table.array() for table in tables]
            draws = range(max(map(len, arrays)))
            solved = [solve(*(array[i % len(array)] for array in arrays)) for i in draws]
            (X, R), dot = map(np.array, zip(*solved, strict=True)), np.matmul
        else:
            from modelkit.filters.expectations_op import Solve

            (X, R), dot = Solve()(*(table.tensor() for table in tables)), xp.dot
        picks, shifts = self.placement(states := self.states(measured))
        names, impact, now = list(map(state_name, states)), dot(picks, R), picks.sum(axis=1)
        lagged = np.isin(range(len(self.variables)), [column for _, column in tables[2].entries])
        return Equations(
            Block(names, stationary=dict.fromkeys(names, 1)),
            observed={name: self.combination(name) for name in measured},
            dense={
                "transition": Dense(
                    dot(dot(picks, X), picks.T) + shifts, np.outer(now, picks @ lagged)
                ),
                "state_cov": Dense(dot(impact, impact.mT), np.outer(now, now)),
            },
        )

    def verdict(self) -> str:
        """Blanchard and Kahn's (1980) count of stable roots, by the QZ algorithm."""
        from scipy.linalg import eigvals

        from modelkit.filters import expectations

        A, B, C, D = self.arrays()
        zero, one = np.zeros_like(A), np.eye(len(A))
        pencil = np.block([[zero, one], [-C, -B]]), np.block([[one, zero], [zero, A]])
        above, below = np.abs(eigvals(*pencil, homogeneous_eigvals=True))
        if np.sum(above < below * (1 - 1e-9)) < len(A):
            return "explosive"
        # A spare root of exactly 1 also lets expectations fulfil themselves without exploding.
        if np.sum(above < below * (1 + 1e-9)) > len(A):
            return "indeterminate"
        # The count can be right by chance, with an explosive shock making up for a weak rule. The
        # stable roots then belong to the wrong variables (the rank condition), and nothing solves.
        return "unique" if np.isfinite(expectations.solve(A, B, C, D)[1]).all() else "explosive"

    def solve(self, measured: Sequence[str] | None = None) -> "Solution":
        from modelkit.filters import expectations

        X, R = expectations.solve(*self.arrays())
        if not np.isfinite(R).all():
            raise InputError(WHY_NOT.get(self.verdict(), WHY_NOT["indeterminate"]))
        picks, shifts = self.placement(states := self.states(measured))
        return Solution(self, states, picks @ X @ picks.T + shifts, picks @ R)


@dataclass(frozen=True, eq=False)
class Solution:
    """state[t] = transition state[t-1] + impact e[t]. Names may be variables or measurements."""

    matrices: Matrices
    states: list[State]
    transition: Array
    impact: Array

    def design(self, names: Sequence[str]) -> Array:
        rows = (self.matrices.combination(name).weights for name in names)
        return np.array([[row.get(state_name(s), 0) for s in self.states] for row in rows], float)

    def means(self, names: Sequence[str]) -> Array:
        return np.array([self.matrices.combination(name).mean for name in names], float)

    def responses(self, names: Sequence[str], horizon: int) -> Array:
        """(horizon, names, shocks): to a shock of one sd, from the quarter that it hits."""
        paths = [self.impact]
        for _ in range(horizon - 1):
            paths.append(self.transition @ paths[-1])
        return self.design(names) @ np.array(paths)

    def variances(self, names: Sequence[str]) -> Array:
        """(names, shocks): the unconditional variance that each shock causes."""
        from modelkit.filters.kalman_kernels import series_sum

        design, T = self.design(names), self.transition
        covariances = [series_sum(T, np.outer(r, r), T.T.copy()) for r in self.impact.T]
        return np.einsum("ksm,sm->sk", design @ np.array(covariances), design)
