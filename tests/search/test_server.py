import http.client
import os
import re
import socket
import subprocess
import sys

import httpx
import pytest

from queryzoo.search.http import LARGEST_BODY, listen
from queryzoo.search.index import EXAMPLES
from queryzoo.search.server import MOST_POSTED, create_app


@pytest.fixture(scope="module")
def client(site):
    with httpx.Client(base_url=site, timeout=60, trust_env=False) as client:
        yield client


def search(client, **parameters):
    return client.get("api/search", params=parameters).raise_for_status().json()


def titles(answer, members=None):
    return {answer["results"][i]["title"] for i in members or range(len(answer["results"]))}


def test_the_meanings_of_jaguar_come_apart(client):
    answer = search(client, q="jaguar")
    label = {result["title"]: label for result, label in zip(answer["results"], answer["labels"], strict=True)}
    assert label["How a jaguar hunts"] == label["Jaguar cubs in the wild"]
    assert len({label["How a jaguar hunts"], label["Jaguar XJ review"], label["Atari Jaguar"]} - {-1}) == 3


@pytest.mark.parametrize("query", EXAMPLES)
def test_every_label_and_keyword_leads_back_to_its_group(client, collection, query):
    answer = search(client, q=query)
    assert len(answer["groups"]) > 1
    for group in answer["groups"]:
        for words in (group["label"], *group["keywords"]):
            assert {result["title"] for result in collection.find(f"{query} {words}")} & titles(
                answer, group["members"]
            )


def test_refining_narrows_the_search(client):
    refined = search(client, q="jaguar", refine=["car", "engine"])
    assert refined["query"] == "jaguar car engine"
    assert "Jaguar E-Type" in titles(refined)
    assert titles(refined) < titles(search(client, q="jaguar"))
    assert len(search(client, q="jaguar", limit=7)["results"]) == 7


def test_splitting_regroups_exactly_the_members(client):
    answer = search(client, q="jaguar")
    chosen = answer["groups"][0]
    parts = search(client, q="jaguar", split=chosen["id"])
    assert titles(parts) == titles(answer, chosen["members"])
    assert parts["splits"] == [chosen["label"]]
    assert len(parts["groups"]) > 1


def test_posted_results_are_grouped_alike(client):
    answer = search(client, q="python")
    posted = client.post("api/group", json={"query": "python", "results": answer["results"]}).json()
    assert (posted["labels"], posted["scores"]) == (answer["labels"], answer["scores"])
    assert len(client.post("api/group", json={**answer, "groups": 2}).json()["groups"]) == 2


def test_a_result_links_to_its_document_as_plain_text(client):
    (result,) = search(client, q="rhapsody")["results"]
    document = client.get(result["link"])
    assert document.text == f"{result['title']}\n\n{result['snippet']}"
    assert document.headers["content-type"].startswith("text/plain")
    assert document.headers["x-content-type-options"] == "nosniff"


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("api/search?q=+", None, 400),
        ("api/search?q=a&limit=0", None, 400),
        ("api/search?q=a&limit=" + "9" * 5000, None, 400),
        ("api/search?q=a&groups=²", None, 400),
        ("api/search?q=a&method=best", None, 400),
        ("api/search?q=a&language=klingon", None, 400),
        ("api/search?q=" + "a" * 1001, None, 413),
        ("api/search?q=a" + "&split=1" * 11, None, 413),
        ("api/search?q=jaguar&split=gone", None, 404),
        ("documents/" + "9" * 30, None, 404),
        ("api/group", None, 405),
        ("api/group", b"{", 400),
        ("api/group", b"\xff", 400),
        ("api/group", b"[" * 100_000, 400),
        ("api/group", b'{"results": 3}', 400),
        ("api/group", b'{"results": [null]}', 400),
        ("api/group", b'{"results": [], "groups": true}', 400),
        ("api/group", b'{"results": [], "language": "\\ud800"}', 400),
        ("api/group", b"[" + b'"a",' * MOST_POSTED + b'"a"]', 413),
        ("api/group", [b" " * LARGEST_BODY, b"[]"], 413),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_requests_are_refused_with_a_reason(client, path, body, status):
    response = client.request("POST" if body else "GET", path, content=body)
    assert response.status_code == status
    assert response.json()["error"]


def test_an_announced_large_body_is_refused_unread(client):
    connection = http.client.HTTPConnection(client.base_url.host, client.base_url.port, timeout=30)
    connection.request("POST", "/api/group", headers={"Content-Length": str(LARGEST_BODY + 1)})
    assert connection.getresponse().status == 413
    connection.close()


def test_answers_only_to_known_names_and_its_own_pages(client, collection, host):
    url = host(create_app(collection, hosts=["Search.example"]))
    known = ["localhost:1", "127.0.0.1", "[::1]:80", "[::1]", "search.example:443"]
    unknown = ["other.example", "localhost.other.example", "127.0.0.1.other.example"]
    assert [name for name in known + unknown if client.get(url, headers={"Host": name}).is_success] == known
    assert client.get("api/search?q=a", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403


def test_the_policy_admits_no_stray_script(client):
    policy = client.get("").headers["content-security-policy"]
    assert re.search(r"default-src 'none'; script-src 'sha256-[^' ]+';.*frame-ancestors 'none'", policy)
    assert "unsafe" not in policy


def test_connections_do_not_wait_for_nagle():
    with (
        listen("127.0.0.1", 0) as listener,
        socket.create_connection(listener.getsockname()),
        listener.accept()[0] as accepted,
    ):
        assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_a_taken_port_is_explained(run, client):
    assert "Try another --port" in run("serve", "--port", client.base_url.port).stderr


def test_the_command_serves_on_loopback_logs_no_query_and_cleans_up(tmp_path):
    command = [sys.executable, "-c", "from queryzoo.cli.main import main; main()", "serve", "--port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=os.environ | {"TMPDIR": str(tmp_path)}
    ) as process:
        try:
            url = next(found[0] for line in process.stdout if (found := re.search(r"http://127\.0\.0\.1:\d+/", line)))
            assert httpx.get(f"{url}api/search?q=mercury", timeout=60, trust_env=False).json()["groups"]
            assert list(tmp_path.glob("queryzoo-*"))
        finally:
            process.terminate()
        assert "mercury" not in process.stdout.read()
    assert process.returncode == 0
    assert not list(tmp_path.glob("queryzoo-*"))
