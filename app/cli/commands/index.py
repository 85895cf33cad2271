"""queryzoo index: build the search index that `queryzoo serve` reads."""

import shlex
from itertools import chain
from pathlib import Path

import click

from queryzoo.search.options import encoding_option, field_options, language_option
from queryzoo.search.results import Fields


@click.command()
@click.argument("sources", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), default="search.db", show_default=True, help="The index file."
)
@language_option("en")
@field_options
@encoding_option
def command(sources: tuple[Path, ...], output: Path, language: str, fields: Fields, encoding: str | None) -> None:
    """Index documents for `queryzoo serve`.

    Each of SOURCES is a folder of text, Markdown and HTML files, one such file, or a table with a document per row.
    """
    from queryzoo.search.documents import read_documents
    from queryzoo.search.index import build_index

    documents = chain.from_iterable(read_documents(source, fields, encoding) for source in dict.fromkeys(sources))
    count = build_index(documents, output, language)
    click.echo(f"Indexed {count:,} documents. Search them with: queryzoo serve {shlex.quote(str(output))}", err=True)
