import io
import json
import os
import sys
from functools import cache
from types import SimpleNamespace

import pytest

from router.cli.app import main
from router.hosts.claude_code import settings
from router.install import launcher
from router.transports import answer
from tests.support import network
from tests.support.sandbox import ROOT, Sandbox

REAL_HOSTS = (ROOT / "tests/e2e", ROOT / "tests/other_hosts")
MAIN_JOB = ROOT / "tests/e2e/test_main_job.py"


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the tests that are marked slow")


def pytest_configure(config):
    network.isolate()


@pytest.hookimpl(tryfirst=True)  # The marks must be there before pytest applies `-m`.
def pytest_collection_modifyitems(config, items):
    """Leave out the slow tests, unless the command line has `--all`, `-m` or a path."""
    for item in items:
        if item.path.parent in REAL_HOSTS and item.path != MAIN_JOB:
            item.add_marker("slow")
    names_paths = config.args_source == pytest.Config.ArgsSource.ARGS
    if names_paths or config.getoption("all") or config.getoption("markexpr"):
        return
    config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("slow")])
    items[:] = [item for item in items if not item.get_closest_marker("slow")]


@pytest.fixture(scope="session", autouse=True)
def one_bundle():
    """Let the installs in this process share one bundle, since compiling it is most of an install's time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(launcher, "build_bundle", cache(launcher.build_bundle))
        yield


def watch_faults(monkeypatch):
    """Return a list that collects the faults of hooks in this process, even if a test breaks the log."""
    faults, append = [], answer.append_to_log

    def watching(store, records):
        faults.extend(record for record in records if record["event"] == "error")
        append(store, records)

    monkeypatch.setattr(answer, "append_to_log", watching)
    return faults


@pytest.fixture
def box(tmp_path, monkeypatch, request):
    """A sandbox whose environment is also this process's. A fault that a hook logs fails the test."""
    box = Sandbox(tmp_path)
    box.write("app.py", "retries = 3\n")
    box.program("node")
    monkeypatch.setattr(settings, "MANAGED_FOLDERS", [str(box.root / "managed")])
    monkeypatch.chdir(box.project)
    faults = watch_faults(monkeypatch)
    before = dict(os.environ)
    os.environ.clear()
    os.environ.update(box.env)
    yield box
    # Undone any later, a test's own change of a variable would bring the sandbox's value back for good.
    monkeypatch.undo()
    os.environ.clear()
    os.environ.update(before)
    assert request.node.get_closest_marker("faults") or faults + box.faults() == []


@pytest.fixture
def cli(box, capsys, monkeypatch):
    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        code = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert "unexpected" not in err, err
        return SimpleNamespace(code=code, out=out, err=err, json=lambda: json.loads(out))

    return run


@pytest.fixture
def explain(cli):
    def run(command, healthy="", *flags):
        return cli("explain-call", command, "--healthy", healthy, "--json", *flags).json()

    return run
