"""The scout on real servers, under names that the catalogue doesn't know."""

import itertools
import json
import os
from types import SimpleNamespace

import anyio
import jsonschema
import pytest
from mcp import ClientSession, StdioServerParameters, stdio_client

from router.assist.inference import infer
from router.assist.scout import scan
from router.cli.context import find_workspace
from router.config.layers import read_config
from router.health.handshake import run_probes
from router.health.probe import Probe
from tests.support.agent import Agent
from tests.support.sandbox import Sandbox
from tests.support.servers import are_installed, server_entry

pytestmark = pytest.mark.slow

NAMES = {
    "files2": "filesystem",
    "vcs": "git",
    "browser": "playwright",
    "docs": "context7",
    "db": "postgres",
    "code": "serena",
}
_IS_CI = bool(os.environ.get("CI"))
_sessions = itertools.count()


@pytest.fixture(scope="module")
def probes(tmp_path_factory):
    if not are_installed():
        (pytest.fail if _IS_CI else pytest.skip)("the real servers are missing; run scripts/setup --all")
    box = Sandbox(tmp_path_factory.mktemp("scout"))
    found = [
        Probe(name, "user", server_entry(server, box.project), environment=box.env)
        for name, server in NAMES.items()
    ]
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            patch.delenv(name)
        run_probes(found, str(box.project), 120, lambda: None)
    assert [(probe.name, probe.reason) for probe in found if not probe.tools] == []
    return found


def renamed(probes):
    """So that no server is recognised."""
    return [
        Probe(p.name, p.scope, p.spec, p.state, tools=[t | {"name": f"my_{t['name']}"} for t in p.tools])
        for p in probes
    ]


def adopt(box, probes):
    report = scan(probes, find_workspace().folders, {})
    box.write(report["configFile"], report["proposedConfig"])
    box.servers({probe.name: probe.spec for probe in probes})
    tools = [f"mcp__{probe.name}__{tool['name']}" for probe in probes for tool in probe.tools]
    return SimpleNamespace(
        report=report,
        config=report["proposedConfig"],
        agent=lambda: Agent(box, extra=tools, session=f"s{next(_sessions)}"),
    )


def run_on_server(box, name, calls, *arguments):
    """`calls` are the hooks' answers, or (tool, input)."""
    entry, texts = server_entry(NAMES[name], box.project), []
    calls = [each if isinstance(each, tuple) else (each.named, each.arguments) for each in calls]

    async def run():
        parameters = StdioServerParameters(
            command=entry["command"], args=[*entry["args"], *arguments], env=box.env | entry.get("env", {})
        )
        with open(box.root / "stderr", "w") as errors:
            async with stdio_client(parameters, errors) as streams, ClientSession(*streams) as session:
                await session.initialize()
                for tool, given in calls:
                    own_name = tool.removeprefix(f"mcp__{name}__").removeprefix("my_")
                    result = await session.call_tool(own_name, given)
                    assert not result.is_error, result
                    texts.append(result.content[0].text)

    anyio.run(run)
    return texts


def filled(template, **values):
    text = json.dumps(template)
    for slot, value in values.items():
        text = text.replace(f'"${slot}"', json.dumps(value))
    return json.loads(text)


def test_every_server_is_recognised_and_gets_a_pack_or_a_route(box, probes):
    servers = adopt(box, probes).report["servers"]
    assert {server["name"]: server["recognisedAs"] for server in servers} == NAMES
    assert {server["name"]: server["proposed"] for server in servers} == {
        "files2": ["route filesystem-commands", "route local-object-modify"],
        "vcs": ["route git-commands"],
        "browser": ["pack playwright"],
        "docs": ["pack context7"],
        "db": ["route postgres-commands"],
        "code": ["pack serena"],
    }
    assert "none" not in {tool["source"] for server in servers for tool in server["tools"]}


@pytest.mark.parametrize("variant", [list, renamed])
def test_the_proposal_validates_and_leaves_nothing_to_propose(box, cli, probes, variant):
    assert adopt(box, variant(probes)).config["tools"]
    assert cli("validate-config", "--json").json()["findings"] == []
    assert cli("test-routes").code == 0
    assert scan(variant(probes), find_workspace().folders, {})["proposedConfig"] == {}


def test_every_template_makes_a_call_that_the_schema_accepts(probes):
    texts = dict.fromkeys(("path", "relativePath", "content", "old", "new", "command", "pattern", "url"), "x")
    tools = [tool for probe in probes for tool in probe.tools]
    templates = [(tool, form) for tool in tools for form in infer(tool).get("arguments", {}).values()]
    assert len(templates) >= 8
    for tool, template in templates:
        jsonschema.validate(filled(template, **texts, all=True, count=2), tool["inputSchema"])


def test_what_is_inferred_of_servers_that_are_not_recognised(box, probes):
    config = adopt(box, renamed(probes)).config
    assert len(config["tools"]) == sum(len(probe.tools) for probe in probes)
    assert {
        name: entry["capabilities"] for name, entry in config["tools"].items() if "capabilities" in entry
    } == {
        "mcp__files2__my_read_text_file": ["read-file"],
        "mcp__files2__my_write_file": ["create-file"],
        "mcp__files2__my_edit_file": ["edit-file"],
        "mcp__files2__my_search_files": ["find-files"],
        "mcp__code__my_create_text_file": ["create-file"],
        "mcp__code__my_replace_content": ["edit-file"],
        "mcp__code__my_read_file": ["read-file"],
        "mcp__code__my_find_file": ["find-files"],
        "mcp__code__my_search_for_pattern": ["search-text"],
        "mcp__code__my_execute_shell_command": ["run-command"],
    }
    assert [route["match"]["programs"] for route in config["routes"]] == [["cat"]]


def test_reads_and_edits_give_the_commands_result(box, probes):
    box.write("notes.txt", "one\ntwo\nthree\n")
    agent = adopt(box, probes).agent
    commands = (
        "cat notes.txt",
        "head -n 2 notes.txt",
        "ls",
        "sed -i 's/3/$\\&5/' app.py",
        "echo a > new.txt",
    )
    whole, part, names, *_ = run_on_server(box, "files2", [agent().bash(each) for each in commands])
    assert (whole, part, "notes.txt" in names) == ("one\ntwo\nthree\n", "one\ntwo", True)
    assert (box.read("app.py"), box.read("new.txt")) == ("retries = $&5\n", "a\n")
    assert agent().bash("grep -rn retries .").silent


def test_git_commands_give_their_result(box, probes):
    commit = "git -c user.name=a -c user.email=a@example.com commit -qm first"
    box.run("bash", "-c", f"git init -qb main && git add app.py && {commit}", check=True)
    box.write("app.py", "changed\n")
    agent = adopt(box, probes).agent
    commands = ("git status", "git diff", "git log -1")
    status, diff, log = run_on_server(box, "vcs", [agent().bash(each) for each in commands])
    assert "app.py" in status and "+changed" in diff and "first" in log
    for command in ("git add .", "git commit -m x", "git diff main", "git branch new", "git checkout main"):
        assert agent().bash(command).silent


def test_the_other_servers_are_named_under_their_own_names(box, probes):
    agent = adopt(box, probes).agent
    answers = [
        agent().bash("grep -rn 'def retry' ."),
        agent().bash("psql -h 127.0.0.1 -p 1 -d x -c 'select 1'"),
        agent().use("WebFetch", {"url": "http://localhost:3000", "prompt": "look"}),
    ]
    assert [answer.named for answer in answers] == [
        "mcp__code__find_symbol",
        "mcp__db__query",
        "mcp__browser__browser_navigate",
    ]


def test_inferred_calls_work_on_the_filesystem_server(box, probes):
    adopted = adopt(box, renamed(probes))
    template = adopted.config["tools"]["mcp__files2__my_edit_file"]["arguments"]["edit-file"]
    edit = "edit_file", filled(template, path=box.path("app.py"), old="3", new="5")
    assert run_on_server(box, "files2", [edit, adopted.agent().bash("cat app.py")])[1] == "retries = 5\n"


def test_inferred_calls_work_on_serena(box, probes):
    # With no source file, Serena fetches no language server. Its replace_content can't run without one.
    (box.project / "app.py").unlink()
    tools = adopt(box, renamed(probes)).config["tools"]
    values = {"relativePath": "sub/notes.txt", "content": "one\naxxb\n", "pattern": "ax+b"}
    calls = [
        (name, filled(*tools[f"mcp__code__my_{name}"]["arguments"].values(), **values))
        for name in ("create_text_file", "read_file", "search_for_pattern")
    ]
    _, text, found = run_on_server(box, "code", calls, "--project", str(box.project))
    assert box.read("sub/notes.txt") == "one\naxxb\n"
    assert text.rstrip("\n") == "one\naxxb" and "axxb" in found and "one" not in found
    catalogued = read_config(find_workspace().folders).tool("mcp__serena__replace_content")
    assert tools["mcp__code__my_replace_content"]["arguments"] == catalogued["arguments"]
