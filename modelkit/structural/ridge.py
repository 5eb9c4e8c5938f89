"""Coordinates in which a semilocal trend with noise is quick to sample."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from modelkit.arrays import Maths, Term
from modelkit.inference.distributions import Beta, Prior
from modelkit.inference.target import Priors, Values
from modelkit.statespace.equations import Data
from modelkit.structural.component import Scales
from modelkit.structural.trend import Trend


@dataclass(frozen=True)
class RidgeTrend(Trend):
    """The semilocal trend, with the same priors.

    Noise makes a series' changes alternate and slope shocks make them persist, so some of each can
    pass for level shocks. The posterior is then a thin ridge that ends where a variance is zero:

        sigma_level^2 = L        sigma_obs^2 = a (A - L)        sigma_slope^2 = b (B - L)

    What is drawn is sqrt(a A) and sqrt(b B), the two other sds if the level had no shocks, which
    the data fix well, and a `share` from 0 to 1 of the way along the ridge:

        L / (A - L) + L / (B - L) = tan(share pi / 2)^2

    Any rates of exchange a(phi) and b(phi) give the same posterior. These sample quickly.
    """

    drawn_as = {
        "sigma_obs": "noise_sd_without_level_shocks",
        "sigma_level": "level_share",
        "sigma_slope": "slope_sd_without_level_shocks",
    }

    def stated(self, scales: Scales, flexibility: Mapping[str, float]) -> dict[str, Prior]:
        own = {"sigma_obs": scales.noise, **super().priors(scales, flexibility)}
        return {name: own[name] for name in self.drawn_as}  # type: ignore[misc]

    def priors(self, scales: Scales, flexibility: Mapping[str, float]) -> Priors:
        slope = scales.shock(0.5, max(flexibility["level"], flexibility["slope"]))
        along = {"sigma_level": Beta(1, 1), "sigma_slope": slope}
        return {**super().priors(scales, flexibility), **along}

    def derive(self, drawn: Values, data: Data, xp: Maths) -> Values:
        (a, b), (A, B, L) = _rates(drawn["phi"]), _variances(drawn, xp)
        variances = {"sigma_obs": a * (A - L), "sigma_level": L, "sigma_slope": b * (B - L)}
        return {name: xp.maximum(variance, 0) ** 0.5 for name, variance in variances.items()}

    def log_jacobian(self, drawn: Values, data: Data, xp: Maths) -> Term:
        (A, B, L), angle = _variances(drawn, xp), np.pi / 2 * drawn["sigma_level"]
        by_share = np.pi * xp.sin(angle) / xp.cos(angle) ** 3
        by_share /= A / (A - L) ** 2 + B / (B - L) ** 2  # now dL / d share
        return xp.log(by_share / 2) + xp.log(A / (A - L) * B / (B - L) / L) / 2


def _rates(phi: Term) -> tuple[Term, Term]:
    return 0.15 * (1 + phi), 1.05 - phi


def _variances(drawn: Values, xp: Maths) -> tuple[Term, Term, Term]:
    """A, B, and L from its quadratic equation."""
    (a, b), angle = _rates(drawn["phi"]), np.pi / 2 * drawn["sigma_level"]
    A, B = drawn["sigma_obs"] ** 2 / a, drawn["sigma_slope"] ** 2 / b
    root = ((A - B) ** 2 + 4 * A * B * xp.cos(angle) ** 4) ** 0.5
    return A, B, 2 * A * B * xp.sin(angle) ** 2 / (A + B + root)
