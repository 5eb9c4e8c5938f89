"""Posterior draws with their convergence diagnostics: R-hat, effective size and divergences."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from modelkit.arrays import Array, spread_out

CHAINS = 4
DEFAULT_DRAWS = 1000
DRAWS_RANGE = (250, 25_000)  # per chain
MAX_R_HAT = 1.01
MIN_ESS = 400
MAX_DIVERGENT = 0.005
MAX_UNSAMPLED = 0.01


@dataclass(frozen=True, eq=False)
class Posterior:
    """Equally weighted draws, none of them repeated, as CHAINS chains laid end to end."""

    points: Array  # (draws, parameters), unconstrained
    mode: Array  # (draws,): 0 for the heaviest mode, 1 for the next
    diverging: Array  # (draws,)
    chain: Array  # (draws,): the run of the sampler that each came from, numbered from 0
    energy: Array  # (draws,): the Hamiltonian, up to a constant
    ess_bulk: Array  # (parameters,), within modes
    r_hat: Array
    log_evidence: float  # the log marginal likelihood
    unsampled: float  # posterior mass for which the chains found too few draws
    attempts: int

    def to_arrays(self) -> dict[str, Array]:
        return {name: np.asarray(value) for name, value in vars(self).items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "Posterior":
        values: dict[str, Any] = {field.name: arrays[field.name][()] for field in fields(cls)}
        return cls(**values)

    def permuted(self, order: Array) -> "Posterior":
        ess_bulk, r_hat = self.ess_bulk[order], self.r_hat[order]
        return replace(self, points=self.points[:, order], ess_bulk=ess_bulk, r_hat=r_hat)

    def representative(self, most: int) -> Array:
        """Positions of up to `most` draws, with each mode in its exact proportion."""
        return np.argsort(self.mode, kind="stable")[spread_out(len(self.mode), most)]

    @property
    def mode_shares(self) -> Array:
        return np.bincount(self.mode) / len(self.mode)

    @property
    def disagreed(self) -> bool:
        return not self.r_hat.max() < MAX_R_HAT

    @property
    def mixed(self) -> bool:
        return not self.disagreed and bool(self.ess_bulk.min() > MIN_ESS)

    @property
    def diverged(self) -> bool:
        return bool(self.diverging.mean() > MAX_DIVERGENT)

    @property
    def converged(self) -> bool:
        return self.mixed and not self.diverged and bool(self.unsampled <= MAX_UNSAMPLED)

    @property
    def verdict(self) -> str:
        """Whether to trust the draws. If not: why, and what to try."""
        r_hat, ess = self.r_hat.max(), self.ess_bulk.min()
        if self.converged:
            return (
                f"The chains agree. R-hat is at most {r_hat:.3f}, every parameter has at least "
                f"{ess:,.0f} effective draws, and {self.diverging.sum():,} of "
                f"{len(self.diverging):,} draws diverged."
            )
        faults = {
            f"the chains disagree (R-hat {r_hat:.3f})": self.disagreed,
            f"a parameter has only {ess:,.0f} effective draws": not ess > MIN_ESS,
            f"{self.diverging.mean():.1%} of draws diverged": self.diverged,
            f"chains wouldn't stay in a mode that holds {self.unsampled:.0%} of the posterior": (
                self.unsampled > MAX_UNSAMPLED
            ),
        }
        reasons = " and ".join(text for text, present in faults.items() if present)
        return (
            f"The fit failed: after {self.attempts} attempts {reasons}. The data probably can't "
            "tell some of the parameters apart, so try a simpler model, tighter priors or a "
            "longer window."
        )
