"""A page's calls to the public API, written out as a script.

A page records each call as it makes it, so its script can't drift from what it shows.
"""

import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from itertools import count
from types import MethodType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from modelkit.charts import Figure
from modelkit.inference.cache import Task

RECORD_NAMES = {"About": "info", "StayPrior": "prior"}  # any other record is a "model"
REPORTS = ("verdict", "summary()", "ranking")  # what is printed of a result that has them


class Verbatim(NamedTuple):
    """A value, and the Python that gives it."""

    value: Any
    code: str


class Call:
    """`name = function(*args, **kwargs)`. The arguments may be other calls, and a function given
    as text is a method of the first. A call with no name is written where it is used."""

    def __init__(self, name: str, function: Callable[..., Any] | str, /, *args: Any, **kwargs: Any):
        self.name, self.function, self.args, self.kwargs = name, function, args, kwargs

    def evaluate(self) -> Any:
        def value(argument: Any) -> Any:
            if isinstance(argument, Call):
                return argument.evaluate()
            return argument.value if isinstance(argument, Verbatim) else argument

        function, args = self.function, list(map(value, self.args))
        if isinstance(function, str):
            function = getattr(args.pop(0), function)
        return function(*args, **{name: value(each) for name, each in self.kwargs.items()})


@dataclass(frozen=True, eq=False)
class Job[R]:
    """Slow work. The worker runs `task`, and a script makes the `call` that does the same."""

    task: Task[Any]
    call: Call
    part: str = ""  # if the call gives only this item of the task's result


def write(record: Sequence[tuple[Call, Any]]) -> str:
    """From calls and their results. It prints each result, and saves each figure."""
    script = _Script(record)
    for call, result in record:
        name = script.code(call)
        if isinstance(result, Figure):
            script.add(f"print({name}.table)")
            script.add(f'Path("{name}.svg").write_text({name}.to_svg(), encoding="utf-8")\n')
        else:
            reports = [f"{name}.{r}" for r in REPORTS if hasattr(result, r.removesuffix("()"))]
            for report in reports or [name]:
                script.add(f"print({report})")
    return "\n".join(["from pathlib import Path\n", *sorted(script.imports), "", *script.lines])


class _Script:
    def __init__(self, record: Sequence[tuple[Call, Any]]) -> None:
        self.imports: set[str] = set()
        self.lines: list[str] = []
        self._variables: dict[str, str] = {}  # by the code assigned to them
        self._made_by = {id(result): call for call, result in record if not np.isscalar(result)}

    def add(self, line: str) -> None:
        if line not in self.lines:
            self.lines.append(line)

    def code(self, value: Any) -> str:
        """Python for `value`, after any assignments that it needs."""
        match self._made_by.get(id(value), value):
            case Call() as call:
                return self._assigned(call.name, self._called(call))
            case Verbatim():
                return value.code
            case pd.DataFrame():
                return repr(value.to_dict("list"))
            case Mapping():
                return f"{{{', '.join(f'{k!r}: {self.code(v)}' for k, v in value.items())}}}"
            case np.generic():
                return repr(value.item())
        if not is_dataclass(value):
            return repr(value)
        given = {field.name: getattr(value, field.name) for field in fields(value)}
        kind = type(value)
        return self.code(Call(RECORD_NAMES.get(kind.__name__, "model"), kind, **given))

    def _called(self, call: Call) -> str:
        """Keywords at their defaults are left out, but for the seed."""
        function, args, defaults = call.function, list(map(self.code, call.args)), {}
        if isinstance(function, str):
            callee = f"{args.pop(0)}.{function}"
        else:
            callee = self._callee(function)
            defaults = {n: p.default for n, p in inspect.signature(function).parameters.items()}
        args += [
            f"{name}={self.code(value)}"
            for name, value in call.kwargs.items()
            if name == "seed" or value != defaults.get(name, inspect.Parameter.empty)
        ]
        return f"{callee}({', '.join(args)})"

    def _callee(self, function: Callable[..., Any]) -> str:
        """By its public name: regime.fit, rather than modelkit.regime.request.fit."""
        name = function.__name__
        if isinstance(function, MethodType):
            return f"{self.code(function.__self__)}.{name}"
        package, *inside = function.__module__.split(".")[1:]
        if getattr(sys.modules[f"modelkit.{package}"], name, None) is function:
            self.imports.add(f"from modelkit import {package}")
            return f"{package}.{name}"
        alias = f"{inside[0]}_charts" if package == "charts" else inside[0]
        renamed = f" as {alias}" * (package == "charts")
        self.imports.add(f"from modelkit.{package} import {inside[0]}{renamed}")
        return f"{alias}.{name}"

    def _assigned(self, name: str, code: str) -> str:
        if name and code not in self._variables:
            names = (f"{name}_{n}" if n > 1 else name for n in count(1))
            self._variables[code] = next(n for n in names if n not in self._variables.values())
            self.lines.append(f"{self._variables[code]} = {code}")
        return self._variables.get(code, code)
