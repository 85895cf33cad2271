"""The embedded index: one SQLite file, searched by FTS5's BM25."""

import asyncio
import re
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from os.path import commonprefix
from pathlib import Path

from queryzoo.grouping.stems import MARKS, stemmer
from queryzoo.output import check_output, replacing
from queryzoo.search.documents import read_documents
from queryzoo.search.results import EngineError, Result, excerpt
from queryzoo.words import UNSPACED, fold, language_code, segment, stop_words
from queryzoo.zoo.errors import QueryzooError

APPLICATION_ID = b"qzoo"
FORMAT_VERSION = 1  # Raise it when the tables or the tokens change, and keep the earlier ones opening.
EXAMPLES = ("jaguar", "flash", "python", "mercury")
# A word, or one character of a script without spaces: there any run of characters can be found as a phrase.
_TOKEN = re.compile(rf"[{UNSPACED}]|(?:[^\W_{UNSPACED}]+[{MARKS}]*)+")
_UNSPACED_WORD = re.compile(f"[{UNSPACED}]+")
SCHEMA = f"""
PRAGMA application_id = {int.from_bytes(APPLICATION_ID)};
PRAGMA user_version = {FORMAT_VERSION};
PRAGMA journal_mode = OFF;
CREATE TABLE settings (language TEXT);
CREATE TABLE documents (title TEXT, url TEXT, text TEXT);
CREATE VIRTUAL TABLE stems USING fts5(
    title, text, content = '', tokenize = "unicode61 remove_diacritics 2 categories 'L* N* M*'"
);
"""
SEARCH = """
SELECT documents.rowid, title, url, text FROM documents JOIN (
    SELECT rowid, bm25(stems, 2, 1) AS cost FROM stems WHERE stems MATCH ? ORDER BY cost, rowid LIMIT ?
) AS best ON documents.rowid = best.rowid ORDER BY cost, documents.rowid
"""


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(fold(text))


def _is_index(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(72)[68:] == APPLICATION_ID  # Its place in SQLite's header.


def build_index(documents: Iterable[Result], path: str | Path, language: str = "en") -> int:
    """Write an index of documents, whose `snippet` is their whole text, and return their number."""
    path, stem, count = Path(path), stemmer(language), 0
    check_output(path)
    if path.exists() and path.stat().st_size and not _is_index(path):
        raise QueryzooError(f"{path} exists and is not a queryzoo index. Choose another name for the output.")
    try:
        with replacing(path) as scratch, closing(sqlite3.connect(scratch)) as database, database:
            database.executescript(SCHEMA)
            database.execute("INSERT INTO settings VALUES (?)", [language_code(language)])
            for count, document in enumerate(documents, 1):
                title, text = document["title"], document["snippet"]
                stems = (" ".join(stem(_tokens(part))) for part in (title, text))
                database.execute("INSERT INTO documents VALUES (?, ?, ?)", (title, document["url"], text))
                database.execute("INSERT INTO stems (rowid, title, text) VALUES (?, ?, ?)", (count, *stems))
            if not count:
                raise QueryzooError("Found no documents. Give a table, or a folder of .txt, .md or .html files.")
            database.execute("INSERT INTO stems (stems) VALUES ('optimize')")
    except sqlite3.Error as error:
        raise QueryzooError(f"Cannot write {path}: {error}.") from error
    return count


class Index:
    """An index made by `build_index`. A result has every word of the query, stop words apart."""

    def __init__(self, path: str | Path, name: str | None = None) -> None:
        self.path = Path(path).resolve()
        self.name = name or self.path.name
        if not (self.path.is_file() and _is_index(self.path)):
            raise QueryzooError(f"{path} is not a queryzoo index. Build one with: queryzoo index {path}")
        if (version := self._rows("PRAGMA user_version")[0][0]) > FORMAT_VERSION:
            raise QueryzooError(
                f"The index {path} has format {version}, newer than this queryzoo's {FORMAT_VERSION}. "
                "Upgrade queryzoo, or run `queryzoo index` again."
            )

    @property
    def language(self) -> str:
        return self._rows("SELECT language FROM settings")[0][0]

    def _rows(self, sql: str, *values: object) -> list[tuple]:
        # A connection per query suits any thread, and sees an index that was rebuilt meanwhile.
        try:
            with closing(sqlite3.connect(f"{self.path.as_uri()}?mode=ro", uri=True)) as database:
                return database.execute(sql, values).fetchall()
        except sqlite3.Error as error:
            raise EngineError(f"Cannot read {self.name} ({error}). Run `queryzoo index` again.") from error

    def find(self, query: str, limit: int = 100) -> list[Result]:
        """The best matches first, each with a snippet from around the query's words."""
        language = self.language
        stem, common, spaced = stemmer(language), stop_words(language), segment(fold(query), language)
        phrases = [[word] for word in _tokens(_UNSPACED_WORD.sub(" ", spaced))]
        phrases += map(list, _UNSPACED_WORD.findall(spaced))
        phrases = [phrase for phrase in phrases if "".join(phrase) not in common] or phrases
        if not phrases:
            return []
        # Tokens hold no quotes, and within quotes FTS5 reads no operators.
        match = " ".join(dict.fromkeys(f'"{" ".join(stem(phrase))}"' for phrase in phrases))
        beginnings = [commonprefix([word, *stem([word])]) or word for word in map("".join, phrases)]  # noqa: RUF071
        return [
            Result(title=title, snippet=excerpt(text, beginnings), url=url, document=number)
            for number, title, url, text in self._rows(SEARCH, match, limit)
        ]

    async def search(self, query: str, limit: int) -> list[Result]:
        return await asyncio.to_thread(self.find, query, limit)

    def document(self, number: int | str) -> str | None:
        """A document's title and whole text."""
        rows = self._rows("SELECT title, text FROM documents WHERE rowid = ?", number)
        return "\n\n".join(rows[0]) if rows else None


@contextmanager
def built_in() -> Iterator[Index]:
    """A small collection in which each of `EXAMPLES` has several meanings."""
    with tempfile.TemporaryDirectory(prefix="queryzoo-") as folder:
        build_index(read_documents(Path(__file__).parent / "assets" / "collection.tsv"), path := Path(folder, "index"))
        yield Index(path, "the built-in collection")
