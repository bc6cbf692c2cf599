import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture
def page(browser):
    """Fails the test on a script error, a blocked asset, a dialog or a request to anywhere else."""
    page, problems = browser.new_context().new_page(), []
    page.on("pageerror", problems.append)
    page.on("dialog", problems.append)
    page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
    page.on(
        "request", lambda sent: re.match(r"data:|http://127\.0\.0\.1:", sent.url) or problems.append(sent.url)
    )
    yield page
    page.context.close()
    assert problems == []


@pytest.fixture
def fits_a_phone():
    def check(page):
        size = page.viewport_size
        page.set_viewport_size({"width": 375, "height": 720})
        is_narrow = page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        page.set_viewport_size(size)
        return is_narrow

    return check
