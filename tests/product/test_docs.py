"""The examples and the manual's code run, and its links lead somewhere."""

import re
import runpy
import shlex
from pathlib import Path

import click
import pytest

import queryzoo as qz
from queryzoo.cli.main import main

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = sorted((ROOT / "examples").glob("*.py"))


def blocks(page, language):
    return re.findall(rf"^```(?:{language})\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.fixture(autouse=True)
def beside_a_log(tmp_path, monkeypatch):
    qz.demo_log(200, 3000).drop(columns="need").to_csv(tmp_path / "searches.csv", index=False)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_an_example_runs_and_prints(example, capsys):
    runpy.run_path(str(example), run_name="__main__")
    assert capsys.readouterr().out.strip()


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda path: path.name)
def test_a_pages_python_runs(page):
    Path("page.py").write_text("\n".join(blocks(page, "python")), "utf-8")
    assert runpy.run_path("page.py", run_name="__main__")["qz"] is qz


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_a_pages_commands_options_and_links_exist(page):
    for line in "\n".join(blocks(page, "sh|bash|console")).replace("\\\n", " ").splitlines():
        if found := re.search(r"(?:^|[ /])queryzoo (\w+)([^|&#>]*)", line):
            command = main.get_command(click.Context(main), found[1])
            assert command, line
            options = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
            assert {word for word in shlex.split(found[2]) if word.startswith("--")} <= {*options, "--help"}, line
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target
