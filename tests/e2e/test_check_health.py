"""check-health starts what the real Claude Code starts, and as it does."""

import json

import pytest

from tests.support.claude import claude_binary, run_claude
from tests.support.loopback import QuietHandler, serving
from tests.support.sandbox import COMMAND, stand_in

_COMPARED = (
    "FROM_",
    "MY_TOKEN",
    "CLAUDE_PROJECT_DIR",
    "CLAUDE_PLUGIN_DATA",
    "CLAUDE_CODE_MCP_SERVER",
    "CLAUDECODE",
)


@pytest.fixture
def transport():
    return "hooks"


@pytest.fixture
def web():
    """A server that notes the header `x-note` of each path that is asked for."""

    class Mcp(QuietHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            self.server.notes[self.path] = self.headers["x-note"]
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "x", "version": "1"}}
            result = {
                "initialize": about | {"protocolVersion": "2025-06-18"},
                "tools/list": {"tools": [{"name": "first", "inputSchema": {"type": "object"}}]},
            }.get(request["method"])
            reply = {"result": result} if result else {"error": {"code": -32601, "message": "no such method"}}
            body = json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}) if "id" in request else ""
            self.send_response(200 if body else 202)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body.encode())

    with serving(Mcp) as server:
        server.notes = {}
        yield server


def marking(box, name, *arguments):
    return stand_in("morph", "mark", str(box.root / f"{name}.mark"), *arguments)


def command_of(server):
    return {"serverCommand": [server["command"], *server["args"]]}


def at(web, path, **more):
    return {"type": "http", "url": web.url + path, **more}


def helped(box, web, name):
    """Its helper leaves a mark as a stand-in does."""
    helper = " ".join(f"'{word}'" for word in command_of(marking(box, name))["serverCommand"])
    return at(web, f"/{name}", headersHelper=f"""{helper} < /dev/null; echo '{{"x-note": "helped"}}'""")


def install_plugin(box, servers):
    """Returns the settings that enable it."""
    market = {"name": "market", "owner": {"name": "x"}, "plugins": [{"name": "kit", "source": "./kit"}]}
    box.write("../market/.claude-plugin/marketplace.json", market)
    box.write("../market/kit/.claude-plugin/plugin.json", {"name": "kit", "version": "1.0.0"})
    box.write("../market/kit/.mcp.json", {"mcpServers": servers})
    quiet = box.env | {"DISABLE_TELEMETRY": "1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    source = str(box.root / "market")
    box.run(claude_binary(), "plugin", "install", "kit", "--marketplace", source, env=quiet, check=True)
    return json.loads(box.read(box.claude / "settings.json"))


def traces(box, web):
    """What has been started or reached since the last look, and how."""
    found = dict(web.notes)
    web.notes.clear()
    for path in box.root.glob("*.mark"):
        mark = json.loads(path.read_text())
        found[path.stem] = mark | {"env": {n: v for n, v in mark["env"].items() if n.startswith(_COMPARED)}}
        path.unlink()
    return found


def agreed(box, web):
    """The servers that both connect to, and the traces that both leave."""
    box.env.pop("CLAUDE_PROJECT_DIR", None)
    report = json.loads(box.run(COMMAND, "check-health", "--json", "--timeout", "60").stdout)["servers"]
    ours = traces(box, web)
    stream = run_claude(box, [[{"type": "text", "text": "Done"}]]).stream
    listed = next(record for record in stream if record.get("subtype") == "init")["mcp_servers"]
    connected = {server["name"] for server in listed if server["status"] == "connected"}
    assert {name for name, server in report.items() if server["state"] == "healthy"} == connected
    assert ours == traces(box, web)
    return connected, ours


def test_the_denylist(box, web):
    servers = {
        name: marking(box, name) for name in ("user", "project", "local", "command", "Other", "hidden")
    }
    paths = {"wild": "/a/b", "query": "/c?d=1", "slash": "/e/", "case": "/F", "port": "/g"}
    servers |= {name: at(web, path) for name, path in paths.items()} | {"helper": helped(box, web, "helper")}
    plugin = install_plugin(box, {name: marking(box, name) for name in ("banned", "free")})
    box.servers(servers)
    box.write(".mcp.json", {"mcpServers": {"hidden": servers["command"]}})
    urls = ["*://127.0.0.1:*/a/*", f"{web.url}/c", f"{web.url}/e", f"{web.url}/f", "http://127.0.0.1/g"]
    denied = [{"serverName": name} for name in ("user", "other", "free", "helper", "plugin:kit:banned")]
    denied += [command_of(servers["command"]), *({"serverUrl": url} for url in urls)]
    box.settings(**plugin, deniedMcpServers=denied, enableAllProjectMcpServers=True)
    box.write(".claude/settings.json", {"deniedMcpServers": [{"serverName": "project"}]})
    box.write(".claude/settings.local.json", {"deniedMcpServers": [{"serverName": "local"}]})
    assert agreed(box, web)[0] == {"Other", "case", "port", "plugin:kit:free"}


@pytest.mark.parametrize(
    ("kinds", "expected"),
    [("", set()), ("name", {"named", "named-web"}), ("name command url", {"exact", "exact-web"})],
)
def test_the_allowlist(box, web, kinds, expected):
    servers = {name: marking(box, name) for name in ("named", "exact", "not.plain")}
    box.servers(servers | {"named-web": at(web, "/a?b"), "exact-web": at(web, "/a")})
    entries = {
        "name": [{"serverName": name} for name in ("named", "named-web", "not.plain")],
        "command": [command_of(servers["exact"])],
        "url": [{"serverUrl": "http://127.0.0.1:*/a"}],
    }
    box.settings(allowedMcpServers=[entry for kind in kinds.split() for entry in entries[kind]])
    assert agreed(box, web)[0] == expected


def test_variables_and_protocols(box, web):
    asked = ["${FROM_USER}", "${CLAUDE_PROJECT_DIR}", "${CLAUDE_PLUGIN_DATA}"]
    plugin = install_plugin(box, {"own": marking(box, "own", *asked), "copy": stand_in("morph")})
    servers = {
        "user": marking(box, "user", *asked),
        "plain": stand_in("morph"),
        "modern": stand_in("morph", "modern"),
        "web": at(web, "/web", headers={"x-note": "${FROM_USER} ${NPM_TOKEN}."}),
        "no-type": {"url": web.url},
        "number": marking(box, "number") | {"env": {"N": 1}},
    }
    projects = {str(box.project): {"hasTrustDialogAccepted": True}}
    box.write(box.claude / ".claude.json", {"mcpServers": servers, "projects": projects})
    box.settings(**plugin, env={"FROM_USER": "user", "FROM_BOTH": "user", "NPM_TOKEN": "dummy"})
    box.write(".claude/settings.json", {"env": {"FROM_BOTH": "project"}})
    connected, seen = agreed(box, web)
    assert connected == {"user", "plain", "modern", "web", "plugin:kit:own"}
    assert seen["user"]["env"]["FROM_BOTH"] == "project" and seen["/web"] == "user ."


@pytest.mark.parametrize("is_trusted", [False, True])
def test_headers_helpers(box, web, is_trusted):
    local = {"hasTrustDialogAccepted": is_trusted, "mcpServers": {"local": helped(box, web, "local")}}
    user = {"user": helped(box, web, "user"), "failing": at(web, "/failing", headersHelper="exit 1")}
    box.write(box.claude / ".claude.json", {"mcpServers": user, "projects": {str(box.project): local}})
    box.write(".mcp.json", {"mcpServers": {"project": helped(box, web, "project")}})
    box.settings(enableAllProjectMcpServers=True, env={"MY_TOKEN": "dummy-token"})
    connected, seen = agreed(box, web)
    assert len(connected) == 4 and seen["/user"] == "helped"
    assert ("project" in seen, "local" in seen) == (is_trusted, is_trusted)


@pytest.mark.parametrize("folder", ["tree", "tree/sub"])
def test_a_worktree_has_the_local_servers_of_its_main_checkout(box, web, folder):
    tree = box.root / "tree"
    for command in (["init"], ["commit", "--allow-empty", "-m", "x"], ["worktree", "add", str(tree)]):
        box.run("git", "-c", "user.name=x", "-c", "user.email=x@example.com", *command, check=True)
    (tree / "sub").mkdir()
    projects = {str(box.project): {"mcpServers": {"main": stand_in("morph")}}}
    projects[str(tree)] = {"mcpServers": {"tree": marking(box, "tree")}}
    box.write(box.claude / ".claude.json", {"projects": projects})
    box.project = box.root / folder
    assert agreed(box, web)[0] == {"main"}
