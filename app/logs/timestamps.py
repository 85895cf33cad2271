"""Times, however a log spells them, as microseconds in UTC."""

from collections.abc import Callable
from contextlib import suppress
from datetime import date
from functools import cache, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from queryzoo.cells import Column, count, query_arrow, text, without
from queryzoo.zoo.errors import QueryzooError

LOCAL, UTC = pa.timestamp("us"), pa.timestamp("us", "UTC")
SECOND, DAY = 10**6, 86_400 * 10**6
_NULLS = r"NULL null (null) \N NA N/A n/a #N/A <NA> NaT NaN nan None none (none) nil undefined -"
MISSING = (*_NULLS.split(), "(not set)", "0000-00-00 00:00:00")
ORDERS = ("day-first", "month-first")
MONTHS = "january february march april may june july august september october november december"
MONTH_NUMBERS = {name: n for n, month in enumerate(MONTHS.split(), 1) for name in (month, month[:3], month[:4])}
ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9}
ZONE_HOURS |= {"edt": -4, "est": -5, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8}

_THOUSANDS = r"[,.'’\pZ](\d{3})"
_GROUPED = rf"^\d{{1,3}}({_THOUSANDS}){{3,6}}([.,]\d\d?)?$"
# With fewer digits, an exponent has lost the seconds.
NUMBER = rf"^-?\d{{1,19}}([.,]\d+)?$|^\d\.\d{{9,}}[eE]\+?[01]?\d$|{_GROUPED}"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\pZ*[AaPp]\.?\pZ?[Mm]\.?)?"
TIME_OF_DAY = rf"^{_CLOCK}$"
ZONE_NAME = r" ?[\[(]?(?P<zone>[A-Z][A-Za-z]+(?:/[A-Z][\w+-]+)+)[\])]?"
_START, _SMALL, _LARGE = rf"^\[?({_CLOCK},? +)?([A-Za-z]+,? )?", r"(0?\d|1[0-2])", r"(1[3-9]|2\d|3[01])"
# How a column is read depends only on which of these its cells show, however often.
CLUES = {
    "numeric date": rf"{_START}\d\d?[-/. ]+\d\d?[-/. ]+\d",
    "undotted": rf"{_START}\d\d?[-/ ][-/. ]*\d\d?[-/. ]+\d",
    "short year": rf"^({_CLOCK},? +)?\d\d-\d\d-\d\d(\D|$)",
    "day-first": rf"{_START}{_LARGE}[-/. ]+{_SMALL}[-/. ]",
    "month-first": rf"{_START}{_SMALL}[-/. ]+{_LARGE}[-/. ]",
    "serial": r"^[2-7]\d{4}([.,]\d+)?$",  # Spreadsheets number the days of 1954 to 2119 so.
    "stopwatch": r"^(\d{3,4}|[189]\d{4}|\d{6})([.,]\d+)?$",  # Seconds counted from zero pass through these too.
}
REWRITES = (
    (r"[\s\x{a0}\x{202f}]+", " "),
    (r"^\[|\]$|\[[a-z_/]+\]$| \([a-z ]+\)$", ""),  # Web servers' brackets; a zone's name after its offset.
    (r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[., ]+|[a-zéá]+[., ]+(\d\d?\.? [a-z]))", r"\1"),  # The weekday.
    (r"^([a-z]+ \d+) (\d+:.*) (\d{4})$", r"\1 \3 \2"),  # The year comes last in C and Java.
    (r"^((?:19|20)\d\d)([01]\d)([0-3]\d)[t _]?(\d\d)(\d\d)(\d\d)([.z+-].*)?$", r"\1-\2-\3 \4:\5:\6\7"),
    (r"^((?:19|20)\d\d)([01]\d)([0-3]\d)( .*)?$", r"\1-\2-\3\4"),
)
# One pass tells whether any cell names a zone or needs the following.
RARE = r"[^ -~]| - |\dh|uhr|um|kl| de |^\d\d[a-z]{3}\d|^\d\d?:|^\d{12}$|[a-z]/[a-z]"
RARE_REWRITES = (
    (rf"^({_CLOCK}),? (.+)", r"\2 \1"),
    (r"^(199\d|20\d\d)(\d\d)(\d\d)(\d\d)(\d\d)$", r"\1-\2-\3 \4:\5"),
    (r" (-|à|um|klo|kl\.|de|a las?) | uhr$", " "),
    (r"(\d)[h时時] ?(\d\d)分?", r"\1:\2 "),
    (r" (\d\d)秒", r":\1"),
    (r"(上午|午前|오전) ?(.*)", r"\2 am"),
    (r"(下午|午後|오후) ?(.*)", r"\2 pm"),
    (r" $", ""),
    (r"^(\d\d)([a-z]{3})(\d\d)", r"\1 \2 \3"),  # SAS and Stata.
)
SPELLED = (
    r"^(?P<a>\d{1,4}|[a-z]+)(?:st|nd|rd|th|er)?[-/., 年]+(?P<b>\d\d?|[a-zäéû]+)(?:st|nd|rd|th)?[-/., 月]+"
    r"(?P<c>\d{1,4})[日.]?"
    r"(?:(?:[ t:,@_]+| at )(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d)(?:[.,](?P<part>\d+))?)?"
    r" ?(?:(?P<half>[ap])\.? ?m\.?)? ?(?P<zone>[a-z]{1,4})? ?"
    r"(?:(?P<sign>[-+])(?P<hours>[01]?\d)(?::?(?P<minutes>[0-5]\d))?(?: [a-z]{3,4})?)?)?$"
)


class TimeError(QueryzooError):
    """A fault in the time of one row, which the caller can place in a file."""

    def __init__(self, row: int, fault: str) -> None:
        super().__init__(fault)
        self.row = row


def parse_times(column: pa.ChunkedArray, time_format: str | None, zone: str | None) -> tuple[pa.ChunkedArray, str]:
    """The times in UTC, and a description of their spelling. Times that name no zone are in `zone`."""
    if pa.types.is_timestamp(column.type):
        stored = column.cast(UTC, safe=False) if column.type.tz else _in_zone(column.cast(LOCAL, safe=False), zone)
        return stored, "stored as times"
    convert: Callable[[pa.Array], pa.Array]
    if time_format is None or time_format in ORDERS:
        if (times := _from_iso(column)) is not None:
            return (times if times.type.tz else _in_zone(times, zone)), "ISO 8601"
        column = without(_unmarked(column), MISSING)
        order = time_format or _order(column)
        serial = count(_shows(column, "serial")) > 0 and not count(_shows(column, "stopwatch"))
        convert = partial(_any_spelling, day_first=order == ORDERS[0], serial=serial, zone=zone)
        spelling = "spreadsheet day numbers" if serial else f"{order} dates" if order else "dates or Unix times"
    else:
        column = without(column if time_format.startswith("'") else _unmarked(column), MISSING)
        convert, spelling = partial(_by_pattern, pattern=time_format, zone=zone), time_format
    times = pa.chunked_array([convert(chunk) for chunk in column.chunks if len(chunk)], UTC)
    if times.null_count > column.null_count:
        raise TimeError(
            _first(pc.and_(times.is_null(), column.is_valid())),
            f"cannot be read as a time{f' ({time_format})' if time_format else ''}. Correct it, describe the "
            "spelling with --time-format (such as '%d/%m/%Y %H:%M:%S') and --timezone, or name another --time-column.",
        )
    return times, spelling


def clues(column: pa.ChunkedArray) -> list[pa.ChunkedArray]:
    """For each trait that decides how a column of times is read, the rows that have it."""
    if _from_iso(column) is not None:
        return []
    column = _unmarked(column)
    dated = pc.invert(pc.match_substring_regex(column, TIME_OF_DAY))
    return [dated, *(_shows(column, clue) for clue in CLUES)]


def _unmarked(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Remove the apostrophe that makes a spreadsheet keep a cell as text."""
    return pc.ascii_ltrim(column, "'") if count(pc.starts_with(column, "'")) else column


def _shows(column: pa.ChunkedArray, clue: str) -> pa.ChunkedArray:
    return pc.match_substring_regex(column, CLUES[clue])


def _from_iso(column: pa.ChunkedArray) -> pa.ChunkedArray | None:
    for kind in (LOCAL, UTC):
        with suppress(pa.ArrowInvalid):
            column[:1].cast(kind)  # Failing on one value is quick; failing on all is not.
            return column.cast(kind)
    return None


def _first(mask: pa.ChunkedArray) -> int:
    return pc.index(mask, True).as_py()


def _in_zone(times: Column, zone: str | None) -> Column:
    if zone is None:
        return times.cast(UTC)
    try:
        return pc.assume_timezone(times, zone, ambiguous="earliest", nonexistent="latest").cast(UTC)
    except pa.ArrowInvalid as error:
        raise QueryzooError(f"There is no time zone {zone!r}. Spell it like --timezone Europe/Paris.") from error


def _order(column: pa.ChunkedArray) -> str | None:
    """Whether dates such as 03/04/2024 start with the day, going by the dates that can only be read one way."""
    if not count(unclear := _shows(column, "numeric date")):
        return None
    if count(short := _shows(column, "short year")):
        raise TimeError(_first(short), "may start or end with its year. Give --time-format, such as '%y-%m-%d %H:%M'.")
    days, months = _shows(column, "day-first"), _shows(column, "month-first")
    if count(days) and count(months):
        raise TimeError(_first(months), "has the month first, but other rows have the day first. Use one order.")
    if count(months):
        return "month-first"
    if count(days) or not count(_shows(column, "undotted")):  # Dots follow the day everywhere.
        return "day-first"
    raise TimeError(
        _first(unclear),
        "may have the day or the month first, and no row settles it. "
        "Add --time-format day-first or --time-format month-first.",
    )


def _by_pattern(cells: pa.Array, pattern: str, zone: str | None) -> pa.Array:
    import duckdb

    try:
        if "%" not in pattern:
            raise duckdb.InvalidInputException
        times = query_arrow("SELECT try_strptime(cell, ?) FROM cells", [pattern], cells=pa.table({"cell": cells}))[0]
    except duckdb.Error as error:
        raise QueryzooError(
            f"--time-format {pattern!r} is not day-first, month-first or a pattern such as '%d/%m/%Y %H:%M:%S'."
        ) from error
    times = times.combine_chunks()
    return times.cast(UTC) if times.type.tz else _in_zone(times.cast(LOCAL), zone)


def _any_spelling(cells: pa.Array, day_first: bool, serial: bool, zone: str | None) -> pa.Array:
    """Read each cell as a number or as a date, since one log may have both. An unreadable one becomes null."""
    compact = pc.match_substring_regex(cells, r"^(19|20)\d{6}(\d{6}(\.\d+)?)?$|^(199|20\d)\d{9}$")
    numeric = pc.coalesce(pc.and_not(pc.match_substring_regex(cells, NUMBER), compact), cells.is_valid())
    times = pa.nulls(len(cells), UTC)
    if count(numeric):
        times = pc.replace_with_mask(times, numeric, _from_numbers(cells.filter(numeric), serial, zone))
    if count(spelled := pc.and_not(cells.is_valid(), numeric)):
        times = pc.replace_with_mask(times, spelled, _from_dates(cells.filter(spelled), day_first, zone))
    return times


def _floats(cells: pa.Array) -> pa.Array:
    with suppress(pa.ArrowInvalid):
        cells[:1].cast(pa.float64())
        return cells.cast(pa.float64())
    if count(grouped := pc.match_substring_regex(cells, _GROUPED)):
        cells = pc.if_else(grouped, pc.replace_substring_regex(cells, _THOUSANDS, r"\1"), cells)
    return pc.replace_substring(cells, ",", ".").cast(pa.float64())


def _from_numbers(cells: pa.Array, serial: bool, zone: str | None) -> pa.Array:
    numbers = np.from_dlpack(_floats(cells))
    if serial:  # Day 25,569 is 1970-01-01. A serial is seldom exact beyond the millisecond.
        milliseconds = np.round((numbers.clip(0, 1e6) - 25_569) * (DAY // 1000))
        return _in_zone(_timestamps(milliseconds * 1000, numbers < 1e6), zone)
    # Seconds up to the year 5138, then milli-, micro- and nanoseconds.
    scale = np.array([1e6, 1e3, 1, 1e-3])[np.searchsorted([1e11, 1e14, 1e17], np.abs(numbers))]
    # Twelve digits are more often 970916105432 than milliseconds before 2001.
    return _timestamps(np.round(numbers * scale), (numbers < 1e10) | (numbers >= 1e12)).cast(UTC)


@cache
def _months_abroad() -> dict[str, int]:
    """English, German, French and Spanish month names. No name means two months."""
    from icu4py.messageformat import MessageFormat

    spellers = [MessageFormat("{day,date,MMMM} {day,date,MMM} {day,date,LLL}", code) for code in ("de", "fr", "es")]
    names = {n: " ".join(speller.format({"day": date(2000, n, 15)}) for speller in spellers) for n in range(1, 13)}
    abroad = {name.strip("."): n for n in names for name in names[n].lower().split()}
    return abroad | {"mrz": 3} | MONTH_NUMBERS  # Windows has its own March.


def _in_named_zones(cells: pa.Array, day_first: bool, zone: str | None) -> pa.Array:
    """Read dates that may be followed by a name such as Europe/Berlin. An offset beside it decides."""
    names = pc.coalesce(pc.extract_regex(cells, ZONE_NAME).flatten()[0], text(""))
    cells, times = pc.replace_substring_regex(cells, ZONE_NAME, ""), pa.nulls(len(cells), UTC)
    for name in names.unique().to_pylist():
        there = pc.equal(names, text(name))
        times = pc.replace_with_mask(times, there, _from_dates(cells.filter(there), day_first, name or zone))
    return times


def _from_dates(written: pa.Array, day_first: bool, zone: str | None) -> pa.Array:
    cells, rewrites = pc.ascii_lower(written), [*REWRITES]
    if count(pc.match_substring_regex(cells, RARE)):
        if count(pc.match_substring_regex(written, ZONE_NAME)):
            return _in_named_zones(written, day_first, zone)
        cells, rewrites = pc.utf8_lower(cells), [*REWRITES, *RARE_REWRITES]
    for pattern, replacement in rewrites:
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    found = pc.extract_regex(cells, SPELLED)
    parts = {field.name: pc.coalesce(part, text("")) for field, part in zip(found.type, found.flatten(), strict=True)}
    parts["part"] = pc.utf8_slice_codeunits(pc.utf8_rpad(parts["part"], 6, "0"), 0, 6)

    def number(name: str, words: dict[str, int] | None = None) -> np.ndarray:
        """The part's value: 0 if it is absent, and -99 for an unknown word."""
        coded = parts[name].dictionary_encode()
        known = {"": 0} | (words or {})
        values = [int(word) if word.isdigit() else known.get(word, -99) for word in coded.dictionary.to_pylist()]
        return np.array(values, np.int64)[np.from_dlpack(coded.indices).astype(np.intp)]

    def length(name: str) -> np.ndarray:
        return np.from_dlpack(pc.binary_length(parts[name]))

    a, b, c = number("a", MONTH_NUMBERS), number("b", MONTH_NUMBERS), number("c")
    if (b < 0).any():
        b = number("b", _months_abroad())
    a_is_word, b_is_word = number("a") < 0, number("b") < 0
    year_first = (length("a") == 4) & ~a_is_word
    month_first = ~year_first & (a_is_word | (~b_is_word & (not day_first)))
    year = np.where(year_first, a, np.where(length("c") == 2, c + np.where(c < 69, 2000, 1900), c))
    month, day = np.where(month_first, a, b), np.where(year_first, c, np.where(month_first, b, a))
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    dates = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")

    hour, minute, second, half = number("hour"), number("minute"), number("second"), number("half", {"a": 1, "p": 2})
    valid = (year_first | (year > 999)) & (month >= 1) & (month <= 12) & (dates.astype("datetime64[M]") == months)
    valid &= (hour <= np.where(half, 12, 23)) & (minute < 60) & (second <= 60)
    hour = np.where(half, hour % 12 + 12 * (half - 1), hour)
    local = dates.astype(np.int64) * DAY + (hour * 3600 + minute * 60 + second) * SECOND + number("part")

    # Names such as CST, IST and BST mean several zones, so --timezone has to say which.
    named, sign = number("zone", ZONE_HOURS), number("sign", {"+": 1, "-": -1})
    offset = np.where(sign, sign * (number("hours") * 60 + number("minutes")), named * 60) * 60 * SECOND
    has_offset = (sign != 0) | ((length("zone") > 0) & (named != -99))
    valid &= has_offset | (length("zone") == 0) | (zone is not None)
    absolute = _timestamps(local - offset, valid & has_offset).cast(UTC)
    return pc.coalesce(absolute, _in_zone(_timestamps(local, valid & ~has_offset), zone))


def _timestamps(microseconds: np.ndarray, valid: np.ndarray) -> pa.Array:
    buffers = np.packbits(valid, bitorder="little"), np.where(valid, microseconds, 0).astype(np.int64)
    return pa.Array.from_buffers(LOCAL, len(valid), [pa.py_buffer(buffer) for buffer in buffers])
