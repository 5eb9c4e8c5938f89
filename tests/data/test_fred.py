import gc
import threading
import time
import traceback
from concurrent.futures import Future, ThreadPoolExecutor

import pandas as pd
import pytest
from support.fred_mock import KEY, OTHER_KEY, OUTAGE, TOO_MANY, FredMock, catalogue, error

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
        "OECD; The Statistics Agency, through FRED",
    )
    asked = len(fred_server.requests)
    client.load("CPIAUCSL")
    assert len(fred_server.requests) == asked


def test_a_vintage_pins_both_ends_of_the_real_time_period(fred_server):
    series = data.Fred(KEY).load("GDPC1", pd.Timestamp("2020-01-21"))
    query = fred_server.requests[-1][1]
    assert query["realtime_start"] == query["realtime_end"] == "2020-01-21"
    assert str(series.index[-1]) == "2019Q3"


def test_a_vintage_has_the_units_of_its_day(fred_server):
    client = data.Fred(KEY)
    assert client.describe("GDPC1").unit == "Billions of Chained 2017 Dollars"
    then = client.describe("GDPC1", "2020-01-21")
    assert (then.unit, then.vintage) == ("Billions of Chained 2012 Dollars", "2020-01-21")


def test_weeks_that_move_each_keep_their_value(fred_server):
    sent, series = catalogue()["MORTGAGE30US"].values, data.Fred(KEY).load("MORTGAGE30US")
    assert {"2003-12-26", "2003-12-31"} < set(sent.index.strftime("%F"))
    assert series.tolist() == sent.tolist()
    assert ((series.index.start_time <= sent.index) & (sent.index <= series.index.end_time)).all()


@pytest.mark.parametrize(
    ("name", "units"),
    [("BOPGSTB", "chg"), ("NFCI", "lin"), ("DGS10", "lin"), ("JPNRGDPEXP", "pch")],
)
def test_the_usual_transform_can_be_taken_and_leaves_no_trend(fred_server, name, units):
    client = data.Fred(KEY)
    assert client.describe(name).usual_units == units
    assert not data.trends(data.prepare(client.load(name), units))


def test_only_a_series_about_the_us_is_american_and_one_request_tells(fred_server):
    client = data.Fred(KEY)
    assert client.describe("NFCI").american
    assert len(fred_server.requests) == 3
    assert not client.describe("JPNRGDPEXP").american


@pytest.mark.parametrize("fault", [OUTAGE, TOO_MANY, (200, "<tags><tag/></tags>"), (None, "")])
def test_a_series_comes_without_its_credit_which_is_not_asked_for_at_each_click(
    fred_server, monkeypatch, fault
):
    client = data.Fred(KEY)
    client.load("NFCI")
    monkeypatch.setattr(fred, "TIMEOUT", 0.5)
    fred_server.faults += [fault] * 2
    source = client.describe("NFCI")
    assert source.title == "Financial Conditions Index"
    assert source.publisher == "series NFCI, through FRED"
    asked = len(fred_server.requests)
    assert client.describe("NFCI") == source
    assert len(fred_server.requests) == asked


@pytest.fixture
def at_once(fred_server, monkeypatch):
    """Gives the outcomes of clients who all ask for one series before FRED answers any of them."""
    waiting, result = threading.Semaphore(0), Future.result

    def counted(future, timeout=None):
        waiting.release()
        return result(future, timeout)

    def ask(clients):
        fred_server.answering.clear()
        with monkeypatch.context() as patch, ThreadPoolExecutor(len(clients)) as pool:
            patch.setattr(Future, "result", counted)
            outcomes = [pool.submit(client.describe, "GDPC1") for client in clients]
            for _ in clients[1:]:  # all but the one whose request is under way
                waiting.acquire(timeout=5)
            fred_server.answering.set()
        return outcomes

    return ask


def test_six_viewers_with_one_key_make_the_requests_of_one(fred_server, at_once):
    outcomes = at_once([data.Fred(KEY) for _ in range(6)])
    assert {outcome.result().title for outcome in outcomes} == {"Real Gross Domestic Product"}
    paths = [path for path, _ in fred_server.requests]
    assert paths == ["/series", "/series/observations", "/series/tags"]


def test_a_failure_reaches_all_who_waited_and_is_then_forgotten(fred_server, at_once):
    client = data.Fred(KEY)
    fred_server.faults.append(OUTAGE)
    for outcome in at_once([client] * 6):
        assert "can't be read" in refusal(outcome.result)
    assert len(fred_server.requests) == 1
    assert client.describe("GDPC1").frequency == "Q"


def test_no_answer_passes_from_one_key_to_another(fred_server):
    first = data.Fred(KEY)
    first.describe("GDPC1")
    assert "doesn't accept" in refusal(lambda: data.Fred("f" * 32).describe("GDPC1"))
    data.Fred(OTHER_KEY).describe("GDPC1")
    keys = [query["api_key"] for _, query in fred_server.requests]
    assert keys == [KEY] * 3 + ["f" * 32] + [OTHER_KEY] * 3


def test_answers_go_with_the_last_client_for_their_key(fred_server):
    for _ in range(2):
        data.Fred(KEY).load("GDPC1")
        gc.collect()
    assert len(fred_server.requests) == 4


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
        ([OUTAGE], "can't be read"),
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
