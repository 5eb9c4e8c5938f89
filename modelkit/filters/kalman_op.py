"""The Kalman log-likelihood as a PyTensor Op, whose gradient comes from the same compiled call."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.gradient import disconnected_type
from pytensor.graph import Apply, Op
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_and_cache_key

from modelkit.arrays import Term
from modelkit.filters import kalman_kernels
from modelkit.filters.linking import by_name, source_key
from modelkit.filters.system import Entries, split


class KalmanLikelihood(Op):
    """Takes the arrays of `kalman_kernels.likelihood`, from `y` to `free`, and gives its
    results."""

    __props__ = ("by_design", "states")

    def __init__(self, states: int, by_design: bool = False) -> None:
        self.states, self.by_design = states, by_design

    def make_node(self, *inputs: Term) -> Apply:
        tensors = [pt.as_tensor(array, dtype="float64") for array in inputs]
        derivatives = [pt.tensor(shape=(None,) * t.ndim) for t in (tensors[0], *tensors[2:9])]
        return Apply(self, tensors, [pt.dscalar(), *derivatives])

    def perform(self, node: Apply, inputs: Sequence[Any], output_storage: Any) -> None:
        results = kalman_kernels.likelihood(
            (), *(np.array(a, order="C") for a in inputs), self.by_design
        )
        for storage, result in zip(output_storage, results, strict=True):
            storage[0] = np.asarray(result)

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        smooth = [True, False, self.by_design, *[True] * 6, False, False]
        return [[connected] + [False] * 8 for connected in smooth]

    def pullback(
        self, inputs: Sequence[Term], outputs: Sequence[Term], cotangents: Sequence[Term]
    ) -> list[Term]:
        dy, dZ, *rest = (cotangents[0] * derivative for derivative in outputs[1:])
        none = disconnected_type
        return [dy, none(), dZ if self.by_design else none(), *rest, none(), none()]


@register_funcify_and_cache_key(KalmanLikelihood)
def _to_numba(op: KalmanLikelihood, node: Apply, **kwargs: Any) -> tuple[Callable[..., Any], str]:
    size, by_design = (0,) * op.states, op.by_design
    arrays = (np.empty((1,) * tensor.ndim) for tensor in node.inputs)
    likelihood = by_name(kalman_kernels.likelihood, (size, *arrays, by_design))

    def kalman(
        y: Any,
        seen: Any,
        Z: Any,
        h: Any,
        T: Any,
        c: Any,
        Q: Any,
        a1: Any,
        P1: Any,
        stationary: Any,
        free: Any,
    ) -> Any:
        # Copies are contiguous and writable, so the kernel has one signature and stays cached.
        series = (y.copy(), seen.copy(), Z.copy(), h.copy())
        states = (
            T.copy(),
            c.copy(),
            Q.copy(),
            a1.copy(),
            P1.copy(),
            stationary.copy(),
            free.copy(),
        )
        out = likelihood((size,) + series + states + (by_design,))  # noqa: RUF005
        return (np.asarray(out[0]),) + out[1:]  # noqa: RUF005

    return numba_njit(kalman), source_key(op, kalman_kernels)


def assemble(entries: Entries, shape: tuple[int, ...]) -> Term:
    """A tensor from its non-zero entries, as one scatter into a constant."""
    fixed, varying = split(entries, shape)
    if not varying:
        return pt.as_tensor(fixed)
    positions = np.ravel_multi_index(np.transpose(list(varying)), shape)
    return (
        pt.as_tensor(fixed.ravel())[positions].set(pt.stack(list(varying.values()))).reshape(shape)
    )
