"""The rational-expectations solution as a PyTensor Op with a gradient."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.gradient import DisconnectedType
from pytensor.graph import Apply, Op
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_and_cache_key

from modelkit.arrays import Term
from modelkit.filters import expectations, kalman_kernels
from modelkit.filters.linking import by_name, source_key


class Solve(Op):
    """`expectations.solve`, or with `backward`, `expectations.pull_back`."""

    __props__ = ("backward",)

    def __init__(self, backward: bool = False) -> None:
        self.backward = backward

    @property
    def kernel(self) -> Any:
        return expectations.pull_back if self.backward else expectations.solve

    def make_node(self, *inputs: Term) -> Apply:
        outputs = [pt.dmatrix() for _ in range(4 if self.backward else 2)]
        return Apply(self, [pt.as_tensor(matrix, dtype="float64") for matrix in inputs], outputs)

    def perform(self, node: Apply, inputs: Sequence[Any], output_storage: Any) -> None:
        results = self.kernel(*(np.array(matrix, order="C") for matrix in inputs))
        for storage, result in zip(output_storage, results, strict=True):
            storage[0] = result

    def pullback(
        self, inputs: Sequence[Term], outputs: Sequence[Term], cotangents: Sequence[Term]
    ) -> list[Term]:
        pairs = zip(outputs, cotangents, strict=True)
        given = [
            pt.zeros_like(out) if isinstance(c.type, DisconnectedType) else c for out, c in pairs
        ]
        return list(Solve(backward=True)(*inputs[:2], *outputs, *given))


@register_funcify_and_cache_key(Solve)
def _to_numba(op: Solve, node: Apply, **kwargs: Any) -> tuple[Callable[..., Any], str]:
    kernel = by_name(op.kernel, [np.empty((1, 1))] * len(node.inputs))

    def forward(A: Any, B: Any, C: Any, D: Any) -> Any:
        return kernel((A.copy(), B.copy(), C.copy(), D.copy()))

    def backward(A: Any, B: Any, X: Any, R: Any, dX: Any, dR: Any) -> Any:
        return kernel((A.copy(), B.copy(), X.copy(), R.copy(), dX.copy(), dR.copy()))

    key = source_key(op, expectations, kalman_kernels)
    return numba_njit(backward if op.backward else forward), key
