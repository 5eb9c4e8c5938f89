"""Shocks whose size differs by date, laid over equations that give their usual size.

    noise variance[t] = factor[t]^2 usual + noise[t]
    state_cov[t]      = factor[t+1]^2 usual + diag(states[t])

These are known numbers, so the model stays linear and Gaussian. Keeping them apart from the
equations spares building a matrix for every date and draw.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from modelkit.arrays import Array, Term
from modelkit.filters.system import System


@dataclass(frozen=True, eq=False)
class ShockSizes:
    """Each array is (T,), or (T, paths) for simulated futures.

    factor   on the sd of the noise at t, and of the shocks that lead to t
    noise    extra variance of every observed series
    states   for some states by name, extra variance of the shock that carries t to t + 1
    """

    factor: Array
    noise: Array
    states: Mapping[str, Array]

    def columns(self, names: Sequence[str]) -> dict[str, Array]:
        """As arrays by date, for a system whose states have these `names`."""
        sizes = np.zeros((len(self.factor), 1 + len(names)))
        sizes[:, 0] = np.r_[self.factor[1:], self.factor[-1]] ** 2
        for name, extra in self.states.items():
            sizes[:, 1 + names.index(name)] = extra
        return {
            "noise_variance_factor": self.factor[:, None] ** 2,
            "extra_noise_variance": self.noise[:, None],
            "state_sizes": sizes,
        }

    def applied(self, usual: System, names: Sequence[str]) -> System:
        columns = self.columns(names)
        noise = noise_by_date(usual.obs_variance, columns)
        return replace(usual, obs_variance=noise, state_sizes=columns["state_sizes"])


def noise_by_date(usual: Term, columns: Mapping[str, Term]) -> Term:
    """(T, p), on arrays or on tensors."""
    return columns["noise_variance_factor"] * usual + columns["extra_noise_variance"]
