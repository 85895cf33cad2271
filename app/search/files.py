"""Reading saved result lists, and documents to index."""

import json
import logging
import os
import re
from collections.abc import Iterator
from html.parser import HTMLParser
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from defusedxml import DefusedXmlException, ElementTree
from markdown_it import MarkdownIt

from queryzoo.search.results import USUAL_FIELDS, Fields, Result, recorded_query, result_list, to_results
from queryzoo.tables import decoded, find_column, first_line, open_bytes, read_table
from queryzoo.zoo.errors import QueryzooError

LARGEST_RESULT_LIST = 256 * 2**20
LARGEST_DOCUMENT = 32 * 2**20
MARKDOWN, HTML = (".md", ".markdown"), (".html", ".htm", ".xhtml")
DOCUMENT_ENDINGS = (".txt", ".text", ".rst", *MARKDOWN, *HTML)
log = logging.getLogger(__name__)


def _read_text(path: Path, encoding: str | None, most: int) -> str:
    with open_bytes(path) as file:
        if len(text := decoded(file, encoding).read(most + 1)) > most:
            raise QueryzooError(f"it is larger than {most >> 20} MiB. Split it.")
    return text


def _table_results(path: Path, fields: Fields, encoding: str | None) -> list[Result]:
    names = [name for choices in fields.names() for name in choices]
    table = read_table(path, encoding=encoding, expected=names)
    spelled = {found: name for name in names if (found := find_column(table, [name]))}
    if not spelled:
        raise fields.fault("title or text", table.column_names)
    table = table.rename_columns([spelled.get(name, name) for name in table.column_names])
    batches = table.to_batches(10_000)
    return to_results([{k: v or "" for k, v in row.items()} for batch in batches for row in batch.to_pylist()], fields)


def _carrot2(path: Path, text: str) -> dict[str, Any]:
    try:
        root = ElementTree.fromstring(text.lstrip())
    except DefusedXmlException:
        raise QueryzooError(f"{path} declares XML entities, which are not read. Remove its DOCTYPE.") from None
    except ParseError as error:
        raise QueryzooError(f"{path} is not well-formed XML ({error}). Export it again.") from None
    if root.tag != "searchresult":
        raise QueryzooError(f"{path} is not Carrot2 XML, whose root is <searchresult>. Save the results as JSON.")
    records = [{part.tag: "".join(part.itertext()) for part in document} for document in root.findall("document")]
    return {"query": root.findtext("query"), "results": records}


def _response(path: Path, encoding: str | None) -> Any:
    """The file as one XML or JSON document, or `None` if it is neither."""
    start = first_line(path, encoding).lstrip()
    if not start.startswith(("<", "{", "[")):
        return None
    text = _read_text(path, encoding, LARGEST_RESULT_LIST)
    if start.startswith("<"):
        return _carrot2(path, text)
    try:
        return json.loads(text, strict=False)
    except RecursionError:
        raise QueryzooError(f"{path} is nested too deeply to be a list of results.") from None
    except ValueError:
        return None  # JSON Lines, perhaps; if not, the table reader names the faulty line.


def read_results(path: Path, fields: Fields = USUAL_FIELDS, encoding: str | None = None) -> tuple[list[Result], str]:
    """The results in a saved response, Carrot2 XML or a table, and the query if the file records it."""
    response = _response(path, encoding)
    if (records := result_list(response)) is not None:
        results, query = to_results(records, fields), recorded_query(response)
    elif isinstance(response, dict) and response.get("error"):
        raise QueryzooError(f"{path} holds a search engine's error, not results. Mend the search and save it again.")
    else:
        results, query = _table_results(path, fields, encoding), ""
    if results and not any(result["snippet"] for result in results):
        log.info(f"Found only titles in {path}. If it has text too, name that field with --text-field.")
    return results, query


class _Prose(HTMLParser):
    """The title and the words that a reader of the page sees, without its menus."""

    HIDDEN = frozenset({"script", "style", "template", "noscript", "svg", "nav", "footer"})
    INLINE = frozenset({"a", "abbr", "b", "code", "em", "i", "mark", "small", "span", "strong", "sub", "sup", "u"})

    def __init__(self, html: str, title: str) -> None:
        super().__init__()
        self._pieces: list[str] = []
        self._headings = {"title": title}
        self._hidden = 0
        self._heading_start: int | None = None
        self.feed(html)
        self.close()
        self.title = self._headings["title"] or self._headings.get("h1", "")
        self.text = "\n".join(filter(None, map(str.strip, "".join(self._pieces).splitlines())))

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._hidden += tag in self.HIDDEN
        if tag not in self.INLINE:
            self._pieces.append("\n")
        if tag in ("title", "h1"):
            self._heading_start = len(self._pieces)

    def handle_endtag(self, tag: str) -> None:
        self._hidden = max(0, self._hidden - (tag in self.HIDDEN))
        if tag in ("title", "h1") and self._heading_start is not None and not self._headings.get(tag):
            self._headings[tag] = " ".join("".join(self._pieces[self._heading_start :]).split())
            if tag == "title" or self._headings["title"] in ("", self._headings[tag]):
                del self._pieces[self._heading_start :]  # The title is shown once, not again in the snippet.
            self._heading_start = None
        if tag not in self.INLINE:
            self._pieces.append("\n")

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        return self.parse_bogus_comment(i)  # As browsers read "<![". Older Pythons raise AssertionError on it.

    def handle_data(self, data: str) -> None:
        if not self._hidden:
            self._pieces.append(data)


def _document(path: Path, url: str, encoding: str | None) -> Result:
    text, title, ending = _read_text(path, encoding, LARGEST_DOCUMENT), "", path.suffix.lower()
    if ending in MARKDOWN:
        if front := re.match(r"\s*---[ \t]*\n(\w+:.*?\n)---[ \t]*\n", text, re.S):
            named = re.search(r"^title:(.*)", front[1], re.M)
            text, title = text[front.end() :], named[1].strip(" \"'") if named else ""
        text = MarkdownIt("commonmark").enable("table").render(text)
    if ending in MARKDOWN + HTML:
        prose = _Prose(text, title)
        text, title = prose.text, prose.title
    url = os.fsencode(url).decode(errors="replace")
    return Result(title=title or re.sub(r"[_-]+", " ", Path(url).stem), snippet=text.strip(), url=url)


def _folder_documents(folder: Path, encoding: str | None) -> Iterator[Result]:
    def unreadable(error: OSError) -> None:
        raise error

    skipped = 0
    for parent, folders, names in os.walk(folder, onerror=unreadable):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for path in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            # Whatever is indexed gets served, so a link must not bring in a file from elsewhere.
            inside = path.is_file() and path.resolve().is_relative_to(folder.resolve())
            if inside and path.suffix.lower() in DOCUMENT_ENDINGS:
                yield _document(path, path.relative_to(folder).as_posix(), encoding)
            else:
                skipped += 1
    if skipped:
        log.info(f"Skipped {skipped:,} files in {folder} that are not text, Markdown or HTML, or link outside it.")


def read_documents(path: Path, fields: Fields = USUAL_FIELDS, encoding: str | None = None) -> Iterator[Result]:
    """The documents in a folder, a table or one file, each with its whole text as the snippet."""
    if path.is_dir():
        return _folder_documents(path, encoding)
    if path.suffix.lower() in DOCUMENT_ENDINGS and fields == USUAL_FIELDS:
        return iter([_document(path, path.name, encoding)])
    return iter(read_results(path, fields, encoding)[0])
