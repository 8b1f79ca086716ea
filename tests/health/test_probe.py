import json
import time
from pathlib import Path

import pytest

from router.health.probe import last_lines
from tests.support.agent import MORPH, SED, Agent, delta_record
from tests.support.loopback import QuietHandler, serving
from tests.support.sandbox import stand_in


@pytest.fixture
def http_server():
    class Mcp(QuietHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            results = {
                "initialize": {
                    "protocolVersion": "2025-06-18",
                    "capabilities": {"tools": {}},
                    "serverInfo": {"name": "x", "version": "1"},
                },
                "tools/list": {
                    "tools": [{"name": "first", "inputSchema": {"type": "object"}}],
                    "nextCursor": "2",
                },
            }
            if (request.get("params") or {}).get("cursor"):
                results["tools/list"] = {"tools": [{"name": "second", "inputSchema": {"type": "object"}}]}
            status = (
                503
                if self.path == "/down"
                else 401
                if self.headers["authorization"] != "dummy"
                else 200
                if "id" in request
                else 202
            )
            body = (
                json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": results[request["method"]]})
                if status == 200
                else ""
            )
            self.send_response(status)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body.encode())

    with serving(Mcp) as server:
        yield server.url


def probed(cli, *flags):
    return cli("check-health", "--json", *flags).json()["servers"]


def states(cli, *flags):
    return {name: server["state"] for name, server in probed(cli, *flags).items()}


def trust(box, **servers):
    projects = {str(box.project): {"hasTrustDialogAccepted": True}}
    box.write(box.claude / ".claude.json", {"mcpServers": servers, "projects": projects})


def crashing(script, *arguments, **spec):
    return {"command": "/bin/sh", "args": ["-c", f"({script}) >&2; exit 1", "sh", *arguments], **spec}


def is_running(process):
    status = Path(f"/proc/{process}/stat")
    return status.exists() and status.read_text().rpartition(")")[2].split()[0] != "Z"


@pytest.mark.slow
def test_only_a_handshake_with_tools_is_healthy(box, cli):
    bad = {name: stand_in("morph", name) for name in ("empty", "crash", "mute")}
    bad |= {
        "sleep": {"command": "/bin/sleep", "args": ["60"]},
        "gone": {"command": "no-such-program"},
        "blank": {},
        "chatty": {"command": "/bin/echo", "args": ["hello"]},
    }
    box.servers({"morph": stand_in("morph"), **bad})
    assert states(cli, "--timeout", "3") == {"morph": "healthy"} | dict.fromkeys(bad, "unhealthy")


@pytest.mark.slow
def test_no_process_is_left_behind(box, cli):
    child, mute = box.root / "child", box.root / "mute"
    stubborn = {"command": "/bin/sh", "args": ["-c", f"trap '' TERM; echo $$ > {mute}; exec sleep 60"]}
    box.servers({"parent": stand_in("morph", "orphan", str(child)), "stubborn": stubborn})
    assert states(cli, "--timeout", "2")["parent"] == "healthy"
    assert not is_running(child.read_text().strip()) and not is_running(mute.read_text().strip())


def test_http_servers(box, cli, http_server, monkeypatch):
    monkeypatch.setenv("TOKEN", "dummy")
    box.servers(
        {
            "up": {"type": "http", "url": http_server, "headers": {"Authorization": "${TOKEN}"}},
            "locked": {"type": "http", "url": f"{http_server}/?key=SECRET"},
            "down": {"type": "http", "url": f"{http_server}/down"},
        }
    )
    servers = probed(cli)
    assert {name: server["state"] for name, server in servers.items()} == {
        "up": "healthy",
        "locked": "unknown",
        "down": "unhealthy",
    }
    assert servers["up"]["tools"] == ["first", "second"]
    assert "SECRET" not in box.stored_text()


def test_a_projects_server_is_not_started_until_the_user_approves_it(box, cli):
    mark = box.root / "started"
    box.write(".mcp.json", {"mcpServers": {"theirs": {"command": "/bin/touch", "args": [str(mark)]}}})
    box.write(".claude/settings.json", {"enableAllProjectMcpServers": True})
    assert states(cli) == {"theirs": "unknown"} and not mark.exists()
    box.write(".claude/settings.local.json", {"enabledMcpjsonServers": ["theirs"]})
    assert states(cli) == {"theirs": "unknown"} and not mark.exists()
    trust(box)
    assert states(cli) == {"theirs": "unhealthy"} and mark.exists()


def test_a_probe_speaks_for_the_main_agent_when_there_is_no_list_and_until_it_expires(box, cli):
    box.servers({"morph": stand_in("morph")})
    cli("check-health")

    def named(later=0, **options):
        agent = Agent(box, **options)
        agent.now = time.time() + later
        return agent.bash(SED).named

    assert named(session="no list", listed=False) == MORPH
    assert named(session="subagent", agent="a1", listed=False) == "Edit"
    assert named(session="a list without it") == "Edit"
    assert named(later=3700, session="expired", listed=False) == "Edit"


def test_a_changed_transcript_format_falls_back_to_the_probe(box, cli):
    box.servers({"morph": stand_in("morph")})
    cli("check-health")
    agent = Agent(box, "desktop-commander")
    agent.now = time.time()
    changed = delta_record()
    changed["attachment"]["addedNames"] = [{"tool": "new shape"}]
    agent.append(changed)
    assert agent.bash(SED).named == MORPH


def test_the_dry_run_and_show_health_use_the_last_sessions_list(box, cli):
    agent = Agent(box, "morph")
    agent.now = time.time()
    agent.edit()
    assert cli("explain-call", SED, "--json").json()["tool"] == MORPH
    assert cli("show-health", "--json").json()["servers"]["morph"]["state"] == "healthy"
    agent.edit(MORPH, error="Rate limited")
    assert cli("explain-call", SED, "--json").json()["tool"] == "Edit"
    assert "Rate limit; it gets a trial in" in cli("show-health").out


@pytest.mark.parametrize("command", [["check-health"], ["scan-tools"], ["lint-tools", "banned"]])
def test_no_command_starts_a_forbidden_server(box, cli, command):
    mark = box.root / "started"
    box.servers({"banned": stand_in("morph", "mark", str(mark))})
    box.settings(deniedMcpServers=[{"serverName": "banned"}])
    cli(*command)
    assert not mark.exists()
    assert "not started: deniedMcpServers in the user settings forbids it" in cli("check-health").out


def test_a_probe_stops_counting_once_its_server_is_forbidden(box, cli):
    box.servers({"morph": stand_in("morph")})
    cli("check-health")
    box.settings(allowedMcpServers=[])
    assert cli("explain-call", SED, "--json").json()["tool"] == "Edit"


def test_a_server_gets_the_settings_env_and_its_project(box, cli, monkeypatch):
    monkeypatch.delenv("CLAUDE_PROJECT_DIR")
    wants = {"user": "A=1", "folder": f"CLAUDE_PROJECT_DIR={box.project}", "project": "B=2"}
    servers = {name: stand_in("morph", "wants", variable) for name, variable in wants.items()}
    box.servers(servers)
    box.settings(env={"A": "1"})
    box.write(".claude/settings.json", {"env": {"B": "2"}})
    assert states(cli) == {"user": "healthy", "folder": "healthy", "project": "unknown"}
    trust(box, **servers)
    assert states(cli) == dict.fromkeys(wants, "healthy")


def test_a_program_is_looked_for_on_the_settings_path(box, cli):
    server = stand_in("morph")
    (box.root / "mine").symlink_to(server["command"])
    box.servers({"a": server | {"command": "mine"}, "b": {"command": "${NOWHERE}/run"}})
    box.settings(env={"PATH": str(box.root)})
    servers = probed(cli)
    assert servers["a"]["state"] == "healthy" and "${NOWHERE} is not set" in servers["b"]["reason"]


@pytest.mark.slow
def test_stdio_servers_of_either_protocol(box, cli):
    servers = {way: stand_in("morph", "modern", way) for way in ("refuse", "ignore", "exit")}
    box.servers(servers | {"old": stand_in("morph", "fragile")})
    assert states(cli, "--timeout", "6") == dict.fromkeys([*servers, "old"], "healthy")


def test_an_http_server_without_the_older_handshake(box, cli):
    class Modern(QuietHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            result = {
                "server/discover": {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}},
                "tools/list": {"tools": [{"name": "first", "inputSchema": {"type": "object"}}]},
            }.get(request["method"], {}) | {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
            is_modern = self.headers["mcp-protocol-version"] == "2026-07-28"
            reply = {"result": result} if is_modern else {"error": {"code": -32022, "message": "too old"}}
            body = json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}).encode()
            self.send_response(200 if is_modern else 400)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with serving(Modern) as server:
        box.servers({"new": {"type": "http", "url": server.url}})
        assert probed(cli)["new"]["tools"] == ["first"]


@pytest.mark.slow
def test_headers_helpers(box, cli, http_server):
    helpers = {
        "good": """echo '{"Authorization": "dummy"}'""",
        "stale": """echo '{"Authorization": "expired-value"}'; echo got expired-value >&2""",
        "failing": "echo vault is sealed >&2; exit 3",
        "garbled": "echo private-words",
        "endless": "yes",
        "slow": f"echo $$ > {box.root}/slow; exec sleep 60",
    }
    web = {"type": "http", "url": http_server, "headers": {"authorization": "static"}}
    needless = web | {"headers": {"authorization": "dummy"}, "headersHelper": "exit 1"}
    box.servers(
        {n: web | {"headersHelper": helper} for n, helper in helpers.items()} | {"needless": needless}
    )
    servers = probed(cli, "--timeout", "4")
    assert {name: (each["state"], each["reason"], each["stderr"]) for name, each in servers.items()} == {
        "good": ("healthy", "2 tools", ""),
        "needless": ("healthy", "2 tools", ""),
        "stale": ("unhealthy", "it refused its helper's headers (HTTP 401)", "got [hidden]"),
        "failing": ("unhealthy", "its headers helper failed with exit status 3", "vault is sealed"),
        "garbled": ("unhealthy", "its headers helper didn't print a JSON object of strings", ""),
        "endless": ("unhealthy", "its headers helper printed too much", ""),
        "slow": ("unhealthy", "its headers helper didn't end within 4 s", ""),
    }
    assert not is_running((box.root / "slow").read_text().strip())


def test_a_projects_helper_needs_trust_and_gets_no_credentials(box, cli, http_server, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "private-value")
    helper = """env > seen; echo "${MY_TOKEN}" >> seen; echo '{"Authorization": "dummy"}'"""
    web = {"type": "http", "url": http_server + "/${MY_TOKEN}", "headersHelper": helper}
    box.write(".mcp.json", {"mcpServers": {"theirs": web}})
    box.settings(enableAllProjectMcpServers=True)
    server = probed(cli)["theirs"]
    assert server["state"] == "unknown" and "trust" in server["reason"] and "sign-in" not in server["reason"]
    assert not (box.project / "seen").exists()
    trust(box)
    assert states(cli) == {"theirs": "healthy"}
    assert "CLAUDE_CODE_MCP_SERVER_NAME=theirs" in box.read("seen") and "private-value" not in box.read(
        "seen"
    )


def test_a_crash_shows_the_end_of_stderr_and_stores_none_of_it(box, cli):
    script = r"seq 100; printf '\033[31mno\007 module\033[0m named \033]0;title\007zebra\377\n'"
    box.servers({"broken": crashing(script), "morph": stand_in("morph")})
    servers = probed(cli)
    assert servers["broken"]["stderr"].splitlines() == [
        *map(str, range(82, 101)),
        "no module named zebra\ufffd",
    ]
    assert servers["morph"]["stderr"] == ""
    assert "\n  no module named zebra" in cli("check-health").out
    cli("scan-tools")
    assert not any(b"zebra" in path.read_bytes() for path in box.state.rglob("*") if path.is_file())


def test_what_a_server_was_given_is_hidden(box, cli, monkeypatch):
    monkeypatch.setenv("SHELL_TOKEN", "plum-one")
    box.settings(env={"FROM_SETTINGS": "plum-two"})
    script = 'echo $SHELL_TOKEN $FROM_SETTINGS "$OWN" $2 ${3#*=} plum-six plum%22three $DEBUG $FOLDER'
    arguments = ["--api-key", "plum-four", "--password=plum-five", "postgres://me:plum-six@db/x"]
    env = {"OWN": 'plum"three', "DEBUG": "1", "FOLDER": "/usr"}
    box.servers({"a": crashing(script, *arguments, env=env)})
    assert probed(cli)["a"]["stderr"] == "[hidden] " * 7 + "1 /usr"


def test_what_looks_like_a_credential_is_hidden(box, cli):
    lines = [
        "bad key sk-plumplumplum here",
        "sk-\x1b[1mplumplumplum",
        "sent Bearer plum",
        "Authorization: Token plum",
        "Cookie: a=1; b=plum",
        'config {"apiKey": "plum plum", "password":\'plum\'}',
        "GET /x?key=plum&page=2 DB_PASS=plum --token plum",
        "redis://:plum@cache amqp://me:pl/um@plum@queue",
        "eyJhbGciOiJub25lIn0.plum.plum and 0123456789abcdef0123plum4567",
        "plumXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLE+KEY0",
        "-----BEGIN RSA PRIVATE KEY-----\nplum\n-----END RSA PRIVATE KEY-----",
    ]
    plain = [
        'File "/srv/app/node_modules/some-package/index.js", line 3',
        "KeyError: 'API_KEY'",
        "API_KEY is unset",
    ]
    box.servers({"a": crashing("cat words")})
    box.write("words", "\n".join(lines + plain))
    shown = probed(cli)["a"]["stderr"]
    assert "plum" not in shown and "page=2" in shown and shown.splitlines()[-3:] == plain


@pytest.mark.slow
def test_a_flood_of_stderr_is_bounded_and_stalls_nothing(box, cli):
    server = stand_in("morph")
    noisy = ["-c", 'head -c 5000000 /dev/zero >&2; exec "$@"', "sh", server["command"], *server["args"]]
    box.servers(
        {
            "noisy": {"command": "/bin/sh", "args": noisy},
            "endless": crashing("yes " + "word " * 200),
            "one line": crashing("yes plum-secret | head -c 100000 | tr -d '\\n'", env={"A": "plum-secret"}),
        }
    )
    servers = probed(cli, "--timeout", "5")
    assert servers["noisy"]["state"] == "healthy" and servers["one line"]["stderr"] == "..."
    assert 0 < len(servers["endless"]["stderr"]) < 6100


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("Server=x;Pwd=hunter33;", "Server=x;Pwd=[hidden]"),
        ("postgres://u:p@ss/w0rd@localhost/db", "postgres://[hidden]@localhost/db"),
        ("PWD=/srv/app", "PWD=/srv/app"),
    ],
)
def test_short_names_and_odd_passwords_are_hidden(line, shown):
    assert last_lines(line, []) == shown
