"""What a search result is, and how to find the results in an engine's response."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NotRequired, Protocol, TypedDict

from queryzoo.zoo.errors import QueryzooError

TITLE_NAMES = ("title", "name", "headline", "heading", "subject")
TEXT_NAMES = ("snippet", "content", "text", "body", "description", "abstract", "summary")
URL_NAMES = ("url", "link", "href", "uri")
# Elasticsearch and OpenSearch, Solr, SearXNG, Carrot2's JSON, and two common wrappers.
RESULT_LISTS = ("hits.hits", "response.docs", "results", "documents", "hits", "items")
SNIPPET_LENGTH = 300
MOST_HITS = 1000


class Result(TypedDict):
    title: str
    snippet: str
    url: str
    document: NotRequired[int]  # Its number in the embedded index, which can show it in full.


class EngineError(QueryzooError):
    """The engine failed. Searchers read the message, so it quotes no address, credential or response."""

    status = 502


class Source(Protocol):
    """Anything the server can search. The query is plain text, never an engine's syntax."""

    name: str

    async def search(self, query: str, limit: int) -> list[Result]: ...


@dataclass(frozen=True)
class Fields:
    """Which fields hold the title, the text and the URL. `None` means the usual names; dots lead into objects."""

    title: str | None = None
    text: str | None = None
    url: str | None = None

    def names(self) -> tuple[tuple[str, ...], ...]:
        """The names to try, in order, for the title, the text and the URL."""
        pairs = (self.title, TITLE_NAMES), (self.text, TEXT_NAMES), (self.url, URL_NAMES)
        return tuple((given,) if given else usual for given, usual in pairs)

    def check(self, occurs: Callable[[str], bool], present: Iterable[str], *, strict: bool = True) -> None:
        """Raise unless a title or a text occurs and, if `strict`, every field that was named."""
        titles, texts, _ = self.names()
        absent = [repr(name) for name in (self.title, self.text, self.url) if strict and name and not occurs(name)]
        if absent or not any(map(occurs, titles + texts)):
            listed = ", ".join(list(dict.fromkeys(map(repr, present)))[:30])
            raise QueryzooError(
                f"Found no {absent[0] if absent else 'title or text'} field among: {listed}. "
                "Name the fields with --title-field, --text-field, --url-field."
            )


USUAL_FIELDS = Fields()


def _lookup(value: Any, path: str) -> Any:
    if isinstance(value, list):
        return [_lookup(item, path) for item in value if isinstance(item, dict)]
    if not isinstance(value, dict):
        return None
    if path in value:
        return value[path]
    fields = {key.strip().casefold(): item for key, item in value.items()}
    head, dot, rest = path.casefold().partition(".")
    return fields.get(head + dot + rest, _lookup(fields.get(head), rest) if dot else None)


def _text(value: Any) -> str:
    if isinstance(value, list):  # Solr's fields often have several values.
        return " ".join(_text(item) for item in value if isinstance(item, str | int | float))
    if value is None or isinstance(value, dict):
        return ""
    return " ".join(str(value).split()).encode(errors="replace").decode()  # JSON can hold half a surrogate pair.


def _unwrapped(hit: dict[str, Any]) -> dict[str, Any]:
    """A hit of Elasticsearch or OpenSearch keeps its fields in up to three places."""
    marked, fetched, source = (
        part if isinstance(part := hit.get(name), dict) else {} for name in ("highlight", "fields", "_source")
    )
    return hit | {name: re.sub("</?em>", "", _text(parts)) for name, parts in marked.items()} | fetched | source


def _result(record: dict[str, Any], fields: Fields) -> Result:
    def first(names: Iterable[str]) -> str:
        return next(filter(None, (_text(_lookup(record, name)) for name in names)), "")

    title, snippet, url = map(first, fields.names())
    return Result(title=title, snippet=snippet, url=url)


def to_results(records: list[Any], fields: Fields, *, strict: bool = True) -> list[Result]:
    """One result per record, in order. A record is a mapping, a hit that wraps one, or a bare text.

    If `strict`, a field that was named must occur. A live engine's few hits may all lack one.
    """
    records = [{fields.text or "snippet": record} if isinstance(record, str) else record for record in records]
    if not all(isinstance(record, dict) for record in records):
        raise QueryzooError("Each result must be a text, or an object with a title, a snippet and a URL.")
    records = list(map(_unwrapped, records))

    def occurs(name: str) -> bool:
        return any(_lookup(record, name) is not None for record in records)

    if records:
        fields.check(occurs, (name for record in records[:100] for name in record), strict=strict)
    return [_result(record, fields) for record in records]


def result_list(response: Any) -> list[Any] | None:
    """The records in a JSON response, or `None` if it has no list of results."""
    if isinstance(response, list):
        return response
    return next((found for path in RESULT_LISTS if isinstance(found := _lookup(response, path), list)), None)


def recorded_query(response: Any) -> str:
    """The query that a saved response says it answers. Solr's fields, operators and wildcards are not words of it."""
    if not isinstance(response, dict):
        return ""
    solr = re.sub(r"\{!.*?\}|\S+:|\b(AND|OR|NOT)\b|[*\"()]", " ", _text(_lookup(response, "responseHeader.params.q")))
    return _text(response.get("query")) or _text(solr)


def excerpt(text: str, words: Iterable[str]) -> str:
    """A snippet of `text` from shortly before the first place where one of `words` begins."""
    if len(text) <= SNIPPET_LENGTH:
        return " ".join(text.split())
    # Scripts without spaces have no word boundary to look for.
    found = re.search("|".join((r"\b" if word.isascii() else "") + re.escape(word) for word in words), text, re.I)
    start = min(max(0, (found.start() if found else 0) - SNIPPET_LENGTH // 4), len(text) - SNIPPET_LENGTH)
    window = " ".join(text[start : start + SNIPPET_LENGTH].split())
    if start:
        window = "… " + re.sub(r"^\S{1,20} ", "", window)
    if start + SNIPPET_LENGTH < len(text):
        window = re.sub(r" \S{1,20}$", "", window) + " …"
    return window
