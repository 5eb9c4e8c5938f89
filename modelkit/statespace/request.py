"""A cacheable request to fit a linear Gaussian model, by NUTS or maximum likelihood."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from modelkit.arrays import KINDS, Array
from modelkit.errors import choice
from modelkit.inference import request
from modelkit.inference.cache import Entry
from modelkit.inference.posterior import Posterior
from modelkit.inference.progress import Progress
from modelkit.statespace.problem import Problem
from modelkit.statespace.result import Fit, MaximumLikelihood

METHODS = {"nuts": "Bayesian", "ml": "Maximum likelihood"}


@dataclass(frozen=True, eq=False)
class Request[S: Problem](request.Request[S, Any]):
    method: str = "nuts"

    def __post_init__(self) -> None:
        super().__post_init__()
        choice("method", self.method, METHODS)

    @property
    def seconds(self) -> float:
        gradients = 50 * self.draws if self.method == "nuts" else 500
        return 2 + gradients * len(self.problem.y) * (10 + len(self.problem.states) ** 2) * 6e-9

    def compute(self, progress: Progress) -> Entry:
        if self.method == "nuts":
            return super().compute(progress)
        from modelkit.statespace.maximum import maximise

        best = maximise(self.problem, self.seed, progress)
        return best | self.estimates(best["used"], progress)

    def summarise(self, posterior: Posterior, progress: Progress) -> Entry:
        evidence = posterior.log_evidence + self.problem.log_jacobians.sum()
        used = posterior.points[posterior.representative(self.most_used)]
        arrays = replace(posterior, log_evidence=evidence).to_arrays()
        return arrays | {"used": used} | self.estimates(used, progress)

    @property
    def most_used(self) -> int:
        """How many of the draws the states and forecasts are averaged over."""
        return int(np.clip(160_000 // len(self.problem.y), 50, 400))

    def estimates(self, points: Array, progress: Progress) -> dict[str, Array]:
        from modelkit.statespace.estimates import estimate_states

        return estimate_states(
            self.problem, self.problem.target.parameters(points), KINDS, progress
        )

    def result(self, entry: Entry) -> Any:
        return (Fit if self.method == "nuts" else MaximumLikelihood)(self.problem, self.seed, entry)
