"""Live series from FRED, through fredapi. What FRED returns is kept in memory only."""

import os
import re
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from hashlib import sha256
from http.client import HTTPException
from threading import Lock
from typing import Any, NamedTuple
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import urlopen
from weakref import WeakValueDictionary
from xml.etree import ElementTree

import fredapi
import pandas as pd

from modelkit.data.answers import Answers
from modelkit.data.catalogue import CATALOGUE, Source
from modelkit.data.fred_series import on_calendar, usual_units
from modelkit.data.periods import frequency_of
from modelkit.errors import InputError

NOTICE = (
    "This product uses the FRED® API but is not endorsed or certified by the Federal Reserve Bank "
    "of St. Louis."
)
TERMS = "https://fred.stlouisfed.org/docs/api/terms_of_use.html"
TIMEOUT = 10.0  # seconds
PAUSE = 0.55  # between requests, since FRED allows two a second
MAX_RESPONSE = 20 * 2**20
UNREADABLE = "FRED sent an answer that can't be read: try again later, or use a bundled series."
NO_VINTAGE = "FRED has no record of this series as known on that date: try a later date, or none."
FREQUENCIES = {"A": "Y", "Q": "Q", "M": "M", "W": "W", "D": "D"}  # FRED's codes, and ours

# One for each server and key, which goes with its answers when its last client does.
_apis: WeakValueDictionary[tuple[str, bytes], "_Api"] = WeakValueDictionary()
_apis_lock = Lock()
_pace = Lock()
_last_request = 0.0


class FredError(InputError):
    """FRED couldn't supply what was asked for. The message never holds the key."""


class FredUnavailableError(FredError):
    """FRED is down or busy, so the same request may work later."""


class Fred:
    """A client for one key, by default the one in FRED_API_KEY.

    Clients with the same key share their requests and answers. Others share nothing.
    """

    def __init__(self, key: str | None = None) -> None:
        key = (os.environ.get("FRED_API_KEY", "") if key is None else key).strip()
        if not re.fullmatch(r"[A-Za-z0-9]{8,64}", key):
            raise FredError(
                "FRED needs an API key, 32 letters and digits that it gives out free: enter one, "
                "or set FRED_API_KEY."
            )
        api = _Api(key)
        with _apis_lock:
            self._api = _apis.setdefault((api.root_url, sha256(key.encode()).digest()), api)

    def search(self, words: str, limit: int = 20) -> pd.DataFrame:
        """The most popular matches, by id: title, units, frequency and seasonal adjustment."""
        words = " ".join(words.split())
        if not 0 < len(words) <= 200:
            raise InputError("Type a few words to search FRED for.")
        found = self._api.ask(self._api.search, words, limit, "popularity", "desc")
        columns = ["title", "units", "frequency", "seasonal_adjustment_short"]
        return (pd.DataFrame() if found is None else found).reindex(columns=columns).fillna("")

    def load(self, series_id: str, as_of: Any = None) -> pd.Series:
        """Levels on a PeriodIndex, as they were known on the day `as_of`, or today."""
        series_id, period = _checked_id(series_id), _real_time_period(as_of)
        info = self._api.ask(self._api.info, series_id, **period)
        frequency = FREQUENCIES.get(info.get("frequency_short"))
        if frequency is None:
            raise FredError(
                f"{series_id} isn't yearly, quarterly, monthly, weekly or daily: choose another."
            )
        values = self._api.ask(self._api.get_series, series_id, **period)
        if values.dropna().empty:
            raise FredError(f"FRED has no values of {series_id} as known then: try a later date.")
        return on_calendar(values.rename(series_id), frequency)

    def describe(self, series_id: str, as_of: Any = None) -> Source:
        """What `load` gives, with the title and units that it had on the day `as_of`."""
        series_id, period = _checked_id(series_id), _real_time_period(as_of)
        levels = self.load(series_id, as_of)
        info = self._api.ask(self._api.info, series_id, **period)
        tags = self._api.tags_if_available(series_id)
        # A source's notes spell out its lower-case tag. With none, a short tag is an acronym.
        sources = [(t.notes, t.name) for t in tags if t.group == "src"]
        publishers = [notes or (n.upper() if len(n) < 5 else n.title()) for notes, n in sources]
        facts: dict[str, Any] = {
            "title": info.get("title", series_id),
            "unit": info.get("units", ""),
            "frequency": frequency_of(levels.index),
            "publisher": f"{'; '.join(publishers) or f'series {series_id}'}, through FRED",
            "vintage": period.get("realtime_end", info.get("last_updated", "")[:10]),
        }
        if series_id in CATALOGUE and CATALOGUE[series_id].on_fred:  # treated as its bundled copy
            return replace(CATALOGUE[series_id], **facts)
        adjusted = info.get("seasonal_adjustment_short") != "NSA"
        return Source(
            **facts,
            usual_units=usual_units(levels, facts["unit"], adjusted),
            american=any(tag.group == "geo" and tag.name == "usa" for tag in tags),
        )


class _Tag(NamedTuple):
    group: str
    name: str
    notes: str


class _Api(fredapi.Fred):
    """fredapi with a cache, a timeout, a rate limit and plain errors."""

    def __init__(self, key: str) -> None:
        # The base constructor would replace urllib's opener for the whole process.
        self.api_key = key
        if address := os.environ.get("MODELKIT_FRED_URL"):
            self.root_url = address.rstrip("/")
        self._answers = Answers(most=256, seconds=3600)
        self._recent_tags = Answers(most=256, seconds=60)

    def ask(self, method: Callable[..., Any], *args: Any, **options: str) -> Any:
        """What one of this object's methods returns, from memory if it can be."""

        def answer() -> Any:
            try:
                return method(*args, **options)
            except FredError as error:
                failure = type(error)(str(error).replace(self.api_key, "(the key)"))
            except Exception:  # fredapi trips in many ways over a page that isn't what it expects
                failure = FredUnavailableError(UNREADABLE)
            # Raised out here so that no earlier exception, with the key in its URL, is attached.
            raise failure

        return self._answers.get((method.__name__, args, *options.values()), answer)

    def info(self, series_id: str, **period: str) -> dict[str, str]:
        """fredapi's `get_series_info`, which can only ask about today, for any day."""
        query = urlencode({"series_id": series_id, **period})
        found = self._Fred__fetch_data(f"{self.root_url}/series?{query}")
        if len(found) == 0:
            raise FredError(NO_VINTAGE)
        return found[0].attrib

    def tags(self, series_id: str) -> list[_Tag]:
        """Among them are who compiles the series and which country it is about."""
        found = self._Fred__fetch_data(f"{self.root_url}/series/tags?series_id={series_id}")
        return [_Tag(t.attrib["group_id"], t.attrib["name"], t.get("notes", "")) for t in found]

    def tags_if_available(self, series_id: str) -> list[_Tag]:
        """`tags`, or none on failure, which is cached too: they only supply the credit."""

        def tags_or_none() -> list[_Tag]:
            try:
                return self.ask(self.tags, series_id)
            except FredError:
                return []

        return self._recent_tags.get(series_id, tags_or_none)

    def _Fred__fetch_data(self, url: str) -> ElementTree.Element:  # noqa: N802
        status, body = _get(f"{url}&api_key={self.api_key}")
        if status == 429:
            time.sleep(2 * PAUSE)
            status, body = _get(f"{url}&api_key={self.api_key}")
        if status == 429:
            raise FredUnavailableError(
                "FRED is getting too many requests from this key: wait a minute."
            )
        root = ElementTree.fromstring(body)
        if root.tag == "error" and (message := root.get("message")):
            raise (FredUnavailableError if status >= 500 else FredError)(_explained(message))
        if status != 200 or root.tag not in ("observations", "seriess", "tags"):
            raise FredUnavailableError(UNREADABLE)
        if root.tag == "observations" and int(root.get("count", 0)) > len(root):
            raise FredError(
                "FRED sent only part of this series, which is too long: choose another."
            )
        return root


def _get(url: str) -> tuple[int, bytes]:
    global _last_request
    with _pace:
        time.sleep(max(0, _last_request + PAUSE - time.monotonic()))
        _last_request = time.monotonic()
    try:
        try:
            response = urlopen(url, timeout=TIMEOUT)
        except HTTPError as error:
            response = error
        with response:
            body, deadline = b"", time.monotonic() + TIMEOUT
            while len(body) < MAX_RESPONSE and (chunk := response.read1(2**20)):
                body += chunk
                if time.monotonic() > deadline:  # the socket's timeout misses a slow trickle
                    raise TimeoutError
            return response.status, body
    except (OSError, HTTPException):
        raise FredUnavailableError(
            "FRED isn't answering: try again later, or use a bundled series."
        ) from None


def _explained(message: str) -> str:
    if "api_key" in message:
        return "FRED doesn't accept this API key: check it in your FRED account."
    if "ALFRED" in message:
        return NO_VINTAGE
    if "does not exist" in message:
        return "FRED has no series with that id: search for it by words."
    return (
        f"FRED refused the request: {' '.join(message.removeprefix('Bad Request.').split())[:200]}"
    )


def _checked_id(series_id: Any) -> str:
    text = str(series_id).strip().upper()
    if not re.fullmatch(r"[A-Z0-9_]{1,31}", text):
        raise InputError("A FRED id is letters and digits with no spaces, such as GDPC1.")
    return text


def _real_time_period(when: Any) -> dict[str, str]:
    """The parameters that ask for one day's vintage. Without both, FRED sends every later one."""
    if when is None:
        return {}
    try:
        day = date.fromisoformat(str(when)[:10])
    except ValueError:
        raise InputError('Write the "as known on" date like 2020-01-21.') from None
    if day > date.today():
        raise InputError('The "as known on" date is in the future: choose today or earlier.')
    return dict.fromkeys(("realtime_start", "realtime_end"), day.isoformat())
