"""JSON records and spreadsheets as tables of text."""

import json
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import IO, Any, NamedTuple, TextIO

import pyarrow as pa
import pyarrow.compute as pc

from queryzoo.cells import distinct_names, find_first_row, find_header, name_key, query_arrow, texts, tidy
from queryzoo.delimited import HEADER_LINES
from queryzoo.limits import check_room, read_line
from queryzoo.zoo.errors import QueryzooError

BLOCK = 1 << 24  # Characters of JSON Lines flattened at a time.
RECORDS = 1 << 17  # The same for the records of a document.
DOCUMENT_BYTES, SHEET_BYTES = 4, 2  # The least memory that parsing takes, for a character of JSON or of a sheet's XML.
WIDEST_OBJECT = 200  # A nested object with more keys is a mapping, not a group of columns, and stays JSON.


def read_json(file: TextIO, expected: Iterable[str], free: int) -> Iterator[pa.Table]:
    """JSON Lines, or one document that holds a list of objects. Nested fields get dotted names."""
    start = file.read(BLOCK)
    first, _, others = _unfenced(start).strip().partition("\n")
    blocks: Iterable[str]
    if first.startswith("{") and first.rstrip().endswith("}") and others:
        blocks = map(_unfenced, chain([start + read_line(file)], iter(lambda: file.read(BLOCK) + read_line(file), "")))
    else:
        records = _records(_unfenced(_whole(file, start, free)), set(map(name_key, expected)))
        blocks = ("\n".join(map(json.dumps, records[at : at + RECORDS])) for at in range(0, len(records), RECORDS))
    line = 1
    for block in blocks:
        yield _flatten(tidy(pc.split_pattern(texts([block.removesuffix("\n")]), "\n").flatten()), line)
        line += block.count("\n")


def _unfenced(text: str) -> str:
    return re.sub(r"(?m)^```\w*$", "", text) if "`" in text else text


def _whole(file: TextIO, start: str, free: int) -> str:
    blocks = [start]
    while block := file.read(BLOCK):
        check_room(DOCUMENT_BYTES * BLOCK * len(blocks), free, "Save it as JSON Lines, which is read in pieces.")
        blocks.append(block)
    return "".join(blocks)


def _records(document: str, expected: set[str]) -> list[Any]:
    """The outermost list of objects, or the one record that the document is."""
    values: list[Any] = []
    decoder, visible, end = json.JSONDecoder(strict=False), re.compile(r"\S"), 0
    try:
        while start := visible.search(document, end):
            value, end = decoder.raw_decode(document, start.start())
            values.append(value)
    except json.JSONDecodeError as error:
        raise QueryzooError(f"line {error.lineno} is not valid JSON ({error.msg}). Mend or remove it.") from error
    if len(values) > 1:  # Indented records, one after the other, as jq prints them.
        return values
    queue = list(values)
    for value in queue:
        if isinstance(value, list) and value and isinstance(value[0], dict):
            return value
        if isinstance(value, dict) and (rows := _from_pandas(value)):
            return rows
        if isinstance(value, dict) and len(expected.intersection(map(name_key, value))) < 2:
            queue.extend(value.values())
    return [value for value in values if value != []]


def _from_pandas(frame: dict[str, Any]) -> list[dict[str, Any]]:
    """By default pandas writes an object for each column, whose keys number the rows. "split" names them once."""
    if isinstance(names := frame.get("columns"), list) and isinstance(rows := frame.get("data"), list):
        names = distinct_names(list(map(str, names)))
        if all(isinstance(row, list) and len(row) == len(names) for row in rows):
            return [dict(zip(names, row, strict=True)) for row in rows]
    if not all(isinstance(cells, dict) and all(map(str.isdigit, cells)) for cells in frame.values()):
        return []
    numbers = dict.fromkeys(chain.from_iterable(frame.values()))
    return [{name: cells.get(number) for name, cells in frame.items()} for number in numbers]


def _flatten(lines: pa.Array, first_line: int) -> pa.Table:
    table = pa.table({"line": lines})
    is_object = "SELECT line IS NULL OR (json_valid(line) AND line LIKE '{%') FROM lines"
    if (bad := pc.index(query_arrow(is_object, lines=table)[0], False).as_py()) >= 0:
        line = lines[bad].as_py()[:80]
        raise QueryzooError(f"line {first_line + bad} is not a JSON object: {line!r}. Mend or remove it.")
    structure = query_arrow("SELECT json_group_structure(line::JSON) FROM lines", lines=table)[0][0].as_py()
    fields = json.loads(structure or "null")
    if not (paths := list(_leaves(fields)) if isinstance(fields, dict) else []):
        return pa.table({})
    pointers = ["".join("/" + key.replace("~", "~0").replace("/", "~1") for key in path) for path in paths]
    sql = "SELECT json_extract_string(coalesce(line, '{}'), ?) FROM lines"
    cells = query_arrow(sql, [pointers], lines=table)[0]
    # Elasticsearch and OpenSearch wrap each record in `_source`.
    names = distinct_names([".".join(path).removeprefix("_source.") for path in paths])
    return pa.table([tidy(pc.list_element(cells, place)) for place in range(len(paths))], names)


def _leaves(fields: dict[str, Any], path: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    for key, kind in fields.items():
        if isinstance(kind, dict) and len(kind) <= WIDEST_OBJECT:
            yield from _leaves(kind, (*path, key))
        else:
            yield (*path, key)


def read_workbook(
    file: IO[bytes], expected: Sequence[str], names: Sequence[str], free: int
) -> tuple[pa.Table, list[str], int]:
    """The sheets that have the header with the most expected names, their names, and the number of rows above it.

    With `names` the sheets have no header.
    """
    from python_calamine import CalamineError, CalamineWorkbook

    if zipfile.is_zipfile(file):
        parts = [part for part in zipfile.ZipFile(file).infolist() if part.filename.endswith(".xml")]
        check_room(SHEET_BYTES * sum(part.file_size for part in parts), free, "Save the log's sheet as .csv.")
    file.seek(0)
    try:
        book = CalamineWorkbook.from_filelike(file)
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names}
    except CalamineError as error:
        raise QueryzooError(f"it cannot be opened as a spreadsheet ({error}). Save the log's sheet as .csv.") from error
    headers = {
        name: _header(sheet.to_python(nrows=HEADER_LINES), expected, names)
        for name, sheet in sheets.items()
        if sheet.height
    }
    if not headers:
        return pa.table({}), [], 0
    best = max(headers.values(), key=lambda header: header.found)
    chosen = [name for name, header in headers.items() if set(header.names) == set(best.names)]
    tables = []
    for name in chosen:
        _, first, columns = headers[name]
        rows = sheets[name].to_python()[first:]
        cells = [tidy(texts(_spell(row[place]) for row in rows)) for place in range(len(columns))]
        tables.append(pa.table(cells, columns))
    above = sum(headers[name].first_row - (not names) for name in chosen)
    return pa.concat_tables(tables, promote_options="default"), chosen, above


class _Header(NamedTuple):
    found: int  # Expected names.
    first_row: int
    names: list[str]


def _header(top: list[list[Any]], expected: Sequence[str], names: Sequence[str]) -> _Header:
    rows = [list(map(_spell, row)) for row in top]
    if names:
        return _Header(0, find_first_row(rows), list(names[: len(rows[0])]))
    found, place = find_header(rows, expected)
    return _Header(found, place + 1, distinct_names(rows[place]))


def _spell(cell: object) -> str:
    """A spreadsheet keeps every number as a float, ids and the query 2024 included."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
