"""The log-likelihood of a hidden Markov model as a `pytensor.scan`, with its exact gradient."""

from collections.abc import Callable

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile.builders import OpFromGraph

from modelkit.arrays import Term
from modelkit.filters import steps
from modelkit.filters.fused import FusedStep
from modelkit.filters.steps import Matrix, Vector, total


def log_likelihood(log_likelihoods: Vector, transition: Matrix, initial: Vector) -> Term:
    """log P(y[0..T-1]), summed over every path of K hidden states by the forward algorithm.

    log_likelihoods   K columns of length T: log P(y[t] | s[t] = k). Zero at a gap.
    transition        K x K entries P(s[t] = j | s[t-1] = i), each a scalar or of length T
    initial           K scalars: P(s[-1] = k), so one transition precedes the first observation
    """
    states = len(initial)
    if states == 1:
        return pt.sum(log_likelihoods[0])
    entries = [pt.as_tensor(entry, dtype="float64") for row in transition for entry in row]
    if any(entry.ndim for entry in entries):
        entries = [pt.broadcast_to(entry, log_likelihoods[0].shape) for entry in entries]
    arguments = [
        pt.as_tensor(term, dtype="float64") for term in (*log_likelihoods, *initial, *entries)
    ]

    inputs = [argument.type() for argument in arguments]
    columns, start, matrix = _unpack(inputs, states)
    likelihoods, peak = steps.rescale(columns, pt)
    beliefs = _scan(steps.forward, start, likelihoods, matrix)
    value = pt.sum(pt.log(total(belief[1:] for belief in beliefs)) + peak) + pt.log(total(start))
    outputs = [value, *likelihoods, *beliefs]
    return OpFromGraph(inputs, outputs, pullback=_pullback, inline=True)(*arguments)[0]


def _pullback(inputs: Vector, outputs: Vector, cotangents: Vector) -> list[Term]:
    """Fisher's identity: the gradient is the expected gradient of the complete-data likelihood.

    For a log-likelihood that is the smoothed probability of its state, and for a transition it is
    the smoothed probability of that move divided by its chance. One backward scan gives both.
    """
    states = (len(outputs) - 1) // 2
    _, start, matrix = _unpack(inputs, states)
    likelihoods, beliefs = outputs[1 : 1 + states], outputs[1 + states :]
    reversed_messages = _scan(
        steps.backward,
        [pt.constant(np.float64(1))] * states,
        [column[::-1] for column in likelihoods],
        [[entry[::-1] if entry.ndim else entry for entry in row] for row in matrix],
    )
    before = [belief[:-1] for belief in beliefs]
    after = steps.condition([message[-2::-1] for message in reversed_messages], likelihoods)
    joint = steps.condition(steps.predict(before, matrix), after)
    scale = cotangents[0] / total(joint)

    moves = [source * target * scale for source in before for target in after]
    first = [message[-1] for message in reversed_messages]
    return [
        *(weight * scale for weight in joint),
        *(cotangents[0] * weight / total(steps.condition(start, first)) for weight in first),
        *(move if matrix[0][0].ndim else move.sum() for move in moves),
    ]


def _scan(
    step: Callable[[Vector, Vector, Matrix], Vector],
    start: Vector,
    likelihoods: Vector,
    matrix: Matrix,
) -> Vector:
    """Run `step` over the dates. Each state's column has length T + 1 and begins with `start`."""
    states = len(start)
    entries = [entry for row in matrix for entry in row]
    varying = bool(entries[0].ndim)

    def flat_step(*terms: Term) -> Vector:
        if varying:  # scan passes sequences first, then the state, then what is constant
            terms = (*terms[:states], *terms[-states:], *terms[states:-states])
        likelihood, belief, transition = _unpack(terms, states)
        return step(belief, likelihood, transition)

    columns = pytensor.scan(
        FusedStep(flat_step, inputs=2 * states + len(entries)),
        sequences=[*likelihoods, *entries] if varying else list(likelihoods),
        outputs_info=list(start),
        non_sequences=[] if varying else entries,
        n_steps=likelihoods[0].shape[0],
        return_updates=False,
    )
    # What scan returns is a slice that leaves the starting value off its own buffer.
    return [column.owner.inputs[0] for column in columns]


def _unpack(terms: Vector, states: int) -> tuple[Vector, Vector, Matrix]:
    """Two vectors and a matrix, from their entries laid end to end."""
    first, second, *rows = (terms[i : i + states] for i in range(0, len(terms), states))
    return first, second, rows
