"""Reading the documents to index: folders of text, Markdown and HTML, and tables."""

import logging
import os
import re
from collections.abc import Iterator
from html.parser import HTMLParser
from pathlib import Path

from markdown_it import MarkdownIt

from queryzoo.search.files import read_results, read_text
from queryzoo.search.results import USUAL_FIELDS, Fields, Result

LARGEST_DOCUMENT = 32 * 2**20
MARKDOWN, HTML = (".md", ".markdown"), (".html", ".htm", ".xhtml")
DOCUMENT_ENDINGS = (".txt", ".text", ".rst", *MARKDOWN, *HTML)
log = logging.getLogger(__name__)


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
    text, title, ending = read_text(path, encoding, LARGEST_DOCUMENT), "", path.suffix.lower()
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
