"""The per-call path may import only these modules of the standard library and of other packages."""

import json

import pytest

from tests.support.agent import MORPH, SED, Agent

ALLOWED = {"__future__", "_json", "_ast", "_thread", "_warnings", "gc", "marshal", "posix", "time"}
CALLS = {
    "plain": ("PreToolUse", "Bash", {"command": "git status"}),
    "edit": ("PreToolUse", "Edit", {"file_path": "app.py", "old_string": "3", "new_string": "5"}),
    "sed": ("PreToolUse", "Bash", {"command": SED}),
    "python": ("PreToolUse", "Bash", {"command": "python3 -c 'import json'"}),
    "node": ("PreToolUse", "Bash", {"command": "node -e 'go()'; perl -pi -e s/a/b/ app.py"}),
    "cloud": ("PreToolUse", "Bash", {"command": "curl -X PUT https://a.n8n.cloud/api/v1/workflows/1 -d x"}),
    "gh": ("PreToolUse", "Bash", {"command": "gh api repos/a/b/issues -f title=x"}),
    "result": ("PostToolUse", "Bash", {"command": "ls"}),
    "mcp result": ("PostToolUse", MORPH, {"path": "app.py"}),
    "failure": ("PostToolUseFailure", "Bash", {"command": "make"}),
    "batch": ("PostToolBatch", "Bash", {"command": "ls"}),
}


def imported_by(box, name, has_bundle=True):
    """Through importlib, which most modules of the bundle go around."""
    agent, (event, tool, tool_input) = Agent(box, "morph", "desktop-commander", "n8n", "github"), CALLS[name]
    box.install()
    if not has_bundle:
        (box.claude / "tool-router/env/modules.bundle").unlink()
    payload = agent.payload(event, **agent.call(tool, **tool_input), error="Exit code 2")
    command = box.hook_command(event).replace("-I -S", "-X importtime -I -S")
    lines = box.run("/bin/sh", "-c", command, stdin=json.dumps(payload).encode()).stderr.decode().splitlines()
    names = [line.rpartition("|")[2].strip() for line in lines]
    assert box.log("error") == []
    return set(names[names.index("router") :])


@pytest.mark.parametrize("name", CALLS)
def test_only_cheap_modules_are_imported(box, name):
    assert {module for module in imported_by(box, name) if module.split(".")[0] != "router"} <= ALLOWED


@pytest.mark.parametrize("name", ["plain", "edit", "result", "failure", "batch", "sed"])
def test_the_parser_loads_only_when_it_is_needed(box, name):
    assert ("router.shell" in imported_by(box, name, has_bundle=False)) == (name == "sed")


def test_an_import_inside_a_function_goes_around_importlib_too(box):
    assert "router.engine.proposed" in imported_by(box, "edit", has_bundle=False)
    assert "router.engine.proposed" not in imported_by(box, "edit")
