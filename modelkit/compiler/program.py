"""A model's log density and gradient as machine code, and the memory that it works in."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import llvmlite.binding as llvm
import numpy as np
import pymc as pm

from modelkit.arrays import Array
from modelkit.compiler.emit import MANY, Layout, assembly
from modelkit.compiler.expression import Graph, Node
from modelkit.compiler.gradient import gradient
from modelkit.compiler.translate import Tensor, Translator, evaluate
from modelkit.filters.kernel_op import DATES

# An array that passes to or from a kernel: its shape and, for each entry that matters, its flat
# position within a date, whether it is in a column, and its column or slot.
type Argument = tuple[tuple[int, ...], Array]


@dataclass(frozen=True)
class Workspace:
    """A program's memory, filled with one set of data. Each thread needs its own copy."""

    program: "Program"
    memory: Array
    tables: Sequence[Array]  # which `memory` points to

    def copy(self) -> "Workspace":
        memory = _aligned(len(self.memory))
        memory[:] = self.memory
        return Workspace(self.program, memory, self.tables)


class Program:
    """`density` and `copy` are the addresses of C functions, as in `emit.FRAME`. A point holds the
    model's value variables in their order. The code is freed with this object."""

    def __init__(self, model: pm.Model, dated: Iterable[str]) -> None:
        """`dated` names the `pm.Data` whose first axis is time."""
        graph, self._dated = Graph(), tuple(dated)
        known: dict[Any, Any] = {}
        point: list[Node] = []
        for variable in model.value_vars:
            shape = variable.type.shape
            new = [graph.node("point", detail=len(point) + i) for i in range(math.prod(shape))]
            known[variable] = Tensor(np.array(new, dtype=object).reshape(shape))
            point += new
        terms = Translator(graph, self._dated).translate([model.logp()], known)
        slopes = gradient(value := terms[0].nodes.item(), point)
        layout = Layout([value, *slopes])
        self._engine = _compile(assembly(layout, value, slopes))
        self.density, self.copy = map(self._engine.get_function_address, ("density", "copy"))

        self._first_column, self._columns = layout.first_column, len(layout.columns)
        self._arguments = [_arguments(layout, call) for call in layout.calls]
        given = defaultdict(list)
        for node in layout.nodes:
            if node.operation == "given":
                given[node.detail[0]].append((node.detail[1], node))
        self._given = {variable: _places(layout, entries) for variable, entries in given.items()}
        graph.nodes.clear()  # or its cycles would wait for the garbage collector

    def workspace(self, data: Mapping[str, Array]) -> Workspace:
        """For the model's `pm.Data`, by name. The dated ones may have any number of dates."""
        dates = len(data[self._dated[0]]) if self._dated else 1
        length = (-(-dates // MANY.lanes) | 1) * MANY.lanes  # odd, to spread columns over the cache
        memory = _aligned(self._first_column + self._columns * length)
        columns = memory[self._first_column :].reshape(self._columns, length)
        values = evaluate(list(self._given), data)
        for value, (positions, in_column, places) in zip(values, self._given.values(), strict=True):
            if in_column[0]:
                rows = np.arange(length).clip(max=dates - 1)
                columns[places] = value.reshape(dates, -1)[rows][:, positions].T
            else:
                memory[places] = value.ravel()[positions]
        tables = [self._table(arguments, dates, length) for arguments in self._arguments]
        header = [dates, length, *(table.ctypes.data for table in tables)]
        memory[: len(header)].view(np.int64)[:] = header
        return Workspace(self, memory, tables)

    def _table(self, arguments: Sequence[Argument], dates: int, length: int) -> Array:
        """As `filters.kernel_op` describes it."""
        parts = []
        for shape, (positions, in_column, places) in arguments:
            sizes = [1] * (3 - len(shape)) + [dates if size == DATES else size for size in shape]
            offsets = np.where(in_column, self._first_column + places * length, places)
            entries = np.column_stack([positions, offsets, in_column]).ravel()
            parts.append(np.r_[sizes, dates if DATES in shape else 1, len(positions), entries])
        starts = len(parts) + np.cumsum([0, *map(len, parts[:-1])])
        return np.concatenate([starts, *parts]).astype(np.int64)


def _places(layout: Layout, entries: Iterable[tuple[int, Node]]) -> Array:
    rows = [(i, n.dated, (layout.columns if n.dated else layout.slots)[n]) for i, n in entries]
    return np.array(rows, dtype=np.int64).reshape(-1, 3).T


def _arguments(layout: Layout, call: Node) -> list[Argument]:
    """The call's inputs, less their zeros, and then the entries of its outputs that are used."""
    inputs = [
        (tensor.shape, [(i, n) for i, n in enumerate(tensor.nodes.flat) if not n.equals(0)])
        for tensor in call.detail.inputs
    ]
    results = [n for n in layout.nodes if n.operation == "result" and n.arguments[0] is call]
    outputs = [
        (shape, [(n.detail[1], n) for n in results if n.detail[0] == i])
        for i, shape in enumerate(call.detail.shapes)
    ]
    return [(shape, _places(layout, entries)) for shape, entries in inputs + outputs]


def _aligned(size: int) -> Array:
    """Zeros, starting on a cache line."""
    spare = np.zeros(size + MANY.lanes)
    start = -spare.ctypes.data // 8 % MANY.lanes
    return spare[start : start + size]


def _compile(text: str) -> llvm.ExecutionEngine:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_default_triple().create_target_machine(
        llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten(), opt=1, jit=True
    )
    # In a context of its own, since the shared one would keep every constant for good.
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(text, llvm.create_context()), machine)
    engine.finalize_object()
    return engine
