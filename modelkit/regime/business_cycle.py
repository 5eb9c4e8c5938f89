"""Recession probabilities from a growth series alone."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from modelkit.arrays import Maths
from modelkit.data.about import is_change
from modelkit.data.bundled import likeness
from modelkit.data.periods import periods_per_year
from modelkit.data.series import roughness
from modelkit.errors import InputError, number
from modelkit.filters.markov import independent
from modelkit.filters.steps import Matrix
from modelkit.inference.distributions import Beta, Gamma, PositiveNormal
from modelkit.inference.target import Dimensions, Priors, Values
from modelkit.regime.emissions import Emission, StudentT
from modelkit.regime.model import Data, Model, floored, robust_sd, two_states


@dataclass(frozen=True)
class BusinessCycle(Model):
    """Two independent chains: recession or expansion, and calm or volatile.

        y[t] = growth[phase, volatility] + sigma[volatility] e[t]

    Growth centres below zero in a recession and above zero in an expansion. The second chain takes
    up changes such as the Great Moderation, which the first would otherwise be spent on.

    The errors have a Student-t tail on each side, and the heavier one points away from the other
    phase. With equal tails, the deeper a fall, the *less* it would say about the phase, since
    either phase could call it an outlier.

    Beta(sticky, leave) is the prior on a recession going on for another quarter, whatever the
    data's frequency. Expansions are expected to last `expansion_ratio` times as long.

    A `countercyclical` series, such as unemployment, rises in a recession, so all the signs above
    are reversed. Left as None, that is known for the bundled series and False for any other.
    """

    expansion_ratio: float = 5
    countercyclical: bool | None = None
    regime_labels = ("recession", "expansion")
    drawn_as = {
        "recession": "recession_size",
        "expansion": "expansion_size",
        "sigma": "sigma_parts",
        "nu": "nu_steps",
    }
    meanings = {
        "recession": "Growth in a recession",
        "expansion": "Growth in an expansion",
        "sigma": "Shock scale",
        "nu": "Degrees of freedom",
        "p": "Chance of staying",
        "p_volatility": "Chance of staying",
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set(expansion_ratio=number("expansion_ratio", self.expansion_ratio, 1, 50))
        if self.countercyclical not in (None, True, False):
            raise InputError("countercyclical must be True, False or None.")

    def suited_to(self, y: pd.Series) -> Self:
        if self.countercyclical is not None:
            return self
        known = likeness(y)
        rises = known is not None and known.source.countercyclical == (known.sign > 0)
        return replace(self, countercyclical=rises)

    def why_unsuitable(self, y: pd.Series) -> str:
        """Refuses a level, known by staying far from zero or by being positive and smooth."""
        known = likeness(y)
        level = known and known.units == "lin" and known.source.usual_units != "lin"
        far_from_zero = y.min() > 2 * robust_sd(y) or (y.min() > 0 and roughness(y) < 0.5)
        if level or (far_from_zero and not is_change(y)) or (self._sign * y).max() < 0:
            return "The series looks like a level, and this model looks for recessions in changes"
        return super().why_unsuitable(y)

    def in_words(self, regime: str) -> str:
        moves = {"recession": "shrinking or stalling", "expansion": "growing"}
        if self.countercyclical:
            moves = {"recession": "rising", "expansion": "steady or falling"}
        return f"the series {moves[regime]}"

    @property
    def _sign(self) -> int:
        """Of the series' growth in an expansion."""
        return -1 if self.countercyclical else 1

    @property
    def structure(self) -> Hashable:
        return self._sign

    @property
    def title(self) -> str:
        return "Business cycle"

    @property
    def regime_of_state(self) -> Sequence[int]:
        return (0, 0, 1, 1)

    def priors(self, y: pd.Series, columns: pd.DataFrame) -> Priors:
        scale = robust_sd(y)
        recession_quarters = (self.sticky + self.leave) / self.leave

        def lasting(quarters: float, leave: float) -> Beta:
            """The prior whose mean chance of staying gives spells of this length."""
            periods = quarters * periods_per_year(y.index) / 4
            return Beta(max(leave * (periods - 1), 0.5), leave)

        return {
            "recession": PositiveNormal(0.5 * scale, 0.7 * scale),  # its size
            "expansion": [PositiveNormal(max(self._sign * float(y.median()), 0), 0.7 * scale)] * 2,
            "sigma": [PositiveNormal(0, 1.4 * scale), Gamma(2.8, 2.8)],  # calm; volatile/calm - 1
            "nu": [Gamma(2, 0.5), Gamma(2, 0.1)],  # outward - 2; inward - outward
            "p": [
                lasting(recession_quarters, self.leave),
                lasting(recession_quarters * self.expansion_ratio, self.leave),
            ],
            "p_volatility": [lasting(34, 1.5)] * 2,
        }

    def derive(self, drawn: Values, data: Data) -> Values:
        calm, outward = floored(drawn["sigma"][0], data), 2 + drawn["nu"][0]
        return drawn | {
            "recession": -self._sign * drawn["recession"],
            "expansion": [self._sign * size for size in drawn["expansion"]],
            "sigma": [calm, calm * (1 + drawn["sigma"][1])],
            "nu": [outward, outward + drawn["nu"][1]],
        }

    def emissions(self, q: Values, data: Data) -> list[Emission]:
        outward, inward = q["nu"]
        falling, rising = StudentT(outward, inward), StudentT(inward, outward)
        bust, boom = (rising, falling) if self.countercyclical else (falling, rising)
        return [
            *(Emission(q["recession"], sigma, bust) for sigma in q["sigma"]),
            *(Emission(q["expansion"][v], sigma, boom) for v, sigma in enumerate(q["sigma"])),
        ]

    def transition(self, q: Values, data: Data, xp: Maths) -> Matrix:
        return independent(two_states(q["p"]), two_states(q["p_volatility"]))

    def dimensions(self, regimes: Sequence[str]) -> Dimensions:
        by_volatility = ("expansion", "sigma", "p_volatility")
        return dict.fromkeys(by_volatility, ("volatility", ("calm", "volatile"))) | {
            "nu": ("tail", ("outward tail", "inward tail")),
            "p": ("regime", regimes),
        }
