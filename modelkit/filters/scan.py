"""The log-likelihood of a hidden Markov model, by the forward algorithm as a `pytensor.scan`."""

from collections.abc import Callable, Sequence

import pytensor
import pytensor.tensor as pt
from pytensor.compile.builders import OpFromGraph

from modelkit.arrays import Term
from modelkit.filters import steps
from modelkit.filters.steps import Matrix, Vector, total


def log_likelihood(log_likelihoods: Vector, transition: Matrix, initial: Vector) -> Term:
    """log P(y[0..T-1]), summed over every path of K hidden states.

    log_likelihoods   K columns of length T: log P(y[t] | s[t] = k). Zero at a gap.
    transition        K x K entries P(s[t] = j | s[t-1] = i), each a scalar or of length T
    initial           K scalars: P(s[-1] = k), so one transition precedes the first observation
    """
    K = len(initial)
    if K == 1:
        return pt.sum(log_likelihoods[0])

    def step(*terms: Term) -> Vector:
        probs, likelihood, *rows = (terms[i : i + K] for i in range(0, len(terms), K))
        return steps.forward(probs, likelihood, rows)

    likelihoods, peak = steps.rescale(log_likelihoods, pt)
    terms = [*initial, *likelihoods, *(entry for row in transition for entry in row)]
    arguments = [pt.as_tensor(term, dtype="float64") for term in terms]
    joint = Recursion.of(step, K, arguments)(*arguments)  # P(s[t], y[t] | y before t), rescaled
    return pt.sum(pt.log(total(joint)) + peak) + pt.log(total(initial))


class Recursion(OpFromGraph):
    """A scan of single numbers, which keeps its step as a graph so that a compiler can read it.

    The inputs are the starting state, then the step's other arguments: each a vector over dates, or
    one number for all of them. The outputs are the state after each date.
    """

    step_inputs: Sequence[Term]
    step_outputs: Sequence[Term]

    @classmethod
    def of(cls, step: Callable[..., Vector], states: int, like: Sequence[Term]) -> "Recursion":
        inputs = [pt.dvector() if argument.ndim else pt.dscalar() for argument in like]
        start, others = inputs[:states], inputs[states:]
        sequences, constants = ([x for x in others if x.ndim == rank] for rank in (1, 0))
        seen: list[Sequence[Term]] = []

        def in_our_order(*terms: Term) -> Vector:
            given = dict(zip([*sequences, *start, *constants], terms, strict=True))
            seen[:] = [ordered := [given[x] for x in inputs], step(*ordered)]
            return seen[1]

        outputs = pytensor.scan(in_our_order, sequences, start, constants, return_updates=False)
        op = cls(inputs, outputs, inline=True)
        op.step_inputs, op.step_outputs = seen
        return op
