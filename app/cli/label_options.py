"""The options of the commands that judge a model against given labels."""

import click

categories_option = click.option(
    "--url-categories", metavar="FILE", help="Print an evaluation instead, against a table of url and category."
)
encoding_option = click.option("--encoding", metavar="NAME", help="Of that file, if it is not Unicode: cp1252, ...")
seed_option = click.option(
    "--seed", type=int, default=0, show_default=True, help="The same seed gives the same result."
)
