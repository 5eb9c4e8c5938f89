"""A linear Gaussian model with its data: the one route from its equations to the Kalman filter."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from modelkit.arrays import NUMPY, Array, Maths, Term
from modelkit.data import Fingerprint, fingerprint
from modelkit.filters.system import System
from modelkit.inference.target import Priors, Target, Values, flatten, unflatten
from modelkit.statespace.equations import Data, Equations
from modelkit.statespace.shocks import ShockSizes, noise_by_date

MAX_MOMENTS = 20_000_000  # dates x states^2


@dataclass(frozen=True)
class Draw:
    """The model at one value of its parameters: y - `mean` follows `system`."""

    system: System
    mean: Array  # (p,) or (T, p)


@dataclass(frozen=True, eq=False)
class Problem(ABC):
    """A model supplies `priors` and `equations`, and overrides whatever else it needs.

    model   its settings
    y       the observations, with NaN at gaps: a Series, or a DataFrame of several
    x       any regressors, on the same dates. One may be missing only where y is.
    """

    model: Any
    y: Any
    x: pd.DataFrame

    @property
    @abstractmethod
    def priors(self) -> Priors: ...

    @abstractmethod
    def equations(self, q: Values, data: Data, xp: Maths) -> Equations:
        """At the parameters `q`. `data` holds the `columns` and the `constants`."""

    def derive(self, drawn: Values, data: Data, xp: Maths) -> Values:
        """The parameters, as functions of the sampled variables that `priors` names."""
        return drawn

    def columns(self, x: pd.DataFrame) -> dict[str, Array]:
        """What the equations read at each date of `x`, which may run into the future."""
        return {name: x[name].to_numpy(dtype=float) for name in x}

    @property
    def constants(self) -> Mapping[str, float]:
        """Single numbers worked out from the data."""
        return {}

    @property
    def meanings(self) -> Mapping[str, str]:
        """Each parameter's name in words."""
        return {name: name for name in self.priors}

    @property
    def options(self) -> Mapping[str, Any]:
        """Any other fields of the `Target`, such as `dimensions` or `search`."""
        return {}

    @property
    def in_logs(self) -> bool:
        return False

    @property
    def shock_sizes(self) -> ShockSizes | None:
        """How the shocks' sizes at each date differ from those in `equations`, if they do."""
        return None

    def shock_sizes_ahead(
        self, dates: int, paths: int, rng: np.random.Generator
    ) -> ShockSizes | None:
        """Draws of the same, (dates, paths), from the last date of the data on."""
        return None

    def sized(self, usual: System) -> System:
        return self.shock_sizes.applied(usual, self.states) if self.shock_sizes else usual

    @cached_property
    def modelled(self) -> Any:
        """y, or log y for a model in logs."""
        return np.log(self.y) if self.in_logs else self.y

    @cached_property
    def fingerprint(self) -> Fingerprint:
        if isinstance(self.y, pd.Series):
            return fingerprint(self.y, self.x)
        return fingerprint(self.y.iloc[:, 0], self.y.join(self.x))

    @cached_property
    def observations(self) -> Array:
        """(T, p): `modelled` as an array."""
        return self.modelled.to_numpy(dtype=float).reshape(len(self.y), -1)

    @property
    def log_jacobians(self) -> Array:
        """(T,): added to a date's log density of `modelled`, it gives that of y."""
        return -np.nansum(self.observations, axis=1) * self.in_logs

    def in_units(self, modelled: Array) -> Array:
        return np.exp(modelled) if self.in_logs else modelled

    def data_for(self, x: pd.DataFrame) -> dict[str, Term]:
        """The `data` of the equations in NumPy."""
        return {**{k: column[:, None] for k, column in self.columns(x).items()}, **self.constants}

    @cached_property
    def data(self) -> dict[str, Term]:
        return self.data_for(self.x)

    @cached_property
    def layout(self) -> Equations:
        """The equations at the priors' medians. Use them for names and shapes only."""
        medians = (prior.quantile(np.array([0.5])) for prior in flatten(self.priors))
        q = self.derive(unflatten(medians, self.priors), self.constants, NUMPY)
        return self.equations(q, self.data, NUMPY)

    @property
    def states(self) -> list[str]:
        return self.layout.states.states

    def in_batches(self, q: Values) -> Iterator[tuple[Equations, Iterator[Draw]]]:
        """The model at each draw in `q`, a few at a time so that memory stays bounded."""
        table, size = np.array(flatten(q)), len(self.y) * len(self.states) ** 2
        most = max(MAX_MOMENTS // 5 // size, 1)
        for some in np.split(table, range(most, table.shape[1], most), axis=1):
            equations = self.equations(unflatten(some, q), self.data, NUMPY)
            draws = draws_of(equations.arrays(), equations.directions, some.shape[1])
            yield equations, (replace(draw, system=self.sized(draw.system)) for draw in draws)

    def at(self, q: Values) -> Iterator[Draw]:
        return (draw for _, draws in self.in_batches(q) for draw in draws)

    @cached_property
    def target(self) -> Target:
        series = self.columns(self.x) | {"y": self.observations}
        series |= self.shock_sizes.columns(self.states) if self.shock_sizes else {}
        options: dict[str, Any] = {"structure": None, **self.options}
        return Target(
            priors=self.priors,
            series={name: np.nan_to_num(values) for name, values in series.items()}
            | {"seen": np.isfinite(self.observations).astype(float)},
            constants=self.constants,
            derive=self._parameters,
            log_likelihood=self._graph,
            **options,
        )

    def _parameters(self, drawn: Values, data: Data) -> Values:
        return self.derive(drawn, data, maths_for(drawn))

    def _graph(self, q: Values, data: Data) -> Term:
        import pytensor.tensor as pt
        from pytensor.graph import ancestors

        from modelkit.filters.kalman_op import KalmanLikelihood

        equations = self.equations(q, data, pt)
        tensors = {name: matrix.tensor() for name, matrix in equations.matrices.items()}
        if self.shock_sizes:
            tensors["obs_variance"] = noise_by_date(tensors["obs_variance"], data)
        design = tensors["design"]
        by_design = not set(flatten(q)).isdisjoint(ancestors([design]))
        return KalmanLikelihood(len(equations.states.states), by_design)(
            data["y"] - tensors["mean"],
            data["seen"],
            design if design.ndim == 3 else design[None],
            tensors["obs_variance"],
            tensors["transition"],
            tensors["intercept"],
            tensors["state_cov"],
            tensors["initial_mean"],
            tensors["initial_cov"],
            tensors["stationary"],
            equations.matrices["transition"].free,
            free_Q=equations.matrices["state_cov"].free,
            directions=equations.directions,
            S=data["state_sizes"] if self.shock_sizes else None,
        )[0]


def draws_of(arrays: Mapping[str, Array], directions: Array, count: int) -> list[Draw]:
    """The first `count` draws in `Equations.arrays`."""
    each = ({name: array[i % len(array)] for name, array in arrays.items()} for i in range(count))
    return [
        Draw(mean=fields.pop("mean"), system=System(**fields, diffuse=directions))
        for fields in each
    ]


def maths_for(values: Values) -> Maths:
    if isinstance(flatten(values)[0], np.ndarray):
        return NUMPY
    import pytensor.tensor as pt

    return pt
