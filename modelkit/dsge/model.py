"""A DSGE model's likelihood and results at given parameters, with no sampling."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from modelkit.dsge.problem import Problem
from modelkit.dsge.result import Analysis
from modelkit.dsge.specification import Specification
from modelkit.errors import InputError
from modelkit.inference.target import Values


@dataclass(frozen=True)
class Model(Specification):
    """To write your own, subclass this and supply what `Specification` asks for."""

    def _one_draw(self, params: Mapping[str, float]) -> Values:
        return {name: np.array([value], float) for name, value in self.checked(params).items()}

    def loglik(self, params: Mapping[str, float], data: pd.DataFrame) -> float:
        """From a stationary start. Minus infinity where there is no unique stable solution."""
        from modelkit.filters import kalman

        problem = Problem.of(data, self)
        y = problem.observations
        if self.verdict(params) != "unique":
            return -np.inf
        self.solve(params)  # raises, and says why, if rounding defeats the solver
        (draw,) = problem.at(self._one_draw(params))
        return kalman.loglik(draw.system, y - draw.mean)

    def analyse(self, params: Mapping[str, float], data: pd.DataFrame | None = None) -> Analysis:
        from modelkit.dsge.estimates import estimate

        problem, q = Problem.of(self.data() if data is None else data, self), self._one_draw(params)
        analysis = Analysis(problem, q, estimate(problem, q))
        # With no measurement error the smoother returns the data, unless rounding has swamped it.
        for name in problem.y.columns.intersection(list(self.reported)):
            for path in (analysis.smoothed(name)["mean"], analysis.history(name).sum(axis=1)):
                if (path - problem.y[name]).abs().max() > 0.005:
                    raise InputError(
                        "These parameters are too extreme to explain the data accurately: move "
                        "them inwards."
                    )
        return analysis
