"""From a grid and its time axis to named columns of numbers, a row for each dated row."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from modelkit.arrays import Array
from modelkit.data.files import numbers
from modelkit.data.files.axis import Axis
from modelkit.data.files.cells import Cell, Grid, text_of
from modelkit.data.files.dates import Stamp, parse_date, parse_part
from modelkit.errors import InputError

SUBTOTAL = re.compile(r"\b(m13|q05|total|sum|mean|average|avg|annual|half\d?|[hs]0?[12])\b", re.I)
NUMBER_LIKE = re.compile(r"\d|^-?inf(inity)?$", re.IGNORECASE)
TITLE = re.compile(r"(series )?(title|name|description):?", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    stamps: list[Stamp]
    values: dict[str, Array]
    texts: list[list[str]]  # the columns of words, which tell series apart in long form


def _is_number(cell: Cell) -> bool:
    return isinstance(cell, float) or bool(numbers.digits_of(cell))


def extract(grid: Grid, axis: Axis, separator: str, decimal: str | None, line: str) -> Table:
    """`line` is what a row of `grid` is in the file: "row", or "column" if it was turned."""
    others = [j for j in range(len(grid[0])) if j not in axis.columns]
    rows = [i for i, stamp in enumerate(axis.stamps) if stamp]
    filled = [i for i in rows if any(_is_number(grid[i][j]) for j in others)]
    if not filled:
        return Table([], {}, [])
    # A spoilt value in the first or last row must stop the reading, as it would in any other.
    spoilt = {
        i
        for i in {filled[0] - 1, filled[-1] + 1}.intersection(rows)
        if any(NUMBER_LIKE.search(str(grid[i][j])) for j in others)
    }
    rows = [i for i in rows if filled[0] <= i <= filled[-1] or i in spoilt]
    cells = {j: [grid[i][j] for i in rows] for j in others}
    digits = {j: list(map(numbers.digits_of, column)) for j, column in cells.items()}
    numeric = [j for j in others if _mostly_numbers(cells[j], digits[j])]
    _check_undated(grid, axis, rows, numeric, line)

    names = _names(grid[: rows[0]], numeric, axis)
    if separator == "," and len(numeric) > 1 and _splits_decimals(grid, rows, numeric, names):
        raise InputError(
            "The rows have more cells than the header, as if commas inside numbers had split "
            "them: save the file with semicolons, or with quotation marks around the numbers."
        )
    in_file = set().union(*(numbers.marks_shown(digits[j]) for j in numeric))
    values = {}
    for j, name in zip(numeric, _distinct(names, numeric, line), strict=True):
        mark = decimal or numbers.choose_mark(digits[j], in_file, separator)
        column = numbers.to_floats(cells[j], digits[j], mark)
        for i in np.flatnonzero(np.isnan(column)):
            if not numbers.is_missing(cells[j][i]):
                raise InputError(
                    f'"{text_of(cells[j][i])[:40]}" in {line} {rows[i] + 1} of {name} isn\'t a '
                    "number: correct it, or leave it blank."
                )
        row_numbers = j < axis.columns[0] and len(rows) > 2 and np.all(np.diff(column) == 1)
        if not row_numbers:
            values[name] = column
    texts = [list(map(text_of, cells[j])) for j in others if j not in numeric]
    return _unfolded(
        Table([s for i in rows if (s := axis.stamps[i])], values, texts), grid[: rows[0]]
    )


def _mostly_numbers(cells: Sequence[Cell], digits: Sequence[str | None]) -> bool:
    rest = [cell for cell, text in zip(cells, digits, strict=True) if not text]
    count = len(cells) - sum(not isinstance(cell, float) for cell in rest)
    return count > 0 and count >= sum(
        not isinstance(c, float) and not numbers.is_missing(c) for c in rest
    )


def _check_undated(grid: Grid, axis: Axis, rows: list[int], numeric: list[int], line: str) -> None:
    """Numbers without a date that can be read would be lost, so they stop the reading. Just
    outside the table that goes only for a label that looks like an attempt at a date."""
    for i in range(max(rows[0] - 1, 0), min(rows[-1] + 2, len(grid))):
        if axis.stamps[i] or not any(_is_number(grid[i][j]) for j in numeric):
            continue
        label = " ".join(text_of(grid[i][j]) for j in axis.columns).strip()
        attempted = rows[0] < i < rows[-1] or len(re.findall(r"\d", label)) >= max(
            2, len(label) / 4
        )
        if attempted and not SUBTOTAL.search(label):
            problem = f'"{label[:40]}" isn\'t a date that can be read' if label else "has no date"
            raise InputError(
                f"{line.capitalize()} {i + 1}{': ' if label else ' '}{problem}: write it like the "
                "others, or remove it."
            )


def _names(above: Grid, numeric: list[int], axis: Axis) -> list[str]:
    """The row above the table that tells the most columns apart, in words if any does. Of two as
    good, such as countries and their codes, both are kept."""
    above = above[-30:]

    def merit(row: list[Cell]) -> tuple[int, int]:
        cells = {row[j] for j in numeric} - {""}
        return sum(not _is_number(c) and not parse_date(c) for c in cells), len(cells)

    titled = [row for row in above if TITLE.fullmatch(str(row[axis.columns[0]]))]
    merits = [merit(row) for row in above]
    best = [row for row, own in zip(above, merits, strict=True) if own == max(merits) > (0, 0)]
    two_will_do = len(numeric) > 1 and max(merits, default=(0,))[0] == len(numeric)
    best = [row for row in titled if row in best][:1] or (best[-2:] if two_will_do else best[-1:])
    labels = ([text_of(row[j])[:120] for row in best] or [""] for j in numeric)
    return [first + "".join(f" ({r})" for r in rest if r != first) for first, *rest in labels]


def _distinct(names: list[str], numeric: list[int], line: str) -> list[str]:
    seen: Counter[str] = Counter()
    result = []
    for name, j in zip(names, numeric, strict=True):
        stem = name = name or f"{'column' if line == 'row' else 'row'} {j + 1}"
        while seen[name]:
            seen[stem] += 1
            name = f"{stem} ({seen[stem]})"
        seen[name] = 1
        result.append(name)
    return result


def _splits_decimals(grid: Grid, rows: list[int], numeric: list[int], names: list[str]) -> bool:
    spill = [grid[i][numeric[-1]] for i in rows]
    return (
        any(names) and not names[-1] and all(re.fullmatch(r"\d*|\d{3}\.\d+", str(c)) for c in spill)
    )


def _unfolded(table: Table, above: Grid) -> Table:
    """A grid of years by months or quarters, as one series. Totals beside it are left out."""
    parts = {name: part for name in table.values if (part := parse_part(name))}
    kinds = Counter(kind for kind, _ in parts.values())
    numbered = kinds["part"] > 0 and sorted(n for _, n in parts.values()) == list(range(1, 13))
    kind = "M" if kinds["M"] >= 3 or numbered else "Q"
    parts = {name: part for name, part in parts.items() if numbered or part[0] == kind}
    if len(parts) < 3 or any(stamp.kind != "Y" for stamp in table.stamps):
        return table
    titles = [row[1] for row in above if row[1:] and TITLE.fullmatch(str(row[0])) and row[1]]
    return Table(
        [Stamp(kind, stamp.year, number) for _, number in parts.values() for stamp in table.stamps],
        {
            text_of(titles[0])[:120] if titles else "value": np.concatenate(
                [table.values[n] for n in parts]
            )
        },
        [column * len(parts) for column in table.texts],
    )
