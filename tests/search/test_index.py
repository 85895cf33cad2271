import math
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from queryzoo.search.index import Index, build_index
from queryzoo.search.results import SNIPPET_LENGTH


@pytest.fixture
def index_of(tmp_path):
    def build(texts, language="en"):
        build_index(({"title": "", "snippet": text, "url": ""} for text in texts), tmp_path / "i #?.db", language)
        return Index(tmp_path / "i #?.db")

    return build


def texts(results):
    return [result["snippet"] for result in results]


def test_ranks_by_bm25(index_of):
    shapes = [(1, 0), (1, 9), (3, 1), (2, 30), (5, 40), (4, 4)]
    documents = ["cat " * hits + "dog " * rest for hits, rest in shapes] + ["dog"] * 10
    mean = sum(len(text.split()) for text in documents) / len(documents)
    idf = math.log((16 - 6 + 0.5) / (6 + 0.5))
    scores = [idf * hits * 2.2 / (hits + 1.2 * (0.25 + 0.75 * (hits + rest) / mean)) for hits, rest in shapes]
    best = sorted(range(1, 7), key=lambda number: -scores[number - 1])
    assert [result["document"] for result in index_of(documents).find("cat", 5)] == best[:5]


@pytest.mark.parametrize(
    ("language", "query", "wanted", "unwanted"),
    [
        ("en", "the HUNTING of cats", "A cat hunts", "A cat sleeps"),
        ("en", "the who", "The Who on tour", "The band"),
        ("en", "cafe", "Le Café", "Le thé"),
        ("de", "Häuser", "Das Haus", "Der Baum"),
        ("ru", "кошки", "Большая кошка", "Большая собака"),
        ("hi", "किताब", "यह किताब है", "यह कातिब है"),
        ("en", "苹果手机", "新款手机来自苹果公司", "果园里的手工机器和苹"),
        ("zh", "iphone 价格", "新iPhone的价格", "新iPhone的电池"),
        ("zh", "豹", "美洲豹是猫科动物", "老虎是猫科动物"),
        ("ja", "東京の電車", "電車で東京に行く", "京都の電車"),
    ],
)
def test_finds_word_forms_in_many_languages(index_of, language, query, wanted, unwanted):
    assert texts(index_of([unwanted, wanted], language).find(query)) == [wanted]


@pytest.mark.parametrize(
    "query", ['cat"', "cat*", "-cat", "^cat", "(cat", "cat OR", "NOT cat", "{cat}:", "cat\0", "cat';--"]
)
def test_query_syntax_is_text(index_of, query):
    index = index_of(["cat", "catalogue", "dog"])
    assert texts(index.find(query)) == ["cat"]
    assert index.find("cat OR dog") == index.find("text:cat") == index.find('"*') == []


def test_an_open_index_follows_a_rebuild(index_of):
    index = index_of(["cat"])
    index_of(["Das Haus"], "de")
    assert texts(index.find("Häuser")) == ["Das Haus"]


def test_snippet_comes_from_around_the_match(index_of):
    (snippet,) = texts(index_of(["education " * 500 + "two Cats purr " + "filler " * 500]).find("cat"))
    assert "two Cats purr" in snippet
    assert set(snippet.split()) == {"…", "education", "two", "Cats", "purr", "filler"}
    assert len(snippet) <= SNIPPET_LENGTH + 4


def test_indexes_the_prose_of_a_folder_and_nothing_private(run):
    files = {
        "docs/plain_notes.TXT": "zebra <b>stripes</b>",
        "docs/a/page.html": "<title>A &amp; B</title><style>p{}</style><nav>menu</nav><![x]><p>ze<b>bra</b><p>herd",
        "docs/guide.md": "# Guide\n\nA **zebra** [link](https://example.org/x).\n<script>code()</script>",
        "docs/post.md": '--- \ntitle: "Post"\ndraft: no\n---\n# Zebra\nfoal',
        "docs/.git/log.txt": "zebra",
        "docs/.secret.txt": "zebra",
        "docs/picture.png": "zebra",
        "outside.txt": "zebra",
    }
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    Path("docs/link.txt").symlink_to(Path("outside.txt").resolve())
    for _ in range(2):  # The second run replaces the first's index.
        notes = run("index", "docs").stderr
    assert "Skipped 2 files" in notes and "Indexed 4 documents" in notes
    assert {result["url"]: (result["title"], result["snippet"]) for result in Index("search.db").find("zebra")} == {
        "plain_notes.TXT": ("plain notes", "zebra <b>stripes</b>"),
        "a/page.html": ("A & B", "zebra herd"),
        "guide.md": ("Guide", "A zebra link."),
        "post.md": ("Post", "Zebra foal"),
    }


def test_indexes_a_table(run):
    Path("shop.csv").write_text("Product Name;Details;SKU\nLamp;Brass reading light;007\nDesk;;008\n")
    run("index", "shop.csv", "--title-field", "product name", "--text-field", "Details", "--url-field", "sku")
    assert Index("search.db").find("lights") == [
        {"title": "Lamp", "snippet": "Brass reading light", "url": "007", "document": 1}
    ]


def test_a_failed_build_loses_nothing(run):
    Path("docs").mkdir()
    assert "no documents" in run("index", "docs").stderr
    Path("docs/a.txt").write_text("zebra")
    assert "not a queryzoo index" in run("index", "docs", "-o", "docs/a.txt").stderr
    run("index", "docs")
    Path("docs/b.txt").write_bytes("café crème".encode("cp1252"))
    assert "b.txt is not UTF-8" in run("index", "docs").stderr
    assert texts(Index("search.db").find("zebra")) == ["zebra"]
    assert sorted(path.name for path in Path().iterdir()) == ["docs", "search.db"]


def test_an_index_of_format_1_opens_and_answers():
    """The file was written by the first release, and is never made again."""
    index = Index(Path(__file__).parent / "formats" / "1" / "search.db")
    assert index.language == "de"
    assert index.find("Häusern") == [
        {
            "title": "Häuser am See",
            "snippet": "Das Haus steht am Ufer.",
            "url": "https://example.org/haus",
            "document": 1,
        },
        {
            "title": "Ein Café",
            "snippet": "Der Kaffee ist heiß, und das Haus ist voll.",
            "url": "cafe.md",
            "document": 2,
        },
    ]
    assert [[result["document"] for result in index.find(query)] for query in ("CAFÉ heiss", "苹果")] == [[2], [3]]
    assert index.document(3) == "新款手机\n\n新款手机来自苹果公司"


def test_serve_refuses_other_files_and_other_versions(run, index_of):
    Path("notes.txt").write_text("zebra")
    assert "queryzoo index notes.txt" in run("serve", "notes.txt").stderr
    path = index_of(["cat"]).path
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")
    assert "format 99, newer than this queryzoo's 1. Upgrade" in run("serve", path).stderr
    path.write_bytes(index_of(["cat"]).path.read_bytes()[:200])
    assert "Cannot read" in run("serve", path).stderr


def test_a_column_with_a_usual_name_can_be_given_another_part(run):
    Path("notes.csv").write_text("Summary (en),Details\nLamp,Brass reading light\n")
    run("index", "notes.csv", "--title-field", "Summary (en)")
    assert [result["title"] for result in Index("search.db").find("lamp")] == ["Lamp"]
