"""The entry points: `fit`, `pymc_model`, and the cacheable `Request` behind them."""

from typing import Any

from modelkit import statespace
from modelkit.arrays import Array
from modelkit.dsge.model import Model
from modelkit.dsge.problem import Problem
from modelkit.dsge.result import Fit
from modelkit.dsge.version import FAMILY
from modelkit.errors import InputError
from modelkit.inference.cache import Entry
from modelkit.inference.progress import Progress, silent

DEFAULT_DRAWS = 500


class Request(statespace.Request[Problem]):
    family = FAMILY
    most_used = 200

    @classmethod
    def of(cls, data: Any, model: Model, *, seed: int = 1, draws: int = DEFAULT_DRAWS) -> "Request":
        if not isinstance(model, Model):
            raise InputError("The model must be dsge.SmallNK(), dsge.SmetsWouters() or your own.")
        return cls(Problem.of(data, model, FAMILY.structure(model, ())), seed, draws)

    @property
    def seconds(self) -> float:
        return 5 + 150 * self.draws * self.problem.target.gradient_seconds

    def estimates(self, points: Array, progress: Progress) -> dict[str, Array]:
        from modelkit.dsge.estimates import estimate

        return estimate(self.problem, self.problem.target.parameters(points), progress)

    def result(self, entry: Entry) -> Fit:
        return Fit(self.problem, self.problem.target.parameters(entry["used"]), entry)


def fit(
    data: Any,
    model: Model,
    *,
    seed: int = 1,
    draws: int = DEFAULT_DRAWS,
    progress: Progress = silent,
) -> Fit:
    """The posterior by NUTS, with the gradient taken through the model's solution."""
    return Request.of(data, model, seed=seed, draws=draws).estimate(progress)


def pymc_model(data: Any, model: Model) -> Any:
    """The `pm.Model` that `fit` samples, to inspect or to sample in your own way."""
    return Request.of(data, model).pymc_model()
