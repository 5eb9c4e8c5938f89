"""Reading a file: choose the sheet and the direction of time, then put the values on a calendar."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from modelkit.data.files.axis import find_axis
from modelkit.data.files.calendar import to_periods
from modelkit.data.files.cells import MAX_BYTES, MAX_CELLS, Sheet, sheets
from modelkit.data.files.table import Table, extract
from modelkit.data.periods import PER_YEAR, label
from modelkit.errors import InputError, choice

VALUE = re.compile(r"(obs[ _]?)?value|val(eur|or|ore)|wert", re.IGNORECASE)


@dataclass(frozen=True)
class Reading:
    """What was read, and what else could have been."""

    table: pd.DataFrame
    sheet: str
    sheets: list[str]
    frequencies: list[str]  # those that the file's dates come in, the commonest first
    time_runs: str  # "down" or "across"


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
    decimal: str | None = None,
) -> Reading:
    """`read`, with an account of the choices made. Each keyword overrides one of them."""
    for name, value, options in (
        ("time_runs", time_runs, ("down", "across")),
        ("frequency", frequency, PER_YEAR),
        ("decimal", decimal, (".", ",")),
    ):
        if value is not None:
            choice(name, value, options)
    found = sheets(_content(source))
    names = [each.name for each in found]
    if sheet is not None:
        found = [found[names.index(choice("sheet", sheet, names))]]
    for candidate in sorted(found, key=_numbers_in, reverse=True):
        if located := _locate(candidate, time_runs, decimal):
            table, direction = located
            periods, used, frequencies = to_periods(table.stamps, dayfirst, frequency)
            frame = _on_calendar(_widened(table, periods, used))
            return Reading(frame, candidate.name, names, frequencies, direction)
    raise InputError(
        "No dated numbers were found: the file needs a column or row of at least two dates, such "
        "as 2020-01-31, 2020Q1, Jan 2020 or 2020, with numbers beside them."
    )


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


def _numbers_in(sheet: Sheet) -> int:
    return sum(isinstance(cell, float) for row in sheet.grid for cell in row)


def _locate(sheet: Sheet, time_runs: str | None, decimal: str | None) -> tuple[Table, str] | None:
    grids = {
        "down": sheet.grid,
        "across": [list(column) for column in zip(*sheet.grid, strict=True)],
    }
    axes = {way: find_axis(grid) for way, grid in grids.items() if time_runs in (None, way)}
    for way, axis in sorted(axes.items(), key=lambda item: -item[1].merit if item[1] else 0):
        if axis:
            line = "row" if way == "down" else "column"
            table = extract(grids[way], axis, sheet.separator, decimal, line)
            if table.values:
                return table, way
    return None


def _widened(table: Table, periods: pd.PeriodIndex, used: Any) -> pd.DataFrame:
    """A column for each series. In long form, the words that tell repeated dates apart name it."""
    frame = pd.DataFrame({name: values[used] for name, values in table.values.items()}, periods)
    texts = [pd.Series(column, dtype=object)[used].to_numpy() for column in table.texts]
    keys: list[Any] = []

    def distinct(*more: Any) -> int:
        return len(pd.MultiIndex.from_arrays([periods.asi8, *keys, *more]).unique())

    while distinct() < len(frame) and texts:
        best = max(texts, key=distinct)
        if distinct(best) < 1.2 * distinct():  # a note on a repeated row, not another series
            break
        keys.append(best)
    if texts and (values := [name for name in frame if VALUE.fullmatch(name)]):
        # Beside "value", numbers that only change with the series are codes: units, decimals.
        frame = frame[[n for n in frame if n in values or (not keys and frame[n].nunique() > 1)]]
    series = [", ".join(filter(None, words)) for words in zip(*keys, strict=True)] or [""] * len(
        frame
    )
    if len(set(series)) * frame.shape[1] * periods.nunique() > MAX_CELLS:
        raise InputError("The file holds too many series: keep only the ones you need.")

    groups = frame.groupby([periods, pd.Index(series, dtype=object)], sort=False)
    if len(groups) < len(frame) and (clash := (groups.nunique() > 1).any(axis=1)).any():
        raise InputError(
            f"The file has different values for {label(clash.idxmax()[0])}: keep one row for each "
            "date, or add a column that names each row's series."
        )
    wide = groups.first().unstack(sort=False) if keys else groups.first().droplevel(1)
    if keys:
        wide.columns = [
            key if key and frame.shape[1] == 1 else f"{key} {n}".strip() for n, key in wide
        ]
    return wide


def _on_calendar(frame: pd.DataFrame) -> pd.DataFrame:
    """Sorted, with a row for every period. Daily data keep just the file's days."""
    frame = frame.sort_index().dropna(axis=1, how="all")
    if frame.empty:
        raise InputError("The file has no numbers at that frequency: choose another.")
    frame = frame.loc[frame.first_valid_index() : frame.last_valid_index()]
    if frame.index.freqstr == "D":
        return frame
    calendar = pd.period_range(frame.index[0], frame.index[-1])
    if len(calendar) * frame.shape[1] > MAX_CELLS:
        raise InputError("The file's dates span too long a time: check for a mistyped year.")
    return frame.reindex(calendar)
