"""Patterns that come round again: seasons, and a cycle of no fixed length."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from modelkit.arrays import Maths, Term
from modelkit.data.periods import periods_per_year
from modelkit.filters.system import Block
from modelkit.inference.distributions import Beta, LogNormal
from modelkit.inference.target import Priors, Values
from modelkit.structural.component import Component, Data, Scales


@dataclass(frozen=True)
class Season(Component):
    """Any `period` effects in a row sum to N(0, sigma_season), or to zero if not `moving`."""

    period: int
    moving: bool

    meanings = {"sigma_season": "Seasonal shock sd"}

    def priors(self, scales: Scales, flexibility: Mapping[str, float]) -> Priors:
        return {"sigma_season": scales.shock(0.3, flexibility["season"])} if self.moving else {}

    def block(self, q: Values, data: Data, xp: Maths) -> Block:
        states = ["season", *(f"season-{lag}" for lag in range(1, self.period - 1))]
        return Block(
            states,
            transition={("season", s): -1 for s in states}
            | {(old, new): 1 for new, old in pairwise(states)},
            state_cov={("season", "season"): q.get("sigma_season", 0) ** 2},
            initial_cov={(s, s): data["vague"] for s in states},
        )

    def loadings(self, x: pd.DataFrame, data: Data) -> dict[str, dict[str, Term]]:
        return {"season": {"season": 1}}

    def shown(self) -> dict[str, str]:
        return {"season": "season"}


@dataclass(frozen=True)
class Cycle(Component):
    """A point that turns by 2 pi / `cycle_length` each period, shrinks by `damping`, and is
    shocked. The series sees one of its coordinates. The prior centres on six years."""

    meanings = {
        "sigma_cycle": "Cycle shock sd",
        "cycle_length": "Cycle length in periods",
        "damping": "Persistence of the cycle",
    }

    def priors(self, scales: Scales, flexibility: Mapping[str, float]) -> Priors:
        year = periods_per_year(scales.y.index)
        return {
            "sigma_cycle": scales.shock(1, flexibility["cycle"]),
            "cycle_length": LogNormal(6 * year - 2, 0.4),  # beyond the shortest possible, 2
            "damping": Beta(4 * year, 2),
        }

    def derive(self, drawn: Values) -> Values:
        return {"cycle_length": 2 + drawn["cycle_length"]}

    def block(self, q: Values, data: Data, xp: Maths) -> Block:
        a, b = states = ["cycle", "cycle*"]
        angle = 2 * np.pi / q["cycle_length"]
        along, across = q["damping"] * xp.cos(angle), q["damping"] * xp.sin(angle)
        return Block(
            states,
            transition={(a, a): along, (a, b): across, (b, a): -across, (b, b): along},
            state_cov={(s, s): q["sigma_cycle"] ** 2 for s in states},
            stationary=dict.fromkeys(states, 1),
        )

    def loadings(self, x: pd.DataFrame, data: Data) -> dict[str, dict[str, Term]]:
        return {"cycle": {"cycle": 1}}

    def shown(self) -> dict[str, str]:
        return {"cycle": "cycle"}
