"""The base class of structural components, and the data's scales that their priors use."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from modelkit.arrays import Array, Maths, Term
from modelkit.filters.system import Block
from modelkit.inference.distributions import HalfNormal, InverseGammaSd, Prior, Within
from modelkit.inference.target import Priors, Values
from modelkit.statespace.equations import Data


@dataclass(frozen=True)
class Scales:
    """The sizes in the data that priors are scaled by. `bsts` selects that R package's priors."""

    bsts: bool
    y: pd.Series
    x: pd.DataFrame
    change_sd: float  # the sd of a period's change, net of any season
    least: float = 0  # for both sds, should nothing be left of y without its unusual dates

    @classmethod
    def of(
        cls, y: pd.Series, x: pd.DataFrame, parts: Sequence["Component"], bsts: bool, least: float
    ) -> "Scales":
        changes = y.dropna().diff()
        patterns = np.hstack([part.patterns(len(y)) for part in parts])[y.notna()]
        if patterns.size:
            patterns = np.column_stack([np.ones(len(changes)), patterns])
            changes -= patterns @ np.linalg.lstsq(patterns[1:], changes.iloc[1:], rcond=1e-8)[0]
        return cls(bsts, y, x, max(float(np.fmax(changes.std(), 1e-4 * y.std())), least), least)

    @property
    def sd(self) -> float:
        return max(float(self.y.std()), self.least)

    @property
    def vague(self) -> float:
        """The prior sd of an unknown starting state: wide, so that the data determine it."""
        return self.sd * (1 if self.bsts else 5)

    @property
    def noise(self) -> Prior:
        """For the noise's sd."""
        return sd_prior(self.sd, 1.2 * self.sd) if self.bsts else HalfNormal(self.change_sd)

    def shock(self, share: float, flexibility: float) -> Prior:
        """The prior of a shock's sd: HalfNormal(share x change_sd x flexibility), or bsts's."""
        if self.bsts:
            return sd_prior(0.01 * self.sd * flexibility, self.sd)
        return HalfNormal(share * self.change_sd * flexibility)


def sd_prior(guess: float, limit: float) -> Prior:
    """bsts's SdPrior at a sample size of 0.01: nearly flat in log sd from guess / 10 to `limit`."""
    return Within.of(InverseGammaSd(0.005, 0.005 * guess**2), 0, limit)


@dataclass(frozen=True)
class Component(ABC):
    """One term of y[t] = trend[t] + season[t] + ... + noise[t], with states of its own:

        state[t+1] = intercept + transition state[t] + N(0, state_cov)      from `block`
        term[t]    = weights[t] . state[t]                                  from `loadings`

    Equal components share compiled code, so what only scales a prior is passed as `flexibility`.
    """

    meanings: ClassVar[Mapping[str, str]] = {}
    drawn_as: ClassVar[Mapping[str, str]] = {}  # for each parameter that `derive` changes

    def priors(self, scales: Scales, flexibility: Mapping[str, float]) -> Priors:
        return {}

    def constants(self, scales: Scales) -> dict[str, float]:
        return {}

    def columns(self, x: pd.DataFrame) -> dict[str, Array]:
        """The (T,) arrays that it needs from the predictors and events."""
        return {}

    def derive(self, drawn: Values, data: Data, xp: Maths) -> Values:
        """Its parameters that are functions of the sampled variables, `drawn`."""
        return {}

    def stated(self, scales: Scales, flexibility: Mapping[str, float]) -> Mapping[str, Prior]:
        """The intended priors of reparameterised parameters. They replace those in `priors`."""
        return {}

    def log_jacobian(self, drawn: Values, data: Data, xp: Maths) -> Term:
        """log |d stated parameters / d drawn|."""
        return 0

    @abstractmethod
    def block(self, q: Values, data: Data, xp: Maths) -> Block:
        """Its state equation at parameters `q`. `data["vague"]` is `Scales.vague` squared."""

    @abstractmethod
    def loadings(self, data: Data) -> dict[str, dict[str, Term]]:
        """Its entries of the design matrix, as {part of y: {state: weight}}."""

    @abstractmethod
    def unknown_starts(self) -> list[dict[str, float]]:
        """Its non-stationary starting values, each as weights on the states. A Bayesian fit gives
        them a wide prior, and maximum likelihood a flat (diffuse) one."""

    def reported_states(self) -> dict[str, str]:
        """{state: its column in `Fit.states`}. States that share a column are added up."""
        return {}

    def movers(self) -> dict[str, str]:
        """The state whose shock makes a "step" in the series, and a "turn", if it has them."""
        return {}

    def patterns(self, dates: int) -> Array:
        """(dates, k): for a season, regressors that span its fixed shapes."""
        return np.empty((dates, 0))
