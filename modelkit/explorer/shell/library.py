"""The series that one viewer can choose from.

A series is referred to by its bundled id, by "fred:ID", or by "file:..." as `uploads` describes.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

import pandas as pd

from modelkit import data
from modelkit.data.periods import frequency_of
from modelkit.errors import InputError
from modelkit.explorer.shell.script import Verbatim
from modelkit.explorer.shell.uploads import Upload, column_name, find

LATEST = "latest"


@dataclass(frozen=True, eq=False)
class Library:
    uploads: tuple[Upload, ...] = ()
    fred: data.Fred | None = None
    fetched: Mapping[str, str] = field(default_factory=dict)  # FRED ids and their titles

    def titles(self) -> dict[str, str]:
        return {
            **{
                reference: f"{column.name} ({upload.name})"
                for upload in self.uploads
                for reference, column in upload.columns.items()
            },
            **{f"fred:{name}": f"{title} (FRED {name})" for name, title in self.fetched.items()},
            **{name: source.title for name, source in data.CATALOGUE.items()},
        }

    def name(self, reference: str) -> str:
        """What a series is called as a predictor or in a chart: its column, FRED id or bundled id.
        Two series can have one name."""
        if reference.startswith("file:"):
            return column_name(self.canonical(reference))
        return reference.removeprefix("fred:")

    def canonical(self, reference: str) -> str:
        """The reference that `titles` lists for the same series, if there is one. A link's may
        differ, since it can lack the file's name or have another."""
        if reference.startswith("file:"):
            with suppress(InputError):
                return find(self.uploads, reference).reference
        return reference

    def levels(self, reference: str, vintage: str = "") -> pd.Series:
        """`vintage` is "" for the bundled values, LATEST, or a date. The last two ask FRED."""
        if reference.startswith("file:"):
            return find(self.uploads, reference).levels
        if ids := fred_ids(reference, vintage):
            first, *others = (self._fred().load(name, _as_of(vintage)) for name in ids)
            return data.prepare(first, minus=others[0]) if others else first
        return data.load(reference)

    def scripted(self, reference: str, vintage: str = "") -> Verbatim:
        """`levels`, with the Python that gives them."""
        live = (
            f"data.Fred().load({i!r}, {_as_of(vintage)!r})" for i in fred_ids(reference, vintage)
        )
        code = " - ".join(live) or f"data.load({reference!r})"
        if reference.startswith("file:"):
            code = find(self.uploads, reference).expression
        return Verbatim(self.levels(reference, vintage), code)

    def source(self, reference: str, vintage: str = "") -> data.Source:
        if reference.startswith("file:"):
            column = find(self.uploads, reference)
            series = column.levels
            grows = series.min() > 0 and data.trends(series)
            return data.Source(
                title=column.name,
                unit="",
                frequency=frequency_of(series.index),
                publisher=column.upload.name,
                vintage="",
                usual_units="pch" if grows else "lin",
                american=False,
            )
        if reference.startswith("fred:"):
            source = self._fred().describe(reference[5:], _as_of(vintage))
        elif not (source := data.CATALOGUE.get(reference)):  # type: ignore[assignment]
            raise InputError("That series isn't bundled with the app: choose another.")
        elif fred_ids(reference, vintage):
            source = replace(source, publisher=f"{source.publisher}, through FRED")
            if not source.difference_of:  # base years change from one vintage to another
                source = replace(
                    source, unit=self._fred().describe(reference, _as_of(vintage)).unit
                )
        if fred_ids(reference, vintage) and _as_of(vintage):
            return replace(source, publisher=f"{source.publisher}, as known on {vintage}")
        return source

    def _fred(self) -> data.Fred:
        if self.fred is None:
            raise InputError(
                "This view uses live FRED data: enter an API key on the Your data page, or choose "
                "a bundled series and vintage."
            )
        return self.fred


BUNDLED = Library()


def fred_ids(reference: str, vintage: str) -> tuple[str, ...]:
    if reference.startswith("fred:"):
        return (reference[5:],)
    source = data.CATALOGUE.get(reference)
    return (source.difference_of or (reference,)) if vintage and source and source.on_fred else ()


def _as_of(vintage: str) -> str | None:
    return None if vintage in ("", LATEST) else vintage
