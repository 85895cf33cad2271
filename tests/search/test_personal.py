"""The server with a model: through its API, and in real Chromium."""

import io
import json
import zipfile

import httpx
import pytest
from browser import chromium, overflows, visit
from personal.people import SECRET, fitted, people_log

import queryzoo as qz
from queryzoo.search.personal import Personal, ServedModel
from queryzoo.search.searchers import Identity, SearchLog
from queryzoo.search.server import create_app

BY_HEADER = Identity(header="X-User")


@pytest.fixture
def serve(host, collection, tmp_path):
    def start(identity=BY_HEADER, model=None, **options):
        (model or fitted()).save(tmp_path / "model")
        return host(create_app(collection, personal=Personal(ServedModel(tmp_path / "model"), identity, **options)))

    return start


def ask(url, user=None, method="GET", headers=(), **options):
    headers = [*headers, *([("X-User", user.encode())] if user else [])]
    return httpx.request(method, url, headers=headers, timeout=60, trust_env=False, **options)


def suggested(url, user=None, **options):
    return [each["query"] for each in ask(f"{url}api/suggest?q=flam", user, **options).json()["suggestions"]]


def rows(path):
    return [(row["user"], row["query"], row["url"]) for row in map(json.loads, path.read_bytes().splitlines())]


def test_groups_urls_and_topics_follow_the_searcher(serve):
    url = serve()
    answers = {user: ask(f"{url}api/search?q=flash", user).json() for user in (None, "coder1", "fan1")}
    for user, title in {"coder1": "Adobe Flash Player", "fan1": "The Flash"}.items():
        answer = answers[user]
        assert title in [answer["results"][i]["title"] for i in answer["groups"][0]["members"]]
        assert all(answer["labels"][i] == n for n, group in enumerate(answer["groups"]) for i in group["members"])
        assert {group["id"] for group in answer["groups"]} == {group["id"] for group in answers[None]["groups"]}
    sizes = [len(group["members"]) for group in answers[None]["groups"]]
    assert sizes == sorted(sizes, reverse=True)
    ranked = ask(f"{url}api/rank?q=flash&url=http://adobe.example&url=http://comics.example", "fan1").json()
    assert ranked["urls"][0]["url"] == "http://comics.example" and "comics" in ranked["topics"][0]["terms"]


def test_only_the_operator_says_who_is_searching(serve):
    url = serve()
    assert suggested(url, "coder0", headers=[("X-Forwarded-For", "192.0.2.9")]) == [SECRET["query"]]
    assert suggested(url) == suggested(url, "coder1") == []
    assert ask(f"{url}api/suggest?q=flam&user=coder0").status_code == 400
    assert ask(f"{url}api/suggest?q=flam", "fan1", headers=[("X-User", "coder0")]).status_code == 400
    assert suggested(serve(Identity()), "coder0") == suggested(serve(Identity("fan1")), "coder0") == []
    elsewhere = serve(Identity(header="X-User", proxies=["192.0.2.0/24"]))
    assert ask(f"{elsewhere}api/suggest", "coder0", headers=[("X-Forwarded-For", "192.0.2.9")]).status_code == 403


def test_nothing_is_logged_erased_or_exported_unless_asked_for(serve, site):
    url = serve()
    for method, path in [("POST", "click"), ("DELETE", "history"), ("GET", "export")]:
        assert "started without" in ask(f"{url}api/{path}", "coder0", method).json()["error"]
    assert "--model" in ask(f"{site}api/suggest").json()["error"]
    assert [ask(f"{url}api/{bad}").status_code for bad in ("rank", "suggest?top=0", "suggest?q=" + "a" * 1001)] == [
        400,
        400,
        413,
    ]


def test_the_log_is_read_as_it_is_written(serve, tmp_path):
    path, query = tmp_path / "searches.jsonl", 'flash "player", =1'
    url = serve(log=SearchLog(path))
    for user in ("007", "Zoë", None):
        ask(f"{url}api/search", user, params={"q": query}).raise_for_status()
    ask(f"{url}api/click", "007", "POST", json={"query": query, "url": "https://a.example/"}).raise_for_status()
    assert ask(f"{url}api/click", "007", "POST", json={"query": query}).status_code == 400
    assert ask(f"{url}api/click", "007", "POST", content='{"query": "a", "url": "b"}').status_code == 415
    corpus = qz.prepare(str(path))
    assert sorted(corpus.users.to_pylist()) == ["", "007", "Zoë"] and corpus.arrays.searches == 3
    assert [corpus.vocabularies[name].to_pylist() for name in ("query", "url")] == [[query], ["a.example"]]
    assert "time" in corpus.arrays.measures and path.stat().st_mode & 0o077 == 0


def test_searchers_erase_themselves_and_an_erased_user_is_no_longer_served(serve, tmp_path):
    log = SearchLog(tmp_path / "searches.jsonl")
    url = serve(log=log, allow_erase=True, allow_export=True)
    for user in ("coder0", "coder01"):
        log.append(user, "flash")
    assert ask(f"{url}api/history", None, "DELETE").status_code == 403
    assert [ask(f"{url}api/history", "coder0", "DELETE").status_code for _ in range(2)] == [204, 204]
    assert suggested(url, "coder0") == [] and rows(log.path) == [("coder01", "flash", "")]
    assert "coder0" not in qz.load(tmp_path / "model").corpus.users.to_pylist()

    assert ask(f"{url}api/suggest?q=four", "fan0").json()["suggestions"]
    qz.erase(tmp_path / "model", "fan0")
    assert not ask(f"{url}api/suggest?q=four", "fan0").json()["suggestions"]
    zipfile.ZipFile(io.BytesIO(ask(f"{url}api/export").content)).extractall(tmp_path / "shared")
    assert "comics" in qz.load(tmp_path / "shared").summary()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--model m --user ann --allow-host search.example", "--user-header"),
        ("--model m --user ann --user-header X-User", "Choose one"),
        ("--model m --user-header X-User --proxy nginx", "IP address"),
        ("--model m", "no model"),
        ("--user ann", "need --model or --log"),
        ("--log searches.csv", "searches.jsonl"),
        ("--log other.jsonl", "not a log of this server"),
    ],
)
def test_options_that_would_leak_or_lose_data_are_refused(run, tmp_path, options, cause):
    (tmp_path / "other.jsonl").write_text('{"title": "Flash"}\n')
    refused = run("serve", "--port", "0", *options.split())
    assert refused.exit_code and cause in refused.stderr


def test_suggestions_by_keyboard_and_mouse_and_clicks_in_the_page(serve, tmp_path):
    log, markup = SearchLog(tmp_path / "searches.jsonl"), "<img src=x onerror=alert(1)>"
    model = fitted().update(people_log().query("user == 'fan1'")[:1].assign(query=markup), engine=qz.Gibbs(sweeps=40))
    with chromium() as browser, visit(browser, serve(Identity("fan1"), model, log=log), width=375) as page:
        options = page.get_by_role("option")
        page.fill("#query", "<")
        assert options.first.locator("span").inner_text() == markup and not overflows(page)
        page.press("#query", "Escape")
        assert not options.count() and page.input_value("#query") == "<"

        page.fill("#query", "flash")
        options.nth(2).wait_for()
        place = options.locator("span").all_inner_texts().index("flash")
        for key in ["ArrowDown"] * (place + 2) + ["ArrowUp", "Enter"]:
            page.press("#query", key)
        page.locator("#next a").first.wait_for()
        assert "superhero" in page.locator(".group").first.inner_text().lower() and not options.count()
        with page.expect_response("**/api/click"):
            page.locator(".result a").first.click(modifiers=["Control"])
        opened = page.locator(".result a").first.get_attribute("data-url")

        page.fill("#query", "hero")
        options.get_by_text("hero comics", exact=True).click()
        page.locator("#trail").get_by_text("hero comics").wait_for()
    assert rows(log.path) == [("fan1", "flash", ""), ("fan1", "flash", opened), ("fan1", "hero comics", "")]
