"""`queryzoo topics`: what a model found."""

import json

import click


@click.command()
@click.argument("model")
@click.option("--top", type=click.IntRange(1), default=10, show_default=True, help="Terms to show for each topic.")
@click.option("--min-users", type=click.IntRange(1), default=1, show_default=True, help="Hide what fewer people used.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, in order of topic number.")
def command(model: str, top: int, min_users: int, as_json: bool) -> None:
    """Print a model's topics, the largest first."""
    import queryzoo as qz

    fitted = qz.load(model)
    if as_json:
        records = fitted.topics(top, min_users=min_users).to_json(orient="records", date_format="iso", date_unit="s")
        click.echo(json.dumps(json.loads(records), indent=1, ensure_ascii=False))
    else:
        click.echo(fitted.summary(top, min_users=min_users))
