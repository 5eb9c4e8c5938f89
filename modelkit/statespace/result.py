"""A fitted linear Gaussian model."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from modelkit.arrays import DEFAULT_PROB, KINDS, Array
from modelkit.data.frames import future_frame
from modelkit.errors import choice, random_seed, whole
from modelkit.inference.cache import Entry
from modelkit.inference.fitted import MAX_HORIZON, BayesianFit, Forecast, scalar_labels
from modelkit.inference.target import Values
from modelkit.statespace.forecast import BAND, forecast_table, simulate_forecast
from modelkit.statespace.problem import Problem


class Results:
    """What both kinds of fit offer. The parameters always use the whole sample."""

    def __init__(self, problem: Problem, seed: int, entry: Entry) -> None:
        self.problem, self.seed, self._entry = problem, seed, entry
        self.model, self.y = problem.model, problem.y

    def _tables(self, kind: str) -> list[pd.DataFrame]:
        """The mean, and the two ends of the band."""
        names, bands = list(self.problem.layout.results), self._entry[choice("kind", kind, KINDS)]
        return [pd.DataFrame(table, self.y.index, names, copy=True) for table in bands]

    def states(self, kind: str = "smoothed") -> pd.DataFrame:
        """Dates x the model's results, as means."""
        return self._tables(kind)[0]

    def band(self, name: str, kind: str = "smoothed") -> pd.DataFrame:
        """`mean`, `lower` and `upper` (90%) of one column of `states`."""
        return band_of(self._tables(kind), name)

    def residuals(self) -> Any:
        """One-step errors in units of their predicted sd, laid out as y is."""
        table = pd.DataFrame(self._entry["residuals"], self.y.index, copy=True)
        return table[0].rename(None) if self.y.ndim == 1 else table.set_axis(self.y.columns, axis=1)

    def sample_states(self, count: int = 20, seed: int = 1) -> Array:
        """(count, T, states): joint draws of the columns of `states`."""
        from modelkit.statespace.estimates import sample_results

        rng = np.random.default_rng(random_seed(seed))
        points = rng.choice(self._entry["used"], whole("count", count, 1, 1000))
        return sample_results(self.problem, self.problem.target.parameters(points), rng)

    def _simulate_forecast(self, horizon: int, x: Any) -> tuple[pd.PeriodIndex, Array, Array]:
        future = future_frame(x, self.problem.x, whole("The horizon", horizon, 1, MAX_HORIZON))
        q = self.problem.target.parameters(self._entry["used"])
        return future.index, *simulate_forecast(
            self.problem, q, self._entry["last"], future, self.seed
        )

    def outlook(self, horizon: int, x: Any = None) -> Forecast:
        """Simulated futures of y, or of its first column."""
        dates, mean, paths = self._simulate_forecast(horizon, x)
        return Forecast(dates, mean[:, 0], paths[:, 0])

    def forecast(self, horizon: int = 8, x: Any = None, prob: float = DEFAULT_PROB) -> pd.DataFrame:
        """A row per date: `mean`, `lower`, `upper`, each with a column per series if y has several.

        Predictors that `x` leaves out are held at their last values. A forecast given a predictor's
        path is a conditional expectation, not a causal effect.
        """
        if self.y.ndim == 1:
            return self.outlook(horizon, x).table(prob)
        dates, mean, paths = self._simulate_forecast(horizon, x)
        return forecast_table(dates, self.y.columns, mean, paths, prob)


def band_of(tables: Sequence[pd.DataFrame], name: str) -> pd.DataFrame:
    choice("The name", name, tables[0].columns)
    return pd.concat([table[name] for table in tables], axis=1, keys=BAND)


class Bayesian(BayesianFit):
    """The leave-one-out densities and posterior predictive draws that the trace needs."""

    @property
    def meanings(self) -> Mapping[str, str]:
        return self.problem.meanings

    @cached_property
    def observed(self) -> Any:
        return self.problem.y.where(self.problem.modelled.notna())

    @property
    def _seconds_per_draw(self) -> float:
        dates, series = self.problem.observations.shape
        return 5e-4 + dates * (1e-6 + 5e-9 * series * len(self.problem.states) ** 2)

    def _leave_one_out(self, q: Values) -> Array:
        from modelkit.statespace.estimates import leave_one_out

        return leave_one_out(self.problem, q)

    def _replicate(self, q: Values, rng: np.random.Generator) -> Array:
        from modelkit.statespace.estimates import replicate

        return replicate(self.problem, q, rng).reshape(-1, *self.observed.shape)


class Fit(Results, Bayesian):
    """By NUTS, with the states integrated out."""


class MaximumLikelihood(Results):
    """Its bands and forecasts take the parameters as known."""

    @property
    def loglik(self) -> float:
        return float(self._entry["loglik"])

    @property
    def aic(self) -> float:
        """Counting the parameters and the unknown starting values (Durbin and Koopman 2012, 7.4).
        It ranks models of one series that have the same unknown starting values."""
        return 2 * (len(self.params) + len(self.problem.layout.unknown_starts) - self.loglik)

    @property
    def labels(self) -> dict[str, str]:
        return scalar_labels(
            self.problem.target.priors, self.problem.target.dimensions, self.problem.meanings
        )

    @property
    def params(self) -> pd.Series:
        return pd.Series(self.problem.target.table(self._entry["used"])[0], list(self.labels))

    def summary(self) -> pd.DataFrame:
        """`estimate` and `std_error` of each parameter. An estimate at the edge of its range, such
        as an sd of zero, has NaN for its error."""
        return self.params.to_frame("estimate").assign(std_error=self._entry["standard_errors"])
