"""queryzoo serve: search, see the results in groups, and refine the query."""

import ipaddress
import signal
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from queryzoo.personal.options import note_stranger
from queryzoo.search.options import field_options, language_option, method_option
from queryzoo.search.results import MOST_HITS, USUAL_FIELDS, Fields, Source
from queryzoo.zoo.errors import QueryzooError

if TYPE_CHECKING:
    from queryzoo.search.personal import Personal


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
@click.option("--model", metavar="MODEL", help="A fitted model, for suggestions and a personal order of the groups.")
@click.option("--user", metavar="ID", help="The one person who searches, on this machine.")
@click.option("--user-header", metavar="NAME", help="The header in which your proxy names the signed-in user.")
@click.option("--proxy", metavar="ADDRESS", multiple=True, help="That proxy's address or network. [default: loopback]")
@click.option("--log", metavar="FILE.jsonl", help="Append searches and clicks to a log that `fit` reads.")
@click.option("--allow-erase", is_flag=True, help="Let searchers erase themselves from the model and the log.")
@click.option("--allow-export", is_flag=True, help="Let searchers download the model without per-user data.")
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
    **personal: Any,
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
        address, port = listener.getsockname()[:2]
        local = ipaddress.ip_address(address).is_loopback
        knowing = _personal(local and not allow_host, **personal)
        warm_up(limit)
        hosts = (host, *allow_host)
        app = create_app(
            source, language=language, method=method, limit=limit, hosts=hosts, examples=examples, personal=knowing
        )
        if not local:
            click.echo("There is no login: anyone who can reach this machine can search.", err=True)
        url = f"http://[{address}]:{port}/" if ":" in address else f"http://{address}:{port}/"
        click.echo(f"Searching {source.name} at {url} (Ctrl-C stops)", err=True)
        server(app).run([listener])


def _personal(
    private: bool,
    model: str | None,
    user: str | None,
    user_header: str | None,
    proxy: tuple[str, ...],
    log: str | None,
    allow_erase: bool,
    allow_export: bool,
) -> "Personal":
    from queryzoo.search.personal import Personal, ServedModel
    from queryzoo.search.searchers import LOOPBACK, Identity, SearchLog

    faults = {
        "With --user, everyone who reaches the server would see that history. Use --user-header.": user and not private,
        "--user and --user-header need --model or --log.": (user or user_header) and not (model or log),
        "--proxy needs --user-header.": proxy and not user_header,
        "--allow-erase needs --user or --user-header.": allow_erase and not (user or user_header),
        "--allow-export needs --model.": allow_export and not model,
    }
    if fault := next(filter(faults.get, faults), None):
        raise click.UsageError(fault)
    identity = Identity(user and user.strip(), user_header, proxy or LOOPBACK)
    served = None if model is None else ServedModel(model, anonymous=not (user or user_header))
    if served:
        note_stranger(served.personalizer, user)
    return Personal(served, identity, None if log is None else SearchLog(log), allow_erase, allow_export)
