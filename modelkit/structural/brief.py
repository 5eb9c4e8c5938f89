"""Fits that serve only to forecast. A backtest or a placebo check needs dozens of them."""

from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import pandas as pd

from modelkit.arrays import Array
from modelkit.inference.posterior import Posterior
from modelkit.inference.progress import Progress
from modelkit.structural.model import Model
from modelkit.structural.request import Request


class BriefRequest(Request):
    """The same posterior from short chains, with no diagnostics. Its fit has forecasts and
    "predicted" states, and no others."""

    @classmethod
    def like(cls, request: Request) -> Self:
        return cls(request.problem, request.seed, request.draws, request.method)

    @cached_property
    def key(self) -> str:
        return Request(self.problem, self.seed, self.draws, self.method).key + "-brief"

    @property
    def seconds(self) -> float:
        return super().seconds / 8

    def sample(self, progress: Progress) -> Posterior:
        from modelkit.inference.sampler import sample_briefly

        return sample_briefly(self.problem.target, self.seed, progress)

    @property
    def most_used(self) -> int:
        return min(super().most_used, 100)

    def estimates(self, points: Array, progress: Progress) -> dict[str, Array]:
        from modelkit.statespace.estimates import estimate_states

        q = self.problem.target.parameters(points)
        return estimate_states(self.problem, q, ("predicted",), progress)


def varied_so_far(model: Model, y: pd.Series, x: pd.DataFrame) -> Model:
    """`model` without the predictors and events that are constant over the dates of y, and so have
    no known effect yet. `x` has the predictors after any lag."""
    columns = x.reindex(y.index).join(model.event_columns(y.index))
    varied = columns[y.notna()].nunique() > 1
    kept: dict[str, Any] = {
        kind: [name for name in getattr(model, kind) if varied[name]]
        for kind in ("predictors", "dynamic", "reverting")
    }
    kept |= {
        kind: [pair for pair in getattr(model, kind) if varied[pair[0]]]
        for kind in ("events", "lags")
    }
    return replace(model, **kept)
