import pytest
from extension.building import Loaded, build, compile_runtime


@pytest.fixture(scope="session")
def runtime(tmp_path_factory):
    return compile_runtime(tmp_path_factory.mktemp("runtime"))


@pytest.fixture
def load(runtime, driver, tmp_path):
    """Builds and loads sources, against the stand-ins for the runtime and the driver."""
    return lambda *sources, **fields: Loaded(build(sources, ldflags=runtime, **fields), tmp_path)
