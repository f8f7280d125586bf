import pytest
from extension.building import Loaded, build, compile_runtime
from support import write


@pytest.fixture(scope="session")
def runtime(tmp_path_factory):
    return compile_runtime(tmp_path_factory.mktemp("runtime"))


@pytest.fixture
def load(runtime, driver, tmp_path):
    """Builds and loads sources, against the stand-ins for the runtime and the driver."""
    return lambda *sources, **fields: Loaded(build(sources, ldflags=runtime, **fields), tmp_path)


@pytest.fixture
def compiler(tmp_path):
    """A host compiler that logs its runs. `runs()` gives the arguments of those since it was last asked."""
    log = write(tmp_path / "runs", "")
    script = write(tmp_path / "logging-c++", f'#!/bin/sh\necho "$@" >> "{log}"\nexec c++ "$@"\n')
    script.chmod(0o755)

    def runs():
        lines = log.read_text().splitlines()
        log.write_text("")
        return lines

    runs.path = str(script)
    return runs
