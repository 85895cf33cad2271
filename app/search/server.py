"""The search page and its JSON API, as an ASGI application over any source."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from queryzoo.grouping.group import MOST_GROUPS, group
from queryzoo.search.answer import answer
from queryzoo.search.http import Guard, count_in, query_of, read_json, refusal
from queryzoo.search.index import Index
from queryzoo.search.page import live_page
from queryzoo.search.personal import Personal
from queryzoo.search.results import (
    MOST_HITS,
    USUAL_FIELDS,
    EngineError,
    Result,
    Source,
    recorded_query,
    result_list,
    to_results,
)
from queryzoo.zoo.errors import QueryzooError

MOST_POSTED = 10_000
MOST_SPLITS = 10
REMEMBERED_SEARCHES = 64


class Api:
    """The endpoints. A request's address holds its whole state, so any view can be linked to."""

    def __init__(self, source: Source, language: str, method: str, limit: int, personal: Personal) -> None:
        self.source, self.language, self.method, self.limit, self.personal = source, language, method, limit, personal
        self._recent: dict[tuple[str, int], list[Result]] = {}
        self._grouping = asyncio.Lock()  # One at a time bounds the memory, and one grouping already fills the cores.

    async def _grouped(
        self, results: Sequence[Result], query: str, options: Mapping[str, Any], user: str | None
    ) -> dict[str, Any]:
        language = str(options.get("language") or self.language)
        method: Any = options.get("method") or self.method  # `group` checks both.
        count = count_in(options, "groups", MOST_GROUPS)
        async with self._grouping:
            groups = await asyncio.to_thread(group, results, query, language, method=method, groups=count)
        return answer(query, results, await self.personal.ordered(groups, results, query, user))

    async def _found(self, query: str, limit: int, *, again: bool) -> list[Result]:
        """A live engine's results vary, so a split works on those that were just shown."""
        key = query, limit
        results = self._recent[key] if again and key in self._recent else await self.source.search(query, limit)
        self._recent.pop(key, None)
        self._recent[key] = results
        if len(self._recent) > REMEMBERED_SEARCHES:
            del self._recent[next(iter(self._recent))]
        return results

    async def search(self, request: Request) -> Response:
        options, user = request.query_params, self.personal.identity.of(request)
        query, splits = query_of(options.get("q", ""), *options.getlist("refine")), options.getlist("split")
        if not query:
            raise QueryzooError("Give a query, as in api/search?q=jaguar.")
        if len(splits) > MOST_SPLITS:
            raise HTTPException(413, f"A group can be split at most {MOST_SPLITS} times.")
        results = await self._found(query, count_in(options, "limit", MOST_HITS) or self.limit, again=bool(splits))
        if not splits:
            self.personal.record(user, query)
        shown, labels = await self._grouped(results, query, options, user), []
        for wanted in splits:
            chosen = next((found for found in shown["groups"] if found["id"] == wanted), None)
            if chosen is None:
                raise HTTPException(404, "The results have changed, and that group is gone. Search again.")
            results = [results[i] for i in sorted(chosen["members"])]
            labels.append(chosen["label"])
            # What the whole group shares cannot tell its parts apart, so its label is set aside like the query.
            context = " ".join([query, *labels])
            shown = await self._grouped(results, context, options, user)
            if len(shown["groups"]) < 2:  # The searcher asked for parts, even if one group fits best.
                shown = await self._grouped(results, context, {**options, "groups": 2}, user)
        return JSONResponse({**shown, "query": query, "splits": labels})

    async def group(self, request: Request) -> Response:
        body = await read_json(request)
        if (records := result_list(body)) is None:
            raise QueryzooError('Send {"query": "...", "results": [{"title": ..., "snippet": ..., "url": ...}]}.')
        if len(records) > MOST_POSTED:
            raise HTTPException(413, f"Send at most {MOST_POSTED} results.")
        results = await asyncio.to_thread(to_results, records, USUAL_FIELDS)
        options = {**request.query_params, **(body if isinstance(body, dict) else {})}
        user = self.personal.identity.of(request)
        return JSONResponse(await self._grouped(results, query_of(recorded_query(body)), options, user))


def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail, error.headers)
    return refusal(error.status if isinstance(error, EngineError) else 400, str(error))


def create_app(
    source: Source,
    *,
    language: str = "en",
    method: str = "graph",
    limit: int = 100,
    hosts: Sequence[str] = (),
    examples: tuple[str, ...] = (),
    personal: Personal | None = None,
) -> Starlette:
    """The application. It answers to IP addresses, localhost and the names in `hosts`."""
    personal = personal or Personal()
    api = Api(source, language, method, limit, personal)
    page = live_page(source.name, examples, suggests=personal.model is not None, logs=personal.log is not None)
    policy = {"Content-Security-Policy": f"{page.policy}; frame-ancestors 'none'"}
    routes = [
        Route("/", lambda request: HTMLResponse(page.html, headers=policy)),
        Route("/api/search", api.search),
        Route("/api/group", api.group, methods=["POST"]),
        *personal.routes(),
    ]
    if isinstance(source, Index):

        def document(request: Request) -> Response:
            if (text := source.document(request.path_params["number"])) is None:
                raise HTTPException(404, "The index has no such document.")
            return PlainTextResponse(text)

        routes.append(Route("/documents/{number}", document))
    return Starlette(
        routes=routes,
        middleware=[Middleware(Guard, hosts=hosts)],
        exception_handlers={HTTPException: _refuse, QueryzooError: _refuse},
    )
