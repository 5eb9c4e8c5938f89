"""Reading a column of numbers, whichever mark it uses for decimals."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from modelkit.arrays import Array
from modelkit.errors import AmbiguityError

MISSING = re.compile(
    r"[-.:_*?\u2013\u2014\u2026]*|\(?(n[./]?[ad]\.?|nan|null|none|missing|x|d)\)?|#.*|: ?[a-z]+",
    re.IGNORECASE,
)
# A sign, a currency or percent sign and a footnote mark may stand around the digits.
DRESSED = re.compile(
    r"(?P<open>\()?(?P<sign>[-+]?)[$€£¥]? ?(?P<late_sign>-?)"
    r"(?P<digits>(?:\d{1,3}(?:[ '\u2019]\d{3})+(?:[.,]\d+)?|\d[\d.,]*|[.,]\d+)(?:[eE][-+]?\d+)?)"
    r"(?P<trailing>-?) ?[%$€£¥]?(?(open)\))(?: ?(?:\*+|[\[(]\w{1,2}[])]|[pre]|(?<= )[a-z]{1,2}))?",
    re.IGNORECASE,
)
PLAIN = re.compile(r"-?\d+(\.\d+)?")
SPELLING = str.maketrans({"\u2212": "-", "\u2013": "-", "\xa0": " ", "\u202f": " ", "\u2009": " "})
VALID = {
    mark: re.compile(
        rf"-?(\d*|[1-9]\d{{0,2}}({re.escape(other)}\d{{2,3}})*{re.escape(other)}\d{{3}})"
        rf"({re.escape(mark)}\d*)?([eE][-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}


def is_missing(cell: Any) -> bool:
    return isinstance(cell, str) and bool(MISSING.fullmatch(cell))


def digits_of(cell: Any) -> str | None:
    """The signed digits and separators of text that is a number under either convention."""
    if not isinstance(cell, str) or len(cell) > 40:
        return None
    if PLAIN.fullmatch(cell):
        return cell
    if not (match := DRESSED.fullmatch(cell.translate(SPELLING).lstrip("'"))):
        return None
    negative = match["open"] or "-" in match["sign"] + match["late_sign"] + match["trailing"]
    digits = "-" * bool(negative) + re.sub(r"[ '\u2019]", "", match["digits"])
    return digits if any(pattern.fullmatch(digits) for pattern in VALID.values()) else None


def marks_shown(digits: Iterable[str | None]) -> set[str]:
    """The decimal marks that some number can't be read without: 1.5 shows one, 1.500 doesn't."""
    shown = set()
    for text in filter(None, digits):
        shown |= {
            mark
            for mark, other in (".,", ",.")
            if mark not in shown and not VALID[other].fullmatch(text)
        }
    return shown


def choose_mark(digits: Sequence[str | None], in_file: set[str], separator: str) -> str:
    """A column's decimal mark: the one it shows, or else the one the rest of the file shows."""
    own = marks_shown(digits)
    if len(own) == 1 or (not own and len(in_file) == 1):
        return min(own or in_file)
    if own:
        odd = min(
            ([t for t in digits if t and not VALID[mark].fullmatch(t)] for mark in own), key=len
        )
        raise AmbiguityError(
            f"One column mixes decimal points and decimal commas, as in {odd[0]}: use one of them."
        )
    marked = [text for text in digits if text and not text.lstrip("-").isdigit()]
    if not marked:
        return "."
    # Points are the rule outside semicolon files, unless they'd put 1.002 next to 998.
    whole = [abs(float(text)) for text in digits if text and text.lstrip("-").isdigit()]
    if separator != ";" and not any("," in text for text in marked):
        size = np.median([abs(float(text)) for text in marked])
        if not whole or np.median(whole) < 50 * size:
            return "."
    raise AmbiguityError(
        f"{marked[0]} could be in the thousands or have three decimals: say whether the decimal "
        'mark is a point or a comma (decimal="." or ",").'
    )


def to_floats(cells: Sequence[Any], digits: Sequence[str | None], mark: str) -> Array:
    """NaN for any cell that isn't a finite number."""
    valid, table = VALID[mark].fullmatch, str.maketrans({mark: ".", ".,".replace(mark, ""): None})
    values = np.array(
        [
            float(text.translate(table))
            if text and valid(text)
            else cell
            if isinstance(cell, float)
            else np.nan
            for cell, text in zip(cells, digits, strict=True)
        ]
    )
    return np.where(np.isfinite(values), values, np.nan)
