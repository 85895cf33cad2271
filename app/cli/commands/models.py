"""`queryzoo models`: the zoo."""

import click


@click.command()
@click.argument("model", metavar="[NAME_OR_FILE]", required=False)
def command(model: str | None) -> None:
    """List the named models, or tell one's generative story."""
    import queryzoo as qz
    from queryzoo.zoo.named import NAMED

    click.echo(qz.declare(model) if model else "\n".join(f"{name:8}{about}" for name, (_, about) in NAMED.items()))
