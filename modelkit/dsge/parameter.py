"""A model's parameters, with priors given by mean and sd as central banks publish them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import gammaln

from modelkit.errors import InputError
from modelkit.inference.distributions import Beta, Gamma, InverseGammaSd, Normal, Prior, Within


@dataclass(frozen=True)
class Parameter:
    meaning: str
    value: float  # where the sliders start
    family: str  # "normal", "gamma", "beta", or "invgamma" for an sd with an inverse-gamma square
    mean: float
    sd: float
    bounds: tuple[float, float] | None = None

    @cached_property
    def prior(self) -> Prior:
        low, high = self.bounds or {"normal": (-np.inf, np.inf), "beta": (0, 1)}.get(
            self.family, (0, np.inf)
        )
        widest = np.sqrt(abs(self.mean * (1 - self.mean))) if self.family == "beta" else 1e3
        edge = self.bounds is not None and self.mean in self.bounds and self.mean not in (0, 1)
        if not ((low < self.mean < high or edge) and 1e-3 * abs(self.mean) < self.sd < widest):
            raise InputError(
                f"The prior for {self.meaning.lower()} needs a mean between {low:g} and {high:g}, "
                f"and an sd above zero and below {widest:.2g}."
            )
        return Within.of(self._unbounded(), low, high) if self.bounds else self._unbounded()

    def _unbounded(self) -> Prior:
        mean, sd = self.mean, self.sd
        if self.family == "normal":
            return Normal(mean, sd)
        if self.family == "gamma":
            return Gamma((mean / sd) ** 2, mean / sd**2)
        if self.family == "beta":
            count = mean * (1 - mean) / sd**2 - 1
            return Beta(mean * count, (1 - mean) * count)
        from scipy.optimize import brentq

        def excess(log_extra: float) -> float:
            """Of the log mean, at a shape of 1 + exp(log_extra) and the right second moment."""
            shape = 1 + np.exp(log_extra)
            ratio = gammaln(shape - 0.5) - gammaln(shape)
            return float(ratio + (log_extra + np.log(mean**2 + sd**2)) / 2 - np.log(mean))

        extra = float(np.exp(brentq(excess, -60, 14, xtol=1e-14)))
        # Rounded, as the last digits of a root differ between platforms.
        return InverseGammaSd(round(1 + extra, 12), float(f"{extra * (mean**2 + sd**2):.12g}"))
