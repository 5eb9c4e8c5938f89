"""Regime probabilities and the most likely path, summarised over posterior draws."""

import numpy as np

from modelkit.arrays import KINDS, Array, interval
from modelkit.filters import hmm
from modelkit.inference.posterior import Posterior
from modelkit.inference.progress import Progress
from modelkit.inference.target import unflatten
from modelkit.regime.problem import Problem


def estimate_regimes(
    problem: Problem, posterior: Posterior, progress: Progress
) -> dict[str, Array]:
    """Run the filter and smoother at some of the draws.

    predicted, filtered, smoothed   (3, T, regimes): posterior mean, and 90% band
    by_mode                         (modes, T, regimes): mean smoothed probabilities in each mode
    path                            (T,): the likeliest regimes at the heaviest mode's medians
    used, last                      the draws used, and (K, used) filtered at the last scored date
    """
    dates = len(problem.y)
    # Enough draws for an error of about 0.01, fewer on long series, whose posteriors are tight.
    most = int(np.clip(400_000 // dates, 300, max(len(posterior.mode) // 2, 1000)))
    used = posterior.representative(most)
    probs: dict[str, list[Array]] = {kind: [] for kind in KINDS}
    last = []
    for batch in np.array_split(used, -(-len(used) * dates // 1_000_000)):
        progress(1, "Working out the regime probabilities")
        result = hmm.smooth(*problem.arrays(problem.target.parameters(posterior.points[batch])))
        last.append(result.filtered[np.flatnonzero(problem.scored)[-1]].copy())
        for kind, parts in probs.items():
            parts.append(problem.by_regime(getattr(result, kind)).astype(np.float32))

    estimates = {"used": used, "last": np.hstack(last).astype(np.float32)}
    for kind, parts in probs.items():
        draws = np.concatenate(parts, axis=-1)
        estimates[kind] = np.stack([draws.mean(axis=-1, dtype=float), *interval(draws, axis=-1)])
    mode = posterior.mode[used]
    estimates["by_mode"] = np.stack([draws[..., mode == m].mean(axis=-1) for m in np.unique(mode)])

    medians = np.median(problem.target.table(posterior.points[posterior.mode == 0]), axis=0)
    q = unflatten(medians[:, None], problem.target.priors)
    states = hmm.most_likely_paths(*problem.arrays(q))
    return estimates | {"path": np.array(problem.model.regime_of_state, np.int8)[states[:, 0]]}
