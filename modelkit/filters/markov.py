"""A Markov chain's stationary distribution and durations. Rows are "from" and columns "to"."""

import numpy as np

from modelkit.arrays import Array
from modelkit.filters.steps import Matrix, Vector, condition, normalise, total


def stationary(transition: Matrix) -> Vector:
    """The long-run share of each state.

    States are eliminated one at a time (Grassmann, Taksar and Heyman 1985). Nothing is subtracted,
    so the shares stay accurate however sticky the chain is.
    """
    rows = [list(row) for row in transition]
    for last in range(len(rows) - 1, 0, -1):
        leave = total(rows[last][:last])
        for row in rows[:last]:
            row[last] = row[last] / leave
            row[:last] = [row[j] + row[last] * rows[last][j] for j in range(last)]
    weights = [1.0]
    for j in range(1, len(rows)):
        weights.append(total(condition(weights, [row[j] for row in rows[:j]])))
    return normalise(weights)


def durations(transition: Matrix) -> Vector:
    """The expected length of a stay in each state: 1 / P(leaving it)."""
    return [
        1 / total(chance for j, chance in enumerate(row) if j != i) if len(row) > 1 else np.inf
        for i, row in enumerate(transition)
    ]


def independent(first: Matrix, second: Matrix) -> Matrix:
    """Two chains side by side as one (the Kronecker product). `first` changes slowest."""
    return [[a * b for a in row for b in other] for row in first for other in second]


def pick(weights: Vector, rng: np.random.Generator) -> Array:
    """Draw a state for each column of `weights`, which has a row per state and needn't sum to 1."""
    cumulative = np.cumsum(weights, axis=0)
    return np.sum(cumulative[:-1] <= rng.random(cumulative.shape[1:]) * cumulative[-1], axis=0)
