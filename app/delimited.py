"""Delimited text as people save it: any usual separator, titles, short rows, and quotes that may not be quoting."""

import csv
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial, reduce
from typing import TextIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from queryzoo.cells import count, distinct_names, find_first_row, find_header, name_key, text, texts, tidy
from queryzoo.limits import read_line
from queryzoo.zoo.errors import QueryzooError

SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}
BLOCK = 1 << 21  # Characters parsed at a time.
HEADER_LINES = 50
LONGEST_QUOTED = 1 << 17
HIDDEN = "\0"  # Stands in for a quoted cell while its block is split.
UNSEEN = (HIDDEN, "\ufeff", "\x1a")  # Joining files leaves byte-order and end-of-file marks among the rows.
# A line, or several if a quoted cell has line breaks, as a spreadsheet's header may.
ROW = r'(?:[^"\n]++|(?<![^\t,;\n])"[^"]*+"(?=[\t,;\n])|")*+\n?'
RULE = r"^[-+=:|,;\s]*---[-+=:|,;\s]*$"
# What Markdown and database clients put around a table.
FRAME = r"^\s*((```+|~~~+)\w*|\+-[-+]*\+|\(\d+ rows?( affected)?\)|\d+ rows? (in set|selected)[^\x00]*)\s*$"
COMMENT = r"^(#([ #-][^\x00]*)?|sep=.)$"
SPACED = r'"[^"]+"(( "[^"]+")+\n|\n"1" "[^\n]*"\n)'  # How R's `write.table` starts.
Parsed = tuple[pa.Table, int]  # Rows, and the number of lines that were comments or frames.


def read_delimited(
    file: TextIO, expected: Iterable[str], names: Sequence[str], dropped: Counter[str]
) -> tuple[Iterator[pa.Table], str]:
    """The cells as batches of text, and the separator. Lines that hold no row are counted in `dropped`.

    With `names` the file has no header.
    """
    head = re.findall(ROW, "".join(read_line(file) for _ in range(HEADER_LINES)))
    expected, from_r = list(expected), None
    if names:
        separator = max(SEPARATORS, key=lambda separator: sum(line.count(separator) > 1 for line in head))
        above = start = find_first_row([line.split(separator) for line in head])
    else:
        if head and re.match(SPACED, "".join(head[:2])):
            from_r = partial(_from_r, separator=" ")
        rows = list(map(from_r, head)) if from_r else head
        separator, above, names = _header(rows, expected)
        separator, start = "," if from_r else separator, above + 1
        if _has_row_names(rows[start:], separator, names, expected):
            names = ["", *names]
            if not from_r and head[above].startswith('"'):
                from_r = partial(_from_r, separator=separator)
    titles, head = [line.rstrip("\n") for line in head[:above] if line.strip()], head[start:]
    dropped["above the header"] += above
    if head and re.match(RULE, head[0][:10_000]):
        dropped["comment or frame"] += bool(head.pop(0))
    schema = pa.schema(dict.fromkeys(distinct_names(names), pa.string()))

    def batches() -> Iterator[pa.Table]:
        yield pa.Table.from_batches([], schema)
        blocks = _blocks(file, "".join(head), separator)
        blocks = map(from_r, blocks) if from_r else blocks
        for batch, remarks in _ahead(partial(_parse, separator=separator, schema=schema, titles=titles), blocks):
            dropped["comment or frame"] += remarks
            yield batch

    return batches(), separator


def _ahead(parse: Callable[[str], Parsed], blocks: Iterable[str]) -> Iterator[Parsed]:
    """Parse blocks while the next one is decompressed. `Executor.map` would read them all first."""
    parts: deque[Future[Parsed]] = deque()
    with ThreadPoolExecutor(2) as pool:
        for block in blocks:
            parts.append(pool.submit(parse, block))
            if len(parts) > 2:
                yield parts.popleft().result()
    yield from (part.result() for part in parts)


def _header(head: list[str], expected: list[str]) -> tuple[str, int, list[str]]:
    """The separator and line that give the most expected names, or else the most cells."""
    candidates = []
    for separator in SEPARATORS:
        lines = ("" if line.lower().startswith("sep=") else line[:LONGEST_QUOTED].replace("\n", " ") for line in head)
        rows = [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines]
        found, place = find_header(rows, expected)
        wide = sum(len(row) == len(rows[place]) > 1 for row in rows[place:])
        candidates.append(((found, -place if found else wide, len(rows[place])), separator, place, rows[place]))
    return max(candidates, key=lambda candidate: candidate[0])[1:]


def _from_r(block: str, separator: str) -> str:
    """R's `write.table` escapes quotes with a backslash, and by default separates by spaces, which become commas."""
    pieces = re.split(rf'"((?:\\"|""|[^"])*)"(?![^{separator}\n])', block)
    rest = HIDDEN.join(pieces[::2])
    if separator == " ":  # It does not quote a date with a time.
        rest = re.sub(r"(?<!-\d\d) | (?!\d\d:)", ",", rest)
    pieces[::2] = rest.split(HIDDEN)
    pieces[1::2] = [cell.replace('\\"', '""') for cell in pieces[1::2]]
    return '"'.join(pieces)


def _has_row_names(lines: list[str], separator: str, names: Sequence[str], expected: list[str]) -> bool:
    """Whether every row starts with a number that the header has no name for, as R writes them."""
    lines = [line[:LONGEST_QUOTED].replace("\n", " ") for line in lines if line.strip()]
    rows = [next(csv.reader([line.replace('\\"', "")], delimiter=separator)) for line in lines]
    if {len(row) for row in rows} != {len(names) + 1} or not any(row[-1].strip() for row in rows):
        return False
    numbers = [row[0] for row in rows]
    if all(re.match(r'"[1-9]\d*"', line) for line in lines):
        return len(set(numbers)) == len(rows)
    # Without quotes, only a long count under a name such as "user" is surely no column of the header's.
    is_count = len(rows) >= 10 and numbers == list(map(str, range(1, len(rows) + 1)))
    return is_count and name_key(names[0]) in map(name_key, expected)


def _opened(separator: str) -> str:
    """A pattern for a quote that starts a cell, and the text up to the quote that could end it."""
    return rf'"(?:(?<![^{separator}\n]")|(?<=[{separator}] "))((?:[^"]++|"")*+)'


def _blocks(file: TextIO, start: str, separator: str) -> Iterator[str]:
    """Runs of whole lines that do not end inside a quoted cell."""
    unclosed = re.compile(_opened(separator) + r"\Z")
    while block := start + file.read(BLOCK) + read_line(file):
        block, start = block[:-LONGEST_QUOTED], block[-LONGEST_QUOTED:]
        while unclosed.search(start, max(0, len(start) - LONGEST_QUOTED)) and (line := read_line(file)):
            start += line
            if len(start) > 3 * LONGEST_QUOTED:  # Too long for a cell: the quotes were never meant to close.
                break
        yield reduce(lambda lines, mark: lines.replace(mark, "") if mark in lines else lines, UNSEEN, block + start)
        start = ""


def _parse(block: str, separator: str, schema: pa.Schema, titles: list[str]) -> Parsed:
    has_formulas = '"' in block and '="' in block  # One character is found much faster than two.
    block, quoted = _hide_quoted(block, separator)
    columns = None if quoted or len(schema) == 1 else _split_even(block, separator, schema)
    remarks = 0
    if columns is None:
        lines = pc.split_pattern(texts([block.removesuffix("\n").replace(" " + HIDDEN, HIDDEN)]), "\n").flatten()
        is_remark = _are_remarks(lines, separator, len(schema), titles)
        remarks = count(is_remark)
        columns = _split_any(lines.filter(pc.invert(is_remark)), separator, len(schema), quoted)
    if has_formulas:  # Exports for Excel write ="007" to keep its zeros.
        columns = [pc.replace_substring_regex(column, '^="([^"]*)"$', r"\1") for column in columns]
    return pa.Table.from_arrays([tidy(column) for column in columns], schema=schema), remarks


def _are_remarks(lines: pa.Array, separator: str, width: int, titles: list[str]) -> pa.Array:
    """Frames and, where they do not have the width of a row, comments, titles and a labelled grand total."""
    frames = pc.match_substring_regex(lines, FRAME)
    if width == 1:
        return frames
    total = rf"^[{separator}][\d.{separator}]+Grand total$"
    found = pc.or_(pc.match_substring_regex(lines, f"{COMMENT}|{total}"), pc.is_in(lines, texts(titles)))
    if count(found):
        found = pc.and_not(
            found, pc.equal(pc.count_substring(lines, separator).cast(pa.string()), text(str(width - 1)))
        )
    return pc.or_(frames, found)


def _hide_quoted(block: str, separator: str) -> tuple[str, list[str]]:
    """Take out the well-formed quoted cells. Any other quote is part of its text."""
    if '"' not in block:
        return block, []
    pieces = re.split(_opened(separator) + rf'" *(?![^{separator}\n])', block)
    rest, quoted = HIDDEN.join(pieces[::2]), pieces[1::2]
    return (rest, quoted) if quoted and (separator != "\t" or _is_quoting(rest, texts(quoted))) else (block, [])


def _is_quoting(rest: str, quoted: pa.Array) -> bool:
    """Whether a program wrote the quotes of tab-separated text. More often, searchers typed them."""
    swallows_rows = count(pc.match_substring_regex(quoted, r"(?s)\t.*\n.*\t|\n.*\t.*\t|\t.*\t.*\n"))
    if '"' in rest or swallows_rows:
        return False
    needed = count(pc.match_substring_regex(quoted, r"[,;\t\n]|^$")) == len(quoted)
    return needed or count(pc.match_substring(quoted, '""')) > 0 or len(quoted) >= len(rest.split("\n")) - 1 > 1


def _split_even(block: str, separator: str, schema: pa.Schema) -> list[pa.ChunkedArray] | None:
    """The fast way, for rows that all have the header's width."""
    data = pa.py_buffer(block.encode())
    try:
        return pyarrow.csv.read_csv(
            data,
            pyarrow.csv.ReadOptions(column_names=schema.names, use_threads=False, block_size=data.size + 1),
            pyarrow.csv.ParseOptions(delimiter=separator, quote_char=False, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=schema, check_utf8=False),
        ).columns
    except pa.ArrowInvalid:
        return None


def _split_any(lines: pa.Array, separator: str, width: int, quoted: list[str]) -> list[pa.Array]:
    """Pad short rows, put the quoted cells back, and refuse a row that has more values than the header."""
    lines = pc.binary_join_element_wise(lines, text(separator * width), text(""))
    rows = pc.split_pattern(lines, separator, max_splits=width)
    cells = rows.flatten()
    if quoted:
        # Hidden cells beyond the header's width stay hidden, and are refused below.
        contents = pc.replace_substring(texts(quoted), '""', '"')
        cells = pc.replace_with_mask(cells, pc.equal(cells, text(HIDDEN)), contents)
    places = texts(map(str, range(width + 1))).cast(pa.int32())
    rows = pa.ListArray.from_arrays(rows.offsets, cells)
    *columns, surplus = (pc.list_element(rows, place) for place in places)
    surplus = tidy(pc.utf8_trim(surplus, separator + " "))
    if surplus.null_count < len(surplus):
        line = lines.filter(surplus.is_valid())[0].as_py().rstrip(separator).replace(HIDDEN, '"..."')
        raise QueryzooError(
            f"the row {line[:200]!r} has more than the header's {width} values. "
            f"Put quotes around values that contain {SEPARATORS[separator]}, or name every column."
        )
    return columns
