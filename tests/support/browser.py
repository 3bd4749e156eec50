"""Chromium, for tests of pages. Import the fixtures `browser` and `page` into a conftest.py."""

import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from driftmap_core.settings.values import Address

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
PATIENCE_MS = 120_000


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)


@contextmanager
def tab(browser, **options):
    """A page with cookies of its own. It fails if it tried to load anything beyond loopback."""
    strays = []

    def note(url):
        parts = urlsplit(url)
        if parts.hostname and not Address(parts.hostname, 0).is_loopback:
            strays.append(url)

    def note_blocked(message):
        if "Content Security Policy" in message.text:
            strays.append(message.text)

    with browser.new_context(**{"viewport": {"width": 1280, "height": 900}} | options) as context:
        context.set_default_timeout(PATIENCE_MS)
        expect.set_options(timeout=PATIENCE_MS)
        context.on("request", lambda request: note(request.url))
        context.on("console", note_blocked)
        page = context.new_page()
        page.on("websocket", lambda socket: note(socket.url))
        yield page
    assert not strays, f"the page reached beyond this machine: {strays}"


# Playwright keeps an event loop running in this thread, which would break later async tests if it
# lasted the session.
@pytest.fixture(scope="module")
def browser():
    if shutil.which("chromium") is None:
        pytest.skip("Chromium is not installed")
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    with tab(browser) as opened:
        yield opened


def settled(page):
    """Wait until Streamlit has finished a page, and the browser has drawn its charts."""
    page.wait_for_function(
        """() => document.querySelector("[data-test-script-state=notRunning]")
            && document.querySelector("h1")
            && !document.querySelector("[data-testid=stSkeleton], [data-stale=true]")
            && [...document.querySelectorAll("[data-testid=stVegaLiteChart]")]
                .every(chart => chart.querySelector("svg.marks .role-mark"))""",
        polling=50,
    )
