import pytest

from router.config.layers import read_layers
from router.front.hosts import load_host
from tests.support.engine import request_for


def found(box):
    return {
        server.name: server for server in load_host().view(request_for(box.project), read_layers([])).servers
    }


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


def states(box):
    return {name: server.state for name, server in found(box).items()}


def enabled(box):
    return {name for name, state in states(box).items() if state == "on"}


def names(*given):
    return [{"serverName": name} for name in given]


def remote(url="https://mcp.example.com/mcp", **more):
    return {"type": "http", "url": url, **more}


def managed(box, **settings):
    box.write("../managed/managed-settings.json", settings)


def add_plugin(box, servers, **settings):
    box.write(box.root / "plugin/.mcp.json", {"mcpServers": servers})
    index = {"plugins": {"kit@market": [{"installPath": str(box.root / "plugin")}]}}
    box.write(box.claude / "plugins/installed_plugins.json", index)
    box.settings(enabledPlugins={"kit@market": True}, **settings)


def trust(box, folder, servers):
    projects = {str(folder): {"hasTrustDialogAccepted": True}}
    box.write(box.claude / ".claude.json", {"mcpServers": servers, "projects": projects})


@pytest.mark.parametrize(("listed", "on"), [(specs("managed", "b"), {"b"}), ({}, set()), ("{broken", set())])
def test_an_administrators_list_is_the_only_one(box, listed, on):
    box.servers(specs("user", "a")["mcpServers"])
    box.write("../managed/managed-mcp.json", listed)
    assert enabled(box) == on and "managed-mcp.json" in found(box)["a"].reason


def test_the_denylist_of_every_scope_counts_and_beats_the_allowlist(box):
    box.servers(specs("run", *"abcde")["mcpServers"])
    box.settings(deniedMcpServers=names("a", "E", "*"), allowedMcpServers=names(*"abcde"))
    box.write(".claude/settings.json", {"deniedMcpServers": names("b")})
    box.write(".claude/settings.local.json", {"deniedMcpServers": names("c")})
    managed(box, deniedMcpServers=names("d"), allowManagedMcpServersOnly=True)
    assert states(box) == dict.fromkeys("abcd", "forbidden") | {"e": "on"}
    assert found(box)["b"].reason == "deniedMcpServers in the project settings forbids it"


def test_a_command_is_denied_whole_and_after_expansion(box):
    box.servers({name: {"command": "${HOME}/run", "args": [*name]} for name in ("a", "ab", "c")})
    denied = [{"serverCommand": [f"{box.home}/run", "a"]}, {"serverCommand": ["${HOME}/run", "${LETTER}"]}]
    box.settings(deniedMcpServers=denied, env={"LETTER": "c"})
    assert enabled(box) == {"ab"}


@pytest.mark.parametrize(
    ("pattern", "url", "is_denied", "is_allowed"),
    [
        ("https://a.test/*", "https://A.test./x/y?z=1", True, True),
        ("https://a.test", "https://me:pw@a.test:443/x", True, True),
        ("*://*.a.test/*", "http://b.a.test", True, True),
        ("http://localhost:*/*", "http://localhost:81/x", True, True),
        ("http://[::1]:*/*", "http://[::1]:81/x", True, True),
        ("http://*/x", "http://a.test:81/x", True, True),
        ("*", "http://a.test/x", True, True),
        ("https://a.test/x", "https://a.test/y/../x", True, True),
        ("https://a.test/x", "https://a.test/x?y=1", True, False),
        ("https://a.test/x", "https://a.test/x/", True, False),
        ("https://a.test/x/", "https://a.test/x", True, False),
        ("https://a.test/x", "https://a.test/X", False, False),
        ("https://a.test/", "https://a.test/x", False, False),
        ("https://a.test/*", "https://a.test:81/x", False, False),
        ("https://*.a.test/*", "https://b.test/.a.test/", False, False),
        ("https://a.test/*", "https://a.test@b.test/", False, False),
        ("a.test/*", "https://a.test/x", False, False),
    ],
)
def test_url_patterns(box, pattern, url, is_denied, is_allowed):
    box.servers({"a": remote(url)})
    box.settings(deniedMcpServers=[{"serverUrl": pattern}])
    assert states(box) == {"a": "forbidden" if is_denied else "on"}
    box.settings(allowedMcpServers=[{"serverUrl": pattern}])
    assert states(box) == {"a": "on" if is_allowed else "forbidden"}


@pytest.mark.parametrize(
    ("allowed", "on"),
    [
        ([], set()),
        (names("a", "web", "plugin:kit:p"), {"a", "web"}),
        ([*names("a", "web"), {"serverCommand": ["b"]}], {"b", "web"}),
        ([*names("a", "web"), {"serverUrl": "https://other.test"}], {"a"}),
        ([{"serverCommand": ["p"]}, {"serverName": "web", "serverUrl": "*"}], {"plugin:kit:p"}),
        ([{"serverCommand": ["${MINE}"]}], set()),
    ],
)
def test_the_allowlist(box, allowed, on):
    box.servers({"a": {"command": "a"}, "b": {"command": "b"}, "web": remote()})
    add_plugin(box, {"p": {"command": "p"}}, allowedMcpServers=allowed, env={"MINE": "a"})
    assert enabled(box) == on


def test_only_an_administrator_can_shut_out_other_allowlists(box):
    box.servers(specs("run", *"abc")["mcpServers"])
    box.settings(allowedMcpServers=names("a"), allowManagedMcpServersOnly=True)
    managed(box, allowedMcpServers=names("b"))
    assert enabled(box) == {"a", "b"}
    managed(box, allowedMcpServers=names("b"), allowManagedMcpServersOnly=True)
    box.write(box.claude / "remote-settings.json", {"allowedMcpServers": names("b", "c")})
    assert enabled(box) == {"b"}
    managed(box, allowedMcpServers="b", allowManagedMcpServersOnly=True)
    assert enabled(box) == set()


def test_an_administrators_own_servers_need_no_allowlist_entry(box):
    provided = {"web": remote(), "plain": remote("http://a.test"), "program": {"command": "run"}}
    managed(box, allowedMcpServers=[], deniedMcpServers=names("c"), managedMcpServers=provided)
    listed = {"a": {"command": "a"}, "b": {"command": "${HOME}/b"}, "c": {"command": "c"}}
    box.write("../managed/managed-mcp.json", {"mcpServers": listed})
    assert states(box) == {"web": "on", "a": "on", "b": "forbidden", "c": "forbidden"}


@pytest.mark.parametrize("lock", [True, ["mcp"]])
def test_an_administrator_can_allow_only_plugins(box, lock):
    box.servers({"a": {"command": "a"}})
    add_plugin(box, {"p": {"command": "p"}})
    managed(box, strictPluginOnlyCustomization=lock)
    assert states(box) == {"a": "forbidden", "plugin:kit:p": "on"}


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("../managed/managed-settings.json", "{broken"),
        ("../managed/managed-settings.json", {"policyHelper": {"path": "/bin/true"}}),
        ("../profiles/com.anthropic.claudecode.plist", "<key>deniedMcpServers</key>"),
        (".claude/settings.json", {"deniedMcpServers": [{"serverUrl": "http://127.0.0.1/*"}]}),
    ],
)
def test_where_we_cant_tell_a_server_is_not_on(box, monkeypatch, path, content):
    monkeypatch.setattr("router.hosts.common.settings.MANAGED_PREFERENCES", str(box.root / "profiles"))
    box.servers({"a": remote("http://127.1/mcp")})
    box.write(path, content)
    assert states(box) == {"a": "unclear"} and found(box)["a"].reason


def test_entries_that_the_host_skips(box, monkeypatch):
    box.servers(
        {"a": {"url": "https://a.test"}, "b": {"command": "b", "env": {"N": 1}}, "c": {"command": "c"}}
    )
    add_plugin(box, {"copy": {"command": "c"}})
    assert states(box) == {"a": "invalid", "b": "invalid", "c": "on", "plugin:kit:copy": "disabled"}
    monkeypatch.setenv("CLAUDE_CODE_SAFE_MODE", "1")
    assert enabled(box) == set()


def test_a_projects_env_needs_trust_and_cant_move_the_home_folder(box):
    servers = {"a": {"command": "${WHO}"}}
    box.settings(env={"WHO": "user", "COUNT": 3})
    box.write(".claude/settings.json", {"env": {"WHO": "project", "HOME": "/elsewhere"}})
    box.servers(servers)
    server = found(box)["a"]
    assert server.spec["command"] == server.launch.variables["WHO"] == "user"
    assert server.launch.variables["COUNT"] == "3" and "trust" in server.launch.missing
    trust(box, box.root, servers)
    server = found(box)["a"]
    assert server.spec["command"] == server.launch.variables["WHO"] == "project"
    assert "HOME" not in server.launch.variables and not server.launch.missing
    box.write(".git/HEAD", "")
    assert found(box)["a"].spec["command"] == "user"


def test_a_plugins_server_gets_its_folders_and_options(box, monkeypatch):
    monkeypatch.delenv("CLAUDE_PROJECT_DIR")
    arguments = [
        "${CLAUDE_PROJECT_DIR}",
        "${CLAUDE_PLUGIN_DATA}",
        "${user_config.zone}",
        "${user_config.key}",
    ]
    options = {"kit@market": {"options": {"zone": "eu"}}}
    add_plugin(box, {"p": {"command": "p", "args": arguments}}, pluginConfigs=options)
    server = found(box)["plugin:kit:p"]
    assert server.spec["args"][:3] == [str(box.project), f"{box.claude}/plugins/data/kit-market", "eu"]
    assert "option" in server.launch.missing


def test_the_hosts_own_credentials_are_not_sent_to_a_remote_server(box, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    box.servers({"a": remote(headers={"x": "${ANTHROPIC_API_KEY:-other}"})})
    assert found(box)["a"].spec["headers"] == {"x": ""}


def test_a_worktree_has_the_local_servers_of_its_main_checkout_alone(box):
    tree = box.root / "tree"
    for command in (["init"], ["commit", "--allow-empty", "-m", "x"], ["worktree", "add", str(tree)]):
        box.run("git", "-c", "user.name=x", "-c", "user.email=x@example.com", *command, check=True)
    (tree / "sub").mkdir()
    projects = {str(tree): specs("run", "tree"), str(tree / "sub"): specs("run", "sub")}
    main = {str(box.project): specs("run", "main")}
    for box.project in (tree, tree / "sub"):
        box.write(box.claude / ".claude.json", {"projects": projects | main})
        assert list(found(box)) == ["main"]
        box.write(box.claude / ".claude.json", {"projects": projects})
        assert list(found(box)) == []
