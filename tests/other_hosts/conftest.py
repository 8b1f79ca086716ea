import os

import pytest

from tests.other_hosts.drivers import DRIVERS, MODULES
from tests.support.sandbox import Sandbox


@pytest.fixture(params=list(DRIVERS))
def name(request):
    return request.param


@pytest.fixture
def box(tmp_path):
    box = Sandbox(tmp_path)
    box.write("app.py", "retries = 3\n")
    yield box
    assert box.faults() == []


@pytest.fixture
def host(box, name, tmp_path_factory):
    """With the hooks installed in the project."""
    if not MODULES.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("run `scripts/setup --all` for these")
    host = DRIVERS[name](box, tmp_path_factory.getbasetemp() / "cache")
    host.install()
    return host
