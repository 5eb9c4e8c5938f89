"""Priors for single parameters.

A prior is a record, so that a process without PyMC can draw from it and map the sampler's
unconstrained coordinate back to its support. The map is the one PyMC uses.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from types import ModuleType
from typing import Any, ClassVar, Self

import numpy as np
from scipy import special

from modelkit.arrays import Array, Term

SUPPORTS = {
    "real": (np.positive, np.positive),
    "positive": (np.log, np.exp),
    "unit": (special.logit, special.expit),
}


@dataclass(frozen=True)
class Prior(ABC):
    support: ClassVar[str]

    @abstractmethod
    def quantile(self, prob: Array) -> Array: ...

    @abstractmethod
    def distribution(self, pm: ModuleType) -> tuple[Any, ...]:
        """A PyMC distribution and its arguments."""

    def log_density(self, pm: ModuleType, value: Term) -> Term:
        kind, *arguments = self.distribution(pm)
        return pm.logp(kind.dist(*arguments), value)

    @abstractmethod
    def log_pdf(self, stats: ModuleType, value: Array) -> Array:
        """The same density by `scipy.stats`, for a process without PyMC."""

    def to_pymc(self, pm: ModuleType, name: str, **options: Any) -> Term:
        kind, *arguments = self.distribution(pm)
        return kind(name, *arguments, **options)

    def numbers(self) -> dict[str, float]:
        """Its settings by name, which a compiled model takes as data."""
        each = (v.numbers() if isinstance(v, Prior) else {k: v} for k, v in vars(self).items())
        return {name: value for own in each for name, value in own.items()}

    @property
    def family(self) -> tuple[type, ...]:
        """Priors of one family differ only in their `numbers`."""
        return type(self), *(type(v) for v in vars(self).values() if isinstance(v, Prior))

    def with_numbers(self, numbers: Iterator[Term]) -> Self:
        fields = vars(self).values()
        return type(self)(
            *(v.with_numbers(numbers) if isinstance(v, Prior) else next(numbers) for v in fields)
        )

    def unconstrain(self, value: Array) -> Array:
        return SUPPORTS[self.support][0](value)

    def constrain(self, coordinate: Array) -> Array:
        return SUPPORTS[self.support][1](coordinate)


@dataclass(frozen=True)
class Normal(Prior):
    mean: float
    sd: float
    support = "real"

    def quantile(self, prob: Array) -> Array:
        return self.mean + self.sd * special.ndtri(prob)

    def distribution(self, pm: ModuleType) -> tuple[Any, ...]:
        return pm.Normal, self.mean, self.sd

    def log_pdf(self, stats: ModuleType, value: Array) -> Array:
        return stats.norm.logpdf(value, self.mean, self.sd)


@dataclass(frozen=True)
class PositiveNormal(Prior):
    """N(mean, sd) cut off below zero."""

    mean: float
    sd: float
    support = "positive"

    def quantile(self, prob: Array) -> Array:
        return self.mean - self.sd * special.ndtri((1 - prob) * special.ndtr(self.mean / self.sd))

    def distribution(self, pm: ModuleType) -> tuple[Any, ...]:
        return partial(pm.TruncatedNormal, lower=0), self.mean, self.sd

    def log_pdf(self, stats: ModuleType, value: Array) -> Array:
        return stats.truncnorm.logpdf(value, -self.mean / self.sd, np.inf, self.mean, self.sd)


@dataclass(frozen=True)
class HalfNormal(Prior):
    """For the sd of a shock that may be absent. Its posterior in log sd would have a long flat
    tail, so the sampler moves in x, where sd = knee log(1 + exp(x)): linear above `knee`."""

    sd: float
    KNEE: ClassVar[float] = 0.15  # as a share of `sd`

    @property
    def knee(self) -> float:
        return self.KNEE * self.sd

    def quantile(self, prob: Array) -> Array:
        return -self.sd * special.ndtri((1 - prob) / 2)

    def distribution(self, pm: ModuleType) -> tuple[Any, ...]:
        return pm.HalfNormal, self.sd

    def log_pdf(self, stats: ModuleType, value: Array) -> Array:
        return stats.halfnorm.logpdf(value, scale=self.sd)

    def to_pymc(self, pm: ModuleType, name: str, **options: Any) -> Term:
        from modelkit.inference.softplus import Softplus

        return super().to_pymc(pm, name, default_transform=Softplus(self.KNEE), **options)

    def unconstrain(self, value: Array) -> Array:
        return value / self.knee + np.log(-np.expm1(-value / self.knee))

    def constrain(self, coordinate: Array) -> Array:
        return self.knee * np.logaddexp(0, coordinate)


@dataclass(frozen=True)
class LogNormal(Prior):
    median: float
    log_sd: float
    support = "positive"

    def quantile(self, prob: Array) -> Array:
        return self.median * np.exp(self.log_sd * special.ndtri(prob))

    def distribution(self, pm: ModuleType) -> tuple[Any, ...]:
        return pm.LogNormal, pm.math.log(self.median), self.log_sd

    def log_pdf(self, stats: ModuleType, value: Array) -> Array:
        return stats.lognorm.logpdf(value, self.log_sd, scale=self.median)


@dataclass(frozen=True)
class HalfCauchy(Prior):
    scale: float
    support = "positive"

    def quantile(self, prob: Array) -> Array:
        return self.scale * np.tan(np.pi / 2 * prob)

    def distribution(self, pm: ModuleType) -> tuple[Any, ...]:
        return pm.HalfCauchy, self.scale

    def log_pdf(self, stats: ModuleType, value: Array) -> Array:
        return stats.halfcauchy.logpdf(value, scale=self.scale)


@dataclass(frozen=True)
class Gamma(Prior):
    shape: float
    rate: float
    support = "positive"

    def quantile(self, prob: Array) -> Array:
        return special.gammaincinv(self.shape, prob) / self.rate

    def distribution(self, pm: ModuleType) -> tuple[Any, ...]:
        return pm.Gamma, self.shape, self.rate

    def log_pdf(self, stats: ModuleType, value: Array) -> Array:
        return stats.gamma.logpdf(value, self.shape, scale=1 / self.rate)


@dataclass(frozen=True)
class Beta(Prior):
    a: float
    b: float
    support = "unit"

    def quantile(self, prob: Array) -> Array:
        return special.betaincinv(self.a, self.b, prob)

    def distribution(self, pm: ModuleType) -> tuple[Any, ...]:
        return pm.Beta, self.a, self.b

    def log_pdf(self, stats: ModuleType, value: Array) -> Array:
        return stats.beta.logpdf(value, self.a, self.b)


@dataclass(frozen=True)
class Reweighted(Prior):
    """A prior that PyMC lacks: a flat distribution, with `log_density` added as a potential."""

    def log_volume(self, pm: ModuleType) -> Term:
        """Minus the flat distribution's log density."""
        return 0

    def to_pymc(self, pm: ModuleType, name: str, **options: Any) -> Term:
        variable = super().to_pymc(pm, name, **options)
        pm.Potential(f"{name}_prior", self.log_density(pm, variable) + self.log_volume(pm))
        return variable


@dataclass(frozen=True)
class InverseGammaSd(Reweighted):
    """For an sd whose square is InverseGamma(shape, scale)."""

    shape: float
    scale: float
    support = "positive"

    def quantile(self, prob: Array) -> Array:
        return np.sqrt(self.scale / special.gammainccinv(self.shape, prob).clip(1e-200))

    def distribution(self, pm: ModuleType) -> tuple[Any, ...]:
        return (pm.HalfFlat,)

    def log_pdf(self, stats: ModuleType, value: Array) -> Array:
        return stats.invgamma.logpdf(value**2, self.shape, scale=self.scale) + np.log(2 * value)

    def log_density(self, pm: ModuleType, value: Term) -> Term:
        variance = pm.InverseGamma.dist(self.shape, self.scale)
        return pm.logp(variance, value**2) + pm.math.log(2 * value)


@dataclass(frozen=True)
class Within(Reweighted):
    """`base`, truncated to an interval. `Within.of` makes one, by inverting its quantiles."""

    base: Prior
    low: float
    high: float
    below: float  # the base prior's mass under `low`
    mass: float  # and inside the interval

    @classmethod
    def of(cls, base: Prior, low: float, high: float) -> "Within":
        from scipy.optimize import brentq

        ends = np.array([2**-46, 1 - 2**-46])
        below, through = (
            brentq(lambda p, x: base.quantile(np.array(p)) - x, *ends, (x,), 1e-15, maxiter=500)
            for x in np.clip([low, high], *base.quantile(ends))
        )
        return cls(base, low, high, below, max(through - below, 1e-13))

    def quantile(self, prob: Array) -> Array:
        margin = 1e-9 * (self.high - self.low)
        value = self.base.quantile(self.below + prob * self.mass)
        return value.clip(self.low + margin, self.high - margin)

    def distribution(self, pm: ModuleType) -> tuple[Any, ...]:
        return pm.Uniform, self.low, self.high

    def log_pdf(self, stats: ModuleType, value: Array) -> Array:
        return self.base.log_pdf(stats, value) - np.log(self.mass)

    def log_density(self, pm: ModuleType, value: Term) -> Term:
        return self.base.log_density(pm, value) - pm.math.log(self.mass)

    def log_volume(self, pm: ModuleType) -> Term:
        return pm.math.log(self.high - self.low)

    def unconstrain(self, value: Array) -> Array:
        return special.logit((value - self.low) / (self.high - self.low))

    def constrain(self, coordinate: Array) -> Array:
        return self.low + (self.high - self.low) * special.expit(coordinate)
