"""What grouping returns."""

from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True)
class Group:
    """A heading, the words and phrases that set the group apart, and its results' indices, most typical first."""

    label: str
    keywords: tuple[str, ...]
    members: tuple[int, ...]


@dataclass(frozen=True)
class Groups:
    """Groups of search results, largest first.

    Result i is in `groups[labels[i]]`, with a membership `scores[i]` in [0, 1].
    A result that fits nowhere has label -1 and score 0, and is listed in `other`.
    `converged` is false if ICA ran out of steps.
    """

    labels: tuple[int, ...]
    scores: tuple[float, ...]
    groups: tuple[Group, ...]
    other: tuple[int, ...]
    converged: bool

    def to_dict(self) -> dict[str, Any]:
        """The same fields as lists and dicts, ready for JSON."""
        return asdict(self, dict_factory=lambda fields: {k: list(v) if isinstance(v, tuple) else v for k, v in fields})

    def __str__(self) -> str:
        lines = [f"{len(group.members):>5}  {group.label}: {', '.join(group.keywords)}" for group in self.groups]
        if self.other:
            lines.append(f"{len(self.other):>5}  Other")
        return "\n".join(lines) or "No results."
