import asyncio
import base64
import socket

import httpx
import pytest
from starlette.applications import Starlette
from starlette.responses import JSONResponse, RedirectResponse, Response, StreamingResponse
from starlette.routing import Route

from queryzoo.search import engines
from queryzoo.search.engines import OpenSearch, SearXNG
from queryzoo.search.results import EngineError
from queryzoo.search.server import create_app


@pytest.fixture
def engine(host):
    """Starts an engine that answers with `reply(request)`. Returns its address and the requests that it gets."""

    def start(reply):
        requests = []

        async def endpoint(request):
            requests.append(request)
            return answer if isinstance(answer := reply(request), Response) else JSONResponse(answer)

        return host(Starlette(routes=[Route("/{path:path}", endpoint, methods=["GET", "POST"])])), requests

    return start


def search(source, query="jaguar", limit=100):
    return asyncio.run(source.search(query, limit))


def page(numbers):
    return {"results": [{"title": f"t{n}", "content": f"c{n}", "url": f"https://example.org/{n}"} for n in numbers]}


def test_searxng_pages_until_nothing_is_new(engine):
    pages = {"1": page([1, 2]), "2": page([2, 3]), "3": page([3])}
    url, requests = engine(lambda request: pages[request.query_params["pageno"]])
    assert [result["snippet"] for result in search(SearXNG(url + "searx/"))] == ["c1", "c2", "c3"]
    assert [(r.url.path, r.query_params["format"]) for r in requests] == [("/searx/search", "json")] * 3
    assert len(search(SearXNG(url), limit=1)) == 1
    assert len(requests) == 4
    pages["2"] = pages["1"]
    assert len(search(SearXNG(url))) == 2


def test_searxng_keeps_the_first_page_when_the_next_is_throttled(engine):
    url, _ = engine(lambda request: page([1]) if request.query_params["pageno"] == "1" else Response(status_code=429))
    assert len(search(SearXNG(url))) == 1


def test_searxng_gets_no_syntax(engine):
    url, requests = engine(lambda request: page([]))
    search(SearXNG(url), '!!g :fr <3 "!images" -cat site:a c++ &format=csv')
    search(SearXNG(url), "!!")
    assert [request.query_params["q"] for request in requests] == ["g fr 3 images cat site a c++ &format=csv"]


@pytest.mark.parametrize(
    ("variables", "header"),
    [
        ({"USER": "ann", "PASSWORD": "hunter2"}, "Basic " + base64.b64encode(b"ann:hunter2").decode()),
        ({"API_KEY": "hunter2\n"}, "ApiKey hunter2"),
    ],
)
def test_credentials_reach_the_engine_and_no_message(engine, monkeypatch, variables, header):
    for name, value in variables.items():
        monkeypatch.setenv(f"QUERYZOO_ENGINE_{name}", value)
    url, requests = engine(lambda request: JSONResponse({"error": f"bad login hunter2 {header}"}, 401))
    with pytest.raises(EngineError, match=r"401\. Check QUERYZOO_ENGINE_USER") as caught:
        search(OpenSearch(url + "articles"))
    assert requests[0].headers["authorization"] == header
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--opensearch", "http://ann:hunter2@localhost:1/a"], "QUERYZOO_ENGINE_USER"),
        (["--elasticsearch", "http://ann:hunter2/a"], "must look like"),
        (["--searxng", "ann:hunter2@localhost"], "must look like"),
        (["--opensearch", "http://localhost:1/"], "Add the index"),
        (["--opensearch", "http://localhost:1/a", "--searxng", "http://localhost:1"], "Choose one"),
        (["--title-field", "name"], "need --opensearch"),
    ],
)
def test_bad_sources_are_refused_without_quoting_them(run, options, message):
    outcome = run("serve", *options)
    assert outcome.exit_code and message in outcome.stderr
    assert "hunter2" not in outcome.output


@pytest.mark.parametrize(
    ("source", "reply", "message"),
    [
        (SearXNG, Response(status_code=403), "search.formats"),
        (SearXNG, Response("<html>"), "not a list of results"),
        (SearXNG, {"results": [], "unresponsive_engines": [["a", "timeout"]]}, "did not answer"),
        (OpenSearch, RedirectResponse("/elsewhere"), "status 307"),
        (OpenSearch, {"hits": {"hits": [7]}}, "Each result"),
        (OpenSearch, {"hits": {"hits": []}, "_shards": {"failed": 1}}, "only a part"),
        (OpenSearch, Response(" " * 2000), "sent over"),
    ],
)
def test_odd_answers_are_explained(engine, monkeypatch, source, reply, message):
    monkeypatch.setattr(engines, "MOST_BYTES", 1000)
    with pytest.raises(EngineError, match=message):
        search(source(engine(lambda request: reply)[0] + "articles"))


def test_slow_and_dead_engines_give_clear_answers(engine, host):
    async def trickle():
        while True:
            yield b" "
            await asyncio.sleep(0.02)

    def ask(source):
        response = httpx.get(host(create_app(source)) + "api/search?q=a", timeout=30, trust_env=False)
        return f"{response.status_code} {response.json()['error']}"

    slow, _ = engine(lambda request: StreamingResponse(trickle()))
    assert ask(OpenSearch(slow + "a", timeout=0.3)).startswith("504 OpenSearch did not answer within 0.3 s")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert ask(SearXNG(f"http://127.0.0.1:{closed.getsockname()[1]}")).startswith("502 SearXNG cannot be reached")
