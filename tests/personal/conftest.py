import pytest
from click.testing import CliRunner
from personal.people import fitted

from queryzoo.cli.main import main


@pytest.fixture(scope="session", params=["tum", "ctm", "lda-t", "mwm-tu", "refind"])
def model(request):
    """One of each kind: URLs apart, given the query, absent and among the words; tokens; copying."""
    return fitted(request.param)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs the command line in a folder that holds `model`."""
    monkeypatch.chdir(tmp_path)
    fitted().save("model")
    return lambda *args: CliRunner().invoke(main, args, catch_exceptions=False)
