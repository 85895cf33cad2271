"""The one reader and the one writer of tables."""

import gzip
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from queryzoo.cells import as_text, count, distinct_names, keep_rows, query_arrow, text, texts, tidy
from queryzoo.delimited import SEPARATORS, read_delimited
from queryzoo.limits import Budget
from queryzoo.output import replacing
from queryzoo.records import read_json, read_workbook
from queryzoo.streams import SIGNATURES, decoded, open_stored, unpacked
from queryzoo.zoo.errors import QueryzooError

FORMATS = ("csv", "tsv", "parquet", "jsonl", "json", "xlsx")
OUTPUTS = (".csv", ".tsv", ".parquet", ".jsonl")
BATCH = 1 << 17  # Rows converted at a time, which keeps text far below the 2 GB that one Arrow array holds.


class Loaded(NamedTuple):
    """A table of text, except where the file stores times as times, and how it was understood."""

    table: pa.Table
    layout: str
    dropped: Counter[str]


def read_table(path: str | Path, *, encoding: str | None = None, expected: Iterable[str] = ()) -> pa.Table:
    """Read delimited text, JSON, Parquet or a spreadsheet, packed or not, as trimmed text. Empty cells are null.

    The header is the early row with the most `expected` names, so that titles above it are skipped.
    """
    table = load_table(Path(path), encoding=encoding, expected=list(expected)).table
    return pa.table([as_text(column) for column in table.columns], table.column_names)


def load_table(
    path: Path,
    *,
    format: str | None = None,
    encoding: str | None = None,
    expected: Sequence[str] = (),
    names: Sequence[str] = (),
    sieve: Callable[[pa.Table], pa.Table] | None = None,
    budget: Budget | None = None,
) -> Loaded:
    """`read_table`, with an account of what it did.

    `names` are the columns of text or sheets with no header. `sieve` gives what to keep of each batch of rows.
    """
    budget = budget or Budget()
    budget.start_file()
    dropped: Counter[str] = Counter()
    batches: Iterable[pa.Table]
    rows = seen = 0
    with open_stored(path) as stored:
        file = unpacked(stored)
        format = SIGNATURES.get(file.peek(4)[:4], format)
        if format == "parquet":
            from pyarrow.parquet import ParquetFile

            parquet = ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            rows, layout = parquet.metadata.num_rows, "Parquet"
            batches = map(from_frame, parquet.iter_batches(BATCH) if rows else [parquet.read()])
        elif format == "xlsx":
            table, sheets, dropped["above the header"] = read_workbook(file, expected, names, budget.free)
            batches, rows, layout = [table], len(table), f"a spreadsheet, sheet {' and '.join(map(repr, sheets))}"
        elif format in ("json", "jsonl") or (format is None and not names and _is_json(path, file)):
            batches, layout = read_json(decoded(file, encoding), expected, budget.free), "JSON records"
        else:
            batches, separator = read_delimited(decoded(file, encoding), expected, names, dropped)
            layout = f"text separated by {SEPARATORS[separator]}"
        kept = []
        for batch in batches:
            seen += len(batch)
            if batch.num_columns and format != "parquet":
                filled = reduce(pc.or_, map(pc.is_valid, batch.columns))
                dropped["empty line"] += len(batch) - count(filled)
                batch = keep_rows(batch, filled)
            kept.append(sieve(batch) if sieve else batch)
            budget.spend(kept[-1], seen / rows if rows else stored.tell() / (path.stat().st_size or 1))
        if not any(batch.num_columns for batch in kept):
            raise QueryzooError("it is empty. Export it again.")
        return Loaded(pa.concat_tables(kept, promote_options="default"), layout, +dropped)


def from_frame(frame: Any) -> pa.Table:
    """Any data frame with every row, as trimmed text except for columns of times."""
    table = _arrow(frame)
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    if not table.num_columns:
        return table
    batches = [pa.Table.from_batches([batch]) for batch in table.to_batches(BATCH)] or [table]
    names = distinct_names(table.column_names)
    return pa.concat_tables(pa.table([_text_or_time(column) for column in part.columns], names) for part in batches)


def _text_or_time(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column if pa.types.is_timestamp(column.type) else tidy(as_text(column))


def _arrow(frame: Any) -> pa.Table:
    if isinstance(frame, pa.RecordBatch):  # `pa.table` would import pandas.
        return pa.Table.from_batches([frame])
    if not hasattr(frame, "iloc"):
        return frame if isinstance(frame, pa.Table) else pa.table(frame)
    frame = frame.reset_index(drop=not set(frame.index.names) - {None, *frame.columns}, allow_duplicates=True)
    columns = []
    for _, column in frame.items():
        try:
            columns.append(pa.array(column))
        except (pa.ArrowInvalid, pa.ArrowTypeError, OverflowError):  # A pandas column may mix numbers and text.
            columns.append(pa.array(column.astype("string")))
    return pa.table(columns, list(map(str, frame.columns)))


def _is_json(path: Path, file: Any) -> bool:
    start = file.peek(256)[:256].translate(None, b"\0\xff\xfe\xef\xbb\xbf \t\r\n")  # No marks, in UTF-8 or UTF-16.
    start = start.lstrip(b"`jsonld")  # Nor a Markdown fence.
    return start.startswith((b'{"', b"[{", b"[]", b"{}")) or _suffix(path) in (".json", ".jsonl", ".ndjson")


def _suffix(path: str | Path) -> str:
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def check_table_name(path: str | Path | None) -> str:
    """The format that an output's name asks for, as one of `OUTPUTS`. Standard output gets CSV."""
    if path is None or str(path) == "-":
        return ".csv"
    if (suffix := _suffix(path)) not in OUTPUTS:
        raise QueryzooError(f"Cannot tell the format of {path}. End its name in one of {', '.join(OUTPUTS)}.")
    return suffix


def write_table(table: Any, path: str | Path | None = None) -> None:
    """Write an Arrow table or a data frame, whole or not at all. None or "-" is standard output."""
    suffix, table = check_table_name(path), _arrow(table)
    with ExitStack() as stack:
        file: Any
        if path is None or str(path) == "-":
            sys.stdout.flush()
            file = sys.stdout.buffer
            stack.callback(file.flush)
        else:
            file = stack.enter_context(stack.enter_context(replacing(path)).open("wb"))
            if str(path).lower().endswith(".gz"):
                file = stack.enter_context(gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0))
        if suffix == ".parquet":
            import pyarrow.parquet

            pyarrow.parquet.write_table(table, file)
            return
        separator = "\t" if suffix == ".tsv" else ","
        if suffix != ".jsonl":
            _write_lines(file, _delimited_lines([texts([name]) for name in table.column_names], separator))
        for batch in table.to_batches(BATCH):
            _write_lines(file, _json_lines(batch) if suffix == ".jsonl" else _delimited_lines(batch.columns, separator))


def _write_lines(file: Any, lines: pa.Array) -> None:
    if len(lines):
        file.write("\n".join(lines.to_pylist()).encode() + b"\n")


def _delimited_lines(columns: Sequence[pa.Array], separator: str) -> pa.Array:
    nothing, quote = text(""), text('"')
    cells = []
    for column in columns:
        cell = pc.coalesce(as_text(column), nothing)
        is_number = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
        # A spreadsheet runs text that starts like a formula. After an apostrophe it is only text.
        if not is_number and count(formula := pc.match_substring_regex(cell, r"^(\s*[-=+@]|[\t\r])")):
            formula = pc.and_not(formula, pc.match_substring_regex(cell, r"^-\d*\.?\d+([eE][-+]?\d+)?$"))
            cell = pc.if_else(formula, pc.binary_join_element_wise(text("'"), cell, nothing), cell)
        special = '[",;\t\r\n]' if len(columns) > 1 else '[",;\t\r\n]|^$'
        if count(needs_quotes := pc.match_substring_regex(cell, special)):
            quoted = pc.binary_join_element_wise(quote, pc.replace_substring(cell, '"', '""'), quote, nothing)
            cell = pc.if_else(needs_quotes, quoted, cell)
        cells.append(cell)
    return pc.binary_join_element_wise(*cells, text(separator))


def _json_lines(batch: pa.RecordBatch) -> pa.Array:
    columns = []
    for column in batch.columns:
        if pa.types.is_floating(column.type):
            column = pc.if_else(pc.is_finite(column), column, None)  # JSON has no NaN.
        columns.append(as_text(column) if pa.types.is_timestamp(column.type) else column)
    record = pa.StructArray.from_arrays(columns, batch.schema.names)
    return query_arrow("SELECT to_json(record) FROM records", records=pa.table({"record": record}))[0]
