"""From log files to a fitted model, for the commands that begin with that."""

import logging
from collections.abc import Sequence
from typing import Any

import queryzoo as qz
from queryzoo.inference.processes import ALONE, Processes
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
    corpus = qz.prepare(qz.read_log(logs, share=processes, **reading), processes=processes, **preparing)
    notes.info("This process's share: " * (processes != ALONE) + corpus.summary())
    declared = qz.declare(model, topics, usual=usual_topics(processes.stacked(corpus.arrays.sessions).sum()))
    return declared, corpus.with_declared(declared.categories, declared.numbers)
