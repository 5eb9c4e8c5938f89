"""A regression whose coefficients and noise switch between regimes."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import permutations
from typing import Self

import numpy as np
import pandas as pd

from modelkit.arrays import Maths, Term
from modelkit.errors import InputError, choice, names, number, whole
from modelkit.filters.steps import Matrix, normalise, total
from modelkit.inference.distributions import Beta, Gamma, LogNormal, Normal, Prior
from modelkit.inference.target import Dimensions, Priors, Values
from modelkit.regime.emissions import Emission, Gaussian, StudentT
from modelkit.regime.model import Data, Model, floored, sd_floor
from modelkit.regime.naming import order_and_name
from modelkit.regime.wild import wild_values

PARTS = ("intercept", "lags", "predictors", "sd")
MAX_COLUMNS = 6


@dataclass(frozen=True)
class Switching(Model):
    """In regime k,

        y[t] = intercept[k] + sum_i ar_i[k] y[t-i] + sum_j beta_j[k] x_j[t] + sigma[k] e[t]
        logit P(stay in k at t) = logit p[k] + sum_j gamma_j[k] (z_j[t-1] - mean of z_j)

    `predictors` (x) and `drivers` (z, after Filardo 1994) name columns of the frame passed to
    `fit`. The parts listed in `switching` differ by regime and the rest are shared. On leaving a
    regime, `exits` says where the chain goes. It starts from its stationary distribution.

    The priors are centred on `location` and spread by `scale`, which are the mean and sd of y
    unless given.

    `errors` are "gaussian" or "student". By default they are Student-t only if y has wild values,
    which would otherwise take a regime for themselves.
    """

    regimes: int = 2
    lags: int = 0
    predictors: tuple[str, ...] = ()
    drivers: tuple[str, ...] = ()
    switching: tuple[str, ...] = ("intercept", "sd")
    errors: str | None = None
    location: float | None = None
    scale: float | None = None

    symmetric = True
    drawn_as = {
        "intercept": "mean",
        "sigma": "sigma_before_floor",
        "nu": "nu_above_2",
        "exits": "exit_weights",
    }
    meanings = {
        "intercept": "Intercept",
        "sigma": "Shock sd",
        "nu": "Degrees of freedom",
        "p": "Chance of staying",
        "exits": "Share of exits",
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        asked = [choice("switching", part, PARTS) for part in names("switching", self.switching, 4)]
        self._set(
            regimes=whole("regimes", self.regimes, 1, 4),
            lags=whole("lags", self.lags, 0, 4),
            predictors=names("predictors", self.predictors, MAX_COLUMNS),
            drivers=names("drivers", self.drivers, MAX_COLUMNS),
        )
        if self.errors is not None:
            choice("errors", self.errors, ("gaussian", "student"))
        if self.location is not None:
            self._set(location=number("location", self.location, -1e30, 1e30))
        if self.scale is not None:
            self._set(scale=number("scale", self.scale, 1e-30, 1e30))
        absent = {"lags": not self.lags, "predictors": not self.predictors}
        self._set(switching=tuple(p for p in PARTS if p in asked and not absent.get(p)))
        if self.regimes == 1:
            self._set(switching=(), drivers=())
        elif not self.switching:
            raise InputError("Nothing in this model switches: let the intercept or the sd switch.")

    @property
    def title(self) -> str:
        return "One regime" if self.regimes == 1 else f"{self.regimes} regimes"

    @property
    def structure(self) -> Hashable:
        sizes = (self.regimes, self.lags, len(self.predictors), len(self.drivers))
        return sizes, self.switching, self.errors

    @property
    def regime_of_state(self) -> Sequence[int]:
        return range(self.regimes)

    @property
    def needs(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.predictors + self.drivers))

    def suited_to(self, y: pd.Series) -> Self:
        """Heavy tails aren't enough alone: priors as wide as a wild value makes the sd would still
        welcome a regime for it. So they take their location and scale from the other values."""
        if self.errors == "gaussian" or not (wild := wild_values(y)).any():
            return replace(self, errors=self.errors or "gaussian")
        location = float(y[~wild].mean()) if self.location is None else self.location
        scale = self.scale or float(y[~wild].std())
        return replace(self, errors="student", location=location, scale=scale)

    @property
    def _slopes(self) -> dict[str, str]:
        """Each coefficient, and the column that it multiplies."""
        lags = {f"ar{i + 1}": f"lag{i + 1}" for i in range(self.lags)}
        return lags | {f"beta{j + 1}": f"x{j + 1}" for j in range(len(self.predictors))}

    @property
    def _gammas(self) -> dict[str, str]:
        return {f"gamma{j + 1}": f"z{j + 1}" for j in range(len(self.drivers))}

    @property
    def _moves(self) -> list[tuple[int, int]]:
        """The (from, to) of each entry of `exits`."""
        return list(permutations(range(self.regimes), 2))

    def columns(self, y: pd.Series, x: pd.DataFrame) -> dict[str, pd.Series]:
        columns = {f"lag{i}": y.shift(i) for i in range(1, self.lags + 1)}
        columns |= {f"x{j + 1}": x[name] for j, name in enumerate(self.predictors)}
        # The chain moves even at a gap, so there a driver keeps its last known value.
        return columns | {f"z{j + 1}": x[z].ffill().shift(1) for j, z in enumerate(self.drivers)}

    def constants(self, y: pd.Series, columns: pd.DataFrame) -> dict[str, float]:
        means = {f"mean_{name}": float(column.mean()) for name, column in columns.items()}
        if self.location is not None:
            means |= {f"mean_lag{i + 1}": self.location for i in range(self.lags)}
        return means | {"sd_floor": sd_floor(y)}

    def priors(self, y: pd.Series, columns: pd.DataFrame) -> Priors:
        location = float(y.mean()) if self.location is None else self.location
        scale = self.scale or float(y.std())

        def each(part: str, prior: Prior) -> Prior | list[Prior]:
            return [prior] * self.regimes if part in self.switching else prior

        priors = {"intercept": each("intercept", Normal(location, 1.5 * scale))}
        for i in range(1, self.lags + 1):
            priors[f"ar{i}"] = each("lags", Normal(0, 0.6 / i**0.5))
        for j in range(1, len(self.predictors) + 1):
            sd = scale / float(columns[f"x{j}"].std())
            priors[f"beta{j}"] = each("predictors", Normal(0, sd))
        priors["sigma"] = each("sd", LogNormal(0.6 * scale, 1))
        if self.errors == "student":
            priors["nu"] = Gamma(2, 0.1)  # of nu - 2
        if self.regimes > 1:
            priors["p"] = [Beta(self.sticky, self.leave)] * self.regimes
        if self.regimes > 2:
            priors["exits"] = [Gamma(2, 2)] * len(self._moves)  # each row is then Dirichlet(2)
        for gamma, driver in self._gammas.items():
            priors[gamma] = [Normal(0, 1 / float(columns[driver].std()))] * self.regimes
        return priors

    def derive(self, drawn: Values, data: Data) -> Values:
        """The intercept's prior is on the regime's mean when the regressors are at theirs. A shared
        intercept takes the average over regimes."""
        shifts = [
            sum(_in_regime(drawn[b], k) * data[f"mean_{x}"] for b, x in self._slopes.items())
            for k in range(self.regimes)
        ]
        q = dict(drawn)
        if "intercept" in self.switching:
            q["intercept"] = [a - shift for a, shift in zip(q["intercept"], shifts, strict=True)]
        else:
            q["intercept"] = q["intercept"] - total(shifts) / self.regimes
        if "sd" in self.switching:
            q["sigma"] = [floored(sd, data) for sd in q["sigma"]]
        else:
            q["sigma"] = floored(q["sigma"], data)
        if "nu" in q:
            q["nu"] = 2 + q["nu"]
        if "exits" in q:
            width = self.regimes - 1
            rows = (q["exits"][k * width : (k + 1) * width] for k in range(self.regimes))
            q["exits"] = [share for row in rows for share in normalise(row)]
        return q

    def emissions(self, q: Values, data: Data) -> list[Emission]:
        errors = StudentT(q["nu"], q["nu"]) if self.errors == "student" else Gaussian()
        return [
            Emission(
                _in_regime(q["intercept"], k)
                + sum(_in_regime(q[b], k) * data[x] for b, x in self._slopes.items()),
                _in_regime(q["sigma"], k),
                errors,
            )
            for k in range(self.regimes)
        ]

    def transition(self, q: Values, data: Data, xp: Maths) -> Matrix:
        if self.regimes == 1:
            return [[1.0]]
        exits = dict(zip(self._moves, q.get("exits", (1, 1)), strict=True))
        rows = []
        for k, p in enumerate(q["p"]):
            stay, leave = p, 1 - p
            if self.drivers:
                logit = xp.log(stay / leave) + total(
                    q[g][k] * (data[z] - data[f"mean_{z}"]) for g, z in self._gammas.items()
                )
                stay, leave = xp.sigmoid(logit), xp.sigmoid(-logit)
            rows.append([stay if j == k else leave * exits[k, j] for j in range(self.regimes)])
        return rows

    def _reordered(self, order: Sequence[int], q: Values) -> Values:
        """`q` with the regime that was `order[k]` now called k."""
        exits = [self._moves.index((order[i], order[j])) for i, j in self._moves]
        return q | {
            name: [value[k] for k in (exits if name == "exits" else order)]
            for name, value in q.items()
            if isinstance(value, list)
        }

    def relabellings(self) -> tuple[Callable[[Values], Values], ...]:
        _, *orders = permutations(range(self.regimes))
        return tuple(partial(self._reordered, order) for order in orders)

    def name_regimes(
        self, q: Values, data: Data
    ) -> tuple[Callable[[Values], Values], Sequence[str]]:
        if self.regimes == 1:
            return dict, ("only regime",)
        traits: dict[str, Sequence[Term]] = {}
        if "intercept" in self.switching:
            at_means = {x: data[f"mean_{x}"] for x in self._slopes.values()}
            traits["mean"] = [emission.centre for emission in self.emissions(q, at_means)]
        if "sd" in self.switching:
            traits["sd"] = list(np.log(q["sigma"]))
        traits |= {name: q[name] for name in self._slopes if isinstance(q[name], list)}
        order, regimes = order_and_name(traits)
        return partial(self._reordered, order), regimes

    def dimensions(self, regimes: Sequence[str]) -> Dimensions:
        by_regime = ("intercept", "sigma", "p", *self._slopes, *self._gammas)
        moves = [f"{regimes[i]} to {regimes[j]}" for i, j in self._moves]
        return dict.fromkeys(by_regime, ("regime", regimes)) | {"exits": ("move", moves)}

    def describe(self, titles: Mapping[str, str]) -> Mapping[str, str]:
        predictors, drivers = ([titles[x] for x in xs] for xs in (self.predictors, self.drivers))
        return {
            **self.meanings,
            **{f"ar{i + 1}": f"Coefficient on lag {i + 1}" for i in range(self.lags)},
            **{f"beta{j + 1}": f"Coefficient on {x}" for j, x in enumerate(predictors)},
            **{f"gamma{j + 1}": f"Log-odds of staying per {z}" for j, z in enumerate(drivers)},
            **({"sigma": "Shock scale"} if self.errors == "student" else {}),
        }


def _in_regime(parameter: Term, regime: int) -> Term:
    return parameter[regime] if isinstance(parameter, list) else parameter
