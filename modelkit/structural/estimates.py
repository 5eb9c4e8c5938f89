"""From parameter draws to what is kept about the components."""

import numpy as np

from modelkit.arrays import Array, mixture
from modelkit.filters import kalman
from modelkit.filters.system import square_root
from modelkit.inference.progress import Progress
from modelkit.structural.sample import Sample


def estimate_states(sample: Sample, points: Array, progress: Progress) -> dict[str, Array]:
    """Run the filter and smoother at each of `points`.

    predicted, filtered, smoothed   (3, T, shown states then parts): mean, and 90% band
    residuals                       (T,): one-step errors in units of their sd
    last                            (draws, m, 1 + m), for `filters.futures`
    """
    shown = [sample.states.index(s) for part in sample.components for s in part.shown()]
    picks = np.broadcast_to(
        np.eye(len(sample.states))[shown], (len(sample.y), len(shown), len(sample.states))
    )
    weights = np.concatenate(
        [picks, np.stack(list(sample.loadings(sample.x).values()), axis=1)], axis=1
    )
    used = np.flatnonzero(np.nan_to_num(weights).any(axis=(0, 1)))
    moments = np.empty((3, 2, *weights.shape[:2], len(points)))
    pairs = (weights[:, :, used, None] * weights[:, :, None, used]).reshape(*weights.shape[:2], -1)
    errors, last, y = np.empty((2, len(points), len(sample.y))), [], sample.y.to_numpy()
    for i, system in enumerate(sample.systems(points)):
        progress(1, "Working out the components")
        run = kalman.Pass(system, y)
        for out, state in zip(moments, (run.predicted, run.filtered, run.smoothed), strict=True):
            out[0, ..., i] = np.einsum("tkm,tm->tk", weights, state.mean)
            out[1, ..., i] = np.einsum(
                "tkm,tm->tk", pairs, state.cov[:, used[:, None], used].reshape(len(y), -1)
            )
        errors[:, i] = run.errors[:, 0], run.variances[:, 0]
        last.append(np.column_stack([run.filtered.mean[-1], square_root(run.filtered.cov[-1])]))

    kinds = ("predicted", "filtered", "smoothed")
    estimates = {kind: mixture(*pair) for kind, pair in zip(kinds, moments, strict=True)}
    residuals = errors[0].mean(axis=0) / np.sqrt(errors[1].mean(axis=0) + errors[0].var(axis=0))
    return estimates | {
        "residuals": np.where(np.isnan(y), np.nan, residuals),
        "last": np.array(last),
    }
