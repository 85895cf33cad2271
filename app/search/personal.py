"""The endpoints that know the searcher: suggestions, rankings, the order of groups, the log, erasure and export."""

import asyncio
import io
import logging
import tempfile
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from queryzoo.grouping.groups import Groups
from queryzoo.personal.options import as_records
from queryzoo.search.http import count_in, query_of, read_json
from queryzoo.search.results import MOST_HITS, Result
from queryzoo.search.searchers import Identity, SearchLog
from queryzoo.topics.folders import MANIFEST
from queryzoo.zoo.errors import QueryzooError

if TYPE_CHECKING:
    from queryzoo.personal.personalizer import Personalizer

notes = logging.getLogger(__name__)

TYPICAL = 10  # Results that speak for their group.
LONGEST_URL = 8000
Answer = TypeVar("Answer")


class ServedModel:
    """A saved model, read again whenever its folder changes, so that an erased user is not served from memory."""

    def __init__(self, folder: str | Path, *, anonymous: bool = False) -> None:
        self.folder, self._anonymous, self._manifest = Path(folder), anonymous, b""
        self._lock = asyncio.Lock()  # One reading at a time, and no answer while a user is being erased.
        self._read()

    def _read(self) -> None:
        from queryzoo.personal.personalizer import Personalizer

        manifest = (self.folder / MANIFEST).read_bytes() if (self.folder / MANIFEST).is_file() else None
        if manifest is None or manifest != self._manifest:
            self.personalizer = Personalizer(self.folder)
            self.personalizer.warm_up(anonymous=self._anonymous)
            self._manifest = manifest or b""

    async def use(self, work: Callable[["Personalizer"], Answer]) -> Answer:
        async with self._lock:
            try:
                await asyncio.to_thread(self._read)
            except QueryzooError as error:
                notes.warning(error)
                raise HTTPException(503, "The model cannot be read. The server's messages say why.") from None
            return await asyncio.to_thread(work, self.personalizer)


@dataclass(frozen=True)
class Personal:
    """What a server does for the person searching. With the defaults, nothing."""

    model: ServedModel | None = None
    identity: Identity = field(default_factory=Identity)
    log: SearchLog | None = None
    allow_erase: bool = False
    allow_export: bool = False

    def routes(self) -> list[Route]:
        return [
            Route("/api/suggest", self.suggest),
            Route("/api/rank", self.rank),
            Route("/api/click", self.click, methods=["POST"]),
            Route("/api/history", self.erase, methods=["DELETE"]),
            Route("/api/export", self.export),
        ]

    async def suggest(self, request: Request) -> Response:
        typed, person = request.query_params.get("q", ""), self._person(request)
        query_of(typed)
        found = await self._model().use(lambda model: model.suggest(typed, **person))
        return JSONResponse(as_records({"suggestions": found}))

    async def rank(self, request: Request) -> Response:
        urls, person = request.query_params.getlist("url") or None, self._person(request)
        if not (query := query_of(request.query_params.get("q", ""))):
            raise QueryzooError("Give a query, as in api/rank?q=flash.")
        return JSONResponse(as_records(await self._model().use(lambda model: model.explain(query, urls, **person))))

    async def click(self, request: Request) -> Response:
        _require(self.log is not None, "--log")
        if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
            raise HTTPException(415, "Send the click as application/json.")  # Another site's form cannot.
        body = await read_json(request)
        query, url = (body.get(name) if isinstance(body, dict) else None for name in ("query", "url"))
        if not (isinstance(query, str) and query.strip() and isinstance(url, str) and 0 < len(url) <= LONGEST_URL):
            raise QueryzooError(
                f'Send {{"query": "...", "url": "..."}}, with a URL of at most {LONGEST_URL} characters.'
            )
        self.record(self.identity.of(request), query_of(query), url)
        return Response(status_code=204)

    async def erase(self, request: Request) -> Response:
        from queryzoo.personal.erasing import erase

        _require(self.allow_erase, "--allow-erase")
        if (user := self.identity.of(request)) is None:
            raise HTTPException(403, "Only a signed-in searcher has a history to erase.")
        if self.log:
            self.log.erase(user)  # In the event loop, so that no line is appended meanwhile.
        if served := self.model:
            await served.use(lambda model: model.knows(user) and erase(served.folder, user))
        return Response(status_code=204)

    async def export(self, request: Request) -> Response:
        _require(self.allow_export, "--allow-export")
        headers = {"Content-Disposition": 'attachment; filename="model.zip"'}
        return Response(await self._model().use(_exported), media_type="application/zip", headers=headers)

    def record(self, user: str | None, query: str, url: str = "") -> None:
        try:
            if self.log:
                self.log.append(user, query, url)
        except OSError as error:  # A full disk is no reason to stop searching.
            notes.warning(f"The log cannot be written: {error}.")

    async def ordered(self, groups: Groups, results: Sequence[Result], query: str, user: str | None) -> Groups:
        """The groups that most interest the user first. Of equal ones, and for a stranger, the largest."""
        if self.model is None or user is None or len(groups.groups) < 2:
            return groups
        typical = [group.members[:TYPICAL] for group in groups.groups]
        texts = [f"{results[i]['title']} {results[i]['snippet'][:1000]}" for members in typical for i in members]
        interest = await self.model.use(lambda model: model.interest(texts, user=user, besides=query))
        means = [part.mean() for part in np.split(interest, np.cumsum([len(each) for each in typical])[:-1])]
        order = np.argsort(-np.array(means), kind="stable")
        labels = np.append(np.argsort(order), -1)[list(groups.labels)]
        return replace(groups, groups=tuple(groups.groups[i] for i in order), labels=tuple(labels.tolist()))

    def _model(self) -> ServedModel:
        if self.model is None:
            raise HTTPException(404, "This server was started without --model.")
        return self.model

    def _person(self, request: Request) -> dict[str, Any]:
        options = request.query_params
        after = [query_of(query) for query in options.getlist("after")]
        return {"user": self.identity.of(request), "after": after, "top": count_in(options, "top", MOST_HITS) or 10}


def _require(enabled: bool, option: str) -> None:
    if not enabled:
        raise HTTPException(404, f"This server was started without {option}.")


def _exported(model: "Personalizer") -> bytes:
    from queryzoo.personal.exporting import export

    packed = io.BytesIO()
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        export(model.fitted, folder)
        for path in Path(folder).iterdir():
            archive.write(path, path.name)
    return packed.getvalue()
