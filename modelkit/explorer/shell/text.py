"""Words and numbers in sentences. A number is rounded no further than leaves it true."""

import re
from collections.abc import Mapping
from math import floor, log10

import pandas as pd

from modelkit.data import About
from modelkit.data.periods import label, noun


def literal(text: object) -> str:
    """Markdown that shows `text` as it is. The invisible joiner stops it being taken for a web
    address, an emoji code or an icon, which a backslash doesn't."""
    escaped = re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(str(text).split()))
    return re.sub(r"(\\:|\\@|www)(?=\S)", "\\1\u2060", escaped, flags=re.IGNORECASE)


def percent(share: float) -> str:
    """In whole points, with decimals where those would make it none or all."""
    for decimals in range(3):
        if share in (0, 1) or 0 < round(100 * share, decimals) < 100:
            return f"{share:.{decimals}%}"
    return "under 0.01%" if share < 0.5 else "over 99.99%"


def decimals_to_part(*values: float) -> int:
    """How many decimals, from one to five, it takes for these to read as different numbers."""
    return next((n for n in range(1, 5) if len({round(v, n) for v in values}) == len(values)), 5)


def places_for(band: Mapping[str, float]) -> int:
    """The decimals that give the width from `lower` to `upper` to three figures, or to fewer if
    that would need over two decimals and three figures of the value itself."""

    def decimals(value: float, figures: int) -> int:
        return min(max(figures - 1 - floor(log10(abs(value) + 1e-12)), 0), 9)

    width = band["upper"] - band["lower"]
    return min(decimals(width, 3), max(2, decimals(band["upper"], 3), decimals(width, 1)))


def counted(count: int, singular: str, plural: str) -> str:
    return f"{count:,} {singular if count == 1 else plural}"


def amount(value: float, places: int, about: About, date: pd.Period) -> str:
    """A value of the series in bold, with its units: "a change of **+0.60%** from a year ago"."""
    unit = about.unit
    change = re.fullmatch(r"(percent |log )?change(, percent\b)?( from a year ago)?(.*)", unit)
    if change:
        percent, more = bool(change[1]), change[4].replace(", annual", " at an annual")
        number = amount_in(f"{value:+z,.{places}f}", "percent" if percent else more.strip(", "))
        span = change[3] or f" over the {noun(pd.PeriodIndex([date]))}"
        return f"a change of {number}{span}{more * percent}"
    return amount_in(f"{value:z,.{places}f}", unit)


def outlook(forecast: pd.DataFrame, about: About, what: str = "forecast") -> str:
    """The headline of a forecast: its last date's `mean`, `lower` and `upper`."""
    last = forecast.iloc[-1]
    places = places_for(last)
    return (
        f"{literal(about.title)} in {label(last.name)}: the {what} is "
        f"{amount(last['mean'], places, about, last.name)}, with a 90% interval from "
        f"{last['lower']:z,.{places}f} to {last['upper']:z,.{places}f}."
    )


def amount_in(number: str, unit: str) -> str:
    if match := re.match(r"percent\b(.*)", unit):
        return f"**{number}%** {literal(match[1])}".strip()
    if counts := re.fullmatch(r"(thousand|million|billion)s(?: of)?(.*)", unit, re.IGNORECASE):
        return f"**{number} {counts[1].lower()}** {literal(counts[2])}".strip()
    plain = unit in ("", "percentage points", "people")
    return f"**{number}** {unit if plain else f'({literal(unit)})'}".strip()
