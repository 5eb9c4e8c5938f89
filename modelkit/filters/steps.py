"""One date of the forward and backward algorithms for a hidden Markov chain.

`probs` is a list with a weight for each state, and `transition[i][j]` is the chance of moving
from state i to state j. The entries are Terms and the sums are written out, so the same lines run
inside `pytensor.scan` and, batched over posterior draws, in NumPy.

Source: Hamilton (1989), section 4.2, with the rescaling of Rabiner (1989), section V.A.
"""

from collections.abc import Iterable
from functools import reduce
from operator import add
from typing import Any

from modelkit.arrays import Maths, Term

type Vector = Any  # a sequence of Terms, or an array whose rows are
type Matrix = Any  # a sequence of Vectors


def total(terms: Iterable[Term]) -> Term:
    return reduce(add, terms)


def transpose(matrix: Matrix) -> Matrix:
    return list(zip(*matrix, strict=True))


def normalise(weights: Vector) -> Vector:
    scale = 1 / total(weights)
    return [weight * scale for weight in weights]


def predict(probs: Vector, transition: Matrix) -> Vector:
    """Move one period on: new[j] = sum_i probs[i] transition[i][j]."""
    return [total(condition(probs, column)) for column in transpose(transition)]


def condition(probs: Vector, likelihood: Vector) -> Vector:
    """Bayes' rule, short of normalising. The result sums to the density of the observation."""
    return [b * value for b, value in zip(probs, likelihood, strict=True)]


def forward(probs: Vector, likelihood: Vector, transition: Matrix) -> Vector:
    """From weights for P(s[t-1] | y[..t-1]) to P(s[t], y[t] | y[..t-1])."""
    scale = 1 / total(probs)  # applied last, so that the prediction needn't wait for the division
    return [weight * scale for weight in condition(predict(probs, transition), likelihood)]


def backward(message: Vector, likelihood: Vector, transition: Matrix) -> Vector:
    """From P(y[t+1..] | s[t]) to P(y[t..] | s[t-1]), each up to a factor common to all states."""
    return predict(normalise(condition(message, likelihood)), transpose(transition))


def rescale(log_likelihoods: Vector, xp: Maths) -> tuple[Vector, Term]:
    """Likelihoods relative to each date's largest, and the log of that largest.

    One of them is then exactly 1 however far out the observation lies, so nothing underflows as
    long as the state it points to can be reached.
    """
    peak = reduce(xp.maximum, log_likelihoods)
    return [xp.exp(column - peak) for column in log_likelihoods], peak
