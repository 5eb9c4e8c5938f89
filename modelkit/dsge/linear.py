"""Linear expressions in dated variables, so that a model's equations can be written as such."""

from dataclasses import dataclass
from typing import Any

from modelkit.arrays import Term

CONSTANT = ("", 0)


@dataclass(frozen=True, eq=False)
class Linear:
    """A coefficient for each (variable, shift). `x(+1)` is the expectation of next period's x.

    Write a variable to the left of a parameter that multiplies it, as in `x * kappa`.
    """

    terms: dict[tuple[str, int], Term]

    def __call__(self, shift: int) -> "Linear":
        return Linear({(name, at + shift * bool(name)): c for (name, at), c in self.terms.items()})

    def __add__(self, other: Any) -> "Linear":
        terms = dict(self.terms)
        for key, c in (other.terms if isinstance(other, Linear) else {CONSTANT: other}).items():
            terms[key] = terms[key] + c if key in terms else c
        return Linear(terms)

    def __mul__(self, factor: Term) -> "Linear":
        return Linear({key: c * factor for key, c in self.terms.items()})

    def __sub__(self, other: Any) -> "Linear":
        return self + other * -1

    def __truediv__(self, divisor: Term) -> "Linear":
        return self * (1 / divisor)


class Variables:
    """Any attribute is the variable of that name, at date t. Shocks are named e_something."""

    def __init__(self, suffix: str = "") -> None:
        self._suffix = suffix

    def __getattr__(self, name: str) -> Linear:
        return Linear({(name + self._suffix, 0): 1})
