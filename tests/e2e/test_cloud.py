"""The cloud ladder and users' own routes, in the real Claude Code. No request leaves loopback."""

import json
import re
from pathlib import Path

import pytest

from tests.support.agent import MORPH, START_PROCESS
from tests.support.checkout import make_checkout
from tests.support.claude import real_server, results_in, run_claude
from tests.support.loopback import QuietHandler, serving
from tests.support.sandbox import COMMAND, stand_in
from tests.support.scripted_api import call
from tests.support.turns import allow, bash, named_in, obey

READ, UPDATE = "mcp__n8n__n8n_get_workflow", "mcp__n8n__n8n_update_full_workflow"
WORKFLOW = json.dumps({"id": "17", "name": "Orders", "nodes": []})
KEY = "dummy-n8n-key"


@pytest.fixture
def n8n(box):
    """A self-hosted n8n's API."""

    class Api(QuietHandler):
        def do_GET(self):
            self.send_response(server.status)
            self.end_headers()
            self.wfile.write(WORKFLOW.encode())

        def do_PUT(self):
            server.writes.append(self.rfile.read(int(self.headers["content-length"])).decode())
            self.do_GET()

    with serving(Api) as server:
        server.writes, server.status = [], 200
        server.workflow = f"{server.url}/api/v1/workflows/17"
        server.put = f"curl -fsS -X PUT -H 'X-N8N-API-KEY: {KEY}' {server.workflow} -d '{{}}'"
        yield server
    assert KEY not in box.stored_text()


def test_an_update_is_sent_to_read_first_and_then_to_the_servers_tool(box, n8n):
    box.servers({"n8n": stand_in("n8n-mcp", "ok", WORKFLOW) | {"env": {"N8N_API_URL": n8n.url}}})
    allow(box, "n8n")
    run = run_claude(box, [bash(n8n.put), obey, bash(n8n.put), obey])
    assert list(map(named_in, run.results)) == [READ, None, UPDATE, None]
    (copy,) = re.findall(r"saved this reply for workflow 17 to (\S+\.json)", run.seen)
    assert Path(copy).read_text() == WORKFLOW
    assert n8n.writes == [] and KEY not in run.seen


def test_a_pull_request_goes_to_githubs_tool_ready_to_send(box):
    box.servers({"github": stand_in("github", "needs", "base")})
    allow(box, "github")
    make_checkout(box)
    box.program("gh", 'echo gh got "$@"')
    create = "gh pr create -dt Fix --body \"$(cat <<'EOF'\n## Why\nIt `broke`.\nEOF\n)\""
    run = run_claude(box, [bash(create), obey, bash("gh pr merge 12 --squash")])
    assert list(map(named_in, run.results)) == ["mcp__github__create_pull_request", None, None]
    assert json.dumps("## Why\nIt `broke`.") in run.results[0]
    assert "stand-in done" in run.results[1] and "gh got pr merge" in run.results[2]


def test_the_hosts_notice_of_a_large_reply_is_not_saved_as_a_copy(box, n8n):
    large = json.dumps({"id": "17", "nodes": [{"name": f"node {n}"} for n in range(4000)]})
    box.servers({"n8n": stand_in("n8n-mcp", "ok", large) | {"env": {"N8N_API_URL": n8n.url}}})
    allow(box, "n8n")
    run = run_claude(box, [bash(n8n.put), obey, bash(n8n.put)], MAX_MCP_OUTPUT_TOKENS="1000")
    assert list(map(named_in, run.results)) == [READ, None, UPDATE]
    assert "no copy was saved" in run.seen and "Use it to undo" not in run.seen


def test_the_real_n8n_servers_failure_shape_leads_back_to_the_api_call(box, n8n):
    box.servers({"n8n": real_server("n8n", N8N_API_URL=n8n.url, N8N_API_KEY=KEY)})
    allow(box, "n8n")
    run = run_claude(box, [bash(n8n.put), obey, bash(n8n.put)])
    assert list(map(named_in, run.results)) == [READ, None, None]
    assert '"success": false' in run.results[1]
    assert f"{READ} failed (SSRF protection). Use Bash" in run.seen
    assert n8n.writes == ["{}"]


def test_the_real_n8n_server_without_api_settings_has_no_tool_to_name(box, n8n):
    box.servers({"n8n": real_server("n8n")})
    allow(box, "n8n")
    assert named_in(run_claude(box, [bash(n8n.put)]).results[0]) is None
    assert n8n.writes == ["{}"]


def test_no_step_of_the_morph_recipe_is_redirected(box, n8n):
    box.servers({"morph": stand_in("morph"), "desktop-commander": stand_in("desktop-commander")})
    allow(box, "morph", "desktop-commander")

    def copy(body):
        return re.search(r"Download workflow 17 to (\S+\.json)", results_in(body)[0])[1]

    run = run_claude(
        box,
        [
            bash(n8n.put),
            lambda body: bash(f"curl -s {n8n.workflow} > {copy(body)}"),
            lambda body: call(MORPH, path=copy(body), code_edit="{}", instruction="Rename it"),
            lambda body: bash(n8n.put.replace("'{}'", f"@{copy(body)}")),
        ],
    )
    assert list(map(named_in, run.results)) == [MORPH, None, None, None]
    assert n8n.writes == [WORKFLOW]


def test_the_api_call_goes_through_the_real_desktop_commander(box, n8n):
    box.servers({"desktop-commander": real_server("desktop-commander")})
    allow(box, "desktop-commander")
    run = run_claude(box, [bash(n8n.put), call(START_PROCESS, command=n8n.put, timeout_ms=5000)])
    assert list(map(named_in, run.results)) == [START_PROCESS, None]
    assert "First download workflow 17" in run.results[0]
    assert n8n.writes == ["{}"]


def test_scrapling_is_advice_and_a_failed_write_ends_with_the_user(box, n8n):
    box.servers({"scrapling": stand_in("scrapling-fetch-mcp")})
    allow(box, "scrapling")
    n8n.status = 500
    run = run_claude(box, [bash(n8n.put)])
    assert n8n.writes == ["{}"]
    assert "mcp__scrapling__s_fetch_page can help" in run.seen
    assert "stop and report" in run.seen and f"open {n8n.url}/workflow/17" in run.seen


def test_a_timed_out_write_is_to_be_read_back(box):
    box.servers({"n8n": stand_in("n8n-mcp", "hang")})
    allow(box, "n8n")
    create = call("mcp__n8n__n8n_create_workflow", name="New", nodes=[], connections={})
    assert "read it back before any retry" in run_claude(box, [create], MCP_TOOL_TIMEOUT="1000").seen


def test_a_users_own_routes_on_a_tool_and_on_a_program(box):
    box.servers({"scrapling": stand_in("scrapling-fetch-mcp")})
    allow(box, "scrapling")
    box.program("pnpm", 'echo pnpm got "$@"')
    box.program("npm", "exit 9")
    fetch = {
        "operation": "web-fetch",
        "match": {"tools": ["WebFetch"]},
        "preferences": [{"tool": "mcp__scrapling__s_fetch_page"}],
    }
    pnpm = {
        "operation": "pnpm",
        "match": {"programs": ["npm install"]},
        "preferences": [{"tool": "Bash", "command": "pnpm add"}],
    }
    box.configure(routes=[fetch, pnpm])
    box.install()
    run = run_claude(
        box,
        [
            call("WebFetch", url="http://127.0.0.1:1/", prompt="Read"),
            obey,
            bash("npm install left-pad"),
            obey,
        ],
    )
    assert list(map(named_in, run.results)) == ["mcp__scrapling__s_fetch_page", None, "Bash", None]
    assert "stand-in done" in run.results[1] and "pnpm got add left-pad" in run.results[3]


@pytest.mark.parametrize(("flags", "searcher"), [((), None), (("--tools", "Bash,Read,Grep"), "Grep")])
def test_builtin_first_names_grep_only_where_the_session_has_it(box, flags, searcher):
    allow(box)
    box.run(COMMAND, "init-config", "--preset", "builtin-first")
    search = [bash("grep -rn retries app.py"), *([obey] if searcher else [])]
    run = run_claude(box, [bash("cat app.py"), obey, bash("cat app.py | wc -l"), *search], *flags)
    assert list(map(named_in, run.results[:4])) == ["Read", None, None, searcher]
    assert "retries = 3" in run.results[1] and "retries = 3" in run.results[-1]


def test_an_expensive_repeat_is_advised_once_and_never_blocked(box):
    box.servers({"n8n": stand_in("n8n-mcp")})
    allow(box, "n8n")
    run = run_claude(box, [call("mcp__n8n__n8n_list_workflows")] * 3)
    assert all("stand-in done" in result for result in run.results)
    assert run.seen.count("repeats an identical one") == 1
