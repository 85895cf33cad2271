"""The report in real Chromium."""

import csv
import math
from dataclasses import replace

import numpy as np
import pytest
from browser import chromium, overflows, visit

import queryzoo as qz


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, shared):
    with visit(browser, shared[0].as_uri()) as page:
        yield page


def numbers(page, within):
    return [int(text) for text in page.locator(f"{within} .id").all_text_contents()]


def test_a_finding_opens_its_topic_and_the_address_keeps_it(page, topic_of):
    assert numbers(page, "#gaps") == [topic_of[need] for need in ("dogs", "solar", "returns")]
    assert topic_of["solar"] in numbers(page, "#rising")
    assert topic_of["skiing"] in numbers(page, "#fading")
    page.locator("#gaps button").first.click()
    page.reload()
    assert numbers(page, "#topic") == [topic_of["dogs"]]
    assert "dog harness" in page.inner_text("#lists")
    assert page.locator("#volume rect").count() == 53
    assert f"Unused topics: {len(topic_of)}." in page.inner_text("#model")


@pytest.mark.parametrize("relevance", [0, 0.5, 1])
def test_the_control_ranks_terms_by_relevance(page, log, relevance):
    terms = log.assign(term=log["query"].str.split()).explode("term")
    inside, overall = (rows["term"].value_counts(normalize=True) for rows in (terms[terms["need"] == "running"], terms))
    score = (relevance * np.log(inside) + (1 - relevance) * np.log(inside / overall)).dropna()
    page.fill("#search", "insoles")
    page.fill("#relevance", str(relevance))
    assert score[page.locator("#terms bdi").all_inner_texts()].tolist() == pytest.approx(score.nlargest(12).tolist())


def test_the_keyboard_searches_walks_the_map_and_sorts(page, shared, topic_of):
    page.keyboard.type("/WATERPROOF")
    assert set(numbers(page, "tbody")) == {topic_of[need] for need in ("tents", "running", "jackets")}
    assert page.locator("#map button:not(.dim)").count() == 3
    page.keyboard.type("x")
    assert "No topic found" in page.inner_text("#found")
    page.fill("#search", "")
    for key in ("Tab", "ArrowDown", "Tab"):
        page.keyboard.press(key)
    assert "without a click" in page.inner_text("#legend")
    seen = set()
    for key in ["ArrowLeft"] * 4 + ["ArrowUp"] * 4 + ["ArrowRight"] * 4 + ["ArrowDown"] * 4:
        page.keyboard.press(key)
        seen.add(topic := numbers(page, "#topic")[0])
        assert page.get_attribute(":focus", "title").startswith(f"Topic {topic}:")
    assert len(seen) >= 4
    page.get_by_role("button", name="No click").press("Enter")
    assert numbers(page, "tbody") == [t["id"] for t in sorted(shared[1]["topics"], key=lambda t: -t["noClick"])]


def test_tiles_have_the_area_of_their_share_and_like_topics_are_adjacent(page, shared, topic_of):
    topics = [shared[1]["topics"][place] for place in shared[1]["map"]["order"]]
    boxes = [tile.bounding_box() for tile in page.locator("#map button").all()]
    per_share = [box["width"] * box["height"] / topic["share"] for box, topic in zip(boxes, topics, strict=True)]
    assert max(per_share) / min(per_share) < 1.01
    order = [topic["id"] for topic in topics]
    assert abs(order.index(topic_of["dogs"]) - order.index(topic_of["climbing"])) == 1  # Both have "harness".


def test_text_stays_text_on_the_page_and_in_the_export(page, topic_of):
    page.fill("#search", "onerror")
    assert '</script><img/src=x/onerror="alert(1)">' in page.inner_text("#terms")
    assert page.locator("img, a:not(#export)").count() == 0
    with page.expect_download() as download:
        page.click("#export")
    with open(download.value.path(), encoding="utf-8-sig", newline="") as file:
        rows = {int(row["topic"]): row for row in csv.DictReader(file)}
    assert set(rows) == set(topic_of.values()) - {topic_of["loner"]}
    assert rows[topic_of["odd"]]["terms"].startswith("'=hyperlink(")
    assert not [cell for row in rows.values() for cell in row.values() if cell.startswith(tuple("=+-@"))]


def test_a_narrow_dark_screen(browser, shared):
    with visit(browser, shared[0].as_uri(), 320, 640, color_scheme="dark") as page:
        page.fill("#search", "www")
        assert not overflows(page)
        assert page.evaluate("() => getComputedStyle(document.body).backgroundColor") == "rgb(20, 23, 27)"
        page.locator("tbody button").first.click()
        assert 0 <= page.locator("#topic").bounding_box()["y"] < 100


def test_a_thousand_topics_of_tokens_from_a_log_of_queries_alone(browser, report):
    fitted = qz.fit(qz.LDA(1000), qz.demo_log(300, 6000)[["user", "query"]], qz.Gibbs(sweeps=1))
    samples = (np.arange(fitted.posterior.samples.shape[1]) % 1000).astype(np.int16)[None]
    with visit(
        browser, report(replace(fitted, posterior=replace(fitted.posterior, samples=samples)))[0].as_uri()
    ) as page:
        assert page.locator("#map button").count() == 1000
        assert page.locator("*").count() < 4000
        assert 10 < page.locator("#map div").count() < 40  # Regions are named in place of tiles.
        assert "no clicks" in page.inner_text("#gaps")
        assert "no times" in page.inner_text("#rising")
        assert "too short" in page.inner_text("#convergence")
        page.click("#more")
        assert page.locator("tbody tr").count() == 60
        page.fill("#search", "#999")
        assert numbers(page, "#topic") == [999]


def test_one_topic_of_a_log_with_only_clicked_queries(browser, report):
    model = qz.Model(1, emits=[qz.Categorical("term"), qz.Categorical("device")])
    path, data = report(qz.fit(model, qz.demo_log(50, 300).dropna(), qz.Gibbs(sweeps=4)))
    assert math.isclose(data["topics"][0]["share"], 1)
    with visit(browser, path.as_uri()) as page:
        assert "Every search in this log has a click" in page.inner_text("#gaps")
        assert "phone" in page.inner_text("#lists")
        assert page.inner_text("#volume figcaption").startswith("Sessions per week")
        assert not page.get_attribute("#volume polyline", "points")  # The model has no time curve.
        assert "NaN" not in page.inner_html("main")


def test_a_page_with_everything_withheld_says_why(browser, report, nameless):
    with visit(browser, report(nameless)[0].as_uri()) as page:
        assert "no user ids" in page.inner_text("#withheld")
        assert page.locator("#empty dt").all_inner_texts() == [
            "--user-column NAME",
            "--count-sessions",
            "--min-users 1",
        ]
        assert page.is_visible("#empty svg")
        assert page.is_visible("#convergence svg")


def test_a_log_of_times_of_day_is_given_no_date(browser, report, fitted):
    timed = fitted.corpus.arrays.measures["time"]
    arrays = replace(fitted.corpus.arrays, measures={"time": timed._replace(value=timed.value % 86_400)})
    path, _ = report(replace(fitted, corpus=replace(fitted.corpus, arrays=arrays, dated=False)))
    with visit(browser, path.as_uri()) as page:
        assert "Jan" not in page.inner_text("body")
        assert page.inner_text("#volume .x").startswith("00:00")
