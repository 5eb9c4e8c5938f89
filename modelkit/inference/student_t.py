"""A multivariate Student-t that approximates a posterior around one of its peaks."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import multivariate_t

from modelkit.arrays import Array

DEGREES = 7  # tails heavy enough for a proposal, and still close to a Gaussian


@dataclass(frozen=True, eq=False)
class MultivariateT:
    centre: Array
    root: Array  # lower triangular: root @ root.T is the scale matrix

    def refit(self, points: Array) -> "MultivariateT":
        """Fitted to the mean and covariance of `points`, or unchanged if they are too few."""
        count, size = points.shape
        if count < 10 * size:
            return self
        # A share of the old shape keeps the matrix positive definite if a chain was stuck.
        scale = np.cov(points.T) + self.root @ self.root.T * size / count
        root = np.linalg.cholesky(scale * (DEGREES - 1) / DEGREES)
        return MultivariateT(points.mean(axis=0), root)

    def _whitened(self, points: Array) -> Array:
        return (points - self.centre) @ np.linalg.inv(self.root).T

    @property
    def log_volume(self) -> float:
        return float(np.log(np.diag(self.root)).sum())

    def distance(self, points: Array) -> Array:
        """The squared Mahalanobis distance of each point from the centre."""
        return (self._whitened(points) ** 2).sum(axis=-1)

    def log_density(self, points: Array) -> Array:
        # Whitened, as SciPy takes a scale matrix for singular once its sds differ 100,000-fold.
        standard = multivariate_t(np.zeros(len(self.centre)), df=DEGREES)
        return np.ravel(standard.logpdf(self._whitened(points))) - self.log_volume

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        # SciPy's `rvs` takes its random numbers in another order, so would change every seeded fit.
        normal = rng.standard_normal((count, len(self.centre))) @ self.root.T
        return self.centre + normal * np.sqrt(DEGREES / rng.chisquare(DEGREES, (count, 1)))
