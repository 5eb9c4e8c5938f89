"""The search for a posterior's local maxima."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from modelkit.arrays import Array
from modelkit.errors import InputError
from modelkit.inference.density import Density
from modelkit.inference.nuts import CORES
from modelkit.inference.progress import Progress
from modelkit.inference.student_t import MultivariateT

MAX_PEAKS = 8
# A peak is dropped when the Laplace approximation puts its mass below this share of the largest.
# The approximation can be out by a factor of ten, so the bar is far below what would matter.
NEGLIGIBLE = 1e-3
MAX_ROUNDS = 4
ROUND_SECONDS = 15


@dataclass(frozen=True)
class Peak:
    approx: MultivariateT  # centred on the maximum, with the inverse Hessian there as its scale
    log_density: float

    @property
    def log_mass(self) -> float:
        """The Laplace approximation, log density + log det(scale) / 2, up to a constant."""
        return self.log_density + self.approx.log_volume


def find_peaks(density: Density, rng: np.random.Generator, progress: Progress) -> list[Peak]:
    """The maxima that may hold some of the mass, heaviest first.

    Climb from draws of the prior. Then climb from variations on each new peak, with the labels
    swapped or some coordinates drawn afresh, until that finds nothing more.
    """
    target = density.target
    size = len(target.spread)
    swaps = [] if target.symmetric else [target.permutation(s) for s in target.relabellings]
    climb_seconds = 8 * size * target.gradient_seconds
    count = int(np.clip(ROUND_SECONDS / max(climb_seconds, 1e-9), 8, 14 + 2 * size))
    starts = target.draw_prior(count, rng)
    peaks: list[Peak] = []
    for _ in range(MAX_ROUNDS):
        known, peaks = peaks, add_peaks(density, peaks, starts, progress)
        found = [peak.approx.centre for peak in peaks if not any(peak is old for old in known)]
        if not found:
            break
        fresh = target.draw_prior(count, rng)
        parents = np.array(found)[np.arange(len(fresh)) % len(found)]
        mutants = np.where(rng.random(fresh.shape) < 0.4, fresh, parents)
        starts = np.vstack([mutants, *(centre[swap] for centre in found for swap in swaps)])
    return peaks


def add_peaks(density: Density, peaks: list[Peak], starts: Array, progress: Progress) -> list[Peak]:
    """`peaks` and the others that can be reached from `starts`, less the negligible ones."""
    climbs = []
    with ThreadPoolExecutor(CORES) as pool:
        for batch in pool.map(density.climb, starts[:, None]):
            progress(0, "Searching for modes")
            climbs.append(batch)
    points, heights, reached = (np.concatenate(part) for part in zip(*climbs, strict=True))
    order = np.argsort(-heights)
    # A climb that never arrives is usually on its way up a spike of no width.
    candidates = order[reached[order]] if peaks or reached.any() else order[:1]
    if not peaks and not np.isfinite(heights[candidates[0]]):
        raise InputError("The model can't produce these data at all: check their units.")

    peaks = list(peaks)
    for i in candidates:
        copies = points[i][np.array(density.target.symmetries)]
        distances = [peak.approx.distance(copies) for peak in peaks]
        if not any(distance.min() < 1 for distance in distances):
            # Of a peak's relabelled copies, keep the one that is labelled like the first peak.
            centre = copies[distances[0].argmin() if peaks else 0]
            peaks.append(Peak(_laplace(density, centre), heights[i]))
    peaks.sort(key=lambda peak: -peak.log_mass)
    floor = peaks[0].log_mass + np.log(NEGLIGIBLE)
    return [peak for peak in peaks[:MAX_PEAKS] if peak.log_mass > floor]


def _laplace(density: Density, centre: Array) -> MultivariateT:
    spread = density.target.spread
    steps = np.diag(1e-5 * spread)
    _, gradients = density.evaluate(np.vstack([centre - steps, centre + steps]))
    below, above = np.split(np.nan_to_num(gradients, posinf=0, neginf=0), 2)
    precision = (below - above) * spread / 2e-5  # in units of the prior's spread
    curvatures, axes = np.linalg.eigh((precision + precision.T) / 2)
    # A direction that is flat at the maximum is still bounded by the prior.
    scale = axes / np.clip(curvatures, 0.25, 1e12) @ axes.T
    return MultivariateT(centre, spread[:, None] * np.linalg.cholesky(scale))
