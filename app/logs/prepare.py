"""Preparing a log for fitting, for scoring, and for updating a model."""

import os
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from queryzoo.cells import texts
from queryzoo.inference.processes import ALONE, Processes
from queryzoo.logs.assemble import Draft, add_terms, assemble
from queryzoo.logs.columnar import Coded, to_arrow
from queryzoo.logs.corpus import Corpus
from queryzoo.logs.log import Log, ReadOptions
from queryzoo.logs.merge import merge
from queryzoo.logs.prune import prune
from queryzoo.logs.rows import Rows, sort_rows
from queryzoo.logs.settings import Preparation, Synonyms, session_settings
from queryzoo.logs.shares import Share
from queryzoo.logs.terms import guess_language, resolve_stopwords
from queryzoo.logs.together import check_alike, check_joinable, numbered_apart, told, with_common_ids
from queryzoo.logs.urls import code_clicks
from queryzoo.words import language_code
from queryzoo.zoo.corpus import Column, Ids
from queryzoo.zoo.errors import QueryzooError

LARGE = 50_000  # Terms from which a log can spare those that occur once.
_FILE_ENDINGS = {".csv", ".tsv", ".txt", ".log", ".parquet", ".json", ".jsonl", ".ndjson", ".xlsx", ".gz"}


def prepare(
    log: Any,
    *,
    method: str | None = None,
    timeout: float | None = None,
    synonyms: Synonyms | None = None,
    tokenizer: str | None = None,
    language: str | None = None,
    stopwords: str | Path | Iterable[str] | None = "auto",
    min_count: int | None = None,
    clicks: str | None = None,
    keep_robots: bool = False,
    processes: Processes = ALONE,
) -> Corpus:
    """Cut a log into sessions and its queries into terms.

    Args:
        log: A `Log`, anything that `read_log` takes, or a list of documents (strings or lists of tokens).
        method: "similarity", "timeout", "reformulation" or "column". The default, "auto", follows the
            `session_column` that the log was read with, and is "similarity" otherwise.
        timeout: Minutes of silence that end a session under "timeout" and "reformulation". The default is 30.
        synonyms: For "reformulation", groups of related words, or a file with one group on each line.
        tokenizer: "unicode", or "whitespace" to split at spaces and change nothing (the default for lists of tokens).
        language: A code or name. By default it is detected.
        stopwords: "auto" for the language's, "none", a collection of words, or a file of them.
        min_count: Rarer terms and URLs are left out. The default is 2, or 1 for a small log.
        clicks: "host" or "url". The default is "host", unless nearly all clicks go to one host.
        keep_robots: Keep the users who search as no person does.
        processes: For a fit that spans machines, `Processes.present()`. Each prepares its own `share` of the log.
    """
    tokenized = _is_documents(log) and not any(isinstance(document, str) for document in log)
    log = _as_log(log, ReadOptions())
    settings = replace(
        session_settings(method, timeout, synonyms),
        reading=log.options,
        tokenizer=tokenizer or ("whitespace" if tokenized else "unicode"),
        language=language_code(language or "en"),
        min_count=1 if min_count is None else min_count,
        clicks=clicks or "host",
        keep_robots=keep_robots,
    )
    if processes != ALONE:
        _check_share(log, Share(*processes))
    chosen = {"language": language, "min_count": min_count, "clicks": clicks, "stopwords": stopwords == "auto"}
    check_alike(processes, **vars(settings) | chosen)
    rows, targets, clicks = _code(log, settings, clicks)
    _, agreed = max(told(processes, [int((targets.codes >= 0).sum()), clicks]))  # Of the share with the most clicks.
    if agreed != clicks:
        targets, clicks = code_clicks(log, agreed)
    needs_language = settings.tokenizer == "unicode" or settings.method == "reformulation" or stopwords == "auto"
    if needs_language and not language:
        settings = replace(settings, language=told(processes, guess_language(rows.query.names))[0])
    settings = replace(settings, stopwords=resolve_stopwords(stopwords, settings.language), clicks=clicks)
    check_alike(processes, stopwords=settings.stopwords)
    draft = assemble(log, rows, targets, settings)
    del rows, targets
    draft = add_terms(draft._replace(corpus=numbered_apart(replace(draft.corpus, processes=processes))))
    draft = draft._replace(corpus=with_common_ids(draft.corpus, ["term", "url"]))
    if min_count is None and _can_spare_rare(draft.corpus.arrays.columns["term"], processes):
        draft = draft._replace(corpus=replace(draft.corpus, preparation=replace(settings, min_count=2)))
    # Whoever asks for a minimum of 1 is promised every term, a robot's too.
    corpus = prune(draft, {"term": draft.corpus.vocabularies["term"]} if min_count == 1 else {})
    if processes.largest(corpus.arrays.sessions) > corpus.arrays.sessions == 0:
        raise QueryzooError(f"Process {processes.number} got no user with any terms. Use fewer processes for this log.")
    if corpus.arrays.sessions == 0:
        reasons = "; ".join(f"{reason}: {count:,}" for reason, count in corpus.dropped.items())
        advice = f"Rows dropped, {reasons}. Check the query column, or try --stopwords none --min-count 1."
        raise QueryzooError(f"The log has no terms to learn from. {advice if len(log) else 'It has no rows.'}")
    check_joinable(corpus)
    return corpus


def prepare_like(
    log: Any, *, preparation: Preparation, users: pa.Array, vocabularies: Mapping[str, pa.Array]
) -> Corpus:
    """Prepare a log for scoring, with a model's settings and ids. No session is dropped.

    Sessions of other users have the user -1, and values outside the vocabularies are counted in `unknown`.
    """
    corpus = _draft(log, preparation, keep_stray_dates=True).corpus
    return corpus.in_ids(users, vocabularies)


def extend(corpus: Corpus, log: Any) -> tuple[Corpus, Ids]:
    """Add a later log to a corpus. Returns the new corpus, and the position in it of each of the old sessions.

    Users and values keep their ids, and new ones follow. Searches that the corpus already has are not added again.
    """
    later = prune(_draft(log, corpus.preparation), corpus.vocabularies)
    later = later.with_columns(corpus.vocabularies.keys() - {"url"}, corpus.arrays.measures.keys() - {"time"})
    return merge(corpus, later)


def _check_share(log: Log, share: Share) -> None:
    if not share.owns(log.rows, {role: role for role in log.rows.column_names}).all():
        raise QueryzooError("This log has other processes' users too. Read it with read_log(..., share=processes).")


def _can_spare_rare(terms: Column, processes: Processes) -> bool:
    return processes.stacked(len(terms.value)).sum() >= max(LARGE, 2 * terms.size)


def _draft(log: Any, settings: Preparation, *, keep_stray_dates: bool = False) -> Draft:
    log = _as_log(log, settings.reading)
    return add_terms(assemble(log, *_code(log, settings, settings.clicks)[:2], settings, keep_stray_dates))


def _code(log: Log, settings: Preparation, clicks: str | None) -> tuple[Rows, Coded, str]:
    with ThreadPoolExecutor(1) as beside:  # Arrow and NumPy release the interpreter's lock.
        targets = beside.submit(code_clicks, log, clicks)
        return sort_rows(log, settings), *targets.result()


def _as_log(source: Any, options: ReadOptions) -> Log:
    if isinstance(source, Log):
        return source
    if _is_documents(source):
        text = (d if isinstance(d, str) else " ".join("_".join(str(token).split()) for token in d) for d in source)
        rows = pa.table({"query": texts(text), "session": to_arrow(np.arange(len(source))).cast(pa.string())})
        return Log(rows, rows)
    from queryzoo.logs.read import read_like

    return read_like(source, options)


def _is_documents(source: Any) -> bool:
    """Whether this is a list of texts or of token lists, and not one of file names or records."""
    if not isinstance(source, list | tuple) or not all(isinstance(item, str | list | tuple) for item in source):
        return False
    return not source or not all(map(names_file, source))


def names_file(item: Any) -> bool:
    return isinstance(item, str) and (os.path.splitext(item)[1].lower() in _FILE_ENDINGS or os.path.isfile(item))
