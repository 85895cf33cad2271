"""Section 5 of "Beyond Click Graph" on any log: perplexity, dates, communities and URL annotation.

    python benchmarks/paper.py LOG... -o FOLDER [--url-categories FILE] [--topics 50 --topics 100] [--folds 10]

The folder gets each result as CSV, and the figures, which need matplotlib (the `plots` extra). Communities and
annotation need the categories, and use the largest number of topics.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import pandas as pd
from paper_figures import draw

import queryzoo as qz
from queryzoo.applications.labels import url_labels
from queryzoo.cli.prepare_options import prepare_options
from queryzoo.cli.read_options import read_options
from queryzoo.eval.communities import class_profiles
from queryzoo.logs.read import expand
from queryzoo.output import check_output
from queryzoo.tables import write_table

MODELS = ("lda-t", "lda-tu", "tot-t", "tot-tu", "mwm-t", "mwm-tu", "tum", "ctm")
TABLES = ("scores", "communities", "annotation")
COMMUNITIES = (5, 10, 20, 40)
REPEATS = 3  # Of k-means, whose result varies with its seed as much as the models differ.
PAPERS_URLS = 500


def applications(
    corpus: qz.Corpus, categories: str, encoding: str | None, topics: int, engine: qz.Gibbs, seed: int
) -> Iterator[pd.DataFrame]:
    """Sections 5.3 and 5.4, with every model fitted on the whole log."""
    fitted = {name: qz.fit(qz.declare(name, topics), corpus, engine, seed=seed) for name in MODELS}
    users = class_profiles(corpus.arrays, *url_labels(corpus, categories, encoding)).any(axis=1).sum()
    counts = [count for count in COMMUNITIES if count < users] or None
    yield pd.concat(
        qz.evaluate_communities(fitted, url_categories=categories, count=counts, seed=each, encoding=encoding)
        for each in range(seed, seed + REPEATS)
    )
    with_urls = {name: each for name, each in fitted.items() if "url" in each.model.categories}
    yield pd.concat(
        qz.evaluate_annotations(with_urls, categories, most_clicked=most, seed=seed, encoding=encoding)
        for most in (PAPERS_URLS, None)
    ).drop_duplicates()


@click.command(help=__doc__)
@click.argument("logs", nargs=-1, required=True)
@click.option("-o", "--output", type=click.Path(file_okay=False, path_type=Path), required=True)
@click.option("--url-categories", metavar="FILE", help="A table of url and category, in the log's encoding.")
@click.option("--topics", type=int, multiple=True, default=[25, 50, 100], show_default=True, help="Repeatable.")
@click.option("--folds", type=int, default=10, show_default=True)
@click.option("--sweeps", type=int, help="[default: each model's own]")
@click.option("--seed", type=int, default=0, show_default=True)
@prepare_options
@read_options
def main(
    logs: tuple[str, ...],
    output: Path,
    url_categories: str | None,
    topics: tuple[int, ...],
    folds: int,
    sweeps: int | None,
    seed: int,
    preparing: dict[str, Any],
    reading: dict[str, str],
) -> None:
    paths = [output / f"{name}.csv" for name in TABLES]
    for path in paths:
        check_output(path, [*expand(logs), *filter(None, [url_categories])])
    corpus, engine = qz.prepare(qz.read_log(logs, **reading), **preparing), qz.Gibbs(sweeps)
    click.echo(corpus.summary(), err=True)
    if url_categories:
        url_labels(corpus, url_categories, reading.get("encoding"))  # A bad file fails now, not after the fits.
    tables = [qz.evaluate(corpus, MODELS, topics=topics, engines=engine, folds=folds, seed=seed)]
    write_table(tables[0], paths[0])
    click.echo(qz.scoreboard(tables[0]))
    if url_categories:
        judged = applications(corpus, url_categories, reading.get("encoding"), max(topics), engine, seed)
        for table, path in zip(judged, paths[1:], strict=True):
            write_table(table, path)
            means = table.groupby(list(table.columns[:2]), sort=False).mean().unstack(sort=False)
            click.echo(f"\n{means.round(3).to_string()}")
            tables.append(table)
    draw(output, *tables)


if __name__ == "__main__":
    try:
        main()
    except (qz.QueryzooError, OSError) as error:
        raise SystemExit(f"Error: {error}") from None
