"""Against a real OpenSearch on loopback. One test, so that parallel runs start it only once."""

import asyncio
import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import httpx
import pytest
from browser import program

from queryzoo.search.engines import OpenSearch
from queryzoo.search.results import Fields
from queryzoo.search.server import create_app
from queryzoo.zoo.errors import QueryzooError

SETTINGS = """
discovery.type: single-node
network.host: 127.0.0.1
http.port: 0
transport.port: 0
node.portsfile: true
cluster.routing.allocation.disk.threshold_enabled: false
path.data: {folder}/data
path.logs: {folder}/logs
"""


@pytest.fixture
def opensearch():
    executable = Path(program("opensearch")).resolve()
    home = executable.parents[1]
    with tempfile.TemporaryDirectory() as name:  # Not tmp_path, whose parents only their owner may enter.
        folder = Path(name)
        config = shutil.copytree(home / "config", folder / "config")
        (config / "opensearch.yml").write_text(SETTINGS.format(folder=folder))
        agent = [f"-javaagent:{jar}" for jar in home.glob("agent/opensearch-agent.jar")]
        (config / "jvm.options").write_text("\n".join(["-Xms256m", "-Xmx256m", "-XX:TieredStopAtLevel=1", *agent]))
        user = "nobody" if os.geteuid() == 0 else None  # OpenSearch refuses to run as root.
        for path in [folder, *folder.rglob("*")] if user else []:
            shutil.chown(path, user)
        variables = {"OPENSEARCH_PATH_CONF": str(config), "OPENSEARCH_TMPDIR": name, "TMPDIR": name}
        variables["OPENSEARCH_JAVA_OPTS"] = f"-Djava.io.tmpdir={name}"
        log, ports = folder / "output", folder / "logs" / "http.ports"
        with (
            log.open("w") as output,
            subprocess.Popen(
                [executable], env=os.environ | variables, user=user, cwd=folder, stdout=output, stderr=output
            ) as process,
        ):
            try:
                deadline = time.monotonic() + 240
                while not ports.exists():
                    assert process.poll() is None and time.monotonic() < deadline, log.read_text()[-3000:]
                    time.sleep(0.2)
                yield f"http://{ports.read_text().split()[0]}/"
            finally:
                process.kill()


def test_searches_a_real_opensearch(opensearch, collection, host):
    documents = collection.find("jaguar") + collection.find("python")
    sources = [
        {"page": {"heading": d["title"]}, "prose": d["snippet"], "at": "https://example.org/"} for d in documents
    ]
    bulk = "".join(f'{{"index": {{}}}}\n{json.dumps(source)}\n' for source in sources)
    with httpx.Client(base_url=opensearch, timeout=120, trust_env=False) as client:
        client.get("_cluster/health?wait_for_status=yellow").raise_for_status()
        added = client.post("pages/_bulk?refresh=true", content=bulk, headers={"Content-Type": "application/x-ndjson"})
        assert added.json()["errors"] is False
        client.post("usual/_doc?refresh=true", json={"title": "Lamp", "body": "x " * 999 + "brass", "summary": 7})

        source = OpenSearch(opensearch + "pages", Fields("page.heading", "prose", "at"), timeout=120)
        asyncio.run(source.check())
        answer = client.get(host(create_app(source)) + "api/search?q=jaguar").json()
    assert len(answer["groups"]) >= 3
    assert {result["link"] for result in answer["results"]} == {"https://example.org/"}

    def titles(query, limit=100):
        return [result["title"] for result in asyncio.run(source.search(query, limit))]

    assert titles("emulating cartridges") == ["Emulating the Jaguar"]  # One word in each field.
    assert len(titles("jaguar", 3)) == 3
    assert titles("*") == titles("jag*") == titles("prose:jaguar") == titles("atari OR snake") == []
    assert titles('-atari" (') == titles("atari") != []

    (lamp,) = asyncio.run(OpenSearch(opensearch + "usual/_search", timeout=120).search("brass lamp", 10))
    assert lamp["title"] == "Lamp" and lamp["snippet"].startswith("…") and lamp["snippet"].endswith("brass")
    with pytest.raises(QueryzooError, match="'page', 'prose', 'at'"):
        asyncio.run(OpenSearch(opensearch + "pages", timeout=120).check())
    with pytest.raises(QueryzooError, match="no such index"):
        asyncio.run(OpenSearch(opensearch + "absent", timeout=120).search("jaguar", 10))
