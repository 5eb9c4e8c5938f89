"""An ARIMA component, for autocorrelation that the other components leave unexplained."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from modelkit.arrays import Maths, Term
from modelkit.filters.system import Block
from modelkit.inference.distributions import Normal, Within
from modelkit.inference.target import Priors, Values
from modelkit.statespace.equations import Data
from modelkit.structural.component import Component, Scales


@dataclass(frozen=True)
class Arima(Component):
    """ARIMA(p, d, q). After d differences, with e[t] ~ N(0, sigma_arima):

        u[t] = sum_i ar_i u[t-i] + e[t] + sum_j ma_j e[t-j]

    There are max(p, q + 1) ARMA states (Harvey 1989): the first is u[t], and state k holds the
    terms of u[t+k-1] that date from before t, or from e[t]. Another d states undo the differences.
    The priors are on partial autocorrelations, so every draw is stationary and invertible.
    """

    p: int
    d: int
    q: int

    meanings = {"sigma_arima": "ARIMA shock sd", "ar": "AR coefficient", "ma": "MA coefficient"}
    drawn_as = {"ar": "ar_partial_autocorrelation", "ma": "ma_partial_autocorrelation"}

    def priors(self, scales: Scales, flexibility: Mapping[str, float]) -> Priors:
        partial = Within.of(Normal(0, 0.7), -1, 1)
        orders = {name: [partial] * n for name, n in (("ar", self.p), ("ma", self.q)) if n}
        return {"sigma_arima": scales.shock(1, flexibility["arima"]), **orders}  # type: ignore[dict-item]

    def derive(self, drawn: Values, data: Data, xp: Maths) -> Values:
        signs = {name: sign for name, sign in (("ar", 1), ("ma", -1)) if name in drawn}
        return {name: [sign * c for c in coefficients(drawn[name])] for name, sign in signs.items()}

    @property
    def _sums(self) -> list[str]:
        return [f"sum{i}" for i in range(self.d)]

    def block(self, q: Values, data: Data, xp: Maths) -> Block:
        states, sums = [f"arma{i + 1}" for i in range(max(self.p, self.q + 1))], self._sums
        shocks = dict(zip(states, [1, *q.get("ma", [])], strict=False))
        transition: dict[tuple[str, str], Term] = dict.fromkeys(pairwise(states), 1)
        transition |= {(s, states[0]): ar for s, ar in zip(states, q.get("ar", []), strict=False)}
        transition |= {
            (s, other): 1 for i, s in enumerate(sums) for other in (*sums[i:], states[0])
        }
        return Block(
            states + sums,
            transition,
            state_cov={
                (s, t): a * b * q["sigma_arima"] ** 2
                for s, a in shocks.items()
                for t, b in shocks.items()
            },
            initial_cov={(s, s): data["vague"] for s in sums[1:]},  # the trend holds the level
            stationary=dict.fromkeys(states, 1),
        )

    def movers(self) -> dict[str, str]:
        return {"step": self._sums[0]} if self.d else {}

    def unknown_starts(self) -> list[dict[str, float]]:
        return [{state: 1} for state in self._sums[1:]]

    def loadings(self, data: Data) -> dict[str, dict[str, Term]]:
        return {"ARIMA": dict.fromkeys(["arma1", *self._sums], 1)}


def coefficients(partials: Sequence[Term]) -> list[Term]:
    """An autoregression's coefficients from its partial autocorrelations (Durbin and Levinson)."""
    found: list[Term] = []
    for partial in partials:
        found = [*(a - partial * b for a, b in zip(found, found[::-1], strict=True)), partial]
    return found
