"""A fitted model in a notebook. Notebooks get shared with their output, so this withholds what a report does."""

from queryzoo.report.privacy import MIN_USERS, Screen
from queryzoo.report.templates import overview, render
from queryzoo.topics.fitted import Fitted

ROWS = 20
TERMS = 8


def notebook_html(fitted: Fitted, min_users: int = MIN_USERS) -> str:
    """A table of the largest topics, with no script, in the notebook's own colours."""
    screen = Screen(fitted, min_users)
    terms, shares = screen.counts("term"), screen.sizes / screen.sizes.sum()
    rows = [(topic, shares[topic], terms.leading(place, TERMS)) for place, topic in enumerate(screen.topics[:ROWS])]
    return render(
        "notebook.html",
        rows=rows,
        more=len(screen.topics) - len(rows),
        blind=screen.blind,
        exported=fitted.corpus.exported,
        **overview(screen),
    )
