"""A first look at a series, before any model: its unusual dates, its seasons, and whether its
swings grow with its level. NumPy only and quick, so a page can ask as it opens."""

from modelkit.screening.holidays import Holidays, find_holidays
from modelkit.screening.seasons import Pattern, fit_pattern, seasonal_periods
from modelkit.screening.unusual import Screen, screen

__all__ = [
    "Holidays",
    "Pattern",
    "Screen",
    "find_holidays",
    "fit_pattern",
    "screen",
    "seasonal_periods",
]
