"""The app as a user runs it, and Chromium to look at it."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.request import ProxyHandler, build_opener

import pytest
from playwright.sync_api import sync_playwright

from support import ROOT

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
MAIN = '[data-testid="stMain"]'
CHART = f"{MAIN} .vega-embed svg.marks, {MAIN} .vega-embed canvas"


def program(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} isn't installed")
    return path


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def fetch(url):
    with build_opener(ProxyHandler({})).open(url, timeout=10) as response:
        return response.read()


@contextmanager
def running(command, url, **options):
    """`command` as a process, from when `url` answers."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, **options)
    try:
        for _ in range(1200):
            try:
                fetch(f"{url}/_stcore/health")
                break
            except OSError:
                assert process.poll() is None, "the server stopped"
                time.sleep(0.05)
        process.url = url
        yield process
    finally:
        process.terminate()
        process.wait(30)


def serving(*arguments, cwd=ROOT, **environment):
    port = free_port()
    command = [sys.executable, "-m", "modelkit", "app", "--port", str(port), *arguments]
    return running(command, f"http://127.0.0.1:{port}", cwd=cwd, env=os.environ | environment)


@contextmanager
def chromium():
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        yield browser
        browser.close()


def visit(browser, url, **options):
    page = browser.new_page(**{"viewport": {"width": 1360, "height": 1000}} | options)
    page.set_default_timeout(240_000)
    page.goto(url)
    page.wait_for_selector("h1")
    return settled(page)


def settled(page):
    page.wait_for_timeout(400)
    page.wait_for_selector('[data-test-script-state="notRunning"]')
    assert not page.query_selector('[data-testid="stException"]')
    return page
