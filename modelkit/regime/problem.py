"""A model with its data: checked, aligned by date, and ready for the equations."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from modelkit.arrays import NUMPY, Array, Maths, Term
from modelkit.data import Fingerprint, fingerprint
from modelkit.data.frames import as_frame
from modelkit.data.series import require_variation, to_fit
from modelkit.data.trading_days import period_before, without_holidays
from modelkit.errors import InputError
from modelkit.filters.steps import Matrix, Vector
from modelkit.inference.target import Target, Values, flatten
from modelkit.regime.model import Data, Model
from modelkit.regime.version import FAMILY


@dataclass(frozen=True, eq=False)
class Problem:
    """`y` runs from its first value, and `x` from one period before that.

    A date is *scored* if its value and everything its equation needs are there, and it is among
    `only` when that is given. Other dates add nothing to the likelihood, but the chain still
    moves through them, and their values still serve as lags. Holidays aren't dates at all.
    """

    model: Model
    y: pd.Series
    x: pd.DataFrame
    only: pd.PeriodIndex | None = None

    @classmethod
    def of(cls, y: Any, model: Model, x: Any = None) -> "Problem":
        if not isinstance(model, Model):
            raise InputError("The model must be regime.Momentum(), BusinessCycle() or Switching().")
        y = without_holidays(to_fit(y))
        dates = y.index.insert(0, period_before(y.index))
        return cls(model.suited_to(y), y, as_frame(x, model.needs, dates))

    def checked(self) -> "Problem":
        """This problem, if there is enough in it to estimate from."""
        require_variation(self.y[self.scored])
        if (self.columns[self.scored].drop(columns="first", errors="ignore").nunique() < 2).any():
            raise InputError("A predictor or lag is constant over these dates: leave it out.")
        return self

    @cached_property
    def columns(self) -> pd.DataFrame:
        return pd.DataFrame(self.model.columns(self.y, self.x)).reindex(self.y.index)

    @cached_property
    def scored(self) -> Array:
        usable = self.y.notna().to_numpy() & self.columns.notna().all(axis=1).to_numpy()
        return usable if self.only is None else usable & self.y.index.isin(self.only)

    @cached_property
    def fingerprint(self) -> Fingerprint:
        digest, public = fingerprint(self.y, self.x)
        return Fingerprint(digest + np.packbits(self.scored).tobytes().hex(), public)

    @cached_property
    def constants(self) -> dict[str, float]:
        return self.model.constants(self.y, self.columns)

    @cached_property
    def series(self) -> dict[str, Array]:
        """Finite vectors for the equations. What fills a gap is masked out by `scored`, but for
        the drivers before the first scored date: they hold still, so the start is stationary."""
        table = self.columns.assign(y=self.y, scored=self.scored.astype(float))
        table.iloc[: self.scored.argmax(), : self.columns.shape[1]] = np.nan
        filled = table.bfill().ffill().fillna(0)
        return {str(name): column.to_numpy(dtype=float) for name, column in filled.items()}

    @cached_property
    def target(self) -> Target:
        priors = self.model.priors(self.y, self.columns)
        dimensions = self.model.dimensions(self.model.regime_labels)
        return Target(
            structure=FAMILY.structure(self.model, self.model.structure),
            priors=priors,
            series=self.series,
            constants=self.constants,
            derive=self.model.derive,
            log_likelihood=self._graph,
            dimensions={k: v for k, v in dimensions.items() if isinstance(priors.get(k), list)},
            drawn_as=self.model.drawn_as,
            relabellings=self.model.relabellings(),
            symmetric=self.model.symmetric,
        )

    def _graph(self, q: Values, data: Data) -> Term:
        import pytensor.tensor as pt

        from modelkit.filters import scan

        return scan.log_likelihood(*self._chain(q, data, pt))

    def _chain(self, q: Values, data: Data, xp: Maths) -> tuple[Vector, Matrix, Vector]:
        """The hidden Markov model: log-likelihoods, transitions and start."""
        log_likelihoods = [
            data["scored"] * emission.log_density(data["y"], xp)
            for emission in self.model.emissions(q, data)
        ]
        first = {**data, **{name: data[name][0] for name in self.series}}
        start = self.model.initial(q, self.model.transition(q, first, xp))
        return log_likelihoods, self.model.transition(q, data, xp), start

    @property
    def data(self) -> Data:
        """The series as columns, to broadcast against parameters that have an axis of draws."""
        return {name: values[:, None] for name, values in self.series.items()} | self.constants

    def arrays(self, q: Values) -> tuple[Array, Array, Array]:
        """The arguments of `filters.hmm`, for parameters that are each an array of draws."""
        log_likelihoods, transition, initial = self._chain(q, self.data, NUMPY)
        dates, draws = log_likelihoods[0].shape
        start = np.stack([np.broadcast_to(share, draws) for share in initial])
        return np.stack(log_likelihoods, axis=1), stack_transition(transition, dates, draws), start

    def typical_transition(self, q: Values) -> Array:
        """(K, K, draws), with any drivers at their means."""
        means = {name: column.mean() for name, column in self.columns.items()}
        transition = self.model.transition(q, means | self.constants, NUMPY)
        return stack_transition(transition, 1, len(flatten(q)[0]))[0]

    def by_regime(self, by_state: Array) -> Array:
        """Add up the states, on axis 1, that make each regime."""
        regime = np.array(self.model.regime_of_state)
        return np.stack([by_state[:, regime == k].sum(axis=1) for k in np.unique(regime)], axis=1)


def stack_transition(transition: Matrix, dates: int, draws: int) -> Array:
    """(dates, K, K, draws), without copying a matrix that is the same at every date."""
    entries = np.broadcast_arrays(np.empty((1, draws)), *(p for row in transition for p in row))[1:]
    shape = (len(transition), len(transition), draws)
    return np.broadcast_to(np.stack(entries, axis=1).reshape(-1, *shape), (dates, *shape))
