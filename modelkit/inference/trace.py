"""A fit as ArviZ reads it. This needs no PyMC, so the web process can export it.

    posterior, prior       the parameters
    log_prior              each parameter's prior density, on the quantity that it is placed on
    sample_stats           diverging, mode, source_chain and energy
    observed_data          y, at the dates that the likelihood uses
    log_likelihood         the density of each date's y given all the others, which `az.loo` needs
    posterior_predictive   new data from the model

The last two have a value for each draw and date. They are computed when first read, and for a long
series or a large model they hold evenly spaced draws rather than all of them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import xarray as xr
from xarray.backends import BackendArray
from xarray.core import indexing

from modelkit.arrays import Array, spread_out
from modelkit.inference.posterior import CHAINS, Posterior
from modelkit.inference.target import Dimensions, Target, Values, flatten, unflatten

FEWEST_DRAWS = 25  # per chain, below which the groups by date are left out
VALUES_AT_ONCE = 1_000_000

CHAINS_NOTE = (
    "The sampler's runs were pooled, thinned so that each mode has its posterior share, and dealt "
    "by mode into these chains. sample_stats.source_chain is the run that a draw came from."
)
ENERGY_NOTE = (
    "Each chain's energies are put back in the order sampled, run by run and mode by mode, with "
    "the gaps between those stretches removed, so that BFMI compares neighbours. draw_energy has "
    "each draw's own."
)
LIKELIHOOD_NOTE = "log p(y[t] | y at all other dates, parameters). The sum isn't the likelihood."


@dataclass(frozen=True)
class ByDate:
    """What a fit can say about each date, as in `BayesianFit`, and for how many draws at most."""

    observed: Any
    leave_one_out: Callable[[Values], Array]
    replicate: Callable[[Values, np.random.Generator], Array]
    most_draws: int


def build(
    target: Target, dimensions: Dimensions, posterior: Posterior, prior: Array, by_date: ByDate
) -> xr.DataTree:
    def by_parameter(table: Array, chains: int = CHAINS) -> xr.Dataset:
        columns = table.T.reshape(table.shape[1], chains, -1)
        coords: dict[str, Any] = {"chain": range(chains), "draw": range(columns.shape[2])}
        return xr.Dataset(
            {
                name: xr.DataArray(np.stack(v, -1), coords | {dim: list(labels)})
                if isinstance(v, list)
                else xr.DataArray(v, coords)
                for name, v in unflatten(columns, target.priors).items()
                for dim, labels in [dimensions.get(name, ("", ()))]
            }
        )

    log_prior = np.column_stack(flatten(target.log_prior(posterior.points)))
    groups = {
        "/": xr.Dataset(attrs={"chains": CHAINS_NOTE}),
        "posterior": by_parameter(target.table(posterior.points)).assign_attrs(chains=CHAINS_NOTE),
        "prior": by_parameter(prior, chains=1),
        "log_prior": by_parameter(log_prior),
        "sample_stats": _statistics(posterior),
    }
    return xr.DataTree.from_dict(groups | _dated_groups(target, posterior, by_date))


def _statistics(posterior: Posterior) -> xr.Dataset:
    columns = {
        "diverging": posterior.diverging,
        "mode": posterior.mode,
        "source_chain": posterior.chain,
        "draw_energy": posterior.energy.astype(float),
    }
    rows = {name: np.array(values).reshape(CHAINS, -1) for name, values in columns.items()}
    stretches = rows["source_chain"].astype(int) * (rows["mode"].max() + 1) + rows["mode"]
    rows["energy"] = np.array(list(map(_in_sampled_order, rows["draw_energy"], stretches)))
    coords = {"chain": range(CHAINS), "draw": range(stretches.shape[1])}
    variables = {name: (("chain", "draw"), values) for name, values in rows.items()}
    return xr.Dataset(variables, coords, {"energy": ENERGY_NOTE})


def _in_sampled_order(energy: Array, stretch: Array) -> Array:
    parts = [energy[stretch == each] for each in np.unique(stretch)]
    return np.concatenate([part - part.mean() for part in parts]) + energy.mean()


def _dated_groups(target: Target, posterior: Posterior, by_date: ByDate) -> dict[str, xr.Dataset]:
    y = by_date.observed
    used = y.notna().to_numpy().reshape(len(y), -1).any(axis=1)
    dates = {"date": y.index[used].astype(str).tolist()}
    axes = dates | ({"series": list(y.columns)} if y.ndim == 2 else {})
    observed = y.to_numpy()[used]
    groups = {"observed_data": xr.Dataset({"y": (list(axes), observed)}, axes)}
    if by_date.most_draws < CHAINS * FEWEST_DRAWS:
        return groups

    points = posterior.points.reshape(CHAINS, -1, posterior.points.shape[1])
    chosen = spread_out(points.shape[1], by_date.most_draws // CHAINS)
    points = np.concatenate(points[:, chosen])
    batches = np.array_split(points, -(-len(points) * y.size // VALUES_AT_ONCE))
    rng = np.random.default_rng(0)

    def group(compute: Callable[[Values], Array], dtype: type, own: dict[str, Any]) -> xr.Dataset:
        def values() -> Array:
            parts = (compute(target.parameters(batch))[:, used] for batch in batches)
            return np.concatenate([part.astype(dtype) for part in parts])

        coords = {"chain": range(CHAINS), "draw": chosen} | own
        lazy = Deferred(values, tuple(map(len, coords.values())), np.dtype(dtype))
        return xr.Dataset({"y": (list(coords), indexing.LazilyIndexedArray(lazy))}, coords)

    gaps = 0 * y.to_numpy()
    pointwise = group(by_date.leave_one_out, np.float32, dates)
    groups["log_likelihood"] = pointwise.assign_attrs(meaning=LIKELIHOOD_NOTE)
    groups["posterior_predictive"] = group(lambda q: by_date.replicate(q, rng) + gaps, float, axes)
    return groups


class Deferred(BackendArray):
    """An array that is computed when first read, by the means that xarray has for files."""

    def __init__(self, compute: Callable[[], Array], shape: tuple[int, ...], dtype: Any) -> None:
        self.shape, self.dtype, self._values = shape, dtype, cache(compute)

    def __getitem__(self, key: Any) -> Any:
        read = self._values().reshape(self.shape).__getitem__
        support = indexing.IndexingSupport.BASIC
        return indexing.explicit_indexing_adapter(key, self.shape, support, read)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy or a pickle holds the numbers."""
        return indexing.NumpyIndexingAdapter, (self._values().reshape(self.shape),)
