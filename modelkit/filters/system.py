"""A linear Gaussian state-space model as arrays, and how a model family fills them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from modelkit.arrays import Array, Term


@dataclass(frozen=True)
class System:
    """With p series and m states, and the first state that of the first observation's date:

        y[t]     = design[t] state[t] + N(0, diag(obs_variance[t]))
        state[t+1] = intercept + transition state[t] + N(0, state_cov[t])

    Each state's start is given by `initial_mean` and `initial_cov`, unless it is flagged as
    `stationary` (around its initial mean) or as `diffuse` (wholly unknown). Measurement errors that
    are correlated with each other go in the state. Each field is made into an array. The design
    and the variances may be the same at every date. A stationary start uses the first `state_cov`.

    `state_sizes` is a cheaper way to vary one `state_cov` by date: its row (s, e1, ..., em) makes
    that date's covariance s state_cov + diag(e).
    """

    design: Any  # (p, m), or (T, p, m)
    obs_variance: Any  # (p,) or (T, p), and may be zero
    transition: Any  # (m, m)
    state_cov: Any  # (m, m), or (T, m, m): of the shock that carries date t to t + 1
    intercept: Any = 0.0  # (m,)
    initial_mean: Any = 0.0  # (m,)
    initial_cov: Any = 0.0  # (m, m)
    stationary: Any = False  # (m,)
    diffuse: Any = False  # (m,), or (m, k) for k combinations of the states
    state_sizes: Any = None  # (T, 1 + m), or no rows

    def __post_init__(self) -> None:
        m = len(np.atleast_2d(self.transition))
        design = np.array(self.design, dtype=float, ndmin=3)
        shapes = {
            "design": (*design.shape[:2], m),
            "obs_variance": (*np.shape(self.obs_variance)[:-1], design.shape[1]),
            "transition": (m, m),
            "state_cov": (*np.shape(self.state_cov)[:-2], m, m),
            "initial_cov": (m, m),
            "diffuse": (m, *np.shape(self.diffuse)[1:]),
            "state_sizes": (0 if self.state_sizes is None else len(self.state_sizes), 1 + m),
        }
        for name, value in vars(self).items():
            array = np.empty(shapes.get(name, m))
            array[...] = value
            object.__setattr__(self, name, array)

    @property
    def unknown_directions(self) -> Array:
        """(m, k): how each of the k unknown starting values moves the first state."""
        flags = self.diffuse
        return flags if flags.ndim == 2 else np.eye(len(flags))[:, flags > 0].copy()

    @property
    def obs_variances(self) -> Array:
        """`obs_variance` with a first axis of dates, of length 1 if it is the same at all."""
        return self.obs_variance.reshape(-1, self.design.shape[1])

    @property
    def state_covs(self) -> Array:
        """`state_cov` with a first axis of dates, of length 1 if it is the same at all."""
        return self.state_cov.reshape(-1, *self.transition.shape)


type Entries = Mapping[Any, Term]  # non-zero entries, by position


@dataclass
class Block:
    """Some states and their equations, with entries placed by state name. Blocks add."""

    states: list[str]
    transition: dict[tuple[str, str], Term] = field(default_factory=dict)  # (to, from)
    state_cov: dict[tuple[str, str], Term] = field(default_factory=dict)
    intercept: dict[str, Term] = field(default_factory=dict)
    initial_mean: dict[str, Term] = field(default_factory=dict)
    initial_cov: dict[tuple[str, str], Term] = field(default_factory=dict)
    stationary: dict[str, Term] = field(default_factory=dict)

    def __add__(self, other: "Block") -> "Block":
        tables = [
            a | b for a, b in zip(*(list(vars(x).values())[1:] for x in (self, other)), strict=True)
        ]
        return Block(self.states + other.states, *tables)

    def placed(self) -> dict[str, tuple[Entries, tuple[int, ...]]]:
        """Each of its arrays as entries by number, and a shape."""
        number = {state: i for i, state in enumerate(self.states)}
        return {
            name: (
                {
                    tuple(number[s] for s in (k if isinstance(k, tuple) else [k])): v
                    for k, v in table.items()
                },
                (len(number),) * (2 if name in ("transition", "state_cov", "initial_cov") else 1),
            )
            for name, table in list(vars(self).items())[1:]
        }


def split(entries: Entries, shape: tuple[int, ...]) -> tuple[Array, Entries]:
    """An array of the entries that are plain numbers, and the others."""
    fixed = np.zeros(shape)
    for position, value in entries.items():
        if isinstance(value, Real):
            fixed[position] = value
    return fixed, {at: value for at, value in entries.items() if not isinstance(value, Real)}


def stack(entries: Entries, shape: tuple[int, ...], draws: int) -> Array:
    """(draws, *shape), from entries that are numbers or arrays of draws."""
    array = np.zeros((draws, *shape))
    for position, value in entries.items():
        array[:, *position] = value
    return array


def square_root(cov: Array) -> Array:
    """R with R R' = cov, for covariances that may be singular and on any mix of scales."""
    sd = np.sqrt(np.einsum("...ii->...i", cov).clip(0))[..., None]
    safe = np.where(sd > 0, sd, 1)
    correlation = cov / safe / safe.swapaxes(-1, -2)
    # A state that is known exactly has only rounding error left, which can look like any number.
    impossible = np.abs(correlation) + np.abs(correlation.swapaxes(-1, -2)) > 2 + 1e-6
    known = (impossible & (sd < sd.swapaxes(-1, -2))).any(axis=-1, keepdims=True)
    values, axes = np.linalg.eigh(np.where(known | known.swapaxes(-1, -2), 0, correlation))
    return sd * axes * np.sqrt(np.where(values > 1e-13, values, 0))[..., None, :]
