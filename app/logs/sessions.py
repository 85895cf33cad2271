"""Cutting each user's rows into sessions."""

import logging
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from queryzoo.cells import text, texts
from queryzoo.logs import similarity
from queryzoo.logs.columnar import Mask, changes, firsts, joint, ranks, scatter, take, to_arrow
from queryzoo.logs.log import Log
from queryzoo.logs.rows import Rows, sort_rows
from queryzoo.logs.settings import Preparation, Synonyms, session_settings
from queryzoo.logs.terms import guess_language, normalise
from queryzoo.words import language_code
from queryzoo.zoo.corpus import Ids

BLOCK = 20_000  # Requests judged at a time, which bounds the memory for their text.
CONTEXT = 2  # Requests on either side of a block that a rule may look at.
COMPARED = 300  # Characters of a query that a rule looks at.


class Groups(NamedTuple):
    """Rows in groups, which are numbered in the order of their first rows."""

    of_row: Ids
    first_row: Ids


def group(key: np.ndarray) -> Groups:
    label = ranks(key)
    first = firsts(label)
    is_first = np.zeros(len(key), bool)
    is_first[first] = True
    return Groups((np.cumsum(is_first, dtype=np.int32) - 1)[first][label], np.flatnonzero(is_first).astype(np.int32))


def find_sessions(rows: Rows, settings: Preparation) -> Groups:
    """Sessions by user and start. Given ids hold within a user; rows without one are cut by the method's rule."""
    label, unlabelled = rows.given.codes.copy(), rows.given.codes < 0
    if unlabelled.any():
        label[unlabelled] = len(rows.given.names) + np.cumsum(_starts(rows, unlabelled, settings), dtype=np.int32)
    return group(joint(rows.user.codes, label))


def session_names(rows: Rows, sessions: Groups) -> pa.Array:
    """The given id of each session or else its number, marked where it could be taken for a given id."""
    numbers = to_arrow(np.arange(1, len(sessions.first_row) + 1, dtype=np.int32)).cast(pa.string())
    if len(rows.given.names) == 0:
        return numbers
    given = rows.given.codes[sessions.first_row]
    marked = pc.binary_join_element_wise(text("auto"), numbers, text("-"))
    return pc.if_else(to_arrow(given >= 0), take(rows.given.names, np.maximum(given, 0)), marked)


def with_sessions(
    log: Log,
    *,
    method: str | None = None,
    timeout: float | None = None,
    synonyms: Synonyms | None = None,
    language: str | None = None,
) -> pa.Table:
    """Every row as the log spelled it, with a `session` numbered from 1 across all users. Options are `prepare`'s."""
    settings = replace(session_settings(method, timeout, synonyms), language=language_code(language or "en"))
    rows = sort_rows(log, settings)
    if settings.method == "reformulation" and not language:
        settings = replace(settings, language=guess_language(rows.query.names))
    sessions = find_sessions(rows, settings)
    logging.getLogger(__name__).info(f"{len(log):,} rows in {len(sessions.first_row):,} sessions.")

    names = log.source.column_names
    for position, name in enumerate(names):
        while name.casefold() == "session" or (name != names[position] and name in names):
            name = f"given_{name}"
        names[position] = name
    numbers = to_arrow(scatter(sessions.of_row + 1, rows.position))
    return log.source.rename_columns(names).append_column("session", numbers)


def _starts(rows: Rows, among: Mask, settings: Preparation) -> Mask:
    """Which of these rows start a session."""
    user, query, time = rows.user.codes[among], rows.query.codes[among], np.nan_to_num(rows.time[among], nan=np.inf)
    starts = changes(user, time, query)  # So far the requests: further clicks stay with their query.
    user, query, time = user[starts], query[starts], time[starts]
    with np.errstate(invalid="ignore"):
        gap = np.diff(time, prepend=np.nan)
    gap[changes(user) | np.isnan(gap)] = np.inf  # Nothing links a request without a time to another.
    if settings.method == "timeout":
        starts[starts] = gap > 60 * settings.timeout
        return starts
    names = pa.concat_arrays([rows.query.names, texts([""])])
    broken = np.empty(len(gap), bool)
    for start in range(0, len(gap), BLOCK):
        before = min(start, CONTEXT)
        block = slice(start - before, start + BLOCK + CONTEXT)
        queries = pc.utf8_slice_codeunits(take(names, query[block] % len(names)), 0, COMPARED)
        queries = normalise(queries) if settings.tokenizer == "whitespace" else queries
        broken[start : start + BLOCK] = _breaks(queries, gap[block], settings)[before : before + BLOCK]
    starts[starts] = broken
    return starts


def _breaks(queries: pa.Array, gap: np.ndarray, settings: Preparation) -> Mask:
    if settings.method == "reformulation":
        from queryzoo.logs import reformulation

        return reformulation.breaks(queries, gap, settings)
    return similarity.breaks(queries, gap)
