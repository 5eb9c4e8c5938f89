"""What each bundled series is, and whom to credit for it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Source:
    title: str
    unit: str
    frequency: str
    publisher: str
    vintage: str
    # The transform under which the series has no trend: what a regime model should be given.
    usual_units: str = "pch"
    # For a series that is one bundled file less another, their names.
    difference_of: tuple[str, ...] = ()
    american: bool = True
    on_fred: bool = True  # under the same id
    countercyclical: bool = False  # whether it rises in a recession


BEA = "US Bureau of Economic Analysis"
BLS = "US Bureau of Labor Statistics"
FED = "Federal Reserve Board"
ROADS = "Road Accidents in Great Britain (HMSO), as used by Harvey and Durbin (1986)"

CATALOGUE = {
    "GDPC1": Source("US real GDP", "billions of 2017 dollars", "Q", BEA, "August 2026"),
    "GNP1989": Source(
        "US real GNP growth (Hamilton's data)",
        "percent per quarter",
        "Q",
        f"{BEA}, as used by Hamilton (1989)",
        "1980s",
        "lin",
        on_fred=False,
    ),
    "INDPRO": Source("US industrial production", "index, 2017 = 100", "M", FED, "August 2026"),
    "PAYEMS": Source("US nonfarm payrolls", "thousands of jobs", "M", BLS, "August 2026"),
    "UNRATE": Source(
        "US unemployment rate", "percent", "M", BLS, "August 2026", "chg", countercyclical=True
    ),
    "CPIAUCSL": Source("US consumer prices", "index, 1982-84 = 100", "M", BLS, "August 2026"),
    "CPILFESL": Source("US core consumer prices", "index, 1982-84 = 100", "M", BLS, "July 2026"),
    "PCEPI": Source("US PCE prices", "index, 2017 = 100", "M", BEA, "August 2026"),
    "GDPDEF": Source("US GDP deflator", "index, 2017 = 100", "Q", BEA, "July 2026"),
    "FEDFUNDS": Source("Federal funds rate", "percent", "M", FED, "August 2026", "lin"),
    "GS10": Source("10-year Treasury yield", "percent", "M", FED, "August 2026", "lin"),
    "TB3MS": Source("3-month Treasury bill rate", "percent", "M", FED, "August 2026", "lin"),
    "SPREAD": Source(
        "Term spread (10-year less 3-month)",
        "percentage points",
        "M",
        FED,
        "August 2026",
        "lin",
        difference_of=("GS10", "TB3MS"),
    ),
    "UNRATENSA": Source(
        "US unemployment rate, not seasonally adjusted",
        "percent",
        "M",
        BLS,
        "October 2022",
        "ch1",
        countercyclical=True,
    ),
    "HOUSTNSA": Source(
        "US housing starts, not seasonally adjusted",
        "thousands of units",
        "M",
        "US Census Bureau",
        "October 2022",
        "pc1",
    ),
    "AirPassengers": Source(
        "Airline passengers",
        "thousands",
        "M",
        "Box and Jenkins, series G",
        "fixed",
        "pc1",
        american=False,
        on_fred=False,
    ),
    "UKDrivers": Source(
        "British car drivers killed or seriously injured",
        "people",
        "M",
        ROADS,
        "fixed",
        "pc1",
        american=False,
        on_fred=False,
    ),
    "UKRearSeats": Source(
        "British rear-seat passengers killed or seriously injured",
        "people",
        "M",
        ROADS,
        "fixed",
        "pc1",
        american=False,
        on_fred=False,
    ),
    "Nile": Source(
        "Flow of the Nile at Aswan",
        "100 million m³ a year",
        "Y",
        "Cobb (1978)",
        "fixed",
        "lin",
        american=False,
        on_fred=False,
    ),
}
