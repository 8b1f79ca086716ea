"""What a hook may load. The front loads only itself and a few built-in modules."""

import json

import pytest

from bench.speed import fifty_rules
from tests.support.agent import MORPH, SED, Agent

BUILT_IN = {"__future__", "_json", "_thread", "gc", "marshal", "posix", "time"}
ENTRY = {"router", "router.bundle", *(f"router.transports{name}" for name in ("", ".process", ".answer"))}
EVERY_EVENT = """calls codec config config_cache context disk errors events handling hosts
    hosts.base hosts.claude_code memory paths request store system"""
PROPOSAL = "analysis prefilter programs proposals rule_filter"
PROPOSED_EDIT = f"{PROPOSAL} edits hosts.claude_code_tools hosts.transcript work"
OUTCOME = "failures outcomes"
SLOW = {"typing", "dataclasses", "json", "os", "pathlib", "inspect"}
VERY_SLOW = set("pydantic yaml psutil tomllib packaging regex orjson subprocess mcp".split())

EDIT = {"file_path": "app.py", "old_string": "3", "new_string": "5"}
SETTLED = {
    "command": ("PreToolUse", "Bash", {"command": "git status"}, PROPOSAL),
    "edit": ("PreToolUse", "Edit", EDIT, PROPOSED_EDIT),
    "result": ("PostToolUse", "Bash", {"command": "ls"}, OUTCOME),
    "mcp result": ("PostToolUse", "mcp__notes__find", {"query": "a"}, OUTCOME),
    "exit code": ("PostToolUseFailure", "Bash", {"command": "make"}, OUTCOME),
    "batch": ("PostToolBatch", "Bash", {"command": "ls"}, OUTCOME),
}


def imported_by(box, event, tool, tool_input, *servers):
    """Return what the installed hook loads for a call that is like one that it has seen before."""
    agent = Agent(box, *servers)
    box.install()
    (box.claude / "tool-router/env/modules.bundle").unlink()  # Python reports only what importlib loads.
    command = box.hook_command(event).replace("-I -S", "-X importtime -I -S")
    for _ in range(2):
        call = agent.call(tool, **tool_input) | {"error": "Exit code 2", "tool_response": "ok"}
        payload = json.dumps(agent.payload(event, **call, tool_calls=[call])).encode()
        report = box.run("/bin/sh", "-c", command, stdin=payload).stderr.decode()
    names = [line.rpartition("|")[2].strip() for line in report.splitlines()]
    return set(names[names.index("router") :])


@pytest.mark.parametrize("name", SETTLED)
def test_an_ordinary_event_loads_just_these_modules(box, name):
    *call, own = SETTLED[name]
    front = {"router.front", *(f"router.front.{module}" for module in f"{EVERY_EVENT} {own}".split())}
    assert imported_by(box, *call) - BUILT_IN == ENTRY | front


@pytest.mark.parametrize("name", SETTLED)
@pytest.mark.slow
def test_rules_of_every_shape_add_no_module_to_an_ordinary_command_or_outcome(box, name):
    box.configure(routes=fifty_rules())
    Agent(box, session="earlier").start()  # On a busy machine, a hook may run out of time to compile them.
    *call, own = SETTLED[name]
    if name == "edit":
        own += " checkouts checks failures tool_effects"
    modules = f"{EVERY_EVENT} {own}".split()
    front = {"router.front", *(f"router.front.{module}" for module in modules)}
    assert imported_by(box, *call) - BUILT_IN == ENTRY | front


@pytest.mark.parametrize("name", ["command", "edit"])
def test_a_path_rule_that_cannot_match_loads_neither_the_parser_nor_the_matcher(box, name):
    match = {"writes": ["dist/**", "*.md"], "reads": True, "files": "existing"}
    box.configure(routes=[{"operation": "files", "mode": "never", "match": match}])
    loaded = imported_by(box, *SETTLED[name][:3])
    assert loaded.isdisjoint({"router.front.classify", "router.front.shell", "router.engine"})


def test_an_edit_by_the_best_server_stays_in_the_front(box):
    loaded = imported_by(box, "PreToolUse", MORPH, {"path": "app.py", "code_edit": "5"}, "morph")
    assert {name for name in loaded - BUILT_IN - ENTRY if not name.startswith("router.front")} == set()


def test_a_parsed_command_with_no_class_stays_in_the_front(box):
    loaded = imported_by(box, "PreToolUse", "Bash", {"command": 'echo "$(git rev-parse HEAD)"'})
    ours = {name for name in loaded - ENTRY if name.startswith("router")}
    assert "router.front.shell.reader" in ours and all(name.startswith("router.front") for name in ours)
    assert loaded.isdisjoint(SLOW | VERY_SLOW)


@pytest.mark.parametrize(
    ("event", "command"),
    [
        ("PreToolUse", SED),
        ("PreToolUse", "grep -rn retries ."),
        ("PreToolUse", "gh api repos/a/b/issues -f title=x"),
        ("UserPromptSubmit", ""),
        ("SessionStart", ""),
    ],
)
@pytest.mark.slow
def test_an_answer_loads_no_large_library_that_it_does_not_need(box, event, command):
    box.program("rg")
    box.configure(packs=["rg"])
    loaded = imported_by(box, event, "Bash", {"command": command}, "morph", "github")
    assert "router.engine" in loaded and loaded & VERY_SLOW == set()


def test_a_redirect_does_not_build_the_configs_records(box):
    """They only give the code its types, and building them would add a tenth to the hook's time."""
    loaded = imported_by(box, "PreToolUse", "Bash", {"command": SED})
    assert "router.engine" in loaded and loaded.isdisjoint({"router.model.config", "shutil"})
