"""From log files to a fitted model, for the commands that begin with that."""

import hashlib
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import queryzoo as qz
from queryzoo.inference.processes import ALONE, Processes
from queryzoo.logs.read import expand
from queryzoo.logs.together import check_alike
from queryzoo.topics.model_files import usual_topics

notes = logging.getLogger(__name__)


def prepared_for(
    model: str,
    topics: int | None,
    logs: Sequence[str],
    reading: dict[str, str],
    preparing: dict[str, Any],
    processes: Processes = ALONE,
) -> tuple[qz.Model, qz.Corpus]:
    """The declaration and its corpus. The raw log's memory is free once this returns."""
    declared = qz.declare(model, topics)  # A faulty one is refused before the log is read.
    if processes != ALONE:
        check_alike(processes, log_files=sorted(map(_digest, expand(logs))), model=declared)
    corpus = qz.prepare(qz.read_log(logs, share=processes, **reading), processes=processes, **preparing)
    notes.info("This process's share: " * (processes != ALONE) + corpus.summary())
    declared = qz.declare(model, topics, usual=usual_topics(processes.stacked(corpus.arrays.sessions).sum()))
    return declared, corpus.with_declared(declared.categories, declared.numbers)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
