"""The parts of a declaration that copy from earlier searches, where an emission draws from the topic.

Each part adds sources to a learned mixture whose last resort is the topic.
"""

from dataclasses import dataclass
from typing import ClassVar

from queryzoo.zoo.checks import check_choice, check_count

RECENT = 32  # How many of a user's latest sessions count as recent habit.
SCALES = (4, 32, 256)  # A need is drawn from this many of the latest sessions, or from the whole window.


@dataclass(frozen=True)
class Return:
    """A session may return to a need: one of its user's latest `window` sessions, whose terms it then copies."""

    column: ClassVar[str] = "term"
    window: int = 2048

    def __post_init__(self) -> None:
        check_count("The window of a Return", self.window, most=2**16)

    def __str__(self) -> str:
        return (
            f"the session may return to one of the user's last {self.window:,}, by recency and length; "
            "a term may then be that need's next term, or any of its terms"
        )


@dataclass(frozen=True)
class Repeat:
    """A term may repeat an earlier one of its session, or what followed the previous term there."""

    column: ClassVar[str] = "term"

    def __str__(self) -> str:
        return "a term may repeat one of this session, or what followed the previous term in it"


@dataclass(frozen=True)
class Habit:
    """A term or a click may be one of the user's own, recent or not, alone or in the same context."""

    column: str = "term"

    def __post_init__(self) -> None:
        check_choice("The column of a Habit", self.column, ("term", "url"))

    def __str__(self) -> str:
        context = "after the previous term" if self.column == "term" else "for this query"
        return f"a {self.column} may be one of the user's own: any, a recent one, or one {context}"


@dataclass(frozen=True)
class Phrase:
    """A term may be what anybody typed after the previous term."""

    column: ClassVar[str] = "term"

    def __str__(self) -> str:
        return "a term may be one that anybody typed after the previous term"


@dataclass(frozen=True)
class Backoff:
    """A click backs off from what people clicked for its query in its topic, to its query, and to its topic."""

    column: ClassVar[str] = "url"

    def __str__(self) -> str:
        return "a url may be one that anybody clicked for this query, in this topic or in any"


Recall = Return | Repeat | Habit | Phrase | Backoff
