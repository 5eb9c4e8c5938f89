"""The Kalman log-likelihood as a PyTensor Op, whose gradient comes from the same compiled call."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.gradient import disconnected_type
from pytensor.graph import Apply

from modelkit.arrays import Array, Term
from modelkit.filters.kalman_kernels import likelihood
from modelkit.filters.kernel_op import Kernel, Shape, read, write
from modelkit.filters.system import Entries, split

DIFFERENTIATED = (0, 2, 3, 4, 5, 6, 8, 9)  # y, Z, h, T, c, Q, a1 and P1 among the inputs


def _entry(memory: Any, table: Any) -> None:
    out = likelihood(
        read(memory, table, 0)[0],
        read(memory, table, 1)[0],
        read(memory, table, 2),
        read(memory, table, 3)[0],
        read(memory, table, 4)[0],
        read(memory, table, 5)[0, 0],
        read(memory, table, 6),
        read(memory, table, 7)[0],
        read(memory, table, 8)[0, 0],
        read(memory, table, 9)[0],
        read(memory, table, 10)[0, 0],
        read(memory, table, 11)[0],
        read(memory, table, 12)[0],
        read(memory, table, 13)[0],
        read(memory, table, 14)[0, 0, 0] > 0,
    )
    write(memory, table, 15, np.full(1, out[0]))
    slopes = (
        out[1].ravel(),
        out[2].ravel(),
        out[3].ravel(),
        out[4].ravel(),
        out[5],
        out[6].ravel(),
    )
    for k, slope in enumerate((*slopes, out[7], out[8].ravel())):
        write(memory, table, 16 + k, slope)


class KalmanLikelihood(Kernel):
    """Gives the results of `kalman_kernels.likelihood`, of which the first is the log-likelihood.

    h and Q may have a first axis of dates, and `directions` gives a diffuse start.
    """

    __props__ = ("by_design", "states")
    entry = _entry

    def __init__(self, states: int, by_design: bool = False) -> None:
        self.states, self.by_design = states, by_design

    def __call__(
        self,
        y: Term,
        seen: Term,
        Z: Term,
        h: Term,
        T: Term,
        c: Term,
        Q: Term,
        a1: Term,
        P1: Term,
        stationary: Term,
        free_T: Term,
        free_Q: Term = None,
        directions: Term = None,
        S: Term = None,
    ) -> Any:
        m = self.states
        return super().__call__(
            *(y, seen, Z, pt.atleast_2d(h), T, c, pt.atleast_3d(Q)),
            np.zeros((0, 1 + m)) if S is None else S,
            *(a1, P1, stationary),
            np.zeros((m, 0)) if directions is None else directions,
            free_T,
            np.ones((m, m)) if free_Q is None else free_Q,
            float(self.by_design),
        )

    def compute(self, *inputs: Array) -> Sequence[Any]:
        return likelihood(*inputs[:-1], self.by_design)

    def output_shapes(self, inputs: Sequence[Shape]) -> list[Shape]:
        return [(), *(inputs[k] for k in DIFFERENTIATED)]

    def _has_slope(self, k: int) -> bool:
        return k in DIFFERENTIATED and (k != 2 or self.by_design)

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[self._has_slope(k)] + [False] * 8 for k in range(len(node.inputs))]

    def pullback(
        self, inputs: Sequence[Term], outputs: Sequence[Term], cotangents: Sequence[Term]
    ) -> list[Term]:
        slopes = dict(zip(DIFFERENTIATED, outputs[1:], strict=True))
        return [
            cotangents[0] * slopes[k] if self._has_slope(k) else disconnected_type()
            for k in range(len(inputs))
        ]


def assemble(entries: Entries, shape: tuple[int, ...]) -> Term:
    """A tensor from its non-zero entries. If any is a vector over dates, time comes first."""
    fixed, varying = split(entries, shape)
    dated = {at: value for at, value in varying.items() if np.ndim(value)}
    tensor = pt.as_tensor(fixed)
    if single := {at: value for at, value in varying.items() if at not in dated}:
        positions = np.ravel_multi_index(np.transpose(list(single)), shape)
        flat = pt.as_tensor(fixed.ravel())[positions].set(pt.stack(list(single.values())))
        tensor = flat.reshape(shape)
    for at, value in dated.items():
        tensor = tensor + pt.shape_padright(value, len(shape)) * split({at: 1}, shape)[0]
    return tensor
