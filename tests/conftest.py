import io
import json
import os
import sys
from types import SimpleNamespace

import pytest

from router.cli.app import main
from router.hosts.claude_code import settings
from router.state import log
from tests.support import network
from tests.support.sandbox import Sandbox


def pytest_configure(config):
    network.isolate()


def watch_faults(monkeypatch):
    """Those of hooks in this process, also where a test moves or breaks the log."""
    faults, append = [], log.append

    def watching(store, records):
        faults.extend(record for record in records if record["event"] == "error")
        append(store, records)

    monkeypatch.setattr(log, "append", watching)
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
