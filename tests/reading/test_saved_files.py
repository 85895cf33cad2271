"""A log gives the same rows however it was saved, or a message that names the cause."""

import bz2
import csv
import gzip
import io
import json
import lzma
import subprocess
import sys
import zipfile
from datetime import UTC, datetime

import click
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from queryzoo.cli.read_options import OPTIONS, read_options
from queryzoo.logs.log import ReadOptions
from queryzoo.logs.read import expand, read_log
from queryzoo.logs.sessions import with_sessions
from queryzoo.zoo.errors import QueryzooError

HEADER = ["user", "query", "time", "url"]
QUERIES = ["café noir", "null", "NA", "007", "shoes, red; cheap", '27" monitor', '"new york" hotel', '"open', ""]
ROWS = [[f"0{n % 3}", q, f"2024-03-{n + 10} 09:15:0{n}", "http://a.example" * (n % 2)] for n, q in enumerate(QUERIES)]
CLEAN = [
    {"user": user, "query": query or None, "time": datetime.fromisoformat(time + "Z"), "url": url or None}
    for user, query, time, url in ROWS
]


def saved(header=HEADER, rows=ROWS, **dialect):
    file = io.StringIO()
    csv.writer(file, **{"lineterminator": "\n"} | dialect).writerows([header, *rows])
    return file.getvalue()


def unquoted(rows):
    return "".join("\t".join(row).rstrip("\t") + "\n" for row in rows)


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def barred(rows, edge=""):
    return "".join(f"{edge} {' | '.join(row)} {edge}\n" for row in rows)


def from_r(separator):
    rows = [HEADER, *([str(number), *row] for number, row in enumerate(ROWS, 1))]
    quoted = [[c if c.startswith("2024") else '"' + c.replace('"', '\\"') + '"' for c in row] for row in rows]
    return "".join(separator.join(row) + "\n" for row in quoted)


def query_first(rows):
    return saved(["query", "user", "time", "url"], [[query, user, *rest] for user, query, *rest in rows])


COMMENTS = "# ------------\n# Site search, all users\n# {}\n# ------------\n\n"
RULE = "+------+-------+------+-----+\n"
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
WAYS = {
    "clean": saved(),
    "semicolons": saved(delimiter=";"),
    "bars": saved(delimiter="|"),
    "tabs, quoted": saved(delimiter="\t"),
    "tabs, all quoted": saved(delimiter="\t", quoting=csv.QUOTE_ALL),
    "tabs, unquoted and short rows": unquoted([HEADER, *ROWS]),
    "crlf": saved(lineterminator="\r\n"),
    "cr": saved(lineterminator="\r"),
    "no last line end": saved().rstrip("\n"),
    "utf-8 mark": saved().encode("utf-8-sig"),
    "utf-16": saved(delimiter="\t").encode("utf-16"),
    "gzip": gzip.compress(saved().encode()),
    "titles": "Search report,,,\nUser: all\n\n" + saved(),
    "sep line": "sep=;\n" + saved(delimiter=";"),
    "empty rows": saved(rows=[[], *ROWS[:2], [""] * 4, ["  "], *ROWS[2:], []]),
    "header spellings": saved(["User ID ", "SEARCH_TERM", "Timestamp (UTC)", "clicked-url"]),
    "column order": saved(HEADER[::-1], [row[::-1] for row in ROWS]),
    "trailing separators": saved(rows=[[*row, ""] for row in ROWS]),
    "spaces": saved(rows=[[f" {cell} " for cell in row] for row in ROWS]),
    "totals": saved() + "Total,,,\n",
    "joined files": saved(rows=ROWS[:3]) + saved(rows=ROWS[3:]),
    "database nulls": saved(rows=[[*row[:3], row[3] or "\\N"] for row in ROWS]),
    "bzip2": bz2.compress(saved().encode()),
    "xz": lzma.compress(saved().encode()),
    "zip": zipped({"export/": "", "export/log.csv": saved(), "__MACOSX/export/._log.csv": "x"}),
    "markdown fence": "```csv\n" + saved() + "```\n",
    "markdown fence of tildes": "~~~csv\n" + saved() + "~~~\n",
    "markdown table": barred([HEADER, [":---"] * 4, *ROWS], "|"),
    "psql": barred([HEADER]) + "------+-------+------+-----\n" + barred(ROWS) + "(9 rows)\n\n",
    "mysql": RULE + barred([HEADER], "|") + RULE + barred(ROWS, "|") + RULE + "9 rows in set (0.00 sec)\n",
    "sqlcmd": saved(rows=[["----"] * 4, *ROWS]) + "\n(9 rows affected)\n",
    "comments": COMMENTS.format("March") + saved() + "# End, of export\n",
    "grand total first": saved(rows=[["", "9", "", "", "Grand total"], *ROWS]),
    "totals with a count": saved() + "Total:,9,,\n",
    "header as a comment": "#" + saved(),
    "separator after every line": saved([*HEADER, ""], [[*row, ""] for row in ROWS]),
    "ids as formulas": saved(rows=[[f'="{row[0]}"', *row[1:]] for row in ROWS]),
    "joined files with marks": "".join(f"\ufeff{saved(rows=rows)}\x1a" for rows in (ROWS[:3], ROWS[3:])),
    "joined files with titles": "".join(f"sep=,\nReport\n{saved(rows=rows)}" for rows in (ROWS[:3], ROWS[3:])),
    "joined files with comments": "".join(COMMENTS.format(n) + saved(rows=[row]) for n, row in enumerate(ROWS)),
    "json lines in a fence": f"```jsonl\n{LINES}```\n",
    "json list in a fence": f"```json\n{json.dumps(RECORDS)}\n```",
    "json lines": LINES,
    "json lines, utf-16": LINES.encode("utf-16"),
    "json list": json.dumps(RECORDS, indent=1),
    "json from jq": "\n".join(json.dumps(record, indent=1) for record in RECORDS),
    "json from pandas": pd.DataFrame(RECORDS).to_json(),
    "json with nested fields": json.dumps([{"page": {"url": "/"}, "data": record} for record in RECORDS]),
    "json from MongoDB": json.dumps([record | {"time": {"$date": record["time"]}} for record in RECORDS]),
    "header in German": saved(["Benutzer", "Suchbegriff", "Datum", "URL"]),
    "line breaks in the header": saved(["User\nID", "Search\nterm", "Time", "URL"]),
    "spreadsheet nulls": saved(rows=[[*row[:3], row[3] or "#N/A"] for row in ROWS]),
    "footer": saved() + "\nExported on 1 April,,,\n",
    "footer under the queries": query_first(ROWS) + "Total,9\n\nExported on 1 April\nSource: Site search\n",
    "units": saved(rows=[["", "", "(UTC)", ""], *ROWS]),
    "no units": saved(rows=[["-", "", "", ""], *ROWS]),
    "types": saved(rows=[["string", "string", "ISO 8601", "string"], *ROWS]),
    "descriptions": saved(rows=[["Who searched", "What was typed", "", "The clicked page"], *ROWS]),
    "write.table": from_r(" "),
    "write.table with tabs": from_r("\t"),
    "write.csv": saved(["", *HEADER], [[n, *row] for n, row in enumerate(ROWS, 1)], quoting=csv.QUOTE_ALL),
    "json from pandas, split": pd.DataFrame(RECORDS).to_json(orient="split"),
    "vague names": saved(["user", "query", "request_time", "Click"]),
    "href": saved([*HEADER[:3], "href"]),
    "time taken": saved(["user", "query", "date", "url", "Time (ms)"], [[*row, "38"] for row in ROWS]),
    "json search hits": json.dumps({"took": 1, "hits": {"hits": [{"_source": record} for record in RECORDS]}}),
}


@pytest.fixture
def read(tmp_path):
    def read(content, name="log.txt", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_log(tmp_path / name, **options)

    return read


@pytest.mark.parametrize("way", WAYS)
def test_every_way_of_saving_gives_the_clean_rows(read, way):
    log = read(WAYS[way])
    assert log.rows.to_pylist() == CLEAN
    assert len(log.source) == len(CLEAN)


def test_spreadsheet_with_a_cover_sheet_and_a_title(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this export"])
    sheet = book.create_sheet("Searches")
    for row in [["Report"], [], HEADER, *([u, q, datetime.fromisoformat(t), url] for u, q, t, url in ROWS)]:
        sheet.append(row)
    sheet.append([12, 2024])
    book.save(tmp_path / "log.xlsx")
    *rows, last = read_log(tmp_path / "log.xlsx").rows.to_pylist()
    assert rows == CLEAN
    assert last == {"user": "12", "query": "2024", "time": None, "url": None}


def test_a_log_may_go_on_over_several_sheets(tmp_path):
    book = openpyxl.Workbook()
    for name, rows in {
        "Top": [["query", "count"], ["a", 1]],
        "A": [HEADER, *ROWS[:4]],
        "B": [HEADER, *ROWS[4:]],
    }.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "log.xlsx")
    log = read_log(tmp_path / "log.xlsx")
    assert log.rows.to_pylist() == CLEAN
    assert "'A' and 'B'" in log.notes[0]


def test_a_list_of_clicks_gives_a_row_for_each(read):
    clicks = {"a": ["x,y", 7], "b": [], "c": None, "d": "z"}
    log = read(json.dumps([{"query": query, "clicked_items": items} for query, items in clicks.items()]))
    assert log.rows.to_pydict() == {"query": list("aabcd"), "url": ["x,y", "7", None, None, "z"]}
    assert log.source["query"].to_pylist() == list("aabcd")


def test_clicks_may_be_objects(read):
    clicks = {"a": [{"rank": 1, "URL": 'http://x/"é",y'}, {"id": 7}], "b": [], "c": [{"url": None}]}
    records = [{"query": query, "clicks": items} for query, items in clicks.items()]
    assert read(json.dumps(records)).rows.to_pydict() == {
        "query": list("aabc"),
        "url": ['http://x/"é",y', "7", None, None],
    }
    other = saved(["query", "clicks"], [["a", [{"rank": 1, "target": "x"}]]])
    with pytest.raises(QueryzooError, match=r"--url-column 'clicks\.FIELD'"):
        read(other)
    assert read(other, url_column="clicks.target").rows["url"].to_pylist() == ["x"]


def test_an_id_in_braces_is_no_object(read):
    assert read('query,url\na,{3F25-4F89}\nb,"[1,2]"\n').rows["url"].to_pylist() == ["{3F25-4F89}", "1", "2"]


def test_unused_urls_and_times_are_pointed_out(read):
    log = read("query,Click,request_time,Page URL,seen\na,1,0.25,https://a.example/,2024-03-14 10:00\n")
    assert log.rows.column_names == ["query"]
    assert [note.split("add ")[1] for note in log.caveats] == ["--time-column 'seen'.", "--url-column 'Page URL'."]


@pytest.mark.parametrize(
    "content",
    [
        "query,url\na,x\ntotal,\n",
        "query,url\na,x\nNew York,\n",
        "query,user\na,\nNew York,\n",
        "user,query\nguest,job search\n1,a\n",
        "user,query\n-,text\n1,a\n",
        "user,query,url\n,search,/link\n1,a,\n",
    ],
)
def test_a_row_that_may_be_a_search_stays(read, content):
    assert len(read(content)) == 2


def test_one_column_from_r(read):
    assert read('"query"\n"1" "a, b"\n"2" "c"\n').rows["query"].to_pylist() == ["a, b", "c"]


def test_unquoted_row_names_need_a_long_count(read):
    lines = ["user\tquery", *(f"{number}\tu\tq" for number in range(1, 11))]
    assert read("\n".join(lines)).rows.to_pylist() == [{"user": "u", "query": "q"}] * 10
    with pytest.raises(QueryzooError, match="name every column"):
        read("\n".join(lines[:3]))


def test_parquet_and_frames(tmp_path):
    table = pa.Table.from_pylist(CLEAN)
    pq.write_table(table, tmp_path / "log.parquet")
    frame = table.to_pandas()
    views = table.set_column(1, "query", table["query"].cast(pa.string_view()))
    for source in tmp_path / "log.parquet", table, views, frame.set_index("time"), frame.astype({"user": "category"}):
        assert read_log(source).rows.to_pylist() == CLEAN


def test_typed_cells_become_text():
    frame = pd.DataFrame({"user": [123456789012.0, None], "query": [7, "x"], "tags": [["a"], None]})
    assert read_log(frame).source.to_pydict() == {
        "user": ["123456789012", None],
        "query": ["7", "x"],
        "tags": ['["a"]', None],
    }


def test_json_fields_may_be_nested_missing_or_of_mixed_types(read):
    log = read('{"user": {"id": 12345678901234567890}, "q": 7}\n\n{"user": {"id": "007"}, "q": "null"}\n{"q": null}\n')
    assert log.rows.to_pydict() == {"user": ["12345678901234567890", "007"], "query": ["7", "null"]}


@pytest.mark.parametrize("queries", [['"a', "b", 'c"'], ['"a b"', "c", "d"], ['"a" "b"', '"c, d"', '""']])
def test_quotes_in_unquoted_tabs_are_the_searchers(read, queries):
    log = read(unquoted([["user", "query", "rank"], *(["u", query, "1"] for query in queries)]))
    assert log.rows["query"].to_pylist() == queries


def test_an_unmatched_quote_swallows_no_rows(read):
    log = read('user,query,rank\n1,"open,1\n2,"a, b",2\n3,"x" y,3\n')
    assert log.rows["query"].to_pylist() == ['"open', "a, b", '"x" y']


def test_a_list_of_queries_is_a_log(read):
    assert read("query\nshoes, red\nquery\nnull\n").rows.to_pydict() == {"query": ["shoes, red", "query", "null"]}


def test_a_query_is_never_taken_for_a_comment(read):
    queries = ["# of days", "#tag", "#", "sep=,", "---"]
    assert read("\n".join(["```", "query", *queries[:3], "```"])).rows["query"].to_pylist() == queries[:3]
    log = read(saved(["query", "user"], [[query, "1"] for query in queries]) + "# End\n")
    assert log.rows["query"].to_pylist() == queries
    assert log.dropped == {"comment or frame": 1}


def test_a_database_null_is_no_user_and_no_session(read):
    log = read("user,query,visit\nNULL,a,NULL\n\\N,b,NULL\nNULL,c,NULL\n", session_column="visit")
    assert with_sessions(log)["session"].to_pylist() == [1, 2, 3]


def test_lines_without_a_row_are_counted(read):
    assert read("Report\n" + saved() + "\n,,,\n" + saved() + "Total,,,\n").dropped == {
        "above the header": 1,
        "empty line": 2,
        "repeated header": 1,
        "row of totals": 1,
    }


@pytest.mark.parametrize(
    ("content", "queries"),
    [
        ("time,query,user\n1700000000,a,1\nTotal,,1\n", ["a"]),
        ("query,time,user\na,1700000000,1\nTotal,,1\n", ["a"]),
        ("query,time,user\na,1700000000,1\ntotal,1700000001,1\n", ["a", "total"]),
    ],
)
def test_a_row_of_totals_is_told_from_a_search_for_total(read, content, queries):
    assert read(content).rows["query"].to_pylist() == queries


def test_ids_saved_as_floats_lose_their_point(read):
    log = read("user,query,sku\n12.0,1.0,3.0\n,2.0,3.1\n")
    assert log.rows.to_pydict() == {"user": ["12", None], "query": ["1.0", "2.0"], "url": ["3.0", "3.1"]}


def test_named_columns_and_sessions(read):
    content = "who,what,session,query\n1,a,s1,b\n"
    log = read(content, user_column="WHO", query_column="what")
    assert log.rows.to_pylist() == [{"user": "1", "query": "a"}]
    assert "--session-column" in log.notes[-1]
    assert read(content, session_column="session").rows.to_pylist() == [{"query": "b", "session": "s1"}]


def test_several_files_share_names_and_the_order_of_dates(tmp_path):
    (tmp_path / "a.csv").write_text("user,query,time\n1,a,01/02/2024\n")
    (tmp_path / "b.csv").write_text("Keyword;Date;UID;url\nb;13/02/2024;2;u\n")
    log = read_log([tmp_path / "*.csv", tmp_path / "a.csv"])
    assert log.rows.to_pylist() == [
        {"user": "1", "query": "a", "time": datetime(2024, 2, 1, tzinfo=UTC), "url": None},
        {"user": "2", "query": "b", "time": datetime(2024, 2, 13, tzinfo=UTC), "url": "u"},
    ]
    (tmp_path / "c.csv").write_text("user,query,time\n3,c,soon\n")
    with pytest.raises(QueryzooError, match=r"c\.csv, 'soon' in the column 'time'.*--time-format"):
        read_log(str(tmp_path / "*.csv"))


def test_stored_and_spelled_times_mix(tmp_path):
    pq.write_table(pa.table({"query": ["a"], "time": [datetime(2024, 1, 1, 9)]}), tmp_path / "a.parquet")
    (tmp_path / "b.csv").write_text("query,time\nb,2024-01-01 09:00\n")
    times = read_log(tmp_path / "*", timezone="Asia/Tokyo").rows["time"].to_pylist()
    assert times == [datetime(2024, 1, 1, tzinfo=UTC)] * 2


def test_a_name_with_brackets_is_not_a_glob(tmp_path):
    (path := tmp_path / "log [1].csv").touch()
    assert expand(path) == [path]


def test_a_legacy_encoding_is_never_guessed(read):
    with pytest.raises(QueryzooError, match="--encoding"):
        read(saved().encode("cp1252"))
    assert read(saved().encode("cp1252"), encoding="cp1252").rows.to_pylist() == CLEAN


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, r"log\.txt.*empty"),
        ("[]", {}, r"log\.txt.*empty"),
        ("user,query\n", {}, r"no rows in .*log\.txt"),
        ("a,b\n1,search\n2,x\n", {}, r"log\.txt.*'a', 'b'.*--query-column"),
        (saved(), {"time_column": "when"}, r"'when'.*log\.txt.*--time-column"),
        ("user,query\n1,red, shoes\n", {}, r"log\.txt.*'1,red, shoes'.*quotes"),
        (gzip.compress(saved().encode())[:-20], {}, r"log\.txt.*cut short"),
        (b"PAR1 and no more", {}, r"log\.txt.*cut short"),
        (b"PK\x03\x04 and no more", {}, r"log\.txt.*cut short"),
        (zipped({"a.csv": saved(), "b.csv": saved()}), {}, r"2 files \(a\.csv, b\.csv\). Unzip"),
        (zipped({"[Content_Types].xml": "", "word/document.xml": ""}), {}, "cannot be opened as a spreadsheet"),
        (lzma.compress(saved().encode())[:-40], {}, "cut short"),
        (LINES + '{"user": "1", "que', {}, r"log\.txt.*line 10"),
        (saved().encode("utf-16-le"), {}, "--encoding"),
        (saved(), {"encoding": "klingon"}, "no encoding 'klingon'"),
        (saved(), {"format": "xml"}, "no format 'xml'"),
        (saved(), {"column": "x"}, "no option 'column'"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_faults_name_their_cause(read, content, options, message):
    with pytest.raises(QueryzooError, match=message):
        read(content, **options)


def test_sources_that_are_not_logs(tmp_path):
    for source, message in (tmp_path, "is a folder"), (tmp_path / "*.csv", "no file"), (7, "A log is"), ([], "A log"):
        with pytest.raises(QueryzooError, match=message):
            read_log(source)


def test_rows_share_their_text_with_the_source(read):
    log = read(saved())
    assert log.rows["query"].chunk(0).buffers()[2].address == log.source["query"].chunk(0).buffers()[2].address


def test_text_and_parquet_are_read_without_slow_imports(tmp_path):
    for number, way in enumerate(["gzip", "tabs, unquoted and short rows", "empty rows", "joined files"]):
        content = WAYS[way]
        (tmp_path / f"{number}.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
    (tmp_path / "epoch.txt").write_text("user,query,time\n1,a,1700000000\n")
    pq.write_table(pa.table({"query": ["a"]}), tmp_path / "parquet.txt")
    code = "import sys; from queryzoo.logs.read import read_log; read_log(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, tmp_path / "*.txt"], text=True).split()
    assert {"pandas", "duckdb", "jax"}.isdisjoint(modules)


def test_commands_get_the_options_that_were_given():
    @click.command()
    @read_options
    @click.argument("log")
    def command(log, reading):
        click.echo(json.dumps([log, reading]))

    output = CliRunner().invoke(command, ["a.csv", "--time-format", "day-first"]).output
    assert json.loads(output) == ["a.csv", {"time_format": "day-first"}]
    assert list(OPTIONS) == list(vars(ReadOptions()))
