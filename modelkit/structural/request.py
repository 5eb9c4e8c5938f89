"""The entry points: `fit`, `pymc_model`, and the cacheable `Request` behind them."""

from dataclasses import replace
from typing import Any

from modelkit import statespace
from modelkit.inference.cache import Entry
from modelkit.inference.progress import Progress, silent
from modelkit.structural.model import Model
from modelkit.structural.problem import Problem
from modelkit.structural.result import Fit, MaximumLikelihood
from modelkit.structural.version import FAMILY

DEFAULT_DRAWS = 450


class Request(statespace.Request[Problem]):
    family = FAMILY

    @classmethod
    def of(
        cls,
        y: Any,
        model: Model,
        x: Any = None,
        *,
        method: str = "nuts",
        seed: int = 1,
        draws: int = DEFAULT_DRAWS,
    ) -> "Request":
        if method == "ml" and isinstance(model, Model):
            model = replace(model, flexibility=())  # it scales priors, which play no part
        return cls(Problem.of(y, model, x, diffuse=method == "ml"), seed, draws, method)

    def result(self, entry: Entry) -> Fit | MaximumLikelihood:
        return (Fit if self.method == "nuts" else MaximumLikelihood)(self.problem, self.seed, entry)


def fit(
    y: Any,
    model: Model = Model(),  # noqa: B008 (frozen)
    x: Any = None,
    *,
    method: str = "nuts",
    seed: int = 1,
    draws: int = DEFAULT_DRAWS,
    progress: Progress = silent,
) -> Any:
    """A `Fit` by NUTS with the states integrated out, or with method="ml" a `MaximumLikelihood`."""
    return Request.of(y, model, x, method=method, seed=seed, draws=draws).estimate(progress)


def pymc_model(y: Any, model: Model = Model(), x: Any = None) -> Any:  # noqa: B008 (frozen)
    """The `pm.Model` that `fit` samples, to inspect or to sample in your own way."""
    return Request.of(y, model, x).pymc_model()
