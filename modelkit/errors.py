"""What modelkit raises, its checks on single settings, and the wording of its messages."""

import re
from collections.abc import Collection
from numbers import Integral, Real


class InputError(ValueError):
    """Data or settings that can't be used. The message is one sentence that says what to change."""


class AmbiguityError(InputError):
    """A file that reads in more than one way, so someone must say which is meant."""


class TrendError(InputError):
    """A series that needs a transform before a regime model can say anything about it."""

    def __str__(self) -> str:
        return (
            f'{self.args[0]}: fit its change or percent change (units="pch"), or pass '
            "allow_trend=True."
        )


class ConvergenceWarning(UserWarning):
    """The sampler gave up, so the draws don't describe the posterior."""


class Spec:
    """A frozen record of settings that checks and tidies its own fields."""

    def _set(self, **checked: object) -> None:
        for name, value in checked.items():
            object.__setattr__(self, name, value)


def number(name: str, value: object, low: float, high: float) -> float:
    """`value` as a float, so that 5 and 5.0 are one setting with one cache key."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}.")
    return float(value)


def whole(name: str, value: object, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}.")
    return int(value)


def choice(name: str, value: object, options: Collection[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise InputError(f"{name} must be one of {', '.join(options)}, not {value!r}.")
    return value


def names(name: str, value: object, most: int) -> tuple[str, ...]:
    """`value` as a tuple of distinct strings. One string counts as a list of one."""
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        raise InputError(f"{name} must be a list of names, not {value!r}.")
    if len(set(items)) > most:
        raise InputError(f"{name} can hold at most {most} names, and has {len(set(items))}.")
    return tuple(dict.fromkeys(items))


def random_seed(value: object) -> int:
    return whole("seed", value, 0, 2**63 - 1)


def mid_sentence(text: str) -> str:
    """Without the capital that starts it, unless its first word is like ARIMA or R-hat."""
    return re.sub(r"^[A-Z](?=[a-z]+\b)", lambda first: first[0].lower(), text)
