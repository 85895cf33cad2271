"""What `suggest`, `rank` and `serve` have in common on the command line."""

import json
import logging
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click

from queryzoo.output import printable

if TYPE_CHECKING:
    from queryzoo.personal.personalizer import Personalizer

notes = logging.getLogger(__name__)
Answers = Mapping[str, Sequence[Any]]  # Lists of named tuples, by heading.


def person_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--json", "as_json", is_flag=True, help="Print JSON."),
        click.option("--top", type=click.IntRange(1), default=10, show_default=True, help="Answers to show."),
        click.option("--after", metavar="QUERY", multiple=True, help="An earlier query of the session. Repeatable."),
        click.option("--user", metavar="ID", help="Who is searching. [default: anonymous]"),
    ):
        command = option(command)
    return command


def open_for(model: str, user: str | None) -> "Personalizer":
    from queryzoo.personal.personalizer import Personalizer

    note_stranger(personalizer := Personalizer(model), user)
    return personalizer


def note_stranger(personalizer: "Personalizer", user: str | None) -> None:
    if user is not None and not personalizer.knows(user):
        notes.info(f"The model does not know the user {user!r}, and answers as for anyone.")


def as_records(answers: Answers) -> dict[str, list[dict[str, Any]]]:
    return {heading: [each._asdict() for each in listed] for heading, listed in answers.items()}


def show(answers: Answers, as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(as_records(answers), indent=1, ensure_ascii=False))
        return
    if not any(answers.values()):
        notes.info("Nothing fits among this user's own searches and those that at least 5 people share.")
    for listed in answers.values():
        for name, probability, more in listed:
            text = f"Topic {name}: {' '.join(more)}" if isinstance(more, list) else name + "  (own)" * more
            click.echo(f"{probability:6.1%}  {printable(text)}")
