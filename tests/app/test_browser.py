"""The app in real Chromium, against a real server and worker."""

import os
import re
from urllib.parse import parse_qs, urlsplit

import psutil
import pytest
from playwright.sync_api import expect
from support.fred_mock import KEY, FredMock
from support.server import CHART, MAIN, chromium, serving, settled, visit

from modelkit import data
from modelkit.explorer.menu import PAGES

expect.set_options(timeout=240_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cache")
    with (
        FredMock() as fred,
        serving(
            MODELKIT_CACHE_DIR=str(folder), MODELKIT_FRED_URL=fred.url, no_proxy="127.0.0.1"
        ) as process,
    ):
        process.traces = lambda: set(folder.glob("traces/*"))
        yield process


@pytest.fixture
def open_at(browser, server):
    yield lambda path, **options: visit(browser, f"{server.url}/{path}", **options)
    for context in browser.contexts:
        context.close()


def query(page):
    return {name: values[0] for name, values in parse_qs(urlsplit(page.url).query).items()}


def nudge(page, label, key="ArrowRight"):
    page.get_by_role("slider", name=label).first.press(key)
    return settled(page)


def test_a_link_works_as_the_first_request_to_a_fresh_server(open_at, server):
    page = open_at("regimes?lesson=pandemic")
    expect(page.locator(MAIN)).to_contain_text("2 different stories")
    process = psutil.Process(server.pid)
    sockets = [c for p in (process, *process.children()) for c in p.net_connections()]
    listening = [c.laddr.ip for c in sockets if c.status == "LISTEN"]
    assert listening == ["127.0.0.1"]
    assert not any(
        "pytensor" in region.path or "nutpie" in region.path for region in process.memory_maps()
    )


@pytest.mark.parametrize("path", PAGES)
def test_every_page_draws_and_fits_a_phone(open_at, path):
    page = open_at(path, viewport={"width": 390, "height": 800}, color_scheme="dark")
    page.wait_for_selector(CHART)
    assert page.locator(MAIN).evaluate("main => main.scrollWidth <= main.clientWidth + 1")


PHONE = {"width": 390, "height": 780}


@pytest.mark.parametrize(
    "link",
    ["regimes", "beta", "dsge", "primer", "decomposition?tab=forecast&forecaster=structural"],
)
def test_on_a_phone_the_main_slider_moves_a_chart_that_is_in_sight(open_at, link):
    page = open_at(link, viewport=PHONE)
    chart, slider = page.locator(CHART).first, page.locator(".st-key-dock").get_by_role("slider")
    chart.scroll_into_view_if_needed()
    page.wait_for_timeout(1000)
    before = chart.inner_html()
    slider.press("PageUp")
    page.wait_for_function(
        "([chart, old]) => document.querySelector(chart)?.innerHTML != old", arg=[CHART, before]
    )
    expect(settled(page).locator(".st-key-dock")).to_be_in_viewport(ratio=0.99)
    expect(chart).to_be_in_viewport(ratio=0.5)


def test_on_a_phone_the_controls_leave_the_upper_half_clear_and_pages_are_a_tap_away(open_at):
    page = open_at("regimes", viewport=PHONE)
    opener = page.get_by_test_id("stExpandSidebarButton")
    assert opener.evaluate("b => getComputedStyle(b, '::after').content") == '"Controls"'
    opener.click()
    expect(page.get_by_role("combobox", name="Model")).to_be_in_viewport()
    page.wait_for_timeout(600)
    assert page.get_by_test_id("stSidebar").bounding_box()["y"] > PHONE["height"] / 2
    assert page.locator(CHART).first.bounding_box()["y"] < PHONE["height"] / 3
    expect(page.locator("h1")).to_be_in_viewport()
    page.get_by_test_id("stSidebarCollapseButton").get_by_role("button").click()
    page.get_by_role("button", name="Pages").click()
    page.get_by_role("link", name="DSGE models").click()
    expect(page.locator("h1")).to_have_text("DSGE models")


def test_a_charts_toolbar_covers_no_control(open_at):
    page = open_at("regimes", viewport={"width": 1280, "height": 720})
    page.locator(CHART).first.hover()
    toolbar = page.locator(MAIN).get_by_test_id("stElementToolbar").first.bounding_box()
    pin = page.get_by_role("button", name="Pin this fit").bounding_box()
    assert toolbar["y"] >= pin["y"] + pin["height"]
    expect(page.locator(".st-key-dock")).to_be_hidden()


def test_the_home_page_shows_its_lessons_and_a_cards_picture_is_a_link(open_at):
    page = open_at("", viewport={"width": 1280, "height": 720})
    expect(page.get_by_role("link", name="The Taylor principle")).to_be_in_viewport()
    box = page.get_by_alt_text("A sketch of DSGE models").bounding_box()
    page.mouse.click(box["x"] + 30, box["y"] + 30)
    expect(page.locator("h1")).to_have_text("DSGE models")


def test_the_stickiness_slider_refits_by_keyboard(open_at):
    page = open_at("regimes")
    page.wait_for_selector(CHART)
    before = page.locator(CHART).first.inner_html()
    nudge(page, "Stickiness")
    assert query(page)["sticky"] == "6"
    page.wait_for_function(
        "([chart, old]) => document.querySelector(chart)?.innerHTML != old", arg=[CHART, before]
    )


@pytest.mark.parametrize(
    ("link", "slider"),
    [
        ("decomposition?lesson=fed-funds", "Federal funds rate: change"),
        ("dsge", "Policy response to inflation"),
        ("beta?tab=durations", "Stickiness"),
        ("primer?tab=estimation", "Years of data"),
    ],
)
def test_a_slider_draws_what_a_reload_would(open_at, link, slider):
    def marks(page):
        page.wait_for_selector(CHART)
        page.wait_for_timeout(1500)
        shapes = page.locator(f"{MAIN} .role-mark path")
        return sorted(shapes.evaluate_all("all => all.map(path => path.getAttribute('d'))"))

    page, errors = open_at(link), []
    page.on(
        "console", lambda message: errors.append(message.text) if message.type == "error" else 0
    )
    before = marks(page)
    after = marks(nudge(page, slider, "PageUp"))
    assert not errors
    assert before != after == marks(open_at(page.url.split("/", 3)[3]))


def test_the_beta_pages_prior_reaches_the_regime_page_and_survives_a_reload(open_at):
    page = nudge(open_at("beta?sticky=15&v=1"), "Stickiness")
    page.get_by_role("link", name="Use it on the regime page").click()
    expect(page.locator(MAIN)).to_contain_text("Your prior from the Beta page, Beta(20, 2)")
    for _ in range(2):
        expect(settled(page).get_by_test_id("stSidebar")).to_contain_text("last 4.8 to 58")
        page.reload()


def test_back_from_the_regime_page_finds_the_beta_page_as_it_was(open_at):
    page = nudge(open_at("beta?form=mean&tab=durations&v=1"), "Mean chance")
    left = query(page)
    page.get_by_role("link", name="Use it on the regime page").click()
    expect(page.locator("h1")).to_have_text("Regime switching")
    settled(page).go_back()
    expect(page.locator("h1")).to_have_text("Beta priors")
    expect(settled(page).get_by_role("slider", name="Mean chance")).to_have_count(1)
    assert query(page) == left


def test_the_beta_pages_prior_is_kept_for_a_series_that_the_viewer_brings(open_at):
    page = open_at("beta?sticky=15&v=1")
    page.get_by_role("button", name="Pages").click()
    page.get_by_role("link", name="Your data").click()
    page.get_by_role("textbox", name="Or paste").fill("2020Q1\t1\n2020Q2\t3")
    page.keyboard.press("Control+Enter")
    page.get_by_role("button", name="Find its regimes").click()
    expect(page.locator("h1")).to_have_text("Regime switching")
    assert query(settled(page))["sticky"] == "15"


@pytest.mark.parametrize("zone", ["America/Los_Angeles", "Asia/Tokyo"])
def test_dates_are_the_same_in_every_time_zone(open_at, zone):
    page = open_at("regimes?lesson=pandemic", timezone_id=zone)
    shaded = page.locator(f"{MAIN} .mark-rect path").nth(len(data.recessions()) - 1)
    shaded.wait_for()
    page.wait_for_function(  # the chart is first drawn narrow, and then fills its column
        "chart => document.querySelector(chart).getBoundingClientRect().width > 800", arg=CHART
    )
    page.wait_for_timeout(1000)
    box = shaded.bounding_box()
    page.mouse.move(box["x"] + box["width"] * 1.2, box["y"] + 30, steps=3)
    expect(page.locator("#vg-tooltip-element")).to_contain_text("2020 Q2", timeout=30_000)


def test_cancel_returns_to_the_picture_and_a_page_change_keeps_the_job(open_at, server):
    def reseed(seed):
        page.get_by_role("spinbutton", name="Random seed").fill(seed)
        page.keyboard.press("Enter")

    page = open_at("dsge?lesson=after-2021")  # whose refits take long enough to interrupt
    reseed("2")
    expect(page.locator(MAIN)).to_contain_text("out of date")
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("back at the settings")).to_be_visible()
    assert "seed" not in query(settled(page))

    before = server.traces()
    reseed("4")
    expect(page.locator(MAIN)).to_contain_text("out of date")
    page.get_by_role("button", name="Pages").click()
    page.get_by_role("link", name="Hidden States").click()
    expect(page.locator("h1")).to_have_text("Hidden States")
    for _ in range(1200):
        if server.traces() > before:
            break
        page.wait_for_timeout(200)
    page.get_by_role("link", name="DSGE models").first.click()
    settled(page).wait_for_selector(CHART)
    assert (query(page)["seed"], len(server.traces() - before)) == ("4", 1)


def test_an_upload_gets_regimes_and_a_decomposition_and_stays_private(open_at, server):
    download = data.load("GDPC1", start="1995", end="2019").to_timestamp().rename("MYGDP") * 1.01
    before, page = server.traces(), open_at("your_data")
    content = download.to_csv(index_label="observation_date").encode()
    page.locator("input[type=file]").set_input_files(
        {"name": "MYGDP.csv", "mimeType": "text/csv", "buffer": content}
    )
    expect(page.locator(MAIN)).to_contain_text("100 values, one a quarter")
    page.get_by_role("button", name="Find its regimes").click()
    expect(page.locator(MAIN)).to_contain_text("MYGDP in 2019 Q4")
    page.get_by_role("combobox", name="Transform").click()
    page.get_by_role("option", name="Percent change from a year ago").click()
    expect(page.locator(MAIN)).to_contain_text("MYGDP, percent change from a year ago")
    link = page.url.removeprefix(f"{server.url}/")
    page.get_by_role("button", name="Pages").click()
    page.get_by_role("link", name="Trends and forecasts").click()
    expect(page.locator(MAIN)).to_contain_text("AICc picks")
    assert re.fullmatch(r"file:MYGDP\.csv@\w+:MYGDP", query(page)["series"])
    assert server.traces() == before
    expect(open_at(link).locator(MAIN)).to_contain_text("from an uploaded file")


@pytest.mark.skipif(not psutil.LINUX, reason="counts the bytes passed to write()")
def test_a_large_upload_never_touches_the_disk(open_at, server):
    rows = (
        f"{1800 + i // 12}-{i % 12 + 1:02}," + ",".join(["123456.7890123"] * 200)
        for i in range(1000)
    )
    content = "\n".join(["month," + ",".join(f"s{j}" for j in range(200)), *rows]).encode()
    page, process = open_at("your_data"), psutil.Process(server.pid)
    before = process.io_counters().write_chars
    page.locator("input[type=file]").set_input_files(
        {"name": "wide.csv", "mimeType": "text/csv", "buffer": content}
    )
    expect(page.locator(MAIN)).to_contain_text("Read 200 series")
    assert process.io_counters().write_chars - before < len(content) / 2


def test_fred_with_a_viewers_own_key(open_at, server):
    before, page = server.traces(), open_at("your_data")
    page.get_by_role("tab", name="From FRED").click()
    expect(page.locator(MAIN)).to_contain_text("not endorsed or certified")
    for label, text in (("Your FRED API key", KEY), ("Search by words", "gross domestic")):
        page.get_by_role("textbox", name=label).fill(text)
        page.keyboard.press("Enter")
    page.get_by_role("button", name="Find its regimes").click()
    expect(page.locator("h1")).to_have_text("Regime switching")
    expect(settled(page).locator(MAIN)).to_contain_text("The Statistics Agency, through FRED")
    assert KEY not in page.url + page.content()
    assert server.traces() == before
    expect(open_at(page.url.removeprefix(f"{server.url}/")).locator(MAIN)).to_contain_text(
        "enter an API key"
    )


def test_a_scenario_moves_the_forecast_and_a_chart_downloads(open_at, server):
    before, page = server.traces(), open_at("decomposition?tab=forecast&forecaster=structural")
    sentence = page.get_by_text("the structural model forecasts")
    held = sentence.inner_text()
    nudge(page, "Federal funds rate: change", "End")
    expect(sentence).not_to_have_text(held)
    assert server.traces() == before
    page.get_by_role("button", name="Share").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV", exact=True).click()
    assert "Structural, predictors held" in download.value.path().read_text()


def test_the_scenario_table_takes_values_but_not_dates(open_at):
    page = open_at("decomposition?tab=forecast&forecaster=structural")
    page.wait_for_selector(CHART)
    table = page.get_by_test_id("stDataFrame")
    for x, typed in ((25, "1999"), (table.bounding_box()["width"] - 25, "3")):
        table.click(position={"x": x, "y": 52})  # once the table has stopped moving
        page.wait_for_timeout(300)
        page.keyboard.type(typed, delay=200)
        page.keyboard.press("Enter")
        settled(page)
    expect(page.locator(MAIN)).to_contain_text("Your scenario moves")
    assert query(page)["scenario"] == "1 FEDFUNDS:3"


def test_a_worker_killed_mid_fit_gives_a_message_and_the_next_try_works(open_at, server):
    page = open_at("regimes")
    page.goto(f"{server.url}/regimes?series=INDPRO&model=cycle&tab=sensitivity")
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    expect(page.locator(MAIN)).to_contain_text(re.compile("Fit [1-5] of 7"))
    (worker,) = psutil.Process(server.pid).children()
    os.kill(worker.pid, 9)
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(MAIN)).to_contain_text("From stickiness 1 to 100")
