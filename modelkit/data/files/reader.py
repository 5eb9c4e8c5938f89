"""Reading a file: choose the sheet and the direction of time, then put the values on a calendar."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from modelkit.arrays import Array
from modelkit.data.files import calendar, reshape
from modelkit.data.files.axis import find_axis
from modelkit.data.files.blocks import blocks
from modelkit.data.files.cells import MAX_BYTES, MAX_CELLS, File, Sheet
from modelkit.data.files.codes import without_codes
from modelkit.data.files.options import ChoiceError, Options
from modelkit.data.files.table import NO_NUMBERS, Table, extract
from modelkit.data.periods import NOUNS
from modelkit.data.transforms import trimmed
from modelkit.errors import InputError, choice


@dataclass(frozen=True)
class Reading:
    """What was read, and what else could have been."""

    table: pd.DataFrame
    sheet: str
    sheets: list[str]
    frequencies: list[str]  # those that the file's dates come in, the commonest first
    time_runs: str  # "down" or "across"
    left_out: dict[str, str] = field(default_factory=dict)  # the columns not in `table`, and why
    notes: list[str] = field(default_factory=list)  # a sentence on each other judgement made
    headings: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the cells above a column


def read(source: Any, **corrections: Any) -> pd.DataFrame:
    """The series in a CSV, TSV, xlsx or xls file: a column each, on a PeriodIndex.

    `source` is a path, an open file or bytes. See `inspect` for the corrections.
    """
    return inspect(source, **corrections).table


def inspect(
    source: Any,
    *,
    sheet: str | None = None,
    time_runs: str | None = None,
    frequency: str | None = None,
    dayfirst: bool | None = None,
    century: int | None = None,
    weeks: str | None = None,
    decimal: str | None = None,
    dash: str | None = None,
    codes: str | None = None,
) -> Reading:
    """`read`, with an account of the choices made. Each keyword overrides one of them.

    sheet      the name of a workbook's sheet
    time_runs  "down" the rows or "across" the columns
    frequency  "Y", "Q", "M", "W" or "D"
    dayfirst   whether 01/02/2020 is 1 February
    century    that of the earliest two-digit year, such as 1900
    weeks      whether they are "starting" or "ending" on the dates given
    decimal    the decimal mark, "." or ","
    dash       whether "-" is a "zero" or a "gap"
    codes      whether the likes of -999 are a "gap" or a "value"
    """
    options = Options(time_runs, frequency, dayfirst, century, weeks, decimal, dash, codes)
    file = File(_content(source))
    names = file.sheet_names
    found = []
    for name in names if sheet is None else [choice("sheet", sheet, names)]:
        with _on_sheet(name, names):
            found.append(file.sheet(name))
    unread: dict[str, str] = {}
    for candidate in sorted(found, key=_numbers_in, reverse=True):
        with _on_sheet(candidate.name, names):
            for way, tables in _tables(candidate, options):
                if any(table.values for table in tables):
                    reading = _reading(tables, options)
                    return replace(reading, sheet=candidate.name, sheets=names, time_runs=way)
                unread = unread or next((table.left_out for table in tables), {})
    for name, why in unread.items():
        raise InputError(
            f"The dates have no column of numbers beside them ({name}: {why}): write each value "
            "as a number, or leave it blank."
        )
    raise InputError(
        "No dated numbers were found: the file needs a column or row of at least two dates, such "
        "as 2020-01-31, 2020Q1, Jan 2020 or 2020, with numbers beside them."
    )


def sheet_names(content: bytes) -> list[str]:
    """Those of a workbook, even if it can't be read. Empty if it can't be opened."""
    try:
        return File(content).sheet_names
    except InputError:
        return []


def _content(source: Any) -> bytes:
    if isinstance(source, str | os.PathLike):
        try:
            with Path(source).open("rb") as file:
                return file.read(MAX_BYTES + 1)
        except (OSError, ValueError):
            raise InputError(f"{str(source)[:200]!r} can't be opened: check the path.") from None
    content = source.read(MAX_BYTES + 1) if hasattr(source, "read") else source
    if not isinstance(content, bytes | str):
        raise InputError("Pass a path, an open file or bytes.")
    return content.encode() if isinstance(content, str) else content


@contextmanager
def _on_sheet(name: str, names: list[str]) -> Iterator[None]:
    """Where there is a choice of sheets, an error says which one it is about."""
    try:
        yield
    except InputError as error:
        if len(names) > 1:
            error.args = (f'Sheet "{name}": {error.args[0]}', *error.args[1:])
            error.add_note(f"To read another, pass sheet= one of {names}.")
        raise


def _numbers_in(sheet: Sheet) -> int:
    return sum(isinstance(cell, float) for row in sheet.grid for cell in row)


def _tables(sheet: Sheet, options: Options) -> Iterator[tuple[str, list[Table]]]:
    """The sheet's tables with time running each way, the likelier way first."""
    grids = {
        "down": sheet.grid,
        "across": [list(column) for column in zip(*sheet.grid, strict=True)],
    }
    axes = {way: find_axis(grid) for way, grid in grids.items() if options.time_runs in (None, way)}
    for way, axis in sorted(axes.items(), key=lambda item: -item[1].merit if item[1] else 0):
        if axis:
            tables = (
                extract(block, sheet.separator, options, across=way == "across")
                for block in blocks(grids[way], axis)
            )
            yield way, [reshape.unfolded(table) for table in tables if table]


def _reading(every: list[Table], options: Options) -> Reading:
    """The tables at the commonest frequency, or the one asked for, as one frame."""
    tables = [table for table in every if table.values]
    left_out = {n: why for table in every if not table.values for n, why in table.left_out.items()}
    notes = [note for table in tables for note in table.notes]
    for table in tables:
        table.stamps, said = calendar.in_century(table.stamps, options.century)
        notes += said
    dated = _days(tables, options)
    offered = [kind for kind, _ in Counter(k for _, kinds in dated for k in kinds).most_common()]
    chosen = options.frequency or offered[0]
    if chosen not in offered:
        raise InputError(
            f"The file has no values for {_plural([chosen])}, only for {_plural(offered)}: choose "
            "a frequency that it has."
        )
    if others := [kind for kind in offered if kind != chosen]:
        notes.append(f"It also has values for {_plural(others)}, which were left out.")

    frame, dropped = _at_frequency(tables, dated, chosen, options.weeks)
    left_out |= dropped
    frame, said = without_codes(frame, options.codes)
    empty = frame.columns[np.isnan(frame.to_numpy()).all(axis=0)]
    left_out |= dict.fromkeys(empty, NO_NUMBERS + f" for {_plural([chosen])}" * bool(others))
    frame = _on_calendar(frame.drop(columns=empty))
    return Reading(
        frame,
        sheet="",
        sheets=[],
        frequencies=offered,
        time_runs="",
        left_out={name: why for name, why in left_out.items() if name not in frame},
        notes=list(dict.fromkeys(notes + said)),
        headings={n: h.cells for table in tables for n, h in table.headings.items() if n in frame},
    )


def _days(tables: list[Table], options: Options) -> list[tuple[pd.PeriodIndex, Array]]:
    """Among several tables, `frequency` picks those that have it. Otherwise it says what the
    dates stand for."""
    if options.frequency and len(tables) > 1:
        with suppress(ChoiceError):
            own = [calendar.to_days(table.stamps, options.dayfirst, None) for table in tables]
            if any(options.frequency in kinds for _, kinds in own):
                return own
    return [calendar.to_days(t.stamps, options.dayfirst, options.frequency) for t in tables]


def _at_frequency(
    tables: list[Table], dated: list[tuple[pd.PeriodIndex, Array]], chosen: str, weeks: str | None
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The rows of the `chosen` frequency as one frame, and the columns left out."""
    frames, titles = [], []
    elsewhere: dict[str, str] = {}
    left_out: dict[str, str] = {}
    weekday = None  # on which the weeks of every table end
    for table, title, (days, kinds) in zip(tables, reshape.titles(tables), dated, strict=True):
        if not (used := kinds == chosen).any():
            elsewhere |= dict.fromkeys(table.values, f"values for {_plural(kinds[:1].tolist())}")
            continue
        if chosen == "W":
            ends = _week_ends(table, days[used], weeks)
            weekday = weekday or calendar.usual_weekday(ends)
            # A date that a holiday has moved belongs to the week whose end is nearest.
            periods = (ends - 3).asfreq(f"W-{weekday}")
        else:
            periods = days[used].asfreq(chosen)
        frame, dropped = reshape.widened(table, periods, used)
        frames.append(frame)
        titles.append(title)
        left_out |= dropped
    left_out |= {name: why for name, why in elsewhere.items() if all(name not in f for f in frames)}
    return reshape.combined(frames, titles), left_out


def _week_ends(table: Table, days: pd.PeriodIndex, weeks: str | None) -> pd.PeriodIndex:
    if any(stamp.kind == "W" for stamp in table.stamps):  # 2020-W05 is exact
        return days
    label = " ".join(str(row[j]) for row in table.above[-1:] for j in table.time)
    said = calendar.weeks_said(label) or calendar.weeks_said("\n".join(table.captions()))
    return calendar.last_days(days, weeks or said)


def _plural(frequencies: list[str]) -> str:
    return " and ".join(f"{NOUNS[code]}s" for code in frequencies)


def _on_calendar(frame: pd.DataFrame) -> pd.DataFrame:
    """Sorted, with a row for every period. Daily data keep just the file's days."""
    if frame.empty:
        raise InputError("The file has no numbers at that frequency: choose another.")
    frame = trimmed(frame.sort_index())
    if frame.index.freqstr == "D":
        return frame
    periods = pd.period_range(frame.index[0], frame.index[-1])
    if len(periods) * frame.shape[1] > MAX_CELLS:
        raise InputError("The file's dates span too long a time: check for a mistyped year.")
    return frame.reindex(periods)
