from router.hosts import load_setup
from tests.support.engine import request_for


def found(box):
    return {server.name: server for server in load_setup().servers(request_for(box.project))}


def specs(command, *names):
    return {"mcpServers": {name: {"command": command} for name in names}}


def test_every_place_is_read_and_the_nearest_wins(box):
    box.write(
        box.claude / ".claude.json",
        specs("user", "a", "b", "c") | {"projects": {str(box.project): specs("local", "c")}},
    )
    box.write(".mcp.json", specs("project", "b", "c"))
    box.write("../.mcp.json", specs("parent", "b", "d"))
    box.write(box.root / "plugin/.mcp.json", specs("${CLAUDE_PLUGIN_ROOT}/run", "e"))
    box.write(
        box.claude / "plugins/installed_plugins.json",
        {"plugins": {"kit@market": [{"installPath": str(box.root / "plugin")}]}},
    )
    box.settings(enableAllProjectMcpServers=True, enabledPlugins={"kit@market": True})
    commands = {server.key: server.spec["command"] for server in found(box).values()}
    assert commands == {
        "a": "user",
        "b": "project",
        "c": "local",
        "d": "parent",
        "plugin_kit_e": f"{box.root}/plugin/run",
    }


def test_the_users_file_is_in_the_home_folder_by_default(box, monkeypatch):
    monkeypatch.delenv("CLAUDE_CONFIG_DIR")
    box.write(box.home / ".claude.json", specs("user", "My Server.v2"))
    assert found(box)["My Server.v2"].key == "My_Server_v2"


def test_disabled_servers(box):
    local = {
        "disabledMcpServers": ["a"],
        "disabledMcpjsonServers": ["b"],
        "enabledMcpjsonServers": ["b", "c"],
    }
    box.write(box.claude / ".claude.json", specs("user", "a") | {"projects": {str(box.project): local}})
    box.write(".mcp.json", specs("project", "b", "c", "d"))
    assert {name: server.state for name, server in found(box).items()} == {
        "a": "disabled",
        "b": "disabled",
        "c": "on",
        "d": "unapproved",
    }


def test_variables_expand(box, monkeypatch):
    monkeypatch.setenv("SET", "1")
    box.servers({"a": {"args": ["${SET}/${UNSET:-two}/${UNSET:-}", "${UNSET}", "${open"]}})
    assert found(box)["a"].spec["args"] == ["1/two/", "${UNSET}", "${open"]


def test_an_administrators_list_is_the_only_one(box):
    box.servers(specs("user", "a")["mcpServers"])
    box.write("../managed/managed-mcp.json", specs("managed", "b"))
    assert list(found(box)) == ["b"]
