"""Regression on a predictor or an event dummy, with a constant or time-varying coefficient."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from modelkit.arrays import Array, Maths, Term
from modelkit.errors import InputError, whole
from modelkit.filters.system import Block
from modelkit.inference.distributions import Beta, HalfNormal, InverseGammaSd, Prior
from modelkit.inference.target import Priors, Values
from modelkit.statespace.equations import Data
from modelkit.structural.component import Component, Scales

MAX_LAG = 120


@dataclass(frozen=True)
class Regression(Component):
    """Adds beta[t] x[t] to y. Under the default priors x is measured from its mean.

        "constant"    beta[t+1] = beta[t]
        "dynamic"     beta[t+1] = beta[t] + N(0, sigma_beta)
        "reverting"   beta[t+1] = mean + rho_beta (beta[t] - mean) + N(0, sigma_beta)

    `number` is its place among the predictors, and `suffix` sets its parameters' names apart.
    """

    kind: str
    number: int
    suffix: str
    name: str = field(compare=False)
    title: str = field(compare=False)
    centred: bool = field(default=True, compare=False)

    @property
    def meanings(self) -> Mapping[str, str]:  # type: ignore[override]
        return {
            f"sigma_beta{self.suffix}": f"Shock sd of the coefficient on {self.title}",
            f"rho_beta{self.suffix}": f"Persistence of the coefficient on {self.title}",
        }

    @property
    def state(self) -> str:
        return f"beta{self.number}"

    def priors(self, scales: Scales, flexibility: Mapping[str, float]) -> Priors:
        if self.kind == "constant":
            return {}
        per_x = flexibility["coefficient"] / float(scales.x[self.name].std())
        shock: Prior = HalfNormal(0.3 * scales.change_sd * per_x)
        if scales.bsts:
            shock = InverseGammaSd(0.5, 0.5 * (0.01 * scales.sd * per_x) ** 2)
        persistence = {f"rho_beta{self.suffix}": Beta(8, 2)} if self.kind == "reverting" else {}
        return {f"sigma_beta{self.suffix}": shock, **persistence}

    def constants(self, scales: Scales) -> dict[str, float]:
        column = scales.x[self.name]
        size = float(column.std()) if self.centred else 1
        mean = float(column.mean()) if self.centred else 0
        return {
            f"mean{self.number}": mean,
            f"centre{self.number}": 0 if scales.bsts else mean,
            f"variance{self.number}": 1
            if scales.bsts and self.kind == "dynamic"
            else (2.5 * scales.sd / size) ** 2,
        }

    def columns(self, x: pd.DataFrame) -> dict[str, Array]:
        return {f"x{self.number}": x[self.name].to_numpy(dtype=float)}

    def block(self, q: Values, data: Data, xp: Maths) -> Block:
        beta, variance = self.state, q.get(f"sigma_beta{self.suffix}", 0) ** 2
        start = data[f"variance{self.number}"]
        if self.kind != "reverting":
            return Block(
                [beta],
                {(beta, beta): 1},
                {(beta, beta): variance},
                initial_cov={(beta, beta): start},
            )
        mean, rho = f"{beta} mean", q[f"rho_beta{self.suffix}"]
        shared = {(a, b): start for a in (beta, mean) for b in (beta, mean)}
        return Block(
            [beta, mean],
            transition={(beta, beta): rho, (beta, mean): 1 - rho, (mean, mean): 1},
            state_cov={(beta, beta): variance},
            initial_cov=shared | {(beta, beta): start + variance / (1 - rho**2)},
        )

    def loadings(self, data: Data) -> dict[str, dict[str, Term]]:
        """Its part is always measured from the mean of x. Where the model measures x from zero, the
        rest of beta x goes to the trend, which is then the series with x at its mean."""
        mean, centre = data[f"mean{self.number}"], data[f"centre{self.number}"]
        return {
            "trend": {self.state: mean - centre},
            self.name: {self.state: data[f"x{self.number}"] - mean},
        }

    def unknown_starts(self) -> list[dict[str, float]]:
        mean = {f"{self.state} mean": 1.0} if self.kind == "reverting" else {}
        return [{self.state: 1.0, **mean}]

    def reported_states(self) -> dict[str, str]:
        return {self.state: self.name}


def checked_lags(lags: Any, predictors: Sequence[str]) -> tuple[tuple[str, int], ...]:
    """`Model.lags` as (name, lag) pairs in the predictors' order, with no lags of zero."""
    try:
        given = dict(lags)
    except (TypeError, ValueError):
        raise InputError('lags must be a dict, such as {"FEDFUNDS": 6}.') from None
    for name, lag in given.items():
        if name not in predictors:
            raise InputError(f"lags names {name}, which isn't among the model's predictors.")
        whole(f"The lag of {name}", lag, 0, MAX_LAG)
    return tuple((name, int(given[name])) for name in predictors if given.get(name))
