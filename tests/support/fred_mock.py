"""A server on loopback that answers as FRED's API does, and fails in its ways on request.

The series that aren't bundled are made up, with the dates, signs and units of their namesakes.
"""

import threading
from dataclasses import dataclass
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pandas as pd

from modelkit import data

KEY = "0123456789abcdef0123456789abcdef"
OTHER_KEY = "fedcba9876543210fedcba9876543210"
OUTAGE = (503, "<html><p>Service unavailable<br></html>")
TOO_MANY = (429, '<error code="429" message="Too Many Requests.  Exceeded Rate Limit" />')
REBASED = "2023-09-28"  # before it, GDP was in 2012 dollars


@dataclass
class Series:
    title: str
    frequency: str
    units: str
    values: pd.Series  # by the day that FRED gives
    adjustment: str = "SA"
    place: str = "usa"


def noise(dates, mean, sd):
    return pd.Series(np.random.default_rng(0).normal(mean, sd, len(dates)), dates).round(2)


def mortgage_rate():
    """On Fridays until 2003 and Thursdays since, but for some holidays and two Saturdays."""
    fridays = pd.date_range("1990-01-05", "2003-12-26", freq="W-FRI")
    thursdays = pd.date_range("2004-01-01", "2025-11-27", freq="W-THU")
    moved = {"1992-09-25": -1, "1993-12-03": 1, "1998-02-27": 1, "2004-01-01": -1}
    moved |= {f"{day:%F}": -1 for day in thursdays if day.month == 11 and 22 <= day.day <= 28}
    days = [day + pd.Timedelta(days=moved.get(f"{day:%F}", 0)) for day in fridays.union(thursdays)]
    return noise(pd.DatetimeIndex(days), 6, 0.5)


def treasury_yield():
    """On weekdays, with a row but no value on holidays."""
    values = noise(pd.bdate_range("2018-01-02", "2021-12-31"), 2, 0.2)
    return values.mask(values.index.isin(pd.to_datetime(["2019-07-04", "2019-12-25"])))


@cache
def catalogue():
    months = pd.date_range("1992-01", "2025-12", freq="MS")
    weeks = pd.date_range("2000-01-07", "2025-12-26", freq="W-FRI")
    gdp, prices = (data.load(name).to_timestamp() for name in ("GDPC1", "CPIAUCSL"))
    balance, yen = noise(months, -150, 400).cumsum(), noise(months[::3], 900, 2000).cumsum() + 4e5
    return {
        "GDPC1": Series(
            "Real Gross Domestic Product", "Q", "Billions of Chained 2017 Dollars", gdp
        ),
        "CPIAUCSL": Series("Consumer Price Index", "M", "Index 1982-1984=100", prices),
        "MORTGAGE30US": Series("30-Year Mortgage Rate", "W", "Percent", mortgage_rate(), "NSA"),
        "DGS10": Series("10-Year Treasury Yield", "D", "Percent", treasury_yield(), "NSA"),
        "BOPGSTB": Series("Trade Balance", "M", "Millions of Dollars", balance),
        "NFCI": Series("Financial Conditions Index", "W", "Index", noise(weeks, 0, 1), "NSA"),
        "JPNRGDPEXP": Series("Real GDP for Japan", "Q", "Billions of Yen", yen, place="japan"),
    }


def error(message, status=400):
    return status, f'<error code="{status}" message="Bad Request.  {message}" />'


def series_element(name, vintage=None):
    series = catalogue()[name]
    units = series.units.replace("2017", "2012") if vintage and vintage < REBASED else series.units
    return (
        f'<series id="{name}" realtime_start="2026-08-20" realtime_end="2026-08-20"'
        f' title="{series.title}" observation_start="1947-01-01" observation_end="2026-04-01"'
        f' frequency="Often" frequency_short="{series.frequency}" units="{units}"'
        f' seasonal_adjustment_short="{series.adjustment}" popularity="90" notes=""'
        ' last_updated="2026-07-30 07:50:00-05"/>'
    )


def observations(name, vintage):
    """A vintage lacks the last period that had ended by then, and its values are a tenth lower."""
    series = catalogue()[name]
    values = series.values
    if vintage:
        ends = values.index.to_period(series.frequency).end_time
        values = values[ends < vintage].iloc[:-1] * 0.9
    rows = (f'<observation date="{day:%F}" value="{value}"/>' for day, value in values.items())
    return f'<observations count="{len(values)}">{"".join(rows).replace("nan", ".")}</observations>'


def answer(path, query):
    if query.get("api_key") not in (KEY, OTHER_KEY):
        return error("The value for variable api_key is not registered.")
    if path == "/series/search":
        found = [n for n, s in catalogue().items() if query["search_text"] in s.title.lower()]
        return 200, f'<seriess count="{len(found)}">{"".join(map(series_element, found))}</seriess>'
    if (name := query.get("series_id")) not in catalogue():
        return error("The series does not exist.")
    if vintage := query.get("realtime_start"):
        assert query["realtime_end"] == vintage
        if vintage < "1990":
            return error("The series does not exist in ALFRED but may exist in FRED.")
    match path:
        case "/series":
            return 200, f"<seriess>{series_element(name, vintage)}</seriess>"
        case "/series/observations":
            return 200, observations(name, vintage)
        case "/series/tags":
            return 200, (
                '<tags><tag name="nation" group_id="geot" notes=""/>'
                f'<tag name="{catalogue()[name].place}" group_id="geo" notes=""/>'
                '<tag name="oecd" group_id="src" notes=""/>'
                '<tag name="tsa" group_id="src" notes="The Statistics Agency"/></tags>'
            )
    return error("Not found.", 404)


class FredMock:
    """Put (status, body) pairs in `faults` to have them sent first, or in `broken` under a path to
    have them sent for it every time. A status of None stalls, and None in place of a pair lets a
    request through. While `answering` is cleared, every request waits."""

    def __init__(self):
        self.faults, self.broken, self.requests = [], {}, []
        self.answering, self._closing = threading.Event(), threading.Event()
        self.answering.set()
        mock = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                url = urlsplit(self.path)
                mock.requests.append((url.path, query := dict(parse_qsl(url.query))))
                mock.answering.wait(30)
                fault = mock.faults.pop(0) if mock.faults else mock.broken.get(url.path)
                status, body = fault or answer(url.path, query)
                if status is None:
                    mock._closing.wait(30)
                    return
                self.send_response(status)
                self.end_headers()
                self.wfile.write(body.encode())

            def log_message(self, *args):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *details):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()
