"""Maximum likelihood, from the filter and gradient that the sampler uses."""

import numpy as np
from scipy.optimize import minimize

from modelkit.arrays import Array
from modelkit.filters import kalman
from modelkit.filters.system import System
from modelkit.inference.distributions import HalfNormal
from modelkit.inference.progress import Progress
from modelkit.structural.sample import Sample

STARTS = 5


def maximise(sample: Sample, seed: int, progress: Progress) -> tuple[Array, float]:
    """The best point found, and its log-likelihood. The priors only supply starts and bounds."""
    target, y = sample.target, sample.y.to_numpy()
    centre = target.prior_points(np.full((1, len(target.spread)), 0.5))[0]
    nudges = 1e-6 * np.diag(target.spread)

    def objective(shift: Array) -> tuple[float, Array]:
        """The filter gives the derivatives by the matrices, and differences give theirs."""
        point = centre + shift * target.spread
        arrays = sample.arrays(np.vstack([point, point + nudges, point - nudges]))
        slopes = {
            k: np.subtract(*np.split(v[1:], 2)) / 2e-6
            for k, v in arrays.items()
            if k != "stationary"
        }
        system = System(sample.design, **{name: values[0] for name, values in arrays.items()})
        value, by = kalman.gradient(system, y, free=slopes["transition"].any(axis=0))
        if not np.isfinite(value):
            return 1e15, np.zeros_like(shift)
        return -value, -np.sum(
            [np.tensordot(slope, by[k], by[k].ndim) for k, slope in slopes.items()], axis=0
        )

    starts = (target.draw_prior(STARTS - 1, np.random.default_rng(seed)) - centre) / target.spread
    bounds = [(-12, None if isinstance(p, HalfNormal) else 12) for p in target.flat_priors]
    runs = []
    for i, start in enumerate([0 * centre, *starts]):
        progress(i / STARTS, "Maximising the likelihood")
        runs.append(minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds))
    best = min(runs, key=lambda run: run.fun)
    return centre + best.x * target.spread, -float(best.fun)
