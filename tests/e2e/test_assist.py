"""The briefing, prompt context, remembered fixes and distilled results reach the model."""

import json
import re
from pathlib import Path

from tests.support.agent import MORPH, START_PROCESS
from tests.support.claude import claude_binary, real_server, run_claude
from tests.support.sandbox import COMMAND, stand_in
from tests.support.scripted_api import call
from tests.support.turns import allow, bash, edit, named_in


def test_the_briefing_names_the_best_tool_once_there_is_evidence(box):
    box.servers({"morph": stand_in("morph")})
    allow(box, "morph")
    first = run_claude(box, [edit(box)])
    assert "tool-router is on" in first.seen and f"Change files: {MORPH}" not in first.seen
    delegate = call(
        "Agent",
        subagent_type="general-purpose",
        description="Look",
        prompt="Sub job",
        run_in_background=False,
    )
    second = run_claude(box, [delegate], subagents={"Sub job": [bash("true")]})
    assert f"Change files: {MORPH}" in second.seen
    assert f"Change files: {MORPH}" in second.subagents["Sub job"].seen


def test_a_keyword_names_the_servers_tools_and_routes_its_cli(box):
    tools = [
        {"name": f"aurora_{verb}", "inputSchema": {"type": "object"}} for verb in ("index", "search", "query")
    ]
    box.servers({"aurora": stand_in(box.write("aurora.json", tools))})
    allow(box, "aurora")
    box.program("aur")
    box.configure(promptRouting={"trigger": "explicit", "keywords": {"aur": "aurora"}})
    box.run(COMMAND, "check-health")
    run = run_claude(box, [bash("aur query soar")], prompt="aur search for SOAR")
    assert "best-matching tools: mcp__aurora__aurora_search" in run.seen
    assert named_in(run.results[0]) == "mcp__aurora__aurora_query"


def test_no_router_turns_routing_off(box):
    allow(box)
    run_claude(box, [bash()], prompt="no-router: just use sed")
    assert box.read("app.py") == "retries = 5\n"


def test_a_fix_is_remembered_in_the_next_session(box):
    box.servers({"n8n": stand_in("n8n-mcp", "needs", "query")})
    allow(box, "n8n")
    search = "mcp__n8n__search_nodes"
    assert "mended" not in run_claude(box, [call(search, text="slack"), call(search, query="slack")]).seen
    assert "pass query in place of text" in run_claude(box, [call(search, text="mail")]).seen


def test_the_real_desktop_commanders_schema_error_is_spelled_out(box):
    box.servers({"desktop-commander": real_server("desktop-commander")})
    allow(box, "desktop-commander")
    assert "Missing: timeout_ms (number)." in run_claude(box, [call(START_PROCESS, command="true")]).seen


def test_a_real_n8n_reply_is_distilled_and_its_original_is_kept(box):
    box.servers({"n8n": real_server("n8n")})
    allow(box, "n8n")
    box.configure(distill={"tools": ["mcp__n8n__*"]})
    (result,) = run_claude(box, [call("mcp__n8n__get_node", nodeType="nodes-base.httpRequest")]).results
    original = Path(re.search(r"Original: (.+\.json)", result)[1]).read_text()
    assert json.loads(original)["nodeType"] == "nodes-base.httpRequest"
    assert "- nodeType: nodes-base.httpRequest" in result and len(result) < 0.6 * len(original)


def test_the_commands_read_what_a_real_session_left(box):
    allow(box)
    (box.bin / "claude").symlink_to(claude_binary())
    run_claude(box, [bash("ls"), bash(), edit(box)])
    replay, stats, setup = (
        json.loads(box.run(COMMAND, name, "--json").stdout)
        for name in ("replay-transcripts", "show-stats", "doctor")
    )
    assert (replay["calls"], replay["redirects"], replay["brokenLines"]) == (3, 1, 0)
    assert (stats["redirects"], stats["followed"]) == (1, 1)
    assert setup["works"] and {finding["level"] for finding in setup["findings"]} == {"ok"}


def test_a_plan_reaches_the_model(box):
    allow(box)
    steps = [{"task": "run-tests", "why": "all must pass"}, {"task": "edit-file", "why": "raise the version"}]
    box.configure(recipes={"release": {"intents": ["cut release"], "steps": steps}})
    run = run_claude(box, [bash("ls")], prompt="Please cut a release")
    assert 'the recipe "release" fits this request.\n1. Bash: all must pass\n2. Read: Edit' in run.seen
