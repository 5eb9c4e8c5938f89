"""Putting a large Numba kernel into a PyTensor graph without compiling it again.

Numba copies a function into each of its callers and optimises it afresh, and a model's density is
five callers deep. A kernel that is called by name, as a shared library's would be, is compiled once
for every model.
"""

import inspect
from collections.abc import Sequence
from hashlib import sha256
from typing import Any

import llvmlite.binding
import numba
from numba.core import cgutils
from numba.extending import intrinsic


def by_name(kernel: Any, like: Sequence[Any]) -> Any:
    """In compiled code, it calls `kernel` on a tuple of arguments typed like those in `like`."""
    kinds = tuple(map(numba.typeof, like))
    kernel.compile(kinds)
    compiled = kernel.overloads[kinds]
    result = compiled.signature.return_type
    # Numba's own name for it changes from run to run, and cached callers would lose it.
    name = f"modelkit_{kernel.__name__}_{sha256(str(kinds).encode()).hexdigest()[:16]}"
    address = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
    llvmlite.binding.add_symbol(name, address)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        convention = context.call_conv
        function = cgutils.get_or_insert_function(
            builder.module, convention.get_function_type(result, kinds), name
        )
        values = cgutils.unpack_tuple(builder, arguments[0])
        status, value = convention.call_function(builder, function, result, kinds, values)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return value

    return intrinsic(lambda context, arguments: (result(numba.types.Tuple(kinds)), build))


def source_key(op: object, *sources: Any) -> str:
    """For PyTensor's disk cache, which would otherwise serve old code after an edit to the modules
    that define `op` and `sources`."""
    modules = map(inspect.getmodule, (type(op), by_name, *sources))
    text = "".join(inspect.getsource(module) for module in modules if module)
    return sha256(f"{op}{text}".encode()).hexdigest()
