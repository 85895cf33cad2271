"""Grouped results as JSON, the one form that the API, the page and saved files share."""

import hashlib
import json
import re
from collections.abc import Sequence
from typing import Any

from queryzoo.grouping.groups import Groups
from queryzoo.search.results import Result


def link(result: Result) -> str | None:
    """Where a click on the result may lead: a web address or the index's own copy, never javascript: or the like."""
    if re.match(r"https?://[^\s/]", result["url"], re.I):
        return result["url"]
    return f"documents/{result['document']}" if "document" in result else None


def answer(query: str, results: Sequence[Result], groups: Groups) -> dict[str, Any]:
    """`Groups.to_dict()`, with the query, the results, and an id for each group."""

    def identify(members: Sequence[int]) -> str:
        # An id names these very results, so an old link cannot open another group after the index has changed.
        content = sorted((results[i]["url"], results[i]["title"], results[i]["snippet"]) for i in members)
        return hashlib.blake2s(json.dumps(content).encode(), digest_size=5).hexdigest()

    data = groups.to_dict()
    return {
        "query": query,
        **data,
        "groups": [{"id": identify(group["members"]), **group} for group in data["groups"]],
        "results": [{**result, "link": link(result)} for result in results],
    }
