"""A combination of fitted models."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from modelkit import ets
from modelkit.arrays import DEFAULT_PROB, spread_out
from modelkit.inference.fitted import Forecast

MEMBERS = {
    "Structural": "A trend, any season and any predictors, each with a shock of its own",
    "ETS": "Exponential smoothing, in the form with the lowest AICc",
    "Theta": "A wandering level, with half the slope of a line through the recent data",
    "Drift": "A wandering level, with the average drift of the recent data",
}
PATHS = 8000
JUDGED = 60  # the latest dates, on whose errors the weights rest


@dataclass(frozen=True, eq=False)
class Fit:
    """The forecast is the members' weighted mean. Its distribution is their weighted mixture, so an
    interval widens where they disagree."""

    y: pd.Series = field(repr=False)
    members: Mapping[str, Any]  # "Structural" is a structural fit, and the others are `ets.Fit`s
    seed: int = 1

    @property
    def converged(self) -> bool:
        return getattr(self.members["Structural"], "converged", True)

    @property
    def verdict(self) -> str:
        return getattr(self.members["Structural"], "verdict", "")

    def errors(self) -> pd.DataFrame:
        """Dates x members: the latest one-step errors, at dates that no member finds unusual and
        that aren't holidays. Those of smoothing are scaled up, since its starting states were
        fitted to the same data."""
        errors = {}
        for name, member in self.members.items():
            if isinstance(member, ets.Fit):
                error = member.sample.holidays.hide(member.y - member.fitted)
                error *= np.sqrt(member.optimism)
            else:
                error = member.components("predicted")["noise"]
            errors[name] = error.drop(member.unusual().index)
        return pd.DataFrame(errors).dropna().iloc[-JUDGED:]

    @cached_property
    def weights(self) -> pd.Series:
        """They sum to 1, in inverse proportion to the mean square of `errors` (Bates and Granger
        1969)."""
        squares = (self.errors() ** 2).mean().fillna(0) + (1e-9 * self.y.std()) ** 2
        return (1 / squares / (1 / squares).sum()).rename("weight")

    def outlooks(self, horizon: int, x: Any = None) -> dict[str, Forecast]:
        """Each member's simulated futures. Only the structural model has predictors to give `x`."""
        return {
            name: member.outlook(horizon, pairs=PATHS // 2, seed=self.seed + i)
            if isinstance(member, ets.Fit)
            else member.outlook(horizon, x)
            for i, (name, member) in enumerate(self.members.items())
        }

    def outlook(self, horizon: int, x: Any = None) -> Forecast:
        """Simulated futures, of which each member supplies its weight's share."""
        each = list(self.outlooks(horizon, x).values())
        mean = self.weights.to_numpy() @ [ahead.mean for ahead in each]
        counts = np.diff((PATHS * self.weights.cumsum()).round().astype(int), prepend=0)
        paths = [
            ahead.paths[:, spread_out(ahead.paths.shape[1], count)]
            for ahead, count in zip(each, counts, strict=True)
        ]
        return Forecast(each[0].dates, mean, np.hstack(paths))

    def forecast(self, horizon: int = 8, prob: float = DEFAULT_PROB, x: Any = None) -> pd.DataFrame:
        """A row per date: `mean`, `lower` and `upper`."""
        return self.outlook(horizon, x).table(prob)
