import time
import traceback

import pandas as pd
import pytest
from support.fred_mock import KEY, FredMock, error

from modelkit import InputError, data
from modelkit.data import fred


def test_a_series_comes_as_levels_with_its_gap_and_credit(fred_server):
    client = data.Fred(f" {KEY}\n")
    series = client.load(" cpiaucsl ")
    pd.testing.assert_series_equal(series, data.load("CPIAUCSL"))
    assert not data.fingerprint(series).public
    source = client.describe("CPIAUCSL")
    assert (source.title, source.publisher) == (
        "Consumer Price Index",
        "The Statistics Agency, through FRED",
    )
    asked = len(fred_server.requests)
    client.load("CPIAUCSL")
    assert len(fred_server.requests) == asked


def test_a_vintage_pins_both_ends_of_the_real_time_period(fred_server):
    series = data.Fred(KEY).load("GDPC1", pd.Timestamp("2020-01-21"))
    query = fred_server.requests[-1][1]
    assert query["realtime_start"] == query["realtime_end"] == "2020-01-21"
    assert str(series.index[-1]) == "2019Q3"


def test_search(fred_server, monkeypatch):
    monkeypatch.setenv("FRED_API_KEY", KEY)
    assert data.Fred().search("gross  domestic").index.tolist() == ["GDPC1"]
    assert data.Fred().search("a & b # c").empty
    assert fred_server.requests[-1][1]["search_text"] == "a & b # c"


def refusal(call):
    with pytest.raises(InputError) as caught:
        call()
    assert KEY not in "".join(traceback.format_exception(caught.value))
    assert caught.value.__context__ is None
    return str(caught.value)


@pytest.mark.parametrize(
    ("faults", "words"),
    [
        ([(None, "")], "isn't answering"),
        ([(429, "slow down")] * 2, "too many requests"),
        ([(503, "<html><p>Down<br></html>")], "can't be read"),
        ([(200, "<html><p>Sign in</p></html>")], "can't be read"),
        ([(500, "<error/>")], "can't be read"),
        ([(200, '{"seriess": []}')], "can't be read"),
        ([error(f"Odd value {KEY}.")], "refused the request"),
    ],
)
def test_each_failure_is_a_sentence_without_the_key(fred_server, monkeypatch, faults, words):
    monkeypatch.setattr(fred, "TIMEOUT", 0.5 if faults[0][0] is None else 10)
    fred_server.faults += faults
    client = data.Fred(KEY)
    assert words in refusal(lambda: client.load("GDPC1"))
    monkeypatch.setattr(fred, "TIMEOUT", 10)
    assert len(client.load("GDPC1")) > 300


def test_refusals(fred_server):
    client = data.Fred(KEY)
    for bad in ("real gdp", "GDPC1&units=pch", "GDP#", "PIBé"):
        assert "no spaces" in refusal(lambda bad=bad: client.load(bad))
    assert not fred_server.requests
    assert "no series" in refusal(lambda: client.load("NOSUCH"))
    assert "as known on" in refusal(lambda: client.load("GDPC1", "1980-01-01"))
    assert "doesn't accept" in refusal(lambda: data.Fred("f" * 32).load("GDPC1"))
    assert "needs an API key" in refusal(lambda: data.Fred(""))


def test_a_server_that_has_gone(monkeypatch):
    with FredMock() as server:
        monkeypatch.setenv("MODELKIT_FRED_URL", server.url)
    assert "isn't answering" in refusal(lambda: data.Fred(KEY).load("GDPC1"))


def test_requests_are_paced_and_one_429_is_retried(fred_server, monkeypatch):
    pauses = []
    monkeypatch.setattr(fred, "PAUSE", 1000.0)
    monkeypatch.setattr(time, "sleep", pauses.append)
    fred_server.faults.append((429, ""))
    assert len(data.Fred(KEY).load("GDPC1")) > 300
    assert len(fred_server.requests) == 3
    assert sum(pause > 900 for pause in pauses) >= 3
