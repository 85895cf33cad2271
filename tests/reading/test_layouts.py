"""The public logs' layouts, on made-up rows."""

import json
from datetime import UTC, datetime

import openpyxl
import pytest

from queryzoo.logs.read import read_log
from queryzoo.zoo.errors import QueryzooError


@pytest.mark.parametrize("header", ["", "AnonID\tQuery\tQueryTime\tItemRank\tClickURL\n"])
@pytest.mark.parametrize("format", [None, "aol"])
def test_aol(tmp_path, header, format):
    rows = '7\t"kites\t2006-03-01 07:00:00\n7\tkite shop"\t2006-03-01 07:01:00\t2\thttp://kites.example\n'
    (tmp_path / "log.txt").write_text(header + rows)
    log = read_log(tmp_path / "log.txt", format=format)
    assert log.rows.drop_columns("time").to_pydict() == {
        "user": ["7", "7"],
        "query": ['"kites', 'kite shop"'],
        "url": [None, "http://kites.example"],
    }


@pytest.mark.parametrize("top", ["", "Excite log\n\n", "user;time;query\n"])
def test_a_named_layout_may_be_saved_another_way(tmp_path, top):
    content = top + "00AA11BB22CC33DD;970102030405;kites, red\n"
    (tmp_path / "log.csv").write_text(content)
    book = openpyxl.Workbook()
    for line in content.replace("user;time;query\n", "").splitlines():
        book.active.append(line.split(";"))
    book.save(tmp_path / "log.xlsx")
    row = {"user": "00AA11BB22CC33DD", "query": "kites, red", "time": datetime(1997, 1, 2, 3, 4, 5, tzinfo=UTC)}
    assert read_log(tmp_path / "*", format="excite").rows.to_pylist() == [row, row]


def test_excite(tmp_path):
    (tmp_path / "log").write_text("00AA11BB22CC33DD\t970102030405\t+kites\n00AA11BB22CC33DD\t970102030406\t\n")
    assert read_log(tmp_path / "log").rows.to_pylist() == [
        {"user": "00AA11BB22CC33DD", "query": query, "time": datetime(1997, 1, 2, 3, 4, second, tzinfo=UTC)}
        for query, second in [("+kites", 5), (None, 6)]
    ]


@pytest.mark.parametrize(
    ("encoding", "options"),
    [("gb18030", {"format": "sogou"}), ("gb18030", {"encoding": "gb18030"}), ("utf-8", {"format": "sogou"})],
)
def test_sogou_has_a_day_in_each_file(tmp_path, encoding, options):
    for day in "12":
        (tmp_path / day).write_text("00:00:07\t0042\t[风筝]\t1 1\tkites.example/a\n", encoding)
    assert read_log(tmp_path / "*", **options).rows.to_pylist() == [
        {"user": "0042", "query": "风筝", "time": datetime(2000, 1, day, 0, 0, 7, tzinfo=UTC), "url": "kites.example/a"}
        for day in (1, 2)
    ]


def query(id, text, second):
    return {"query_id": id, "client_id": "c", "user_query": text, "timestamp": f"1970-01-01T00:00:{second:02}Z"}


def event(action, id, item, second, **others):
    attributes = {"object": {"object_id": item}}
    return {"action_name": action, "query_id": id, "timestamp": second, "event_attributes": attributes} | others


QUERIES = [query("q1", "kite", 1) | {"query": "{}"}, query("q1", "kite string", 10), query("q2", "yarn", 20)]
EVENTS = [
    event("click", "q1", "A", 5, session_id="s"),
    event("item_click", "q1", 7, 12),
    event("click", "q1", "C", 0),
    event("impression", "q2", "D", 21),
    event("search", "q2", None, 20, user_query="yarn"),
    event("click", "gone", "E", 30),
    event("click", "own", "F", 40, user_query="glue"),
    event("search", "typed", None, 50, user_query="tape"),
]


@pytest.mark.parametrize("bulk", [False, True])
def test_ubi_clicks_join_the_last_query_with_their_id(tmp_path, bulk):
    instruction = '{"index": {"_index": "ubi"}}\n' * bulk
    for name, records in ("1", QUERIES), ("2", EVENTS):
        (tmp_path / name).write_text("".join(instruction + json.dumps(record) + "\n" for record in records))
    log = read_log(tmp_path / "*", session_column="session_id")
    assert [(row["query"], row["time"].second, row["url"], row["session"]) for row in log.rows.to_pylist()] == [
        ("kite", 1, "A", "s"),
        ("kite", 1, "C", "s"),
        ("kite string", 10, "7", "s"),
        ("yarn", 20, None, None),
        ("glue", 40, "F", None),
        ("tape", 50, None, None),
    ]
    assert log.source[log.columns["url"]].equals(log.rows["url"])
    left_out = {"event other than a click": 2, "click on an unknown query": 1}
    assert log.dropped == left_out | ({"bulk instruction": 11} if bulk else {})


def test_ubi_events_without_queries_ask_for_them(tmp_path):
    (tmp_path / "events.json").write_text(json.dumps(EVENTS[:3]))
    with pytest.raises(QueryzooError, match="queries as well"):
        read_log(tmp_path / "events.json")
