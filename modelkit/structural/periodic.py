"""The seasonal component and the stochastic cycle (Harvey 1989)."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.linalg import null_space

from modelkit.arrays import Array, Maths, Term
from modelkit.data.periods import periods_per_year
from modelkit.data.seasons import fill_seasons, interpolation_sd
from modelkit.filters.system import Block
from modelkit.inference.distributions import Beta, LogNormal
from modelkit.inference.target import Priors, Values
from modelkit.statespace.equations import Data
from modelkit.structural.component import Component, Scales


@dataclass(frozen=True)
class Season(Component):
    """Dummy seasonal effects, whose shock is zero unless they are `moving`:

        season[t+1] = -(season[t] + ... + season[t - period + 2]) + N(0, sigma_season)

    The states are those `period` - 1 effects. The seasons in `unseen` have no data, so they start
    on the line between their neighbours.
    """

    period: int
    moving: bool
    unseen: tuple[int, ...] = ()

    meanings = {"sigma_season": "Seasonal shock sd"}

    def priors(self, scales: Scales, flexibility: Mapping[str, float]) -> Priors:
        return {"sigma_season": scales.shock(0.3, flexibility["season"])} if self.moving else {}

    def constants(self, scales: Scales) -> dict[str, float]:
        return {"unseen_variance": interpolation_sd(scales.y) ** 2} if self.unseen else {}

    @property
    def _states(self) -> list[str]:
        return ["season", *(f"season-{lag}" for lag in range(1, self.period - 1))]

    @cached_property
    def _departures(self) -> Array:
        """(unseen, states): how far each unseen season starts from the line between its
        neighbours, as weights on the first date's states."""
        size = self.period - 1
        effects = np.zeros((size, self.period))
        effects[range(size), -np.arange(size)] = 1
        effects[:, 1] = -1  # the one season that isn't a state, since the effects sum to zero
        return (effects - fill_seasons(effects, self.unseen))[:, list(self.unseen)].T

    def _start_cov(self, data: Data) -> dict[tuple[str, str], Term]:
        """The first state's covariance: wide, except that each departure has `unseen_variance`."""
        inverse = np.linalg.pinv(self._departures)
        shapes = {
            "vague": np.eye(self.period - 1) - inverse @ self._departures,
            "unseen_variance": inverse @ inverse.T,
        }
        cov: dict[tuple[str, str], Term] = {}
        for variance, shape in shapes.items():
            for i, j in np.argwhere(np.abs(shape) > 1e-12):
                pair = self._states[i], self._states[j]
                cov[pair] = cov.get(pair, 0) + float(shape[i, j]) * data[variance]
        return cov

    def unknown_starts(self) -> list[dict[str, float]]:
        free = null_space(self._departures) if self.unseen else np.eye(self.period - 1)
        return [dict(zip(self._states, weights, strict=True)) for weights in free.T]

    def block(self, q: Values, data: Data, xp: Maths) -> Block:
        states = self._states
        return Block(
            states,
            transition={("season", s): -1 for s in states}
            | {(old, new): 1 for new, old in pairwise(states)},
            state_cov={("season", "season"): q.get("sigma_season", 0) ** 2},
            initial_cov=self._start_cov(data),
        )

    def loadings(self, data: Data) -> dict[str, dict[str, Term]]:
        return {"season": {"season": 1}}

    def reported_states(self) -> dict[str, str]:
        return {"season": "season"}

    def patterns(self, dates: int) -> Array:
        return np.eye(self.period)[np.arange(dates) % self.period]


@dataclass(frozen=True)
class Cycle(Component):
    """A damped rotation by the angle w = 2 pi / cycle_length. Only `cycle` enters y.

    cycle[t+1]  = damping ( cos(w) cycle[t] + sin(w) cycle*[t]) + N(0, sigma_cycle)
    cycle*[t+1] = damping (-sin(w) cycle[t] + cos(w) cycle*[t]) + N(0, sigma_cycle)
    """

    meanings = {
        "sigma_cycle": "Cycle shock sd",
        "cycle_length": "Cycle length in periods",
        "damping": "Persistence of the cycle",
    }
    drawn_as = {"cycle_length": "cycle_length_above_2"}

    def priors(self, scales: Scales, flexibility: Mapping[str, float]) -> Priors:
        year = periods_per_year(scales.y.index)
        return {
            "sigma_cycle": scales.shock(1, flexibility["cycle"]),
            "cycle_length": LogNormal(6 * year - 2, 0.4),  # 2 is added: a median of six years
            "damping": Beta(4 * year, 2),
        }

    def derive(self, drawn: Values, data: Data, xp: Maths) -> Values:
        return {"cycle_length": 2 + drawn["cycle_length"]}

    def block(self, q: Values, data: Data, xp: Maths) -> Block:
        a, b = states = ["cycle", "cycle*"]
        angle = 2 * np.pi / q["cycle_length"]
        cos, sin = q["damping"] * xp.cos(angle), q["damping"] * xp.sin(angle)
        return Block(
            states,
            transition={(a, a): cos, (a, b): sin, (b, a): -sin, (b, b): cos},
            state_cov={(s, s): q["sigma_cycle"] ** 2 for s in states},
            stationary=dict.fromkeys(states, 1),
        )

    def loadings(self, data: Data) -> dict[str, dict[str, Term]]:
        return {"cycle": {"cycle": 1}}

    def unknown_starts(self) -> list[dict[str, float]]:
        return []

    def reported_states(self) -> dict[str, str]:
        return {"cycle": "cycle"}
