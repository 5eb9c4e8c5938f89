"""What every Bayesian fit offers, whatever its family."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from modelkit.arrays import DEFAULT_PROB, Array, interval
from modelkit.inference.cache import Entry
from modelkit.inference.posterior import CHAINS, Posterior
from modelkit.inference.target import Dimensions, Priors, Target, Values

if TYPE_CHECKING:
    from xarray import DataTree


MAX_HORIZON = 240


@dataclass(frozen=True)
class Forecast:
    dates: pd.PeriodIndex
    mean: Array  # (horizon,)
    paths: Array  # (horizon, draws) from the predictive distribution

    def table(self, prob: float = DEFAULT_PROB) -> pd.DataFrame:
        lower, upper = interval(self.paths, prob, axis=1)
        return pd.DataFrame({"mean": self.mean, "lower": lower, "upper": upper}, self.dates)


def scalar_labels(
    priors: Priors, dimensions: Dimensions, meanings: Mapping[str, str]
) -> dict[str, str]:
    """Each scalar parameter, named as ArviZ would, with its meaning in words."""
    labels: dict[str, str] = {}
    for name, prior in priors.items():
        if isinstance(prior, list):
            labels |= {f"{name}[{e}]": f"{meanings[name]} ({e})" for e in dimensions[name][1]}
        else:
            labels[name] = meanings[name]
    return labels


class BayesianFit(ABC):
    problem: Any  # a `request.Problem`
    _entry: Entry

    @property
    def target(self) -> Target:
        return self.problem.target

    @cached_property
    def posterior(self) -> Posterior:
        return Posterior.from_arrays(self._entry)

    @property
    def dimensions(self) -> Dimensions:
        return self.target.dimensions

    @property
    @abstractmethod
    def meanings(self) -> Mapping[str, str]:
        """Each parameter's name in words."""

    @property
    @abstractmethod
    def observed(self) -> Any:
        """y, with NaN at whatever the likelihood leaves out."""

    @abstractmethod
    def _leave_one_out(self, q: Values) -> Array:
        """(draws, T): the log density of each date's y given all the others."""

    @abstractmethod
    def _replicate(self, q: Values, rng: np.random.Generator) -> Array:
        """(draws, *y.shape): new data from the model."""

    @property
    @abstractmethod
    def _seconds_per_draw(self) -> float:
        """A rough guess at the CPU time of those two."""

    @property
    def converged(self) -> bool:
        return self.posterior.converged

    @property
    def verdict(self) -> str:
        return self.posterior.verdict

    @property
    def draws_per_chain(self) -> int:
        return len(self.posterior.points) // CHAINS

    @property
    def log_marginal_likelihood(self) -> float:
        return float(self.posterior.log_evidence)

    @cached_property
    def labels(self) -> dict[str, str]:
        return scalar_labels(self.target.priors, self.dimensions, self.meanings)

    @cached_property
    def draws(self) -> pd.DataFrame:
        """A row per posterior draw, chain after chain, and a column per parameter."""
        return pd.DataFrame(self.target.table(self.posterior.points), columns=list(self.labels))

    @cached_property
    def prior_draws(self) -> pd.DataFrame:
        """A Latin hypercube sample of the priors, laid out as `draws` is."""
        grid = np.tile((np.arange(1000)[:, None] + 0.5) / 1000, len(self.labels))
        table = self.target.prior_table(np.random.default_rng(0).permuted(grid, axis=0))
        return pd.DataFrame(table, columns=list(self.labels))

    def summary(self, prob: float = DEFAULT_PROB) -> pd.DataFrame:
        """A row per parameter. `lower` and `upper` bound the central `prob` of its posterior."""
        draws = self.draws.to_numpy()
        lower, upper = interval(draws, prob)
        columns = {
            "mean": draws.mean(axis=0),
            "sd": draws.std(axis=0, ddof=1),
            "lower": lower,
            "median": np.median(draws, axis=0),
            "upper": upper,
            "ess_bulk": self.posterior.ess_bulk,
            "r_hat": self.posterior.r_hat,
        }
        return pd.DataFrame(columns, index=self.draws.columns)

    def learning(self) -> pd.Series:
        """The Kolmogorov-Smirnov distance between each parameter's prior and posterior: 0 if the
        data didn't move it, and 1 if the two don't overlap."""
        gaps = {}
        for name, column in self.draws.items():
            prior = np.sort(self.prior_draws[name].to_numpy())
            below = np.searchsorted(np.sort(column.to_numpy()), prior) / len(column)
            gaps[name] = np.abs(below - (np.arange(len(prior)) + 0.5) / len(prior)).max()
        return pd.Series(gaps, name="learning")

    def _trace(self, seconds: float, values: int) -> "DataTree":
        """With as many draws at each date as take those `seconds`, and hold that many `values`."""
        from modelkit.inference import trace

        most = min(seconds / self._seconds_per_draw, values / self.observed.size)
        by_date = trace.ByDate(self.observed, self._leave_one_out, self._replicate, int(most))
        prior = self.prior_draws.to_numpy()
        return trace.build(self.target, self.dimensions, self.posterior, prior, by_date)

    @cached_property
    def trace(self) -> "DataTree":
        """The fit as ArviZ reads it. `inference/trace.py` describes its groups."""
        return self._trace(seconds=60, values=10_000_000)

    def to_netcdf(self) -> bytes:
        """The trace as a file that `arviz.from_netcdf` opens, kept to 40 MB or so."""
        return bytes(self._trace(seconds=4, values=3_300_000).to_netcdf(engine="h5netcdf"))
