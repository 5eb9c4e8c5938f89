"""What every Bayesian fit offers, whatever its family."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from modelkit.arrays import DEFAULT_PROB, Array, interval
from modelkit.inference.posterior import CHAINS, Posterior
from modelkit.inference.target import Priors, Target, unflatten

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
    priors: Priors, dimensions: Mapping[str, tuple[str, Sequence[str]]], meanings: Mapping[str, str]
) -> dict[str, str]:
    """Each scalar parameter, named as ArviZ would, with its meaning in words."""
    labels: dict[str, str] = {}
    for name, prior in priors.items():
        if isinstance(prior, list):
            labels |= {f"{name}[{e}]": f"{meanings[name]} ({e})" for e in dimensions[name][1]}
        else:
            labels[name] = meanings[name]
    return labels


def stratified_prior(target: Target) -> Array:
    """Draws of the parameters from their prior, spread evenly so that their quantiles are
    steady."""
    grid = np.tile((np.arange(1000)[:, None] + 0.5) / 1000, len(target.flat_priors))
    return target.table(target.prior_points(np.random.default_rng(0).permuted(grid, axis=0)))


class BayesianFit(ABC):
    target: Target
    posterior: Posterior

    @property
    @abstractmethod
    def dimensions(self) -> Mapping[str, tuple[str, Sequence[str]]]:
        """For each list of parameters: the name of its dimension, and a label for each entry."""

    @property
    @abstractmethod
    def meanings(self) -> Mapping[str, str]:
        """Each parameter's name in words."""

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
        return pd.DataFrame(stratified_prior(self.target), columns=list(self.labels))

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
        """How far the data moved each parameter: the largest gap between its prior and posterior
        distribution functions. 0 is not at all, and 1 leaves no overlap."""
        gaps = {}
        for name, column in self.draws.items():
            prior = np.sort(self.prior_draws[name].to_numpy())
            below = np.searchsorted(np.sort(column.to_numpy()), prior) / len(column)
            gaps[name] = np.abs(below - (np.arange(len(prior)) + 0.5) / len(prior)).max()
        return pd.Series(gaps, name="learning")

    @cached_property
    def trace(self) -> "DataTree":
        """The draws as ArviZ reads them. `sample_stats.mode` says which mode each came from."""
        import xarray as xr

        def by_chain(values: Array) -> Array:
            return np.array(values).reshape(CHAINS, -1, *np.shape(values)[1:])

        axes = ("chain", "draw")
        coords = {"chain": range(CHAINS), "draw": range(self.draws_per_chain)}
        parameters = {}
        for name, value in unflatten(self.draws.to_numpy().T, self.target.priors).items():
            if isinstance(value, list):
                dimension, entries = self.dimensions[name]
                parameters[name] = xr.DataArray(
                    by_chain(np.column_stack(value)), coords | {dimension: list(entries)}
                )
            else:
                parameters[name] = xr.DataArray(by_chain(value), coords)
        statistics = {
            "diverging": (axes, by_chain(self.posterior.diverging)),
            "mode": (axes, by_chain(self.posterior.mode)),
        }
        groups = {
            "posterior": xr.Dataset(parameters),
            "sample_stats": xr.Dataset(statistics, coords),
        }
        return xr.DataTree.from_dict(groups)

    def to_netcdf(self) -> bytes:
        """The trace as a file that `arviz.from_netcdf` opens."""
        return bytes(self.trace.to_netcdf(engine="h5netcdf"))
