"""What heads a report or a notebook's table: the log's size, what is withheld, and how to see more."""

from typing import Any

import numpy as np

from queryzoo.report.privacy import MIN_USERS, Screen
from queryzoo.topics.tables import as_times
from queryzoo.zoo.named import name_of

SAFE = "Safe to share"


def overview(screen: Screen) -> dict[str, Any]:
    """A corpus's notes and settings stay out, as they can quote the log."""
    fitted, arrays = screen.fitted, screen.fitted.corpus.arrays
    sizes = {"searches": arrays.searches, "sessions": arrays.sessions, "people": int(screen.named.sum())}
    span, dated, label = None, fitted.corpus.dated, _label(screen)
    if dated and (times := arrays.measures.get("time")) and len(times.value):
        days = as_times(np.array([times.value.min(), times.value.max()]))
        span = " to ".join(dict.fromkeys(f"{day.day} {day:%b %Y}" for day in days))
    return {
        "simulated": fitted.corpus.simulated,
        "sizes": {name: size for name, size in (sizes | {"topics": fitted.model.topics}).items() if size},
        "span": span,
        "dated": dated,
        "label": label,
        "safe": label == SAFE,
        "withheld": statement(screen),
        "name": name_of(fitted.model),
        "story": str(fitted.model),
        "recalls": bool(fitted.model.recalls),
        "unused": np.flatnonzero(screen.sizes == 0).tolist(),
        "dropped": fitted.corpus.dropped,
    }


def statement(screen: Screen) -> str:
    """How much is withheld, and why."""
    if screen.min_users == 1:
        return "Nothing is withheld but user ids. A single person's searches can be read here."
    if not screen.people.any():
        return "Every topic is withheld: the log has no user ids, so all of its searches could be one person's."
    parts = []
    for column, common in screen.common.items():
        uses = np.bincount(screen.fitted.corpus.arrays.columns[column].value, minlength=len(common))
        if hidden := np.count_nonzero(uses[~common]):
            share = _percent(_hidden_share(screen, column))
            parts.append(f"{hidden:,} of {np.count_nonzero(uses):,} {plural(column)} ({share} of their use)")
    lines = [f"Withheld, as fewer than {screen.min_users} people used them: {', '.join(parts) or 'nothing'}."]
    if private := np.count_nonzero(screen.sizes) - len(screen.topics):
        share = _percent(1 - screen.sizes[screen.topics].sum() / screen.sizes.sum())
        lines.append(f"Topics withheld, as mostly a few people's: {private:,} ({share} of sessions).")
    if not screen.named.all():
        counted = "are each taken for a person" if screen.count_sessions else "count towards no threshold"
        lines.append(f"Sessions without a user id {counted}.")
    return " ".join(lines)


def remedies(screen: Screen) -> dict[str, str]:
    """If every topic or most words are withheld, the command's options that show more, and when to use each."""
    if screen.min_users == 1 or (len(screen.topics) and _hidden_share(screen, "term") <= 0.5):
        return {}
    options = {}
    if not screen.named.any():
        options["--user-column NAME"] = "if the log has user ids under an unusual name"
    if not screen.people.all():
        options["--count-sessions"] = "if a person rarely has several sessions; check that report before you share it"
    return options | {"--min-users 1": "for an internal report, which shows every topic and word"}


def plural(column: str) -> str:
    return {"term": "terms", "query": "queries", "url": "URLs"}.get(column, f"values of {column}")


def _label(screen: Screen) -> str:
    if screen.min_users == 1:
        return "Internal report: do not share"
    if screen.count_sessions and not screen.named.all():
        return "Sessions counted as people: check before sharing"
    return SAFE if screen.min_users >= MIN_USERS else "Low privacy threshold: check before sharing"


def _hidden_share(screen: Screen, column: str) -> float:
    return 1 - screen.common[column][screen.fitted.corpus.arrays.columns[column].value].mean()


def _percent(share: float) -> str:
    return "under 1%" if share < 0.01 else "over 99%" if 0.99 < share < 1 else f"{share:.0%}"
