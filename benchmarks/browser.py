"""What a viewer waits for in Chromium, starting from a server with every cache empty."""

import tempfile
import time

import common  # noqa: F401 (for `support`)
import numpy as np
from support.server import CHART, chromium, serving, settled, visit

from modelkit.explorer.menu import PAGES

# From the mouse button's release until a line in a chart changes, and the frame is painted.
WATCH = """chart => {
    const paths = () => [...document.querySelectorAll(chart + ' .mark-line path')];
    const lines = () => paths().map(p => p.getAttribute('d')).join();
    const before = lines();
    window.waited = new Promise(done => addEventListener('pointerup', () => {
        const began = performance.now();
        const finish = () => done(performance.now() - began);
        const look = () => requestAnimationFrame(lines() && lines() != before ? finish : look);
        look();
    }, {once: true, capture: true}));
}"""


def drag(page, label: str, share: float) -> float:
    slider = page.get_by_test_id("stSlider").filter(has_text=label).first
    thumb, track = (
        slider.get_by_test_id("stSliderThumbValue").first.bounding_box(),
        slider.bounding_box(),
    )
    height = thumb["y"] + thumb["height"] + 7
    page.mouse.move(thumb["x"] + thumb["width"] / 2, height)
    page.mouse.down()
    page.mouse.move(track["x"] + 8 + share * (track["width"] - 16), height, steps=4)
    page.evaluate(WATCH, CHART.split(",")[0])
    page.mouse.up()
    seconds = (
        page.evaluate("Promise.race([waited, new Promise(r => setTimeout(r, 90000, NaN))])") / 1000
    )
    settled(page)
    return seconds


def report(name: str, page, label: str, shares) -> None:
    print(f"{name}: {np.median([drag(page, label, share) for share in shares]):.2f} s", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as empty, chromium() as browser:
        caches = {
            "MODELKIT_CACHE_DIR": empty,
            "NUMBA_CACHE_DIR": empty,
            "PYTENSOR_FLAGS": f"base_compiledir={empty}",
        }
        began = time.perf_counter()
        with serving(**caches) as server:
            page = browser.new_page(viewport={"width": 1360, "height": 1000})
            page.set_default_timeout(120_000)
            page.goto(f"{server.url}/regimes")
            page.wait_for_selector(f"{CHART.split(',')[0]} .mark-line path")
            print(
                f"opening view: {time.perf_counter() - began:.1f} s after the server's start",
                flush=True,
            )
            drag(settled(page), "Stickiness", 0.1)
            print(f"first refit: {time.perf_counter() - began:.1f} s after it", flush=True)
            time.sleep(25)  # for the rest of the worker's warm-up
            shares = np.array([8, 16, 9, 17, 10, 18, 11, 19, 12, 20]) / 21
            report("refit", page, "Stickiness", shares)
            report("cached setting", page, "Stickiness", shares)
            for name, path, label in (
                ("Beta slider", "beta", "Stickiness"),
                (
                    "scenario edit",
                    "decomposition?tab=forecast&forecaster=structural",
                    "change by the end",
                ),
                ("ETS slider", "decomposition?tab=smoothing", "Level's response"),
                ("primer slider", "primer?tab=hindsight", "As of"),
                ("small DSGE slider", "dsge", "response to inflation"),
                ("Smets-Wouters slider", "dsge?model=sw", "response to inflation"),
            ):
                page.close()
                report(name, page := visit(browser, f"{server.url}/{path}"), label, shares)
            for path in PAGES:
                page.close()
                page, began = browser.new_page(), time.perf_counter()
                page.goto(f"{server.url}/{path}")
                page.wait_for_selector(CHART)
                print(f"opening /{path}: {time.perf_counter() - began:.1f} s", flush=True)


if __name__ == "__main__":
    main()
