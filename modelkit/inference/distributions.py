"""Priors for single parameters.

A prior is a record, so that a process without PyMC can draw from it and map the sampler's
unconstrained coordinate back to its support. The map is the one PyMC uses.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from types import ModuleType
from typing import ClassVar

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
    def to_pymc(self, pm: ModuleType, name: str) -> Term: ...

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

    def to_pymc(self, pm: ModuleType, name: str) -> Term:
        return pm.Normal(name, self.mean, self.sd)


@dataclass(frozen=True)
class PositiveNormal(Prior):
    """N(mean, sd) cut off below zero."""

    mean: float
    sd: float
    support = "positive"

    def quantile(self, prob: Array) -> Array:
        return self.mean - self.sd * special.ndtri((1 - prob) * special.ndtr(self.mean / self.sd))

    def to_pymc(self, pm: ModuleType, name: str) -> Term:
        return pm.TruncatedNormal(name, self.mean, self.sd, lower=0)


@dataclass(frozen=True)
class LogNormal(Prior):
    median: float
    log_sd: float
    support = "positive"

    def quantile(self, prob: Array) -> Array:
        return self.median * np.exp(self.log_sd * special.ndtri(prob))

    def to_pymc(self, pm: ModuleType, name: str) -> Term:
        return pm.LogNormal(name, pm.math.log(self.median), self.log_sd)


@dataclass(frozen=True)
class HalfCauchy(Prior):
    scale: float
    support = "positive"

    def quantile(self, prob: Array) -> Array:
        return self.scale * np.tan(np.pi / 2 * prob)

    def to_pymc(self, pm: ModuleType, name: str) -> Term:
        return pm.HalfCauchy(name, self.scale)


@dataclass(frozen=True)
class Gamma(Prior):
    shape: float
    rate: float
    support = "positive"

    def quantile(self, prob: Array) -> Array:
        return special.gammaincinv(self.shape, prob) / self.rate

    def to_pymc(self, pm: ModuleType, name: str) -> Term:
        return pm.Gamma(name, self.shape, self.rate)


@dataclass(frozen=True)
class Beta(Prior):
    a: float
    b: float
    support = "unit"

    def quantile(self, prob: Array) -> Array:
        return special.betaincinv(self.a, self.b, prob)

    def to_pymc(self, pm: ModuleType, name: str) -> Term:
        return pm.Beta(name, self.a, self.b)
