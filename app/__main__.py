"""`python -m queryzoo` is the `queryzoo` program."""

from queryzoo.cli.main import main

main(prog_name="queryzoo")
