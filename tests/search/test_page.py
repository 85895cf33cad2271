"""The search loop in real Chromium."""

import asyncio
import json
import threading
from pathlib import Path

import pytest
from browser import chromium, overflows, visit

from queryzoo.search.results import EngineError
from queryzoo.search.server import create_app

MARKUP = '</script><script>alert(1)</script><img src=x onerror="alert(2)">'
URLS = [
    "javascript:alert(3)",
    " JaVa\tScript:alert(4)",
    "data:text/html,x",
    "//example.org",
    'https://example.org/"><b>',
]
MARKED_UP = [{"title": MARKUP, "snippet": MARKUP + "w" * 200, "url": url} for url in URLS]


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


class Scripted:
    name = MARKUP

    def __init__(self):
        self.release = threading.Event()

    async def search(self, query, limit):
        if query == "dead":
            raise EngineError("The engine cannot be reached.")
        if query == "slow":
            await asyncio.to_thread(self.release.wait, 30)
        return MARKED_UP if query == MARKUP else [{"title": query, "snippet": "", "url": ""}]


def shown(page, crumbs):
    """The number of results on the page, once its trail is that long."""
    page.locator(f"#trail li:nth-child({crumbs})[aria-current]").wait_for()
    return int(page.inner_text("#status").split()[0])


def submit(page, query):
    page.fill("#query", query)
    page.press("#query", "Enter")


def test_search_split_refine_and_go_back(browser, site):
    with visit(browser, site) as page:
        page.get_by_role("link", name="jaguar").click()
        everything = shown(page, 1)
        sizes = [int(size.split()[0]) for size in page.locator(".size").all_inner_texts()]
        assert len(sizes) >= 3 and sum(sizes) == everything
        page.locator("summary").first.click()
        page.locator(".group").first.locator(".result").nth(sizes[0] - 1).wait_for()

        page.locator(".split").first.click()
        assert shown(page, 2) == sizes[0]
        page.reload()
        assert shown(page, 2) == sizes[0]
        page.go_back()
        assert shown(page, 1) == everything

        page.get_by_role("link", name="atari", exact=True).click()
        assert shown(page, 2) == 5
        assert page.input_value("#query") == "jaguar atari"
        page.locator("#trail a").click()
        assert shown(page, 1) == everything
        page.go_back()
        assert shown(page, 2) == 5


def test_works_by_keyboard_on_a_narrow_screen(browser, site):
    with visit(browser, site, width=320) as page:
        page.locator("#query:focus").wait_for()
        page.keyboard.type("mercury\n")
        everything = shown(page, 1)
        assert not overflows(page)
        for key in ("Tab", "Tab", "Enter"):  # Past the button to the first group's heading.
            page.keyboard.press(key)
        assert 0 < shown(page, 2) < everything
        page.locator("#status:focus").wait_for()
        page.keyboard.type("/zzzz\n")
        page.get_by_text("No results").wait_for()


def assert_inert(page):
    page.locator(".result").first.wait_for()
    assert page.locator(".result h3").all_inner_texts() == [MARKUP] * len(URLS)
    assert [link.get_attribute("href") for link in page.locator(".result a").all()] == URLS[-1:]
    assert page.locator("img").count() == 0
    assert MARKUP in page.title()
    assert not overflows(page)


def test_markup_stays_text_on_the_live_page(browser, host):
    with visit(browser, host(create_app(Scripted())), width=320) as page:
        submit(page, MARKUP)
        assert_inert(page)


def test_markup_stays_text_on_a_saved_page(browser, run):
    Path("r.json").write_text(json.dumps({"query": MARKUP, "results": MARKED_UP}))
    run("group", "r.json", "-o", "r.html")
    with visit(browser, Path("r.html").resolve().as_uri(), width=320) as page:
        assert_inert(page)


def test_a_failure_is_shown_and_an_overtaken_search_is_dropped(browser, host):
    with visit(browser, host(create_app(source := Scripted()))) as page:
        submit(page, "dead")
        page.get_by_role("alert").get_by_text("The engine cannot be reached.").wait_for()
        with page.expect_request("**/search?q=slow"):
            submit(page, "slow")
        with page.expect_event("requestfailed"):
            submit(page, "quick")
        source.release.set()
        assert page.inner_text(".result h3") == "quick"
        assert page.inner_text("#error") == ""
