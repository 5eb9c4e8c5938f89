"""What a Beta prior on the chance of staying in a regime says about how long regimes last."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from modelkit.arrays import DEFAULT_PROB, Array
from modelkit.errors import InputError, number, whole

REFERENCE_SHAPES = ((0.5, 0.5), (2, 2), (5, 2), (10, 2), (20, 2))


@dataclass(frozen=True)
class StayPrior:
    """p ~ Beta(a, b), as if a stays and b switches had been seen. A regime with chance p of
    staying lasts 1 / (1 - p) periods on average: its *expected duration*."""

    a: float
    b: float

    def __post_init__(self) -> None:
        number("a", self.a, 1e-3, 1e7)
        number("b", self.b, 1e-3, 1e7)

    def __str__(self) -> str:
        return f"Beta({self.a:g}, {self.b:g})"

    @classmethod
    def from_mean(cls, mean: float, concentration: float) -> "StayPrior":
        mean = number("The mean", mean, 0.001, 0.999)
        return cls(mean * concentration, (1 - mean) * concentration)

    @classmethod
    def from_durations(cls, low: float, high: float, prob: float = DEFAULT_PROB) -> "StayPrior":
        """The prior that gives the expected duration the central interval `low` to `high`."""
        from scipy.optimize import brentq

        low, high = (number("A duration", value, 1.01, 1e4) for value in (low, high))
        if high < 1.05 * low:
            raise InputError("The longer duration must be at least 5% above the shorter one.")
        tail = (1 - number("prob", prob, 0.5, 0.999)) / 2

        def matching_low(log_b: float) -> "StayPrior":
            b = float(np.exp(log_b))
            return cls(float(special.btdtria(tail, b, 1 - 1 / low)), b)

        def excess(log_b: float) -> float:
            prior = matching_low(log_b)
            return float(special.betainc(prior.a, prior.b, 1 - 1 / high)) - (1 - tail)

        return matching_low(brentq(excess, np.log(0.05), np.log(min(1e5, 1e6 / low))))

    @property
    def mean(self) -> float:
        return self.a / self.concentration

    @property
    def concentration(self) -> float:
        return self.a + self.b

    @property
    def mean_duration(self) -> float:
        """Infinite for b <= 1, and unsteady up to b = 2, where its variance is infinite."""
        return (self.a + self.b - 1) / (self.b - 1) if self.b > 1 else np.inf

    def density(self, p: Array) -> Array:
        kernel = special.xlogy(self.a - 1, p) + special.xlog1py(self.b - 1, -p)
        return np.exp(kernel - special.betaln(self.a, self.b))

    def quantiles(self, probs: Array | tuple[float, ...]) -> Array:
        return special.betaincinv(self.a, self.b, probs)

    def duration_quantiles(self, probs: Array | tuple[float, ...]) -> Array:
        return 1 / special.betaincinv(self.b, self.a, 1 - np.asarray(probs))

    def duration_above(self, periods: Array) -> Array:
        """The prior chance that the expected duration is over `periods`."""
        return special.betainc(self.b, self.a, 1 / periods)

    def updated(self, stays: int, switches: int) -> "StayPrior":
        """The posterior, had the regimes been observed."""
        stays, switches = (whole("A count", count, 0, 10**6) for count in (stays, switches))
        return StayPrior(self.a + stays, self.b + switches)

    def simulate(self, histories: int, periods: int, seed: int = 1) -> Array:
        """(histories, periods) of regimes 0 and 1. Each history draws its own chance of staying in
        each regime. With one seed, a small change of prior makes a small change here."""
        rng = np.random.default_rng(seed)
        stay = self.quantiles(rng.random((histories, 2)))
        regimes = np.zeros((histories, periods), dtype=int)
        regime = rng.integers(2, size=histories)
        for t, luck in enumerate(rng.random((periods, histories))):
            regimes[:, t] = regime
            regime = np.where(luck < stay[np.arange(histories), regime], regime, 1 - regime)
        return regimes
