"""Splitting a posterior into one region for each peak, and weighing the regions.

A chain can't be trusted to spend the right share of its time on each peak, but while it is inside
a region it samples that region properly. So the draws are sorted into regions, and each region's
mass is measured separately.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import logsumexp

from modelkit.arrays import Array, spread_out
from modelkit.inference.density import Density
from modelkit.inference.nuts import Draws
from modelkit.inference.peaks import Peak
from modelkit.inference.student_t import MultivariateT

PROPOSALS = 1500
# Regions are parts of one mode if chains pass between their middles at least this many times.
CROSSINGS = 8


@dataclass(frozen=True)
class Regions:
    """A point belongs to the peak whose Student-t approximation has the highest density there.

    Label switching gives a symmetric posterior a copy of each peak for each relabelling. A point is
    then *folded*: relabelled so that it lies on the one copy that is approximated.
    """

    shapes: list[MultivariateT]
    symmetries: list[Array]

    def locate(self, points: Array) -> tuple[Array, Array]:
        """For each point: which relabelling folds it, and its region."""
        scores = [[t.log_density(points[:, s]) for t in self.shapes] for s in self.symmetries]
        return np.divmod(np.reshape(scores, (-1, len(points))).argmax(axis=0), len(self.shapes))

    def fold(self, points: Array) -> tuple[Array, Array]:
        """The folded points, and their regions."""
        symmetry, region = self.locate(points)
        return np.take_along_axis(points, np.array(self.symmetries)[symmetry], axis=1), region


def divide(
    peaks: list[Peak], symmetries: list[Array], draws: Draws
) -> tuple[Regions, Draws, Array]:
    """Regions shaped to fit the draws, the draws folded, and the region of each."""
    regions = Regions([peak.approx for peak in peaks], symmetries)
    some = draws.points[spread_out(len(draws.points), 4000)]
    for _ in range(3 if len(peaks) * len(symmetries) > 1 else 0):
        points, region = regions.fold(some)
        shapes = [peak.approx.refit(points[region == i]) for i, peak in enumerate(peaks)]
        regions = Regions(shapes, symmetries)
    points, region = regions.fold(draws.points)
    return regions, replace(draws, points=points), region


def log_masses(
    density: Density, regions: Regions, draws: Draws, region: Array, rng: np.random.Generator
) -> Array:
    """The log of the density's integral over each region, all its copies included."""
    masses = []
    for i, approx in enumerate(regions.shapes):
        # A proposal fitted to the very draws that it is compared with would bias the result.
        early, late = np.array_split(np.flatnonzero(region == i), 2)
        late = late[spread_out(len(late), 2 * PROPOSALS)]
        proposal = approx.refit(draws.points[early])
        points = proposal.draw(PROPOSALS, rng)
        symmetry, landed = regions.locate(points)
        points = points[(symmetry == 0) & (landed == i)]
        masses.append(
            _bridge(
                draws.log_density[late] - proposal.log_density(draws.points[late]),
                density.evaluate(points)[0] - proposal.log_density(points),
            )
        )
    return np.array(masses) + np.log(len(regions.symmetries))


def _bridge(at_draws: Array, at_proposals: Array) -> float:
    """The bridge-sampling estimate of a log normalising constant Z (Meng and Wong 1996).
    With r = density / (Z proposal) and s = draws / PROPOSALS, it solves

        mean over proposals of r / (s r + 1)  =  mean over posterior draws of 1 / (s r + 1)

    The arguments are log(density / proposal) at the region's draws, and at the proposals that fell
    inside it. With no draws it is plain importance sampling.
    """
    estimate = float(logsumexp(at_proposals) - np.log(PROPOSALS))
    if not len(at_draws) or not np.isfinite(estimate):
        return estimate
    odds = len(at_draws) / PROPOSALS
    for _ in range(100):
        ratios = [np.exp(np.clip(at - estimate, -500, 500)) for at in (at_proposals, at_draws)]
        above = np.sum(ratios[0] / (odds * ratios[0] + 1)) / PROPOSALS
        correction = float(np.log(above / np.mean(1 / (odds * ratios[1] + 1))))
        estimate += correction
        if abs(correction) < 1e-4:
            break
    return estimate


def modes(regions: Regions, draws: Draws, region: Array) -> Array:
    """The mode that each region is part of. Separate modes are those that chains rarely cross."""
    central = np.zeros(len(region), dtype=bool)
    for i in np.unique(region):
        distance = regions.shapes[i].distance(draws.points[region == i])
        central[region == i] = distance <= np.median(distance)
    visited, chain = region[central], draws.chain[central]
    moves = np.zeros((len(regions.shapes),) * 2)
    np.add.at(moves, (visited[:-1], visited[1:]), chain[:-1] == chain[1:])
    return connected_components(moves + moves.T >= CROSSINGS)[1]
