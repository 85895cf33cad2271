"""A fitted model in a notebook. Notebooks get shared with their output, so this withholds what a report does."""

from queryzoo.report.overview import overview
from queryzoo.report.privacy import Screen
from queryzoo.report.templates import render
from queryzoo.topics.fitted import Fitted

ROWS = 20
TERMS = 8


def notebook_html(fitted: Fitted) -> str:
    """A table of the largest topics, with no script, in the notebook's own colours."""
    screen = Screen(fitted)
    terms, shares = screen.counts("term"), screen.sizes / screen.sizes.sum()
    rows = [(topic, shares[topic], terms.leading(place, TERMS)) for place, topic in enumerate(screen.topics[:ROWS])]
    return render(
        "notebook.html",
        rows=rows,
        more=len(screen.topics) - len(rows),
        exported=fitted.corpus.exported,
        **overview(screen),
    )
