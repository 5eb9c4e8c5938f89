"""Shocks whose size differs by date, laid over equations that give their usual size.

    noise variance[t] = factor[t]^2 usual + noise[t]
    state_cov[t]      = factor[t+1]^2 usual + diag(states[t])

These are known numbers, so the model stays linear and Gaussian. Keeping them apart from the
equations spares building a matrix for every date and draw.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np

from modelkit.arrays import Array
from modelkit.filters.system import System
from modelkit.statespace.equations import Data, Equations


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

    @property
    def leaving(self) -> Array:
        """The factor on the shocks that carry each date to the next."""
        return np.concatenate([self.factor[1:], self.factor[-1:]])

    def applied(self, usual: System, names: Sequence[str]) -> System:
        """`names` are those of the system's states."""
        noise = self.factor[:, None] ** 2 * usual.obs_variance + self.noise[:, None]
        cov = self.leaving[:, None, None] ** 2 * usual.state_cov
        for name, extra in self.states.items():
            cov[:, names.index(name), names.index(name)] += extra
        return replace(usual, obs_variance=noise, state_cov=cov)

    def pulled_back(self, by: Mapping[str, Array]) -> dict[str, Array]:
        """Derivatives by the usual variances, from `kalman.gradient`'s by each date's."""
        return {
            "obs_variance": self.factor**2 @ by["obs_variance"],
            "state_cov": np.tensordot(self.leaving**2, by["state_cov"], 1),
        }

    def columns(self) -> dict[str, Array]:
        """As data of the PyMC model."""
        return {
            "noise_variance_factor": self.factor**2,
            "shock_variance_factor": self.leaving**2,
            "extra_noise_variance": self.noise,
        } | {f"extra_{name}_variance": extra for name, extra in self.states.items()}

    def in_graph(self, usual: Equations, data: Data) -> Equations:
        """`applied`, for equations on tensors. `data` holds the `columns`."""
        noise = {
            name: data["noise_variance_factor"] * usual.noise_variance.get(name, 0)
            + data["extra_noise_variance"]
            for name in usual.observed
        }
        cov = {
            at: data["shock_variance_factor"] * entry
            for at, entry in usual.states.state_cov.items()
            if not (isinstance(entry, Real) and entry == 0)
        }
        # A term of data alone would hide the rest of the matrix's zeros from the compiler.
        zero = 0 * next(iter(cov.values()), 0)
        cov |= {(s, s): cov.get((s, s), zero) + data[f"extra_{s}_variance"] for s in self.states}
        return replace(usual, noise_variance=noise, states=replace(usual.states, state_cov=cov))
