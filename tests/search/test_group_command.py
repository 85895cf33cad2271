import csv
import gzip
import io
import json
from pathlib import Path
from xml.sax.saxutils import escape

import pytest

from queryzoo.search.files import read_results
from queryzoo.search.results import Fields

RESULTS = [
    {"title": f"Jaguar {title}", "snippet": snippet, "url": f"https://example.org/{number}?a=1&b=2"}
    for number, (title, snippet) in enumerate(
        [
            ("cat", 'A "wild" cat, a rainforest predator'),
            ("cubs", "The wild cat raises cubs in the rainforest"),
            ("prey", "This rainforest predator is a wild cat"),
            ("coupé", "A sports car with a V8 engine & gearbox"),
            ("saloon", "The car has a quiet engine; <b>smooth</b> gearbox"),
            ("dealer", "Used sports car, new engine and gearbox"),
        ]
    )
]


def delimited(separator, header=("title", "snippet", "url")):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([header, *(result.values() for result in RESULTS)])
    return text.getvalue()


def renamed(name, wrap=lambda value: value):
    return [{"title": wrap(r["title"]), name: wrap(r["snippet"]), "url": r["url"]} for r in RESULTS]


def hits(records):
    return json.dumps({"took": 1, "hits": {"total": {"value": 6}, "hits": records}}, indent=2)


XML = "".join(
    "<document>" + "".join(f"<{name}>{escape(value)}</{name}>" for name, value in result.items()) + "</document>"
    for result in RESULTS
)
FORMATS = {
    "list.json": (json.dumps(RESULTS), ""),
    "wrapped.json": (json.dumps({"query": "jaguar", "results": RESULTS}), "jaguar"),
    "lines.jsonl": ("\n".join(map(json.dumps, RESULTS)), ""),
    "plain.csv": (delimited(","), ""),
    "saved.csv": ("\ufeffMy export\n\n" + delimited(";", (" Title", "DESCRIPTION", "Link")), ""),
    "plain.tsv": (delimited("\t"), ""),
    "carrot2.xml": (f'<?xml version="1.0"?>\n<searchresult><query>jaguar</query>{XML}</searchresult>', "jaguar"),
    "opensearch.json": (hits([{"_id": "1", "_source": source} for source in renamed("body")]), ""),
    "fields.json": (hits([{"fields": fields} for fields in renamed("body", lambda value: [value])]), ""),
    "highlight.json": (
        hits(
            [
                {"highlight": {"body": [f"<em>{source.pop('body')}</em>"]}, "_source": source}
                for source in renamed("body")
            ]
        ),
        "",
    ),
    "solr.json": (
        json.dumps(
            {
                "responseHeader": {"params": {"q": "content:jaguar*"}},
                "response": {"docs": renamed("content", lambda value: [value])},
            }
        ),
        "jaguar",
    ),
    "searxng.json": (json.dumps({"query": "jaguar", "infoboxes": [{}], "results": renamed("content")}), "jaguar"),
}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_results(tmp_path, name, pack):
    text, query = FORMATS[name]
    (tmp_path / name).write_bytes(pack(text.encode()))
    assert read_results(tmp_path / name) == (RESULTS, query)


def test_fields_can_be_named_and_nested(tmp_path):
    (path := tmp_path / "hits.json").write_text(hits([{"_source": {"page": {"h": "A", "t": "B"}, "at.x": "C"}}]))
    assert read_results(path, Fields("page.h", "page.t", "at.x"))[0] == [{"title": "A", "snippet": "B", "url": "C"}]


def test_prints_groups_and_writes_the_same_json(run):
    Path("r.json").write_text(FORMATS["wrapped.json"][0])
    printed = json.loads(run("group", "-", "--json", input=FORMATS["wrapped.json"][0]).stdout)
    assert sorted(sorted(group["members"]) for group in printed["groups"]) == [[0, 1, 2], [3, 4, 5]]
    assert run("group", "r.json", "-o", "out.json").stdout == ""
    assert json.loads(Path("out.json").read_text("utf-8")) == printed
    listing = run("group", "r.json").stdout
    assert all(f"{group['label']} (3)" in listing for group in printed["groups"])
    assert "Jaguar coupé" in listing


@pytest.mark.parametrize("text", ["[]", '{"hits": {"hits": []}}', "title,snippet,url\n", "<searchresult/>"])
def test_no_results_is_an_answer(run, text):
    assert run("group", "-", input=text).stdout == "No results.\n"


def test_titles_cannot_control_the_terminal(run):
    listing = run("group", "-", input=json.dumps([{"title": "a\x1b]0;x\x07b \ud800"}]), color=True).stdout
    assert "a ]0;x b ?" in listing


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ('<!DOCTYPE s [<!ENTITY a "b">]><searchresult>&a;</searchresult>', [], "entities"),
        ('<!DOCTYPE s [<!ENTITY a SYSTEM "saved">]><searchresult>&a;</searchresult>', [], "entities"),
        ("<searchresult><document>", [], "well-formed"),
        ("<rss/>", [], "not Carrot2"),
        ('[{"title": "a"},\n{"title":', [], "line 2"),
        ("[" * 100_000, [], "nested too deeply"),
        ("[1, 2]", [], "Each result"),
        ('{"error": {"type": "parsing_exception"}}', [], "engine's error"),
        ('[{"kopf": "a"}]', [], "'kopf'"),
        ("kopf,rumpf\na,b\n", [], "'kopf', 'rumpf'"),
        ('[{"title": "a"}]', ["--text-field", "bdy"], "no 'bdy' field"),
        ("", [], "empty"),
        ("[]", ["-o", "saved"], "is an input"),
        ("[]", ["-o", "out.pdf"], ".json or .html"),
        ("[]", ["--language", "klingon"], "not known"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_is_explained_and_left_alone(run, text, options, message):
    Path("saved").write_text(text)
    outcome = run("group", "saved", *options)
    assert (outcome.exit_code, outcome.stdout) == (1, "")
    assert message in outcome.stderr
    assert Path("saved").read_text() == text


def test_fences_and_repeated_headers_are_not_results(tmp_path):
    (path := tmp_path / "results.csv").write_text("```csv\n" + "Title,Text\nKites,Red ones\n" * 2 + "```\n")
    assert read_results(path)[0] == [{"title": "Kites", "snippet": "Red ones", "url": ""}] * 2


@pytest.mark.parametrize(("last", "kept"), [("Total,6,", 0), ("Total: 6", 0), ("Total,An oil company,", 1)])
def test_a_row_of_totals_is_no_result(tmp_path, last, kept):
    (path := tmp_path / "results.csv").write_text(delimited(",") + last, encoding="utf-8")
    assert len(read_results(path)[0]) == len(RESULTS) + kept
