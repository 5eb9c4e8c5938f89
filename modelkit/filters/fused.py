"""A scan step that stays in the processor's registers.

Under Numba every value inside a `pytensor.scan` is a reference-counted array, and looking after
those costs twenty times a filter's arithmetic. `FusedStep` holds a whole step as one scalar
expression, and a scan made of nothing else is compiled to a loop over plain floats. Every other
scan is left to PyTensor.
"""

from collections.abc import Callable, Sequence
from hashlib import sha256
from typing import Any

import numpy as np
import pytensor.scalar as ps
import pytensor.tensor as pt
from pytensor.graph import Apply, Constant, Op
from pytensor.link.numba.cache import compile_numba_function_src
from pytensor.link.numba.dispatch.basic import (
    numba_funcify_and_cache_key,
    numba_njit,
    register_funcify_and_cache_key,
)
from pytensor.link.numba.dispatch.scan import numba_funcify_Scan
from pytensor.scan.op import Scan

from modelkit.arrays import Term


class FusedStep(Op):
    """Scalars in, scalars out: `step` applied to `inputs` numbers."""

    __props__ = ("expression",)

    def __init__(self, step: Callable[..., Sequence[Term]], inputs: int) -> None:
        scalars = [ps.float64() for _ in range(inputs)]
        self.expression = ps.Composite(scalars, list(step(*scalars)))

    def make_node(self, *inputs: Term) -> Apply:
        return Apply(self, list(inputs), [pt.dscalar() for _ in range(self.expression.nout)])

    def perform(self, node: Apply, inputs: Sequence[Any], output_storage: Any) -> None:
        values = np.atleast_1d(self.expression.impl(*inputs))
        for storage, value in zip(output_storage, values, strict=True):
            storage[0] = np.asarray(value)


@register_funcify_and_cache_key(Scan)
def _scan_to_numba(op: Scan, node: Apply, **kwargs: Any) -> Any:
    steps = op.fgraph.toposort()
    only_fused_steps = steps and all(isinstance(step.op, FusedStep) for step in steps)
    if not only_fused_steps or op.info.n_sit_sot != len(node.outputs):
        return numba_funcify_Scan(op, node, **kwargs)

    functions, keys = {}, []
    for i, step in enumerate(steps):
        expression = step.op.expression
        scalar_node = expression.make_node(*(ps.float64() for _ in step.inputs))
        function, key = numba_funcify_and_cache_key(expression, node=scalar_node, **kwargs)
        functions[f"step{i}"] = function
        keys.append(key)
    source = _loop_source(op, steps)
    loop = compile_numba_function_src(source, "scalar_scan", {"np": np, **functions})
    return numba_njit(loop), sha256(f"{source}{keys}".encode()).hexdigest()


def _loop_source(op: Scan, steps: Sequence[Apply]) -> str:
    """The scan as Python. A state arrives as a buffer that starts with its initial value, and
    leaves as its last `len(buffer)` values. PyTensor may have merged several scans into one."""
    inputs = op.fgraph.inputs
    names = {variable: f"x{i}" for i, variable in enumerate(inputs)}
    sequences, states, constants = (
        [names[variable] for variable in pick(inputs)]
        for pick in (op.inner_seqs, op.inner_sitsot, op.inner_non_seqs)
    )

    def listed(variables: Sequence[Term]) -> str:
        return ", ".join(
            repr(float(v.data))
            if isinstance(v, Constant)
            else names.setdefault(v, f"x{len(names)}")
            for v in variables
        )

    before = ["n = int(n_steps.item())", *(f"{x} = {x}_in.item()" for x in constants)]
    for x in states:
        before += [f"{x} = {x}_in[0]", f"{x}_out = np.empty(n + 1)", f"{x}_out[0] = {x}"]
    body = [
        *(f"{x} = {x}_in[t]" for x in sequences),
        *(f"{listed(s.outputs)} = step{i}({listed(s.inputs)})" for i, s in enumerate(steps)),
        f"{', '.join(states)} = {listed(op.fgraph.outputs)}",
        *(f"{x}_out[t + 1] = {x}" for x in states),
    ]
    arguments = ", ".join(f"{x}_in" for x in (*sequences, *states, *constants))
    results = ", ".join(f"{x}_out[n + 1 - len({x}_in) :]" for x in states)
    lines = [*before, "for t in range(n):", *(f"    {line}" for line in body), f"return {results}"]
    return "\n    ".join([f"def scalar_scan(n_steps, {arguments}):", *lines])
