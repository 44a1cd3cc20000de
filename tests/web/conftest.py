"""One pool, one server on a free loopback port and one browser for all tests of the page."""

import threading

import pytest
from playwright.sync_api import expect, sync_playwright

from symmle.web.app import HOST, create_app, listen
from symmle.web.pool import Pool

_PATIENCE = 30_000  # milliseconds; only a failing test waits so long


@pytest.fixture(scope="session")
def pool():
    return Pool(cores=2)


@pytest.fixture(scope="session")
def client(pool):
    return create_app(pool).test_client()


@pytest.fixture(scope="session")
def address(pool):
    server = listen(pool, 0)
    threading.Thread(target=server.run, daemon=True).start()
    return f"http://{HOST}:{server.effective_port}/"


@pytest.fixture(scope="module")
def browser(chromium):
    expect.set_options(timeout=_PATIENCE)
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking"]
        )
        context = launched.new_context(permissions=["clipboard-read", "clipboard-write"])
        context.set_default_timeout(_PATIENCE)
        yield context
        launched.close()


@pytest.fixture
def page(browser, address):
    """A tab in which no script may fail, break the security policy or ask another host."""
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    ours = (address, "data:", "blob:")
    page.on("request", lambda request: request.url.startswith(ours) or faults.append(request.url))
    yield page
    page.close()
    assert faults == []
