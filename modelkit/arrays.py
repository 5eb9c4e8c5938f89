"""Type names for arrays, and the summaries of draws that every layer shares."""

from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from modelkit.errors import number

type Array = NDArray[Any]

# A float, a NumPy array or a PyTensor variable. Code written on Terms serves both the sampled
# graph and the NumPy recursions that follow it.
type Term = Any

# Such code takes its functions from an argument `xp`: either `pytensor.tensor`, or NUMPY.
type Maths = Any
NUMPY = SimpleNamespace(
    exp=np.exp,
    log=np.log,
    log1p=np.log1p,
    maximum=np.maximum,
    where=np.where,
    gammaln=special.gammaln,
    sigmoid=special.expit,
    cos=np.cos,
    sin=np.sin,
)

# A state given the data before its date, through its date, and at all dates.
KINDS = ("predicted", "filtered", "smoothed")
DEFAULT_PROB = 0.9
Z90 = float(special.ndtri(0.95))


def interval(draws: Array, prob: float = DEFAULT_PROB, axis: int = 0) -> tuple[Array, Array]:
    """The equal-tailed interval that holds `prob` of the draws along `axis`."""
    tail = (1 - number("prob", prob, 0.01, 0.999)) / 2
    ordered = np.sort(np.moveaxis(draws, axis, -1))  # np.quantile is 7 times slower
    last = ordered.shape[-1] - 1
    return ordered[..., round(tail * last)], ordered[..., round((1 - tail) * last)]


def normal_band(mean: Array, sd: Array) -> dict[str, Array]:
    return {"mean": mean, "lower": mean - Z90 * sd, "upper": mean + Z90 * sd}


def spread_out(total: int, most: int) -> Array:
    """Up to `most` evenly spaced positions among `total`."""
    return np.linspace(0, total - 1, min(total, most)).round().astype(int)


def mixture(means: Array, variances: Array) -> Array:
    """(3, ...): the mean and 90% band of an equal mixture of Gaussians along the last axis. One
    Newton step from the Gaussian of equal variance, as SciPy's `find_root` is 9 times slower."""
    mean, sds = means.mean(axis=-1), np.sqrt(variances.clip(0))
    sd = np.sqrt(means.var(axis=-1) + (sds**2).mean(axis=-1))
    sds = np.maximum(sds, 0.05 * sd[..., None]) + np.finfo(float).tiny
    ends = []
    for sign in (-1, 1):
        guess = mean + sign * Z90 * sd
        z = ((guess[..., None] - means) / sds).clip(-8, 8)
        miss = special.ndtr(z).mean(axis=-1) - (0.5 + 0.45 * sign)
        density = (np.exp(-z * z / 2) * (sd[..., None] / sds)).mean(axis=-1) / np.sqrt(2 * np.pi)
        ends.append(guess - sd * (miss / density.clip(0.02)).clip(-0.6, 0.6))
    return np.stack([mean, *ends])
