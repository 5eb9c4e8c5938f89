"""A model's equations by state name, and the state-space matrices that they fill.

The same equations run on PyTensor variables for the sampler, and on NumPy arrays of draws:

                    a parameter   a column of data   a matrix
    in the graph    scalar        (T,)               (rows, columns), or (T, rows, columns)
    in NumPy        (draws,)      (T, 1)             the same, after a first axis of draws

A NumPy matrix that no parameter affects has just one draw.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from modelkit.arrays import Array, Term
from modelkit.filters.system import Block, Entries, split

type Data = Mapping[str, Term]  # a model's columns and constants


@dataclass(frozen=True)
class Sparse:
    """A matrix or vector, given by its non-zero entries."""

    entries: Entries
    shape: tuple[int, ...]

    @property
    def free(self) -> Array:
        """1 at the entries that aren't plain numbers."""
        return split(dict.fromkeys(split(self.entries, self.shape)[1], 1), self.shape)[0]

    def tensor(self) -> Term:
        from modelkit.filters.kalman_op import assemble

        return assemble(self.entries, self.shape)

    def array(self) -> Array:
        shapes = {getattr(entry, "shape", ()) for entry in self.entries.values()}
        dates_and_draws = np.broadcast_shapes((1,), *shapes)
        array = np.zeros((*dates_and_draws[::-1], *self.shape))
        for position, entry in self.entries.items():
            array[..., *position].T[...] = entry
        return array


@dataclass(frozen=True)
class Dense:
    """A matrix that is computed in one piece. `free` is 1 where the parameters can change it."""

    value: Term
    free: Array

    def tensor(self) -> Term:
        return self.value

    def array(self) -> Array:
        return self.value


@dataclass(frozen=True)
class Combination:
    """mean + the sum of weight x state. Regressors go in the mean, or else in the weights."""

    weights: Mapping[str, Term]
    mean: Term = 0


@dataclass(frozen=True)
class Equations:
    """The model of `filters.system.System`, with its states and series named.

    states           the state equation, and the start
    observed         each series but for its noise, in the order of the data's columns
    noise_variance   of the series that have any
    results          what a fit should report at each date
    unknown_starts   combinations of the first date's states that have a flat prior
    dense            replaces matrices of `states`

    Weights, means, noise variances and the state's `state_cov` may differ by date.
    """

    states: Block
    observed: Mapping[str, Combination]
    noise_variance: Mapping[str, Term] = field(default_factory=dict)
    results: Mapping[Any, Combination] = field(default_factory=dict)
    unknown_starts: Sequence[Mapping[str, float]] = ()
    dense: Mapping[str, Dense] = field(default_factory=dict)

    @cached_property
    def matrices(self) -> dict[str, Sparse | Dense]:
        """The fields of a `System`, and the `mean` to take from the observations."""
        design, mean = self.rows(self.observed.values())
        noise = {(list(self.observed).index(k),): v for k, v in self.noise_variance.items()}
        own = {name: Sparse(*placed) for name, placed in self.states.placed().items()}
        observation = {"design": design, "mean": mean, "obs_variance": Sparse(noise, mean.shape)}
        return {**observation, **own, **self.dense}

    @property
    def directions(self) -> Array:
        """(states, unknown starts), for `System.diffuse`."""
        return self.rows(map(Combination, self.unknown_starts))[0].array()[0].T.copy()

    def rows(self, combinations: Iterable[Combination]) -> tuple[Sparse, Sparse]:
        """Their weights, with a row for each, and their means."""
        rows, states = list(combinations), self.states.states
        weights = {
            (i, states.index(state)): weight
            for i, row in enumerate(rows)
            for state, weight in row.weights.items()
        }
        means = {(i,): row.mean for i, row in enumerate(rows)}
        return Sparse(weights, (len(rows), len(states))), Sparse(means, (len(rows),))

    def arrays(self) -> dict[str, Array]:
        """`matrices` in NumPy. A regressor that is missing counts as zero, as in the graph."""
        arrays = {name: matrix.array() for name, matrix in self.matrices.items()}
        return arrays | {name: np.nan_to_num(arrays[name]) for name in ("design", "mean")}
