import gzip
import json
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest

from queryzoo import delimited, records, tables
from queryzoo.logs.read import read_log
from queryzoo.logs.shares import Sieve
from queryzoo.zoo.errors import QueryzooError


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", 1500)
    monkeypatch.setattr(records, "BLOCK", 12_000)
    monkeypatch.setattr(tables, "BATCH", 100)


def shares(source, count=3, **options):
    """The shares, once they are seen to add up to the whole log."""
    whole = read_log(source, **options)
    parts = [read_log(source, share=(index, count), **options) for index in range(count)]

    def rows(log):
        return Counter(map(str, zip(log.rows.to_pylist(), log.source.to_pylist(), strict=True)))

    assert sum(map(rows, parts), Counter()) == rows(whole)
    assert sum((Counter(part.dropped) for part in parts), Counter()) == whole.dropped
    assert all(part.columns == whole.columns and part.options == whole.options for part in parts)
    return parts


def values(parts, column):
    return [set(part.rows[column].to_pylist()) for part in parts]


def save(path, lines):
    path.write_text("\n".join(lines) + "\n")
    return path


ROWS = [{"user": str(n % 70), "query": f"q {n}", "time": f"2024-03-01 10:{n % 60:02}:00"} for n in range(400)]
LINES = ["user,query,time", *(",".join(row.values()) for row in ROWS)]


def test_a_user_falls_to_the_same_share_in_any_format_order_or_split(tmp_path):
    (tmp_path / "log.csv.gz").write_bytes(gzip.compress("\n".join(LINES).encode()))
    numbered = pa.Table.from_pylist([row | {"user": int(row["user"])} for row in ROWS])
    pyarrow.parquet.write_table(numbered, tmp_path / "log.parquet")
    expected = values(shares(numbered), "user")
    assert sum(map(len, expected)) == 70 and all(expected)
    for source in (
        tmp_path / "log.csv.gz",
        tmp_path / "log.parquet",
        save(tmp_path / "log.jsonl", map(json.dumps, reversed(ROWS))),
        [save(tmp_path / "a.csv", LINES[:150]), save(tmp_path / "b.csv", ["uid,q,ts", *LINES[150:]])],
        save(tmp_path / "floats.csv", [LINES[0], *(line.replace(",", ".0,", 1) for line in LINES[1:])]),
    ):
        assert values(shares(source), "user") == expected


@pytest.mark.parametrize("count", [2, 3, 8])
@pytest.mark.parametrize("step", [1, 1024])
def test_sequential_ids_spread_evenly(count, step, monkeypatch):
    monkeypatch.setattr(tables, "BATCH", 10**5)
    frame = pa.table({"user": np.arange(16_000) * step, "query": ["a"] * 16_000})
    sizes = [len(read_log(frame, share=(index, count))) for index in range(count)]
    assert sizes == pytest.approx([16_000 / count] * count, rel=0.07)


def test_nameless_rows_go_by_session_or_else_by_query(tmp_path):
    users = ["", "-", "Guest"]
    lines = [f"{users[n % 3]},q {n},s{n % 20}" for n in range(200)]
    lines += [f"{users[n % 3]},{('Red', 'RED ')[n // 20 % 2]} {n % 20},{'NULL' * (n % 7 < 3)}" for n in range(200)]
    parts = shares(save(tmp_path / "log.csv", ["user,query,visit", *lines]), session_column="visit")
    sessions = [found - {None} for found in values(parts, "session")]
    needs = [{query.split()[1] for query in found if query[0] == "R"} for found in values(parts, "query")]
    assert sum(map(len, sessions)) == sum(map(len, needs)) == 20 and all(sessions) and all(needs)


@pytest.mark.parametrize(
    ("header", "usual", "telling"),
    [
        ("user,query,time", "{},a,03/04/2024", "7,a,13/04/2024"),
        ("user,query,time", "{},a,03.04.2024", "7,a,04/13/2024"),
        ("user,query,time", "{},a,45000", "7,a,1500"),
        ("user,query,date,time", "{},a,03/04/2024,10:00", "7,a,04/13/2024,10:00"),
        ("user,query,time", "{},a,'10:00 03/04/2024", "7,a,'10:00 13/04/2024"),
        ("user,query,click", "{},a,1", "7,a,x.org"),
        ("user,query,url", "{}.0,a,5.0", "seven,a,five"),
        ("user,visitor,query,url", ",{},a,", "7,7,a,x.org"),
        ("user,query,time", "{},a,2024-03-01", "\nuser,query,time\n"),
    ],
)
def test_one_row_settles_the_reading_for_every_share(tmp_path, header, usual, telling):
    lines = [usual.format(n) for n in range(1200)]
    shares(save(tmp_path / "log.csv", ["Searches", header, *lines[:700], telling, *lines[700:], "Total,,"]))


@pytest.mark.parametrize("nameless", [0, 1])
def test_every_share_sees_the_same_units_and_footer(tmp_path, nameless):
    lines = [f"q {n},{n}.0" for n in range(600)]
    lines = ["query,user", "text,id", *lines[:300], *["a,"] * nameless, *lines[300:], "Exported today", "By us"]
    assert sum(map(len, shares(save(tmp_path / "log.csv", lines)))) == 600 + 3 * nameless


def test_every_share_refuses_dates_in_both_orders(tmp_path):
    lines = [f"{n},a,{ {90: '13/04', 300: '04/13'}.get(n, '03/04') }/2024" for n in range(400)]
    path = save(tmp_path / "log.csv", ["user,query,time", *lines])
    for index in range(3):
        with pytest.raises(QueryzooError, match="Use one order"):
            read_log(path, share=(index, 3))


def test_ubi_clicks_follow_their_queries(tmp_path):
    queries = [{"query_id": n, "client_id": n, "user_query": "a", "timestamp": 1.7e9} for n in range(20)]
    clicks = [{"query_id": n, "action_name": "click", "object_id": n, "timestamp": 1.8e9} for n in range(21)]
    files = [save(tmp_path / f"{n}.jsonl", map(json.dumps, part)) for n, part in enumerate([queries, clicks])]
    parts = shares(files, 2)
    assert values(parts, "user") == values(parts, "url")


def test_a_share_may_be_empty_but_must_exist(tmp_path):
    path = save(tmp_path / "log.csv", LINES[:2])
    assert sorted(map(len, shares(path))) == [0, 0, 1]
    with pytest.raises(QueryzooError, match="index from 0"):
        read_log(path, share=(3, 3))


@pytest.mark.parametrize("name", ["log.csv", "log.parquet"])
def test_a_share_never_holds_the_whole_file(tmp_path, monkeypatch, name):
    monkeypatch.setattr(delimited, "BLOCK", 1 << 17)
    monkeypatch.setattr(tables, "BATCH", 1500)
    tables.write_table(pa.table({"user": np.arange(100_000), "query": ["q" * 100] * 100_000}), tmp_path / name)
    held, before, sift = [], pa.total_allocated_bytes(), Sieve.__call__
    monkeypatch.setattr(Sieve, "__call__", lambda *given: held.append(pa.total_allocated_bytes()) or sift(*given))
    log = read_log(tmp_path / name, share=(1, 4))
    assert len(held) > 20 and max(held) - before < 2 * log.source.nbytes
