"""The table reader and writer, against Python's csv and json modules."""

import csv
import gzip
import io
import json
from datetime import UTC, datetime
from unittest.mock import patch

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from queryzoo import delimited
from queryzoo.cells import find_column
from queryzoo.tables import check_table_name, read_table, write_table
from queryzoo.zoo.errors import QueryzooError

quick = settings(derandomize=True, deadline=None, max_examples=120)
NAMES = ["id", "query", "url"]


def rows_of(alphabet):
    return st.lists(st.tuples(st.just("r"), st.text(alphabet), st.text(alphabet)), min_size=1, max_size=8)


def expected(rows):
    return [{name: cell.strip() or None for name, cell in zip(NAMES, row, strict=True)} for row in rows]


def read_in_blocks(path, content, block):
    path.write_bytes(content.encode())
    with patch.object(delimited, "BLOCK", block), patch.object(delimited, "HEADER_LINES", 1):
        return read_table(path, expected=NAMES).to_pylist()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


@quick
@given(
    rows_of('a é,;|"\n\t\\'), st.sampled_from(",;|"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), st.booleans()
)
def test_reads_what_the_csv_module_writes(folder, rows, separator, quoting, tiny_blocks):
    file = io.StringIO()
    csv.writer(file, delimiter=separator, quoting=quoting).writerows([NAMES, *rows])
    assert read_in_blocks(folder / "t.csv", file.getvalue(), 3 if tiny_blocks else 999) == expected(rows)


@quick
@given(rows_of('a é,"'), st.booleans())
def test_reads_unquoted_tabs_with_short_rows(folder, rows, crlf):
    rows = [*rows, ("r", '27" monitor', "")]
    content = "".join("\t".join(row).rstrip("\t") + ("\r\n" if crlf else "\n") for row in [NAMES, *rows])
    assert read_in_blocks(folder / "t.tsv", content, 9999) == expected(rows)


@quick
@given(rows_of('a é,;"\n\t'), st.sampled_from([",", "\t"]))
def test_the_csv_module_reads_what_is_written(folder, rows, separator):
    rows = [tuple(cell.lstrip("\t") for cell in row) for row in rows]
    path = folder / ("t.csv" if separator == "," else "t.tsv")
    write_table(pa.table(list(map(list, zip(*rows, strict=True))), NAMES), path)
    with path.open(newline="", encoding="utf-8") as file:
        assert list(map(tuple, csv.reader(file, delimiter=separator))) == [tuple(NAMES), *rows]


@settings(quick, max_examples=200)
@given(st.lists(st.sampled_from([b"query", b"time", *(bytes([c]) for c in b',\t\n"{}[]:1\0\xff\xfe')]), max_size=12))
def test_any_bytes_give_a_table_or_a_message(folder, pieces):
    (path := folder / "junk").write_bytes(b"".join(pieces))
    try:
        read_table(path, expected=NAMES).validate(full=True)
    except QueryzooError as error:
        assert "junk" in str(error)


@pytest.mark.parametrize("name", ["t.csv", "t.TSV", "t.jsonl", "t.parquet", "t.csv.gz", "t.parquet.gz"])
def test_written_tables_read_back(tmp_path, name):
    times = pd.to_datetime(["2024-03-14 16:00:00.0", "2024-03-14 16:00:00.5"]).tz_localize("Europe/Paris")
    write_table(pd.DataFrame({"id": ["007", None], "score": [-1.5, float("nan")], "time": times}), tmp_path / name)
    assert read_table(tmp_path / name).to_pydict() == {
        "id": ["007", None],
        "score": ["-1.5", None],
        "time": ["2024-03-14T15:00:00Z", "2024-03-14T15:00:00.500000Z"],
    }


def test_formulas_stay_text_and_numbers_stay_numbers(capsys):
    risky = ["=1+1", "+kites", "-2+3", "@SUM(A1)", " =1", "\t1"]
    write_table(pa.table({"=name": [*risky, "-1.5"], "n": [-1.5] * 7}))
    header, *rows = csv.reader(io.StringIO(capsys.readouterr().out))
    assert header == ["'=name", "n"]
    assert rows == [*(["'" + cell, "-1.5"] for cell in risky), ["-1.5", "-1.5"]]


def test_json_lines_keep_types_and_text(tmp_path):
    row = {"q": "=1", "n": 3, "p": float("inf"), "terms": ["a"], "time": datetime(2024, 1, 2, tzinfo=UTC)}
    write_table(pa.Table.from_pylist([row]), tmp_path / "t.jsonl.gz")
    written = json.loads(gzip.decompress((tmp_path / "t.jsonl.gz").read_bytes()))
    assert written == row | {"p": None, "time": "2024-01-02T00:00:00Z"}


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "t.csv").write_text("old")
    with pytest.raises(pa.ArrowInvalid):
        write_table(pa.table({"bytes": [b"\xff"]}), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_an_unknown_ending_is_refused():
    with pytest.raises(QueryzooError, match=r"out\.xlsx.*\.csv"):
        check_table_name("out.xlsx")


def test_columns_are_found_below_titles_by_any_spelling(tmp_path):
    (tmp_path / "t.csv").write_text("Categories\n\nPage URL;;Category;Category\na;1;b;c\n")
    table = read_table(tmp_path / "t.csv", expected=["page_url", "category"])
    assert table.column_names == ["Page URL", "column_2", "Category", "Category_4"]
    assert find_column(table, ["link", "page_url"]) == "Page URL"
    assert find_column(table, ["link"]) is None
