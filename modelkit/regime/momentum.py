"""A two-regime model of growth: white noise around a constant, or an AR(1)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd

from modelkit.arrays import Maths
from modelkit.errors import number
from modelkit.filters.steps import Matrix, Vector
from modelkit.inference.distributions import Beta, HalfCauchy, Normal, PositiveNormal
from modelkit.inference.target import Dimensions, Priors, Values
from modelkit.regime.emissions import Emission
from modelkit.regime.model import Data, Model, floored, two_states


@dataclass(frozen=True)
class Momentum(Model):
    """The model of Michael DeWitt's "State-Space" (2020), after Jim Savage (2018).

        random walk:   y[t] ~ N(alpha[0], sigma[0])
        momentum:      y[t] ~ N(alpha[1] + rho y[t-1], sigma[1])

    The priors are in units of `scale`, and 1 suits GDP growth in percent per quarter. The regimes
    are different equations, so they are never sorted, and neither one means recession.
    """

    alpha_sd: float = 0.1
    rho_mean: float = 1
    rho_sd: float = 0.1
    sigma_scale: float = 1
    scale: float = 1

    regime_labels = ("random walk", "momentum")
    drawn_as = {"sigma": "sigma_before_floor"}
    meanings = {
        "alpha": "Constant",
        "rho": "Share of the last value carried on",
        "p": "Chance of staying",
        "sigma": "Shock sd",
        "x0": "Chance of starting in random walk",
        "y0": "Value before the first",
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set(
            alpha_sd=number("alpha_sd", self.alpha_sd, 0.001, 100),
            rho_mean=number("rho_mean", self.rho_mean, 0, 2),
            rho_sd=number("rho_sd", self.rho_sd, 0.001, 10),
            sigma_scale=number("sigma_scale", self.sigma_scale, 0.001, 100),
            scale=number("scale", self.scale, 1e-30, 1e30),
        )

    def columns(self, y: pd.Series, x: pd.DataFrame) -> dict[str, pd.Series]:
        first = pd.Series(y.index == y.index[0], y.index, dtype=float)
        return {"lag1": y.shift(1, fill_value=0), "first": first}

    def priors(self, y: pd.Series, columns: pd.DataFrame) -> Priors:
        return {
            "alpha": [Normal(0, self.alpha_sd * self.scale)] * 2,
            "rho": PositiveNormal(self.rho_mean, self.rho_sd),
            "p": [Beta(self.sticky, self.leave)] * 2,
            "sigma": [HalfCauchy(self.sigma_scale * self.scale)] * 2,
            "x0": Beta(2, 2),
            "y0": Normal(0, 0.1 * self.scale),
        }

    def derive(self, drawn: Values, data: Data) -> Values:
        return drawn | {"sigma": [floored(sd, data) for sd in drawn["sigma"]]}

    def emissions(self, q: Values, data: Data) -> list[Emission]:
        last = data["lag1"] + data["first"] * q["y0"]
        return [
            Emission(q["alpha"][0], q["sigma"][0]),
            Emission(q["alpha"][1] + q["rho"] * last, q["sigma"][1]),
        ]

    def transition(self, q: Values, data: Data, xp: Maths) -> Matrix:
        return two_states(q["p"])

    def initial(self, q: Values, first_transition: Matrix) -> Vector:
        return [q["x0"], 1 - q["x0"]]

    def relabellings(self) -> tuple[Callable[[Values], Values], ...]:
        return (_swap_regimes,)

    def dimensions(self, regimes: Sequence[str]) -> Dimensions:
        return dict.fromkeys(("alpha", "p", "sigma"), ("regime", regimes))


def _swap_regimes(q: Values) -> Values:
    """Each regime takes over the other's volatility and persistence."""
    return q | {"p": q["p"][::-1], "sigma": q["sigma"][::-1]}
