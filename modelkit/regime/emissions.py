"""The distribution of an observation, given the hidden state."""

from dataclasses import dataclass

import numpy as np

from modelkit.arrays import NUMPY, Array, Maths, Term


@dataclass(frozen=True)
class Gaussian:
    def log_density(self, z: Term, xp: Maths) -> Term:
        return -0.5 * (z * z + np.log(2 * np.pi))

    def draw(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        return rng.standard_normal(shape)

    def mean(self) -> Term:
        return 0.0


@dataclass(frozen=True)
class StudentT:
    """Two halves of Student's t, with their own degrees of freedom, scaled to meet at zero.

    This is the density of Zhu and Galbraith (2010) with one scale. With `below` equal to `above`
    it is the ordinary t.
    """

    below: Term
    above: Term

    def _half_areas(self, xp: Maths) -> list[Term]:
        """The area under (1 + z^2/nu)^(-(nu+1)/2) on each side of zero."""
        return [
            (nu * np.pi) ** 0.5 * xp.exp(xp.gammaln(nu / 2) - xp.gammaln((nu + 1) / 2)) / 2
            for nu in (self.below, self.above)
        ]

    def log_density(self, z: Term, xp: Maths) -> Term:
        nu = self.below if self.below is self.above else xp.where(z < 0, self.below, self.above)
        below, above = self._half_areas(xp)
        return -(nu + 1) / 2 * xp.log1p(z * z / nu) - xp.log(below + above)

    def draw(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        below, above = self._half_areas(NUMPY)
        falls = rng.random(shape) < below / (below + above)
        size = np.abs(rng.standard_t(np.where(falls, self.below, self.above)))
        return np.where(falls, -size, size)

    def mean(self) -> Term:
        below, above = self._half_areas(NUMPY)
        return (self.above / (self.above - 1) - self.below / (self.below - 1)) / (below + above)


@dataclass(frozen=True)
class Emission:
    """y = centre + scale x error."""

    centre: Term
    scale: Term
    errors: Gaussian | StudentT = Gaussian()

    def log_density(self, y: Term, xp: Maths) -> Term:
        return self.errors.log_density((y - self.centre) / self.scale, xp) - xp.log(self.scale)
