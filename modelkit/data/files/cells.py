"""From a file's bytes to grids of cells. A cell is text, a float, or a date from a workbook."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from itertools import islice
from typing import Any

from bs4.dammit import UnicodeDammit

from modelkit.data.files.dates import parse_date
from modelkit.data.files.numbers import digits_of
from modelkit.errors import InputError

MAX_BYTES = 20 * 2**20
MAX_CELLS = 10_000_000
SEPARATORS = ("\t", ";", ",", "|", " ")

type Cell = str | float | date
type Grid = list[list[Cell]]


@dataclass(frozen=True)
class Sheet:
    name: str
    grid: Grid  # rectangular
    separator: str = ""


def sheets(content: bytes) -> list[Sheet]:
    if len(content) > MAX_BYTES:
        raise InputError(f"The file is over {MAX_BYTES >> 20} MB: keep only the series you need.")
    if not content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return [_delimited(content)]
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which we don't read
            workbook = _xlsx(content) if content.startswith(b"PK") else _xls(content)
            found, room = [], MAX_CELLS
            for name, rows in workbook:
                found.append(Sheet(name, grid := _rectangle(rows, room)))
                room -= len(grid) * len(grid[0]) if grid else 0
            return found
    except InputError:
        raise
    except Exception:  # the two libraries raise a dozen kinds of error between them
        raise InputError(
            "The file isn't a workbook that can be opened: unzip it or remove its password, or "
            "save it again as CSV or xlsx."
        ) from None


def _delimited(content: bytes) -> Sheet:
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""

    def rows(separator: str) -> Iterator[list[str]]:
        lines = io.StringIO(text, newline=None)
        trimmed = (line.strip(" \n") for line in lines) if separator == " " else lines
        return csv.reader(trimmed, delimiter=separator, skipinitialspace=True)

    def merit(separator: str) -> int:
        """How many cells come out as whole dates or numbers. Splitting at spaces would also cut
        up "1 234", so it must win clearly."""
        cells = [cell.strip() for row in islice(rows(separator), 200) for cell in row[:200]]
        count = sum(bool(parse_date(cell) or digits_of(cell)) for cell in cells)
        return count if separator != " " else min(count, 1)

    try:
        separator = max(SEPARATORS, key=merit)
        return Sheet("", _rectangle(rows(separator), MAX_CELLS), separator)
    except csv.Error:
        raise InputError("The file isn't a table, or has a quotation mark left open.") from None


def _xlsx(content: bytes) -> Iterator[tuple[str, Iterable[Any]]]:
    import openpyxl

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise InputError(
                f"The workbook unzips to over {MAX_BYTES >> 20} MB: save the sheet you need as CSV."
            )
    for sheet in openpyxl.load_workbook(
        io.BytesIO(content), read_only=True, data_only=True
    ).worksheets:
        sheet.reset_dimensions()  # the stated ones are often wrong
        yield sheet.title, sheet.iter_rows(values_only=True)


def _xls(content: bytes) -> Iterator[tuple[str, Iterable[Any]]]:
    import xlrd

    book = xlrd.open_workbook(file_contents=content, ragged_rows=True, logfile=io.StringIO())

    def value(cell: Any) -> Any:
        if cell.ctype == xlrd.XL_CELL_DATE:
            return xlrd.xldate_as_datetime(cell.value, book.datemode)
        return None if cell.ctype == xlrd.XL_CELL_ERROR else cell.value

    for sheet in book.sheets():
        yield sheet.name, (map(value, row) for row in sheet.get_rows())


def _rectangle(rows: Iterable[Iterable[Any]], room: int) -> Grid:
    grid: Grid = []
    width = 0
    for row in rows:
        cells = [cell.strip() if isinstance(cell, str) else _typed(cell) for cell in row]
        while cells and cells[-1] == "":
            cells.pop()
        grid.append(cells)
        width = max(width, len(cells))
        if len(grid) * max(width, 10) > room:
            raise InputError(
                f"The table has over {MAX_CELLS:,} cells or {MAX_CELLS // 10:,} rows: keep only "
                "the series you need."
            )
    return [row + [""] * (width - len(row)) for row in grid]


def _typed(cell: Any) -> Cell:
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return float(cell)
    return cell if isinstance(cell, date) else "" if cell is None else str(cell)


def text_of(cell: Cell) -> str:
    """A cell as it would be typed, on one line."""
    return f"{cell:.15g}" if isinstance(cell, float) else re.sub(r"\s+", " ", str(cell))
