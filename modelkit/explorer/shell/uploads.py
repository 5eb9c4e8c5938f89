"""The files that one viewer has brought, and how their series are referred to.

A reference is "file:NAME@DIGEST:COLUMN". The digest is of the series' dates and values, so a link
or a pin finds the same numbers or none, whatever has been uploaded or corrected since. The first
links had "file:COLUMN", which opens if only one series can be meant.
"""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import Any, Self

import numpy as np
import pandas as pd

from modelkit import data
from modelkit.data.files import ChoiceError, sheet_names
from modelkit.errors import InputError

MAX_FILES = 10
MAX_MEMORY = 100 * 2**20  # for all of a viewer's files and the tables read from them
SERIES_OVERHEAD = 1000  # bytes for a series' name, headings and reference
REFERENCE = re.compile(r"file:(?P<file>[^@]*)@(?P<digest>[0-9a-f]{10}):(?P<column>.*)", re.DOTALL)


@dataclass(frozen=True, eq=False)
class Upload:
    """A file with its reading, or else the reason that there is none."""

    name: str
    content: bytes = field(repr=False)
    corrections: Mapping[str, Any]
    sheets: list[str]
    reading: data.Reading | None = None
    error: InputError | None = None

    @classmethod
    def read(
        cls, name: str, content: bytes, others: Sequence["Upload"] = (), **corrections: Any
    ) -> Self:
        """The table must fit in the memory that the viewer's `others` leave."""
        try:
            reading = data.inspect(content, **corrections)
            upload = cls(name, content, corrections, reading.sheets, reading)
            _check_memory(upload.size, others)
        except InputError as error:
            # A copy, since the error's traceback and context hold every cell of the file.
            return cls(
                name, content, corrections, sheet_names(content), error=type(error)(*error.args)
            )
        return upload

    @property
    def size(self) -> int:
        rows, columns = self.reading.table.shape if self.reading else (0, 0)
        return len(self.content) + 8 * rows * (columns + 1) + SERIES_OVERHEAD * columns

    @cached_property
    def columns(self) -> dict[str, "Column"]:
        """By reference."""
        if self.reading is None:
            return {}
        table = self.reading.table
        frequency, dates = table.index.freqstr.encode(), table.index.asi8.astype("<i8")
        found = []
        for name, values in zip(table, table.to_numpy("<f8").T, strict=True):
            known = ~np.isnan(values)
            digest = hashlib.sha256(frequency + dates[known].tobytes() + values[known].tobytes())
            found.append(Column(self, self.reading, name, digest.hexdigest()[:10]))
        return {column.reference: column for column in found}


@dataclass(frozen=True, eq=False)
class Column:
    upload: Upload
    reading: data.Reading
    name: str
    digest: str

    @property
    def reference(self) -> str:
        file = self.upload.name[:60].replace("@", " ")
        return f"file:{file}@{self.digest}:{self.name}"

    @property
    def levels(self) -> pd.Series:
        return self.reading.table[self.name]

    @property
    def expression(self) -> str:
        """`levels` as Python."""
        options = "".join(f", {k}={value!r}" for k, value in self.upload.corrections.items())
        return f"data.read({self.upload.name!r}{options})[{self.name!r}]"

    def was_called(self, name: str) -> bool:
        """The first links name a column by one of the cells above it, or by two as "A (B)"."""
        cells = self.reading.headings.get(self.name, ())
        return name in cells or any(name == f"{a} ({b})" for a in cells for b in cells if a in name)


def added(uploads: Sequence[Upload], name: str, content: bytes) -> tuple[Upload, ...]:
    """`uploads` and one more. It replaces a file of its name only if that one couldn't be read
    and has nothing to ask, and is otherwise numbered as a browser numbers downloads."""
    kept = [upload for upload in uploads if upload.name != name or not _is_spoilt(upload)]
    if len(kept) >= MAX_FILES:
        raise InputError(f"There is room for {MAX_FILES} files: remove one, and try again.")
    _check_memory(len(content), kept)
    stem, dot, extension = name.rpartition(".") if "." in name else (name, "", "")
    names = (f"{stem} ({n}){dot}{extension}" if n > 1 else name for n in count(1))
    free = next(name for name in names if all(name != upload.name for upload in kept))
    return (*kept, Upload.read(free, content, kept))


def column_name(reference: str) -> str:
    match = REFERENCE.fullmatch(reference)
    return match["column"] if match else reference.removeprefix("file:")


def find(uploads: Sequence[Upload], reference: str) -> Column:
    for upload in uploads:
        if reference in upload.columns:
            return upload.columns[reference]
    name, match = column_name(reference), REFERENCE.fullmatch(reference)
    columns = [column for upload in uploads for column in upload.columns.values()]
    named = [column for column in columns if column.name == name]
    if match:  # the file may have been renamed
        found = [column for column in named + columns if column.digest == match["digest"]]
    else:
        found = named or [column for column in columns if column.was_called(name)]
    if len({column.digest for column in found}) == 1:
        return found[0]

    wanted = f'This view uses the series "{name}" from an uploaded file'
    if found:
        places = " or ".join(f'"{column.name}" in {column.upload.name}' for column in found[:3])
        raise InputError(f"{wanted} that it doesn't name, so it could be {places}: choose one.")
    wanted += f", {match['file']}" if match else ""
    if named:
        raise InputError(
            f"{wanted}, and the one now read from {named[0].upload.name} has other dates or "
            "values: choose that series, or upload the original and read it as before."
        )
    raise InputError(
        f"{wanted}, which isn't here: upload the file on the Your data page, or choose another "
        "series."
    )


def _is_spoilt(upload: Upload) -> bool:
    return bool(
        upload.error and not upload.corrections and not isinstance(upload.error, ChoiceError)
    )


def _check_memory(size: int, others: Sequence[Upload]) -> None:
    if size + sum(upload.size for upload in others) > MAX_MEMORY:
        raise InputError(
            f"Your files would take over {MAX_MEMORY >> 20} MB of memory: remove another, or keep "
            "only the series you need, and upload this one again."
        )
