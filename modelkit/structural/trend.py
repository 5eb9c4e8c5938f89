"""The trend component: a level, and perhaps a slope (Harvey 1989; semilocal as in bsts)."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from modelkit.arrays import Maths, Term
from modelkit.filters.system import Block
from modelkit.inference.distributions import Beta, Normal, Prior, Within
from modelkit.inference.target import Priors, Values
from modelkit.statespace.equations import Data
from modelkit.structural.component import Component, Scales

TRENDS = {
    "constant": "Constant",
    "level": "Local level",
    "drift": "Local level with drift",
    "fixed": "Straight line",
    "linear": "Local linear",
    "damped": "Damped",
    "semilocal": "Semilocal linear",
}


@dataclass(frozen=True)
class Trend(Component):
    """level[t+1] = level[t] + slope[t] + N(0, sigma_level)
    slope[t+1] = D + phi (slope[t] - D) + N(0, sigma_slope)

    That is the semilocal trend. The damped one has D = 0 and the local linear one phi = 1. With
    drift the slope is constant, and the fixed trend has no shocks at all. The local level and the
    constant have no slope.
    """

    kind: str

    meanings = {
        "sigma_level": "Level shock sd",
        "sigma_slope": "Slope shock sd",
        "phi": "Persistence of the slope",
        "D": "Long-run slope",
    }

    @property
    def sloped(self) -> bool:
        return self.kind not in ("constant", "level")

    def priors(self, scales: Scales, flexibility: Mapping[str, float]) -> Priors:
        priors = {}
        if self.kind not in ("constant", "fixed"):
            priors["sigma_level"] = scales.shock(1, flexibility["level"])
        if self.kind in ("linear", "damped", "semilocal"):
            priors["sigma_slope"] = scales.shock(0.5, flexibility["slope"])
        if self.kind in ("damped", "semilocal"):
            priors["phi"] = Within.of(Normal(0, 1) if scales.bsts else Normal(0.6, 0.5), -1, 1)
        if self.kind == "semilocal":
            priors["D"] = (
                Normal(0, scales.sd) if scales.bsts else Normal(_drift(scales.y), scales.change_sd)
            )
        return priors

    def constants(self, scales: Scales) -> dict[str, float]:
        from_zero = scales.bsts and self.kind == "semilocal"
        return {
            "level0": float(scales.y.iloc[0]),
            "slope0": 0 if from_zero else _drift(scales.y),
            "slope_variance": (scales.sd if scales.bsts else 5 * scales.change_sd) ** 2,
        }

    def block(self, q: Values, data: Data, xp: Maths) -> Block:
        block = Block(
            ["level"],
            transition={("level", "level"): 1},
            state_cov={("level", "level"): q.get("sigma_level", 0) ** 2},
            initial_mean={"level": data["level0"]},
            initial_cov={("level", "level"): data["vague"]},
        )
        if not self.sloped:
            return block
        phi = q.get("phi", 1)
        return block + Block(
            ["slope"],
            transition={("level", "slope"): 1, ("slope", "slope"): phi},
            state_cov={("slope", "slope"): q.get("sigma_slope", 0) ** 2},
            intercept={"slope": q.get("D", 0) * (1 - phi)},
            initial_mean={"slope": data["slope0"]},
            initial_cov={("slope", "slope"): data["slope_variance"]},
        )

    def loadings(self, data: Data) -> dict[str, dict[str, Term]]:
        return {"trend": {"level": 1}}

    def movers(self) -> dict[str, str]:
        """A trend that is asked not to move gets none."""
        if self.kind in ("constant", "fixed"):
            return {}
        return {"step": "level"} | ({"turn": "slope"} if self.sloped else {})

    def unknown_starts(self) -> list[dict[str, float]]:
        return [{state: 1} for state in self.reported_states()]

    def reported_states(self) -> dict[str, str]:
        return {name: name for name in ("level", "slope")[: 1 + self.sloped]}


@dataclass(frozen=True)
class PolarTrend(Trend):
    """The semilocal trend, with the same priors, sampled in polar coordinates.

    A slope that soon reverts moves the level much as a level shock does. The data then determine
    the two shocks' combined size but not its split, and their posterior is a thin arc, which NUTS
    explores slowly. So it samples a radius, and an angle as a share of a right angle:

        sigma_level = radius cos(angle)        sigma_slope = radius sin(angle) / gain(phi)

    The gain allows for a persistent slope moving the level further. It affects only the speed.
    """

    drawn_as = {"sigma_level": "trend_shock_radius", "sigma_slope": "slope_share"}

    def stated(self, scales: Scales, flexibility: Mapping[str, float]) -> dict[str, Prior]:
        own = super().priors(scales, flexibility)
        return {name: own[name] for name in self.drawn_as}  # type: ignore[misc]

    def priors(self, scales: Scales, flexibility: Mapping[str, float]) -> Priors:
        radius = scales.shock(1, max(flexibility["level"], flexibility["slope"] / 2))
        polar = {"sigma_level": radius, "sigma_slope": Beta(1, 1)}
        return {**super().priors(scales, flexibility), **polar}

    def derive(self, drawn: Values, data: Data, xp: Maths) -> Values:
        radius, angle = drawn["sigma_level"], np.pi / 2 * drawn["sigma_slope"]
        return {
            "sigma_level": radius * xp.cos(angle),
            "sigma_slope": radius * xp.sin(angle) / _gain(drawn["phi"]),
        }

    def log_jacobian(self, drawn: Values, data: Data, xp: Maths) -> Term:
        return xp.log(np.pi / 2 * drawn["sigma_level"] / _gain(drawn["phi"]))


def _gain(phi: Term) -> Term:
    return (2 / (1 + (1 - phi) ** 2)) ** 0.5


def _drift(y: pd.Series) -> float:
    values = y.dropna()
    return float(values.iloc[-1] - values.iloc[0]) / len(y)
