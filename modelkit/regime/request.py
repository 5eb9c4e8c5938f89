"""The entry points: `fit`, `pymc_model`, and the cacheable `Request` behind them."""

from typing import Any

import numpy as np

from modelkit.errors import InputError, TrendError
from modelkit.inference import request
from modelkit.inference.cache import Entry
from modelkit.inference.posterior import DEFAULT_DRAWS, Posterior
from modelkit.inference.progress import Progress, silent
from modelkit.regime.estimates import estimate_regimes
from modelkit.regime.model import Model
from modelkit.regime.momentum import Momentum
from modelkit.regime.problem import Problem
from modelkit.regime.result import Fit
from modelkit.regime.version import FAMILY


class Request(request.Request[Problem, Fit]):
    family = FAMILY

    @classmethod
    def of(
        cls,
        y: Any,
        model: Model,
        x: Any = None,
        *,
        seed: int = 1,
        draws: int = DEFAULT_DRAWS,
        allow_trend: bool = False,
    ) -> "Request":
        problem = Problem.of(y, model, x).checked()
        if not allow_trend and (reason := problem.model.why_unsuitable(problem.y)):
            raise TrendError(reason)
        return cls(problem, seed, draws)

    @property
    def seconds(self) -> float:
        states = len(self.problem.model.regime_of_state)
        return (0.3 + 3e-4 * len(self.problem.y) * states**2.5 / 2) * self.draws / DEFAULT_DRAWS

    def summarise(self, posterior: Posterior, progress: Progress) -> Entry:
        """With the regimes put in their final order, and named."""
        target = self.problem.target
        q = target.parameters(posterior.points)
        relabel, names = self.problem.model.name_regimes(q, target.constants)
        posterior = posterior.permuted(target.permutation(relabel))
        estimates = estimate_regimes(self.problem, posterior, progress)
        return posterior.to_arrays() | estimates | {"regimes": np.array(names)}

    def result(self, entry: Entry) -> Fit:
        return Fit(self.problem, self.seed, entry)

    @classmethod
    def behind(cls, fit: Any) -> "Request":
        if not isinstance(fit, Fit):
            raise InputError("Pass the result of regime.fit, not a model or a series.")
        return cls(fit.problem, fit.seed, fit.draws_per_chain)


def fit(
    y: Any,
    model: Model = Momentum(),  # noqa: B008 (frozen)
    x: Any = None,
    *,
    seed: int = 1,
    draws: int = DEFAULT_DRAWS,
    allow_trend: bool = False,
    progress: Progress = silent,
) -> Fit:
    """The posterior of `model` given the dated series `y`, from the cache if it is there.

    `x` holds the predictors and drivers that the model names. There are four chains of `draws`
    each. If they can't be made to converge, a ConvergenceWarning says why.
    """
    request = Request.of(y, model, x, seed=seed, draws=draws, allow_trend=allow_trend)
    return request.estimate(progress)


def pymc_model(y: Any, model: Model, x: Any = None) -> Any:
    """The `pm.Model` that `fit` samples, to inspect or to sample in your own way."""
    return Request.of(y, model, x, allow_trend=True).pymc_model()
