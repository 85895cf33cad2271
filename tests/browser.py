"""Real Chromium for the tests of pages."""

import os
import shutil
from contextlib import contextmanager

import pytest


def program(name, *other_names):
    """The path of a program on PATH. Without it a test skips, except in CI, where it fails."""
    path = next(filter(None, map(shutil.which, (name, *other_names))), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not on PATH: source .ci/install-services")
    return path


@contextmanager
def chromium():
    """A headless browser. It is slow to start, so share it in a module's fixture."""
    path = program("chromium", "chromium-browser", "google-chrome")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path) as browser:
        yield browser


@contextmanager
def visit(browser, url, width=1280, height=800, **options):
    """A fresh page at `url`. Leaving fails if a script threw, a dialog opened, the page broke its own
    Content-Security-Policy, or anything was requested from outside the folder of `url`."""
    faults = []
    inside = (url.split("?")[0].rpartition("/")[0] + "/", "data:", "blob:")
    with browser.new_context(viewport={"width": width, "height": height}, **options) as context:
        context.route(lambda address: not address.startswith(inside), lambda route: route.abort())
        page = context.new_page()
        page.on("request", lambda request: request.url.startswith(inside) or faults.append(request.url))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(f"dialog: {dialog.message}"), dialog.dismiss()))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.goto(url)
        yield page
    assert not faults, faults


def overflows(page):
    """Whether the page scrolls sideways."""
    return page.evaluate("() => document.documentElement.scrollWidth > document.documentElement.clientWidth")
