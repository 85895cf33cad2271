"""queryzoo serve: search, see the results in groups, and refine the query."""

import ipaddress
import signal
from contextlib import ExitStack, suppress
from pathlib import Path

import click

from queryzoo.search.options import field_options, language_option, method_option
from queryzoo.search.results import MOST_HITS, USUAL_FIELDS, Fields, Source
from queryzoo.zoo.errors import QueryzooError


@click.command()
@click.argument("index", required=False, type=click.Path(exists=True, path_type=Path))
@click.option("--opensearch", metavar="URL", help="An OpenSearch index, such as http://localhost:9200/articles.")
@click.option("--elasticsearch", metavar="URL", help="An Elasticsearch index, likewise.")
@click.option("--searxng", metavar="URL", help="A SearXNG instance, such as http://localhost:8888.")
@field_options
@click.option(
    "--timeout", type=click.FloatRange(0, 600, True), default=10, show_default=True, help="Seconds an engine may take."
)
@click.option("--limit", type=click.IntRange(1, MOST_HITS), default=100, show_default=True, help="Results per search.")
@method_option
@language_option(None, "By default the index's own, or en.")
@click.option("--host", default="127.0.0.1", show_default=True, help="Address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks a free port.")
@click.option("--allow-host", metavar="NAME", multiple=True, help="A host name to answer to, besides localhost.")
def command(
    index: Path | None,
    opensearch: str | None,
    elasticsearch: str | None,
    searxng: str | None,
    fields: Fields,
    timeout: float,
    limit: int,
    method: str,
    language: str | None,
    host: str,
    port: int,
    allow_host: tuple[str, ...],
) -> None:
    """Serve a search page that groups its results, and a JSON API.

    INDEX is a file made by `queryzoo index`. With no index and no engine, a small built-in collection is served.

    An engine's credentials come from QUERYZOO_ENGINE_USER and QUERYZOO_ENGINE_PASSWORD, or QUERYZOO_ENGINE_API_KEY.
    """
    if sum(choice is not None for choice in (index, opensearch, elasticsearch, searxng)) > 1:
        raise click.UsageError("Choose one of INDEX, --opensearch, --elasticsearch and --searxng.")
    if fields != USUAL_FIELDS and not (opensearch or elasticsearch):
        raise click.UsageError("The field options need --opensearch or --elasticsearch.")

    import asyncio

    from queryzoo.search.engines import OpenSearch, SearXNG
    from queryzoo.search.http import listen, server
    from queryzoo.search.index import EXAMPLES, Index, built_in

    with ExitStack() as stack, suppress(KeyboardInterrupt):
        # Being told to stop unwinds like Ctrl-C, which removes the built-in collection's index.
        stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler))
        source: Source
        examples: tuple[str, ...] = ()
        if opensearch is not None:
            source = OpenSearch(opensearch, fields, timeout)
        elif elasticsearch is not None:
            source = OpenSearch(elasticsearch, fields, timeout, "Elasticsearch")
        elif searxng is not None:
            source = SearXNG(searxng, timeout)
        elif index is not None:
            source = Index(index)
        else:
            source, examples = stack.enter_context(built_in()), EXAMPLES
        language = language or (source.language if isinstance(source, Index) else "en")
        if isinstance(source, OpenSearch):
            try:
                asyncio.run(source.check())
            except QueryzooError as error:  # Not fatal: the engine may start, or the index fill, later.
                click.echo(f"Warning: {error}", err=True)
        listener = stack.enter_context(listen(host, port))

        from queryzoo.grouping.group import group, warm_up
        from queryzoo.search.server import create_app

        group([], "", language)  # An unknown language is refused now, not at every search.
        click.echo("Starting…", err=True)
        warm_up(limit)
        hosts = (host, *allow_host)
        app = create_app(source, language=language, method=method, limit=limit, hosts=hosts, examples=examples)
        address, port = listener.getsockname()[:2]
        if not ipaddress.ip_address(address).is_loopback:
            click.echo("There is no login: anyone who can reach this machine can search.", err=True)
        url = f"http://[{address}]:{port}/" if ":" in address else f"http://{address}:{port}/"
        click.echo(f"Searching {source.name} at {url} (Ctrl-C stops)", err=True)
        server(app).run([listener])
