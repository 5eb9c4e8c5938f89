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
        support = {"normal": (-np.inf, np.inf), "beta": (0, 1)}.get(self.family, (0, np.inf))
        low, high = self.bounds or support
        edge = self.bounds is not None and self.mean in self.bounds and self.mean not in (0, 1)
        if not (low < self.mean < high or edge):
            allowed = f"between {low:g} and {high:g}" if high < np.inf else f"above {low:g}"
            raise self._needs(f"a mean {allowed}")
        narrowest = 1e-3 * abs(self.mean)
        widest = {
            "beta": np.sqrt(abs(self.mean * (1 - self.mean))),
            "gamma": min(1e3, 10 * self.mean),  # any wider, and most of it lies below 1e-28
            "invgamma": min(1e3, 1e6 * self.mean),
        }.get(self.family, 1e3)
        if not narrowest < widest:
            raise self._needs(f"a less extreme mean than {self.mean:g}")
        if not narrowest < self.sd < widest:
            raise self._needs(
                f"an sd between {narrowest:.3g} and {widest:.4g} if its mean is {self.mean:g}"
            )
        return Within.of(self._unbounded(), low, high) if self.bounds else self._unbounded()

    def _needs(self, what: str) -> InputError:
        return InputError(f"The prior for “{self.meaning}” needs {what}.")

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
