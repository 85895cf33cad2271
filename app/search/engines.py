"""Search engines reached over HTTP: OpenSearch, Elasticsearch and SearXNG."""

import asyncio
import json
import os
import re
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, ClassVar

import httpx

from queryzoo.search.results import USUAL_FIELDS, EngineError, Fields, Result, excerpt, result_list, to_results
from queryzoo.zoo.errors import QueryzooError

MOST_BYTES = 64 * 2**20
CREDENTIALS = "QUERYZOO_ENGINE_USER and QUERYZOO_ENGINE_PASSWORD, or QUERYZOO_ENGINE_API_KEY"


class EngineTimeout(EngineError):
    status = 504


class Engine:
    """An HTTP endpoint, with credentials from the environment and one deadline for a whole search."""

    name: str
    advice: ClassVar[dict[int, str]] = {}

    def __init__(self, url: str, timeout: float = 10) -> None:
        try:
            self.url = httpx.URL(url)
        except httpx.InvalidURL:
            self.url = httpx.URL()
        if self.url.scheme not in ("http", "https") or not self.url.host or (self.url.port or 0) > 65535:
            raise QueryzooError(f"The address of {self.name} must look like http://localhost:PORT/PATH.")
        if self.url.userinfo:
            raise QueryzooError(f"Other users can read a command line. Put the credentials in {CREDENTIALS}.")
        self.timeout = timeout
        user, password, key = (os.environ.get(f"QUERYZOO_ENGINE_{n}", "") for n in ("USER", "PASSWORD", "API_KEY"))
        if not re.fullmatch(r"[!-~]*", key := key.strip()):
            raise QueryzooError("QUERYZOO_ENGINE_API_KEY holds characters that no key has. Use the key's encoded form.")
        self._auth = (user, password) if user and not key else None
        self._headers = {"Authorization": f"ApiKey {key}"} if key else {}
        self._certificates = httpx.create_ssl_context()

    def _endpoint(self, last: str) -> httpx.URL:
        return self.url.copy_with(path=self.url.path.rstrip("/").removesuffix(last) + last)

    @asynccontextmanager
    async def _client(self) -> AsyncIterator[httpx.AsyncClient]:
        # httpx's own time-outs restart with each byte, so a trickling engine would never meet them.
        client = httpx.AsyncClient(auth=self._auth, headers=self._headers, verify=self._certificates, timeout=None)
        try:
            async with asyncio.timeout(self.timeout), client:
                yield client
        except TimeoutError:
            raise EngineTimeout(
                f"{self.name} did not answer within {self.timeout:g} s. Try again, or raise --timeout."
            ) from None
        except (httpx.HTTPError, ssl.SSLError) as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise EngineError(
                    f"The certificate of {self.name} is not trusted. Set SSL_CERT_FILE to its authority's certificate."
                ) from None
            raise EngineError(f"{self.name} cannot be reached. Check that it is running, and its address.") from None

    async def _ask(self, client: httpx.AsyncClient, method: str, url: httpx.URL, **request: Any) -> dict[str, Any]:
        body = bytearray()
        async with client.stream(method, url, **request) as response:
            if (status := response.status_code) != 200:
                usual = {401: f"Check {CREDENTIALS}.", 429: "It is limiting requests: try again later."}
                advice = (usual | self.advice).get(status, "Check its address and its log.")
                raise EngineError(f"{self.name} answered with HTTP status {status}. {advice}")
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > MOST_BYTES:
                    raise EngineError(f"{self.name} sent over {MOST_BYTES >> 20} MiB. Ask for fewer results.")
        try:
            answer = json.loads(body)
        except (ValueError, RecursionError):
            answer = None
        if not isinstance(answer, dict) or result_list(answer) is None:
            raise EngineError(f"The answer of {self.name} is not a list of results. Check its address.")
        return answer

    def _results(self, answer: dict[str, Any], fields: Fields, query: str) -> list[Result]:
        try:
            results = to_results(result_list(answer) or [], fields, strict=False)
        except QueryzooError as error:
            raise EngineError(str(error)) from None
        return [{**result, "snippet": excerpt(result["snippet"], query.split())} for result in results]


class OpenSearch(Engine):
    """An index or alias in OpenSearch or Elasticsearch, as in http://localhost:9200/articles."""

    advice: ClassVar = {
        400: "Check the names given to --title-field and --text-field.",
        403: f"The account may not read this index. Check {CREDENTIALS}.",
        404: "It has no such index.",
    }

    def __init__(self, url: str, fields: Fields = USUAL_FIELDS, timeout: float = 10, name: str = "OpenSearch") -> None:
        self.name, self.fields = name, fields
        super().__init__(url, timeout)
        if self._endpoint("/_search").path == "/_search":  # That would serve every index of the cluster.
            raise QueryzooError("Add the index to the address, as in http://localhost:9200/articles.")

    async def check(self) -> None:
        """Raise unless the index answers and has the fields. To the engine, a misspelt field simply matches nothing."""
        async with self._client() as client:
            answer = await self._ask(client, "POST", self._endpoint("/_search"), json={"size": 20})
        to_results(result_list(answer) or [], self.fields)

    async def search(self, query: str, limit: int) -> list[Result]:
        titles, texts, urls = self.fields.names()
        # Unlike query_string, multi_match reads no syntax in the query.
        match = {"query": query, "fields": [*(f"{name}^2" for name in titles), *texts]}
        body = {
            "query": {"multi_match": {**match, "type": "cross_fields", "operator": "and", "lenient": True}},
            "_source": [*titles, *texts, *urls],
            "size": limit,
            "track_total_hits": False,
        }
        async with self._client() as client:
            answer = await self._ask(client, "POST", self._endpoint("/_search"), json=body)
        if answer.get("timed_out") or answer.get("_shards", {}).get("failed"):
            raise EngineError(f"{self.name} could search only a part of the index. Check its health.")
        return self._results(answer, self.fields, query)[:limit]


class SearXNG(Engine):
    """A SearXNG instance whose settings allow the JSON format."""

    name = "SearXNG"
    advice: ClassVar = {403: "Add json to search.formats in its settings.yml."}
    MOST_PAGES = 3  # Each takes as long as its slowest engine.

    async def search(self, query: str, limit: int) -> list[Result]:
        # At the start of a word, ! picks an engine or redirects, : a language and < a time-out; the engines behind
        # SearXNG read -word, "phrase" and site:host.
        plain = " ".join(filter(None, (word.lstrip("!?<-+") for word in re.sub(r'[:"|]', " ", query).split())))
        found: dict[tuple[str, str], Result] = {}
        try:
            async with self._client() as client:
                for page in range(1, self.MOST_PAGES + 1 if plain else 0):
                    url = self._endpoint("/search").copy_merge_params({"q": plain, "format": "json", "pageno": page})
                    answer, before = await self._ask(client, "GET", url), len(found)
                    for result in self._results(answer, USUAL_FIELDS, plain):
                        found.setdefault((result["url"], "" if result["url"] else result["title"]), result)
                    if not found and answer.get("unresponsive_engines"):
                        raise EngineError("SearXNG found nothing, and some of its engines did not answer. Try again.")
                    if len(found) == before or len(found) >= limit:
                        break
        except EngineError:
            if not found:  # Later pages are often throttled; the first ones are still worth grouping.
                raise
        return list(found.values())[:limit]
