"""What a report's script draws, as plain data."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from queryzoo.applications.communities import LEADING, communities
from queryzoo.report import findings
from queryzoo.report.overview import plural
from queryzoo.report.privacy import Counts, Screen
from queryzoo.report.terms import SHOWN, arrange, listed_terms
from queryzoo.tables import write_table

Data = dict[str, Any]

LISTED = 8  # Queries, URLs and other values of a topic.
TRACE_POINTS = 400


def content(screen: Screen) -> Data:
    """Topics are in order of size, and the other parts refer to them by their place in that order."""
    fitted, shown = screen.fitted, screen.topics
    counts = {column: screen.counts(column) for column in fitted.corpus.arrays.columns}
    fields = {"id": shown.tolist(), "sessions": _rounded(screen.sizes[shown], 0)}
    fields["share"] = _rounded(screen.sizes[shown] / screen.sizes.sum(), 6)
    data: Data = {"shownTerms": SHOWN}

    gaps = findings.gaps(fitted)
    data["noClick"] = gaps.overall
    if 0 < gaps.overall < 1:
        fields |= {"noClick": _rounded(gaps.rate[shown], 4), "unanswered": _rounded(gaps.searches[shown], 0)}
        fields |= {"floor": _rounded(gaps.floor[shown], 4), "gap": gaps.clear[shown].tolist()}
    if trends := findings.trends(fitted):
        fields |= {name: _rounded(values[shown], 6) for name, values in trends._asdict().items()}
    if timeline := findings.timeline(fitted):
        edges, totals = _rounded(timeline.edges, 0), _rounded(timeline.volume.sum(axis=0), 0)
        data["timeline"] = {
            "period": timeline.period,
            "edges": edges,
            "totals": totals,
            "unfinished": timeline.unfinished,
        }
        fields["volume"] = _rounded(timeline.volume[shown], 0)
        if timeline.expected is not None:
            fields["expected"] = _rounded(timeline.expected[shown], 1)

    data["csv"] = _csv(fields, counts)
    terms = counts.pop("term")
    order, distance = arrange(terms)
    data["map"] = {"order": order.tolist(), "distance": _rounded(distance, 3)}
    data["terms"], fields["terms"] = _terms(terms)
    fields["withheld"] = _rounded(terms.withheld, 2)
    data["lists"] = list(counts)
    fields["lists"] = [[_listed(each, place) for each in counts.values()] for place in range(len(shown))]
    data["topics"] = [dict(zip(fields, values, strict=True)) for values in zip(*fields.values(), strict=True)]
    return data | _communities(screen) | {"trace": _trace(screen)}


def _terms(terms: Counts) -> tuple[Data, list]:
    """The listed terms with their totals, and each topic's as [position among those, count]."""
    listed = listed_terms(terms)
    used = np.unique(np.concatenate([np.zeros(0, int), *(value for value, _ in listed)]))
    vocabulary = {"names": [terms.names[value] for value in used], "totals": _rounded(terms.of_value[used], 3)}
    return vocabulary, [
        list(zip(np.searchsorted(used, value).tolist(), _rounded(count, 3), strict=True)) for value, count in listed
    ]


def _listed(counts: Counts, place: int) -> list[tuple[str, int]]:
    value, count = (each[:LISTED] for each in counts.within(place))
    return [(counts.names[one], round(times)) for one, times in zip(value, count, strict=True)]


def _communities(screen: Screen) -> Data:
    """Those with enough people, each with its leading topics among the shown ones."""
    if screen.named.sum() < max(2, screen.min_users) or not len(screen.topics):
        return {"communities": [], "smallCommunities": 0}
    found = communities(screen.fitted)
    people = found.people(screen.named)
    described = []
    for number in np.flatnonzero(people >= screen.min_users):
        mix = found.mixes[number, screen.topics]
        leading = np.argsort(-mix, kind="stable")[:LEADING]
        topics = list(zip(leading.tolist(), _rounded(mix[leading], 3), strict=True))
        described.append({"id": int(number), "people": int(people[number]), "topics": topics})
    return {"communities": described, "smallCommunities": len(people) - len(described)}


def _trace(screen: Screen) -> Data:
    trace = screen.fitted.trace()
    trace = trace[np.isfinite(trace["log_likelihood"])]
    kept = np.unique(np.linspace(0, len(trace) - 1, min(len(trace), TRACE_POINTS)).round().astype(int))
    return {name: _rounded(values.to_numpy()[kept], 4) for name, values in trace.items()}


def _csv(fields: Data, counts: dict[str, Counts]) -> str:
    headings = {"id": "topic", "share": "share", "sessions": "sessions", "noClick": "no_click_rate"}
    headings |= {"unanswered": "searches_without_click", "early": "early_share", "late": "late_share"}
    table = pd.DataFrame({heading: fields[name] for name, heading in headings.items() if name in fields})
    for column, each in counts.items():
        lists = [" | ".join(each.leading(place, SHOWN)) for place in range(len(table))]
        table[plural(column).lower().replace(" ", "_")] = pd.array(lists, "string")
    with TemporaryDirectory() as folder:
        write_table(table, path := Path(folder) / "topics.csv")
        return path.read_bytes().decode()


def _rounded(values: ArrayLike, digits: int) -> list:
    rounded = np.round(np.asarray(values, float), digits)
    return (rounded if digits else rounded.astype(np.int64)).tolist()
