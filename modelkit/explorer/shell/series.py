"""The settings that choose a series, which every page that takes one has in common."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Self

import pandas as pd

from modelkit import data
from modelkit.data.periods import NOUNS, frequency_of, frequency_to_match, within
from modelkit.data.trading_days import extended_back
from modelkit.data.transforms import AGGREGATES, periods_back
from modelkit.errors import InputError
from modelkit.explorer.shell.library import fred_ids
from modelkit.explorer.shell.script import Call
from modelkit.explorer.shell.settings import MAX_TEXT, Choice, Several, Text
from modelkit.explorer.shell.view import View

SHARED = ("series", "minus", "frequency", "how", "vintage")
DAILY_UP_TO = 3 * 365  # days

type Span = tuple[Any, Any]


class SeriesView(View):
    example: ClassVar[tuple[str, str, str, str]]  # series, units, start, end
    example_vintage: ClassVar[str]
    # The buttons that bring a series here, and the settings that each opens with.
    invitations: ClassVar[dict[str, dict[str, str]]]
    shared: ClassVar[tuple[str, ...]] = SHARED
    lists_of_series: ClassVar[tuple[str, ...]]  # the settings from which `others` come
    collected: ClassVar[tuple[str, ...]] = ()  # settings that outlast the bringing of a new series
    reserved: ClassVar[tuple[str, ...]] = ()  # names that a predictor can't have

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
        {"": "Usual", "D": "Daily", "W": "Weekly", "M": "Monthly", "Q": "Quarterly", "Y": "Yearly"},
    )
    how = Choice("Combine periods by", "mean", AGGREGATES)
    vintage = Text(
        "Vintage", "", help="Data are revised. FRED keeps them as they stood on each day."
    )

    # Each is a transform, a colon and a series. A predictor not listed takes its usual transform.
    forms = Several("Predictors' transforms", (), 8, longest=MAX_TEXT + 4)

    def meant(self, name: str) -> Any:
        return self.reference if name == "series" else super().meant(name)

    def resolved(self) -> Self:
        listed = self.library.canonical
        lists = {name: tuple(map(listed, getattr(self, name))) for name in self.lists_of_series}
        # A link that changes just the series keeps the default predictors, which may include it.
        itself = None if self.minus else listed(self.reference)
        lists["predictors"] = tuple(other for other in lists["predictors"] if other != itself)
        forms = tuple(form[:4] + listed(form[4:]) for form in self.forms)
        return self.replace(
            series=listed(self.series), minus=listed(self.minus), forms=forms, **lists
        )

    def changed(self, name: str, value: Any) -> Self:
        dates = dict.fromkeys(("start", "end", "skip_from", "skip_to"), "")
        if name == "series":
            return self.replace(series=value, units="", minus="", frequency="", **dates)
        if name == "form":
            reference, units = value
            others = (f for f in self.forms if f[4:] in self.others and f[4:] != reference)
            return self.replace(forms=(*others, f"{units}:{reference}"))
        return self.replace(**{name: value}, **(dates if name == "frequency" else {}))

    @property
    def reference(self) -> str:
        return self.series or self.example[0]

    @property
    def others(self) -> tuple[str, ...]:
        """The series that explain the main one."""
        return ()

    @property
    def longest_lag(self) -> int:
        return 1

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

    def _load(
        self, reference: str, units: str, span: Span, frequency: str | None, name: str
    ) -> Call:
        """The call that gives a series. Only the main one, "y", is combined with another."""
        minus, how = (self.minus, self.how) if name == "y" else ("", "mean")
        if self._is_bundled(reference) and not minus and how == "mean":
            return Call(name, data.load, reference, units, *span, frequency=frequency)
        levels = self.library.scripted(reference, self.vintage)
        other = self.library.scripted(minus, self.vintage) if minus else None
        return Call(
            name, data.prepare, levels, units, *span, frequency=frequency, how=how, minus=other
        )

    @cached_property
    def aggregated_to(self) -> str | None:
        """Unless asked otherwise, daily data are taken by month if that leaves enough to fit."""
        if self.frequency or self.source.frequency != "D":
            return self.frequency or None
        days = self.library.levels(self.reference, self.vintage).dropna().index
        return "M" if days[-1].ordinal - days[0].ordinal > DAILY_UP_TO else None

    @cached_property
    def dates(self) -> pd.PeriodIndex:
        """Those that a window can cover."""
        levels = self._load(self.reference, "lin", (None, None), self.aggregated_to, "y")
        index = levels.evaluate().index
        return index[min(periods_back(self.transform, index), len(index) - 1) :]

    @property
    def _span(self) -> Span:
        if not (self.start or self.end) and self.reference == self.example[0]:
            return self.example[2:]
        return self.start or None, self.end or None

    @cached_property
    def window(self) -> pd.PeriodIndex:
        """The dates in view. Settings that can't be used still leave a window to correct."""
        with suppress(InputError):
            return self.y.index
        return _between(self.dates, *self._span)

    @property
    def left_out(self) -> pd.PeriodIndex:
        skips = self.skip_from and self.skip_to
        return _between(self.window, self.skip_from, self.skip_to) if skips else self.window[:0]

    @cached_property
    def names(self) -> dict[str, str]:
        """What the model calls each of `others`: a short name, if that sets it apart."""
        short = {other: self.library.name(other) for other in self.others}
        taken, titles = [*short.values(), *self.reserved], self.library.titles()
        return {
            r: name if taken.count(name) == 1 else titles.get(r, r) for r, name in short.items()
        }

    def title_of(self, other: str) -> str:
        """What a sentence calls it."""
        name = self.names[other]
        return name if other.startswith("file:") else self.library.source(other).title

    def units_of(self, other: str) -> str:
        chosen = (form[:3] for form in self.forms if form[4:] == other and form[:3] in data.UNITS)
        return next(chosen, None) or self.usual_units_of(other)

    def usual_units_of(self, other: str) -> str:
        return self.library.source(other, self.vintage).usual_units

    @cached_property
    def _own(self) -> pd.Series:
        span, frequency = self._span, self.aggregated_to
        return self._load(self.reference, self.transform, span, frequency, "y").evaluate()

    @cached_property
    def x_calls(self) -> dict[str, Call]:
        """On the main series' calendar, from as far before its window as a lag needs."""
        index = self._own.index
        span = str(extended_back(index, self.longest_lag)[0]), str(index[-1])
        frequency = frequency_to_match(index)
        return {
            name: self._load(other, self.units_of(other), span, frequency, "x")
            for other, name in self.names.items()
        }

    @cached_property
    def x(self) -> dict[str, pd.Series]:
        x = {name: call.evaluate() for name, call in self.x_calls.items()}
        for other, name in self.names.items():
            if not self._is_bundled(other):
                about = data.About.of(
                    self.library.source(other, self.vintage), self.units_of(other)
                )
                x[name].attrs["captions"] = {name: replace(about, title=self.title_of(other))}
        return x

    @cached_property
    def y_call(self) -> Call:
        """With its dates spelt out. There is nothing to explain before the predictors begin."""
        index = self._own.index
        first = min(max([index[0], *(other.index[0] for other in self.x.values())]), index[-1])
        span = str(first), str(index[-1])
        call = self._load(self.reference, self.transform, span, self.aggregated_to, "y")
        skips = self.skip_from, self.skip_to
        return Call("y", data.leave_out, call, *skips) if all(skips) else call

    @cached_property
    def y(self) -> pd.Series:
        return self.y_call.evaluate()

    @cached_property
    def about(self) -> data.About:
        sources = [self.library.source(reference, self.vintage) for reference in self._references]
        publishers = "; ".join(dict.fromkeys(source.publisher for source in sources))
        title = " less ".join(source.title for source in sources[: 1 + bool(self.minus)])
        if self.aggregated_to and not self.frequency:
            title += f" ({AGGREGATES[self.how].lower()} of each month's days)"
        source = replace(self.source, title=title, publisher=publishers)
        return data.About.of(source, self.transform)

    @property
    def noun(self) -> str:
        return NOUNS[frequency_of(self.dates)]


def _between(dates: pd.PeriodIndex, start: str | None, end: str | None) -> pd.PeriodIndex:
    try:
        return dates[within(dates, start, end)]
    except InputError:
        return dates[:0]
