"""Time series on a calendar: the bundled data, FRED's unit transforms, and checks on input."""

from modelkit.data.bundled import Fingerprint, fingerprint, load, recessions
from modelkit.data.catalogue import CATALOGUE, Source
from modelkit.data.periods import label, periods_per_year, span_label
from modelkit.data.series import as_series, leave_out, trends
from modelkit.data.transforms import UNITS, average, transform

__all__ = [
    "CATALOGUE",
    "UNITS",
    "Fingerprint",
    "Source",
    "as_series",
    "average",
    "fingerprint",
    "label",
    "leave_out",
    "load",
    "periods_per_year",
    "recessions",
    "span_label",
    "transform",
    "trends",
]
