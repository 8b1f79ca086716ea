"""What the scout recognises, infers and proposes, on saved tool lists and on made-up ones."""

import json

import pytest

from router.assist.inference import infer, recognise, signatures
from router.assist.scout import scan
from router.cli.context import find_workspace
from router.config.layers import read_config
from router.health.probe import Probe
from tests.support.sandbox import stand_in, tool_list

TEXT, SWITCH = {"type": "string"}, {"type": "boolean"}
EDITS = "local-object-modify"


def tool(name, description="", optional=(), **inputs):
    required = [key for key in inputs if key not in optional]
    return {
        "name": name,
        "description": description,
        "inputSchema": {"properties": inputs, "required": required},
    }


def described(text):
    return TEXT | {"description": text}


def probe(name, tools, **spec):
    tools = tool_list(tools) if isinstance(tools, str) else tools
    return Probe(name, "user", spec or {"command": "server"}, "healthy", tools=tools)


def scanned(*probes):
    return scan(list(probes), find_workspace().folders, {})


def proposed(*probes):
    return scanned(*probes)["proposedConfig"]


@pytest.mark.parametrize(
    ("saved", "key"),
    [
        ("desktop-commander", "desktop-commander"),
        ("elevenlabs", "elevenlabs"),
        ("github", "github"),
        ("morph", "morph"),
        ("n8n-mcp", "n8n"),
        ("scrapling-fetch-mcp", "scrapling"),
        ("serena", "serena"),
        ("serena-tools", "serena"),
    ],
)
@pytest.mark.slow
def test_a_catalogued_server_gets_an_alias_beside_the_shipped_ones(box, cli, saved, key):
    before = read_config(find_workspace().folders).servers[key]["aliases"]
    config = proposed(probe("other", saved))
    assert config["servers"][key]["aliases"] == [*before, "other"]
    box.configure_user(**config)
    assert cli("validate-config", "--json").json()["findings"] == []


def test_every_signature_is_of_a_catalogued_server(box):
    assert {each["server"] for each in signatures()} <= set(read_config(find_workspace().folders).servers)


def test_a_look_alike_is_not_recognised():
    files, query = tool_list("filesystem"), tool_list("postgres")
    assert (recognise(files, ""), recognise(query, "npx server-postgres")) == ("filesystem", "postgres")
    assert not recognise(query, "npx server-mysql")
    assert not recognise([*query, tool("execute", sql=TEXT)], "postgres")
    assert not recognise(files[:5], "")
    assert not recognise([tool(each["name"], key=TEXT) for each in files], "")
    assert not recognise(files + tool_list("git"), "")


def test_a_fork_whose_catalogued_tool_differs_gets_no_alias_and_no_edit_route(box):
    other = tool("edit_file", path=TEXT, diff=TEXT)
    fork = [other if each["name"] == "edit_file" else each for each in tool_list("filesystem")]
    assert "servers" not in proposed(probe("files2", fork))
    assert [route["operation"] for route in proposed(probe("filesystem", fork))["routes"]] == [
        "filesystem-commands"
    ]


def test_a_second_server_of_one_kind_gets_no_alias(box):
    report = scanned(probe("vcs", "git"), probe("git", "git"))
    assert "servers" not in report["proposedConfig"] and "second git server" in report["notes"][0]


def test_an_alias_that_the_project_would_overrule_is_not_proposed(box):
    path = box.configure(servers={"git": {"aliases": ["scm"]}})
    report = scanned(probe("vcs", "git"))
    assert "servers" not in report["proposedConfig"] and path in report["notes"][0]


@pytest.mark.parametrize("saved", ["github", "n8n-mcp", "elevenlabs", "git", "context7", "postgres"])
def test_no_capability_is_made_up(saved):
    assert [each["name"] for each in tool_list(saved) if "capabilities" in infer(each)] == []


SWAP = {"path": TEXT, "old": TEXT, "new": TEXT}
SWAPPED = {"path": "$path", "old": "$old", "new": "$new"}
SEARCH = {"path": TEXT, "pattern": TEXT}


@pytest.mark.parametrize(
    ("entry", "task", "template"),
    [
        (tool("search_files", "Find files by name.", **SEARCH), "find-files", None),
        (tool("search_files", "Search.", **SEARCH), None, None),
        (tool("search_files", "Search the contents of files.", **SEARCH), "search-text", None),
        (
            tool("grep", **SEARCH, isRegex=SWITCH, ignoreCase=SWITCH),
            "search-text",
            {"path": "$path", "pattern": "$pattern", "isRegex": True, "ignoreCase": False},
        ),
        (tool("read_file", path=described("Relative to the root")), "read-file", {"path": "$relativePath"}),
        (tool("read_file", path=described("Absolute or relative")), "read-file", {"path": "$path"}),
        (tool("read_file", path=TEXT, encoding=TEXT), "read-file", None),
        (tool("read_file", path=TEXT, bucket=TEXT), None, None),
        (tool("read_file", "Read a file over SSH.", path=TEXT), None, None),
        (tool("read_note", path=TEXT), None, None),
        (tool("write_pdf", path=TEXT, content=TEXT), None, None),
        (tool("write_file", "Append to a file.", path=TEXT, content=TEXT), None, None),
        (tool("edit_file", **SWAP), "edit-file", SWAPPED),
        (tool("edit_file", "Replace a regex.", **SWAP), "edit-file", None),
        (tool("edit_file", **SWAP, use_regex=SWITCH), "edit-file", SWAPPED | {"use_regex": False}),
        (
            tool(
                "edit_file", path=TEXT, edits={"items": tool("", old=TEXT, new=TEXT, line={})["inputSchema"]}
            ),
            "edit-file",
            None,
        ),
        (tool("run_command", "Run a Redis command.", command=TEXT), None, None),
        (tool("run_shell", command=TEXT, sandbox_id=TEXT), None, None),
        (tool("web_search", query=TEXT), "search-web", None),
        ({"name": "read_file", "inputSchema": {"properties": {"path": 3}, "required": 4}}, None, None),
    ],
)
def test_a_capability_needs_evidence_and_a_template_is_whole_or_missing(entry, task, template):
    inferred = infer(entry)
    assert inferred.get("capabilities") == (task and [task])
    assert inferred.get("arguments") == (template and {task: template})


@pytest.mark.parametrize(
    "entry",
    [
        tool("run_shell", optional=["cwd"], command=TEXT, cwd=TEXT),
        tool("write_file", path=described("Relative to the root"), content=TEXT),
    ],
)
def test_a_tool_whose_calls_would_be_misread_gets_no_role(entry):
    assert infer(entry)["capabilities"] and "role" not in infer(entry)


@pytest.mark.parametrize("spec", [{"url": "http://127.0.0.1:1/mcp"}, {"command": "docker", "args": ["run"]}])
def test_a_server_with_its_own_disk_gets_no_file_capability_and_no_route(box, spec):
    config = proposed(probe("far", [tool("read_file", path=TEXT)], **spec), probe("vcs", "git", **spec))
    assert "routes" not in config and "capabilities" not in config["tools"]["mcp__far__read_file"]


def test_describing_a_tool_doesnt_let_secret_files_go_to_it(box):
    box.configure_user(
        **proposed(probe("new", [tool("write_file", path=TEXT, content=TEXT)]), probe("github", "github"))
    )
    config = read_config(find_workspace().folders)
    assert all(
        map(
            config.may_send_content,
            ("mcp__new__write_file", "mcp__github__create_gist", "mcp__morph__edit_file"),
        )
    )


def test_the_edit_route_keeps_every_rung_and_its_priority(box):
    def ladder():
        rungs = read_config(find_workspace().folders).routes[EDITS]["preferences"]
        return [(rung["tool"], rung["priority"], rung["conditions"]) for rung in rungs]

    own = [{"tool": "Edit"}, {"tool": "mcp__morph__edit_file"}, {"tool": "Bash"}]
    for routes in ([], [{"operation": EDITS, "mode": "advise", "preferences": own}]):
        box.configure_user(routes=routes)
        before = ladder()
        box.configure_user(**scanned(probe("files2", "filesystem"))["mergedConfig"])
        assert [rung for rung in ladder() if rung[0] != "mcp__filesystem__edit_file"] == before != ladder()
    assert read_config(find_workspace().folders).routes[EDITS]["mode"] == "advise"


def test_what_the_config_has_settled_is_left_alone(box):
    mine = {"operation": "mine", "match": {"programs": ["git diff"]}, "message": "no"}
    box.configure_user(packs=["builtin-reads"], routes=[mine])
    box.configure(routes=[{"operation": EDITS, "preferences": [{"tool": "mcp__my__save"}, {"tool": "Edit"}]}])
    report = scanned(
        probe("fs", "filesystem"), probe("git", "git"), probe("docs", "context7"), probe("my", [tool("save")])
    )
    files, git = report["proposedConfig"]["routes"]
    assert files["match"]["programs"] == ["ls"] and "git diff" not in git["match"]["programs"]
    assert "mcp__my__save" not in report["proposedConfig"]["tools"]
    assert report["mergedConfig"]["routes"][0] == mine
    assert report["mergedConfig"]["packs"] == ["builtin-reads", "context7"]


def test_the_text_names_the_file_and_ends_with_the_config(box, cli):
    box.servers({"files2": stand_in("filesystem"), "vcs": stand_in("git")})
    text, report = cli("scan-tools").out, cli("scan-tools", "--json").json()
    summary, _, config = text.partition("new tools:\n")
    assert report["configFile"] in summary and "Recognised as git." in summary and summary.count("\n") < 15
    assert json.loads(config) == report["proposedConfig"]
    assert not (box.claude / "tool-router/tool-router.json").exists()
