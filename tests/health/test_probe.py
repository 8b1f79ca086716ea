import json
import time
from pathlib import Path

import pytest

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


def is_running(process):
    status = Path(f"/proc/{process}/stat")
    return status.exists() and status.read_text().rpartition(")")[2].split()[0] != "Z"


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
