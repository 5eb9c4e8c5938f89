"""Time series on a calendar: bundled, from FRED or from a file, and their transforms."""

from modelkit.data.about import About, about
from modelkit.data.bundled import Fingerprint, fingerprint, load, recessions
from modelkit.data.catalogue import CATALOGUE, Source
from modelkit.data.files import Reading, inspect, read
from modelkit.data.fred import Fred
from modelkit.data.periods import label, periods_per_year, span_label
from modelkit.data.series import as_series, leave_out, trends
from modelkit.data.transforms import UNITS, average, prepare, transform

__all__ = [
    "CATALOGUE",
    "UNITS",
    "About",
    "Fingerprint",
    "Fred",
    "Reading",
    "Source",
    "about",
    "as_series",
    "average",
    "fingerprint",
    "inspect",
    "label",
    "leave_out",
    "load",
    "periods_per_year",
    "prepare",
    "read",
    "recessions",
    "span_label",
    "transform",
    "trends",
]
