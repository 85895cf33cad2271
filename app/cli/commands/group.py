"""queryzoo group: sort a saved list of search results into labelled groups."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import click

from queryzoo.output import check_output, printable, replacing
from queryzoo.search.options import encoding_option, field_options, language_option, method_option
from queryzoo.search.results import Fields
from queryzoo.zoo.errors import QueryzooError

TITLES_SHOWN = 3


@contextmanager
def _rereadable(path: Path) -> Iterator[Path]:
    """A pipe can be read only once, and telling the format takes a first look."""
    if str(path) != "-" and path.is_file():
        yield path
        return
    with tempfile.TemporaryDirectory() as folder, click.open_file(path, "rb") as pipe:
        with (copy := Path(folder, "input")).open("wb") as file:
            shutil.copyfileobj(pipe, file)
        yield copy


def _listing(answer: dict[str, Any]) -> str:
    other = [{"label": "Other", "keywords": [], "members": answer["other"]}] if answer["other"] else []
    lines = []
    for group in answer["groups"] + other:
        best = [answer["results"][index] for index in group["members"][:TITLES_SHOWN]]
        lines += [f"{group['label']} ({len(group['members'])})"]
        lines += [f"  {', '.join(group['keywords'])}"] if group["keywords"] else []
        lines += [f"  - {(result['title'] or result['snippet'] or result['url'])[:100]}" for result in best] + [""]
    return "\n".join(map(printable, lines)).rstrip() or "No results."


@click.command()
@click.argument("results", type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path))
@click.option("-q", "--query", help="The query behind the results. Read from the file if it is recorded there.")
@click.option("-o", "--output", type=click.Path(path_type=Path), help="Write a .json file or one .html page.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--groups", type=click.IntRange(min=1), help="Number of groups. Chosen from the results by default.")
@method_option
@language_option("en")
@field_options
@encoding_option
def command(
    results: Path,
    query: str | None,
    output: Path | None,
    as_json: bool,
    groups: int | None,
    method: Literal["graph", "paper"],
    language: str,
    fields: Fields,
    encoding: str | None,
) -> None:
    """Sort saved search results into labelled groups.

    RESULTS is JSON, JSON Lines, a table, Carrot2 XML, or a saved response of Elasticsearch, OpenSearch, Solr or
    SearXNG. With - it is standard input.
    """
    if output:
        check_output(output, [results])
        if output.suffix.lower() not in (".json", ".html", ".htm"):
            raise QueryzooError(f"Cannot tell the format of {output}. End its name in .json or .html.")

    from queryzoo.search.files import read_results

    with _rereadable(results) as path:
        found, recorded = read_results(path, fields, encoding)

    from queryzoo.grouping.group import group
    from queryzoo.search.answer import answer
    from queryzoo.search.page import saved_page

    query = recorded if query is None else query
    grouped = answer(query, found, group(found, query, language, method=method, groups=groups))
    text = json.dumps(grouped, ensure_ascii=False, indent=2)
    if output:
        with replacing(output) as scratch:
            scratch.write_text(text + "\n" if output.suffix.lower() == ".json" else saved_page(grouped).html, "utf-8")
        click.echo(f"Wrote {len(found):,} results in {len(grouped['groups'])} groups to {output}.", err=True)
    if as_json or not output:
        click.echo(text.encode() if as_json else _listing(grouped))  # JSON is UTF-8 in any locale.
