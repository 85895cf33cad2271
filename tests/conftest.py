import os

import pytest

os.environ.setdefault("JAX_NUM_CPU_DEVICES", "2")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Commands share one compilation cache for the run, and leave the user's alone."""
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))
    os.environ.pop("JAX_COMPILATION_CACHE_DIR", None)
