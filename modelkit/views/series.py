"""The settings that choose a series, which every page that takes one has in common."""

from dataclasses import fields, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import pandas as pd

from modelkit import data
from modelkit.data.periods import NOUNS, frequency_of
from modelkit.data.transforms import AGGREGATES, window
from modelkit.views.library import fred_ids
from modelkit.views.settings import Choice, Text
from modelkit.views.view import View

SHARED = ("series", "minus", "frequency", "how", "vintage")


class SeriesView(View):
    example: ClassVar[tuple[str, str, str, str]]  # series, units, start, end
    example_vintage: ClassVar[str]
    # The buttons that bring a series here, and the settings that each opens with.
    invitations: ClassVar[dict[str, dict[str, str]]]
    shared: ClassVar[tuple[str, ...]] = SHARED

    # Blank means the page's example, the series' usual transform, and so on.
    series = Text("Series", "")
    units = Choice("Transform", "", {"": "Usual", **data.UNITS})
    start = Text("From", "")
    end = Text("To", "")
    skip_from = Text("Leave out from", "")
    skip_to = Text("Leave out to", "")
    minus = Text(
        "Subtract", "", help="Use the difference of two series, such as two interest rates."
    )
    frequency = Choice(
        "Frequency",
        "",
        {"": "As published", "W": "Weekly", "M": "Monthly", "Q": "Quarterly", "Y": "Yearly"},
    )
    how = Choice("Combine periods by", "mean", AGGREGATES)
    vintage = Text(
        "Vintage", "", help="Data are revised. FRED keeps them as they stood on each day."
    )

    def changed(self, name: str, value: Any) -> Self:
        dates = dict.fromkeys(("start", "end", "skip_from", "skip_to"), "")
        if name == "series":
            return self.replace(series=value, units="", minus="", frequency="", **dates)
        return self.replace(**{name: value}, **(dates if name == "frequency" else {}))

    @property
    def reference(self) -> str:
        return self.series or self.example[0]

    @property
    def others(self) -> tuple[str, ...]:
        """The series that explain the main one."""
        return ()

    @property
    def _references(self) -> list[str]:
        return [self.reference, *filter(None, [self.minus]), *self.others]

    @property
    def uses_file(self) -> bool:
        return any(reference.startswith("file:") for reference in self._references)

    @property
    def uses_fred(self) -> bool:
        return any(fred_ids(reference, self.vintage) for reference in self._references)

    @property
    def uses_own_data(self) -> bool:
        return self.uses_file or self.uses_fred

    @cached_property
    def source(self) -> data.Source:
        return self.library.source(self.reference, self.vintage)

    def usual_units(self) -> str:
        return self.source.usual_units

    @property
    def transform(self) -> str:
        if self.units or self.minus:
            return self.units or "lin"
        return self.example[1] if self.reference == self.example[0] else self.usual_units()

    def _is_bundled(self, reference: str) -> bool:
        return reference in data.CATALOGUE and not fred_ids(reference, self.vintage)

    def _prepare(self, reference: str, units: str, frequency: str | None, main: bool) -> pd.Series:
        minus, how = (self.minus, self.how) if main else ("", "mean")
        if self._is_bundled(reference) and not minus and how == "mean":
            return data.load(reference, units, frequency=frequency)
        levels, *other = (self.library.levels(r, self.vintage) for r in (reference, minus) if r)
        return data.prepare(
            levels, units, frequency=frequency, how=how, minus=next(iter(other), None)
        )

    @cached_property
    def whole(self) -> pd.Series:
        """The transformed series at every date. Daily data are averaged by month unless asked."""
        frequency = self.frequency or ("M" if self.source.frequency == "D" else None)
        return self._prepare(self.reference, self.transform, frequency, main=True)

    @cached_property
    def x(self) -> dict[str, pd.Series]:
        """Each in its usual form, averaged to the main series' frequency, under a short name."""
        frequency = frequency_of(self.whole.index)
        return {
            short_name(other): self._prepare(other, self._units_of(other), frequency, main=False)
            for other in self.others
        }

    def _units_of(self, reference: str) -> str:
        return self.library.source(reference, self.vintage).usual_units

    @cached_property
    def y(self) -> pd.Series:
        start, end = self.start or None, self.end or None
        if not (start or end) and self.reference == self.example[0]:
            start, end = self.example[2:]
        y = window(self.whole, start, end)
        for other in self.x.values():  # there is nothing to explain before the predictors begin
            y = y.loc[other.index[0] :] if other.index[0] <= y.index[-1] else y
        if self.skip_from and self.skip_to:
            y = data.leave_out(y, self.skip_from, self.skip_to)
        return y

    @cached_property
    def about(self) -> data.About:
        source = self.source
        if self.minus:
            other = self.library.source(self.minus, self.vintage)
            publishers = "; ".join(dict.fromkeys([source.publisher, other.publisher]))
            source = replace(
                source, title=f"{source.title} less {other.title}", publisher=publishers
            )
        return data.About.of(source, self.transform)

    @property
    def noun(self) -> str:
        return NOUNS[frequency_of(self.whole.index)]

    def data_script(self) -> list[str]:
        """Lines that define `y` and `x`."""
        frequency = frequency_of(self.whole.index)

        def call(reference: str, units: str, *span: str, **more: str) -> str:
            arguments = ", ".join([*map(repr, (units, *span)), f"frequency={frequency!r}"])
            if self._is_bundled(reference) and not more:
                return f"data.load({reference!r}, {arguments})"
            options = "".join(f", {name}={value}" for name, value in more.items())
            return (
                f"data.prepare({self.library.expression(reference, self.vintage)}, "
                f"{arguments}{options})"
            )

        more = {"how": repr(self.how)} if self.how != "mean" else {}
        more |= {"minus": self.library.expression(self.minus, self.vintage)} if self.minus else {}
        lines = [
            f"y = {call(self.reference, self.transform, *map(str, self.y.index[[0, -1]]), **more)}"
        ]
        if self.skip_from and self.skip_to:
            lines.append(f"y = data.leave_out(y, {self.skip_from!r}, {self.skip_to!r})")
        entries = [f"    {short_name(r)!r}: {call(r, self._units_of(r))}," for r in self.others]
        return [*lines, *(["x = {", *entries, "}"] if entries else ["x = None"])]


def short_name(reference: str) -> str:
    return (
        reference.removeprefix("fred:")
        if reference.startswith("fred:")
        else reference.removeprefix("file:")
    )


def call_text(module: str, spec: Any) -> str:
    """A frozen record as Python, naming only what differs from its defaults."""
    plain = type(spec)()
    values = {field.name: getattr(spec, field.name) for field in fields(spec)}
    changed = (f"{k}={v!r}" for k, v in values.items() if v != getattr(plain, k))
    return f"{module}.{type(spec).__name__}({', '.join(changed)})"
