import threading
from contextlib import ExitStack, contextmanager

import pytest
from click.testing import CliRunner

from queryzoo.cli.main import main
from queryzoo.search.http import listen, server
from queryzoo.search.index import EXAMPLES, built_in
from queryzoo.search.server import create_app


@contextmanager
def running(app):
    with listen("127.0.0.1", 0) as listener:
        url, service = f"http://127.0.0.1:{listener.getsockname()[1]}/", server(app)
        thread = threading.Thread(target=service.run, args=([listener],))
        thread.start()
        try:
            yield url
        finally:
            service.should_exit = True
            thread.join()


@pytest.fixture(autouse=True)
def no_credentials(monkeypatch):
    for name in ("USER", "PASSWORD", "API_KEY"):
        monkeypatch.delenv(f"QUERYZOO_ENGINE_{name}", raising=False)


@pytest.fixture
def host():
    """Serves an ASGI application on loopback until the test ends, and returns its address."""
    with ExitStack() as stack:
        yield lambda app: stack.enter_context(running(app))


@pytest.fixture(scope="session")
def collection():
    with built_in() as index:
        yield index


@pytest.fixture(scope="session")
def site(collection):
    with running(create_app(collection, examples=EXAMPLES)) as url:
        yield url


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs the command line in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *args, **options: CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False, **options)
