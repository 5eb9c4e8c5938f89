"""From draws sorted into regions to one equally weighted sample, with its diagnostics."""

import numpy as np
from arviz_stats.base import array_stats
from scipy.stats import rankdata

from modelkit.arrays import Array, spread_out
from modelkit.inference.posterior import CHAINS


def apportion(weights: Array, total: int) -> Array:
    """Whole numbers in proportion to `weights` that sum to `total`."""
    return np.diff(np.round(np.cumsum(weights) / weights.sum() * total), prepend=0).astype(int)


def select(region: Array, weights: Array, length: int) -> tuple[Array, float]:
    """Positions of the draws to keep, (CHAINS, length), and the mass that is short of draws.

    Each region is thinned to its share and no draw is taken twice. Each chain gets a quarter of
    every region, one region after another and in the order they were sampled.
    """
    available = np.bincount(region, minlength=len(weights)) // CHAINS
    quota = np.minimum(apportion(weights, length), available)
    shortfall = length - quota.sum()
    while missing := length - quota.sum():
        room = quota < available
        quota = np.minimum(quota + apportion(room * (weights + 1e-9), missing), available)
    blocks = [
        np.flatnonzero(region == i)[spread_out(np.sum(region == i), CHAINS * count)]
        for i, count in enumerate(quota)
    ]
    return np.hstack([block.reshape(CHAINS, -1) for block in blocks]), shortfall / length


def diagnose(values: Array, region: Array) -> tuple[Array, Array]:
    """Bulk ESS and R-hat within regions, for `values` (CHAINS, length, parameters) from `select`.

    Each draw is replaced by its rank within its region. The gaps between regions then can't hide
    disagreement inside one, and each region counts in proportion to its mass.
    """
    values = np.moveaxis(values, -1, 0).copy()
    if len(present := np.unique(region)) > 1:
        for inside in (region == i for i in present):
            values[:, inside] = (rankdata(values[:, inside], axis=1) - 0.5) / inside.sum()
    varies = np.ptp(values, axis=(1, 2)) > 0  # a constant means that the chains never moved
    ess, r_hat = np.zeros(len(values)), np.full(len(values), np.inf)
    if varies.any():
        ess[varies] = array_stats.ess(values[varies])
        r_hat[varies] = array_stats.rhat(values[varies])
    return ess, r_hat


def interleave(chosen: Array, region: Array, rng: np.random.Generator) -> Array:
    """Shuffle each chain's regions together, so that any stretch of it is a fair sample."""
    mixed = np.empty_like(chosen)
    for chain, positions in zip(mixed, chosen, strict=True):
        chain[np.argsort(rng.permutation(region[positions]), kind="stable")] = positions
    return mixed
