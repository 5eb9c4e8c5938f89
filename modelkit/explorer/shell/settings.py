"""Kinds of setting. Each knows its label, its bounds, and how it is written in a link."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self, overload

from modelkit.errors import InputError, choice, number

MAX_TEXT = 600


@dataclass
class Setting[T](ABC):
    """As an attribute of a View, it gives that view's value."""

    label: str
    default: T
    help: str | None = field(default=None, kw_only=True)
    name: str = field(default="", init=False)

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @overload
    def __get__(self, view: None, owner: type) -> Self: ...
    @overload
    def __get__(self, view: object, owner: type) -> T: ...
    def __get__(self, view: Any, owner: type) -> Any:
        return self if view is None else view.values.get(self.name, view.defaults[self.name])

    @abstractmethod
    def parse(self, texts: Sequence[str]) -> T:
        """From the values that a link gives under this name. Raises ValueError."""

    def format(self, value: T) -> list[str]:
        return [str(value)]

    def show(self, value: T) -> list[str]:
        """As the viewer reads it."""
        return self.format(value)


@dataclass
class Number(Setting[float]):
    low: float
    high: float
    step: float = 0.01
    stops: Sequence[float] = ()  # for a slider that isn't evenly spaced

    def parse(self, texts: Sequence[str]) -> float:
        return number(self.name, float(texts[-1]), self.low, self.high)

    def format(self, value: float) -> list[str]:
        return [f"{value:.10g}"]


@dataclass
class Whole(Setting[int]):
    low: int
    high: int

    def parse(self, texts: Sequence[str]) -> int:
        return int(number(self.name, int(texts[-1]), self.low, self.high))


@dataclass
class Flag(Setting[bool]):
    def parse(self, texts: Sequence[str]) -> bool:
        return choice(self.name, texts[-1].lower(), ("true", "false")) == "true"

    def format(self, value: bool) -> list[str]:
        return [str(value).lower()]


@dataclass
class Choice(Setting[str]):
    options: Mapping[str, str]  # what a link says, and what the viewer reads

    def parse(self, texts: Sequence[str]) -> str:
        text = texts[-1]
        return choice(self.name, text if text in self.options else text.lower(), self.options)

    def show(self, value: str) -> list[str]:
        return [value and self.options[value]]


@dataclass
class Text(Setting[str]):
    def parse(self, texts: Sequence[str]) -> str:
        if len(texts[-1]) > MAX_TEXT:
            raise InputError(f"{self.name} is too long.")
        return texts[-1]


@dataclass
class Several(Setting[tuple[str, ...]]):
    most: int
    options: Mapping[str, str] | None = None  # None allows any text
    longest: int = MAX_TEXT

    def parse(self, texts: Sequence[str]) -> tuple[str, ...]:
        values = tuple(dict.fromkeys(filter(None, texts)))
        if len(values) > self.most or any(len(value) > self.longest for value in values):
            raise InputError(f"{self.name} is too long.")
        return tuple(choice(self.name, value, self.options or values) for value in values)

    def format(self, value: tuple[str, ...]) -> list[str]:
        return list(value) or [""]


@dataclass
class Numbers(Setting[tuple[tuple[str, float], ...]]):
    """Named numbers, written name:value. Whatever takes them checks the names and bounds."""

    most: int

    def parse(self, texts: Sequence[str]) -> tuple[tuple[str, float], ...]:
        pairs = [text.rpartition(":") for text in texts if text]
        if len(pairs) > self.most or any(len(name) > 2 * MAX_TEXT for name, _, _ in pairs):
            raise InputError(f"{self.name} is too long.")
        return tuple(sorted({n: number(n, float(v), -1e15, 1e15) for n, _, v in pairs}.items()))

    def format(self, value: tuple[tuple[str, float], ...]) -> list[str]:
        return [f"{name}:{number:.10g}" for name, number in value] or [""]
