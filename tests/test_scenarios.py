"""Each scenario of the hierarchy's requirements T1 to T6, under its own name."""

import ast
import json
import re

import pytest

from tests.support.agent import BUILT_IN, EDIT_BLOCK, MORPH, SED, START_PROCESS, Agent
from tests.support.sandbox import HERE, ROOT

PUT = "curl -X PUT https://acme.app.n8n.cloud/api/v1/workflows/17 -d @flow.json"
READ, UPDATE = "mcp__n8n__n8n_get_workflow", "mcp__n8n__n8n_update_full_workflow"
SCRAPLING_CODE = "python3 -c 'from scrapling.fetchers import Fetcher; print(Fetcher)'"
EVERY_SERVER = ("n8n", "morph", "desktop-commander", "scrapling")


@pytest.fixture(params=["default config", "T5's JSON"])
def box(box, request):
    if request.param != "default config":
        box.write("tool-router/tool-router.json", (HERE / "t5.json").read_bytes())
    return box


def test_t1_prefer_cloud_mcp_for_n8n_workflow(box):
    agent = Agent(box, *EVERY_SERVER)
    assert agent.bash(PUT).named == READ
    agent.use(READ, {"id": "17"})
    assert agent.bash(PUT).named == UPDATE
    assert agent.use(UPDATE, {"id": "17"}).silent


def test_t1_fallback_to_morph_for_cloud_object(box):
    answer = Agent(box, "morph", "desktop-commander").bash(PUT)
    assert answer.named == MORPH
    assert re.search(r"1\. Download workflow 17 .* 2\. Edit .* 3\. Upload", answer.denial)


def test_t1_fallback_to_scrapling_cli(box):
    answer = Agent(box, "scrapling").bash(PUT)
    assert not answer.denial and "mcp__scrapling__s_fetch_page" in answer.context


def test_t1_prompt_user_as_last_resort(box):
    answer = Agent(box, loaded=[*BUILT_IN, "AskUserQuestion"]).bash(PUT, error="Exit code 22")
    assert "Use AskUserQuestion" in answer.context
    assert "open https://acme.app.n8n.cloud/workflow/17, sign in" in answer.context


def test_t2_prefer_morph_for_local_file_edit(box):
    assert Agent(box, *EVERY_SERVER).edit().named == MORPH


def test_t2_fallback_to_desktop_commander_file_tools(box):
    assert Agent(box, "desktop-commander").edit().named == EDIT_BLOCK


def test_t2_fallback_to_built_in_edit(box):
    agent = Agent(box)
    assert agent.bash(SED).named == "Edit"
    assert agent.edit().silent


def test_t2_shell_fallback_order(box):
    assert Agent(box, *EVERY_SERVER).bash("sed -i s/a/b/ src/*.py").named == START_PROCESS


def test_t3_execute_ad_hoc_javascript(box):
    answer = Agent(box, "desktop-commander").bash("node -e 'console.log([3, 1].sort())'")
    assert answer.named == START_PROCESS
    assert "( node -e 'console.log([3, 1].sort())' )" in answer.arguments["command"]


def test_t3_default_to_javascript_over_python(box):
    assert "node -e" in Agent(box, "desktop-commander").bash("python3 -c 'print(2**20)'").denial
    assert "prefers JavaScript" in Agent(box, session="no servers").bash("python3 -c 'print(2**20)'").context


def test_t3_avoid_full_script_creation(box):
    script = box.write(box.temp / "one.js", "// sum\nconsole.log(1 + 1);\n")
    answer = Agent(box, "desktop-commander").bash(f"node {script}")
    assert not answer.denial and "run it inline" in answer.context


def test_t4_allow_python_for_scrapling(box):
    assert Agent(box, "desktop-commander").bash(SCRAPLING_CODE).silent


def test_t4_research_driven_exception(box, explain):
    exception = {"language": "python", "imports": ["ldap3"], "rationale": "no Node client does SASL"}
    box.write(
        "tool-router/tool-router.local.json",
        {"routes": [{"operation": "adhoc-code-execute", "frameworkExceptions": {"ldap": exception}}]},
    )
    decision = explain("python3 -c 'import ldap3'", "desktop-commander")
    assert decision["action"] == "pass" and "no Node client does SASL" in decision["reason"]


def test_t4_prefer_native_framework_for_tool(box):
    agent = Agent(box, "desktop-commander")
    assert agent.bash("""node -e 'require("playwright").chromium.launch()'""").silent
    answer = agent.bash("python3 -c 'from playwright.sync_api import sync_playwright'")
    assert not answer.denial and "prefer JavaScript" in answer.context


def test_t5_route_cloud_object_modification(box, explain):
    decision = explain("curl https://acme.app.n8n.cloud/api/v1/workflows --json @flow.json", "n8n,morph")
    assert (decision["route"], decision["tool"]) == ("cloud-object-modify", "mcp__n8n__n8n_create_workflow")


def test_t5_route_with_framework_exception(box, explain):
    assert explain(SCRAPLING_CODE, "desktop-commander")["action"] == "pass"
    assert explain("python3 -c 'print(1)  # scrapling'", "desktop-commander")["action"] == "redirect"


def test_t5_handle_mcp_health_changes(box):
    agent = Agent(box, "morph", "desktop-commander")
    assert agent.edit().named == MORPH
    assert f"Use {EDIT_BLOCK} for this job" in agent.edit(MORPH, error="Connection closed").context
    assert agent.edit(EDIT_BLOCK).silent


def test_t6_claude_md_matches_tool_router_json(box, cli):
    cli("sync-docs")
    own = box.project / "tool-router/tool-router.json"
    config = json.loads((own if own.exists() else ROOT / "tool-router/tool-router.json").read_text())
    *tables, exceptions = box.read("CLAUDE.md").split("\n### ")[1:]
    for route, table in zip(config["routes"], tables, strict=True):
        rows = re.findall(r"^\| (\d+) \| `([^`]+)`", table, re.MULTILINE)
        assert rows == [(str(rung["priority"]), rung["tool"]) for rung in route["preferences"]]
    assert "| scrapling | python | Scrapling's CLI only supports Python scripting |" in exceptions


def test_t6_hook_description_matches_claude_md():
    scripts = list((ROOT / "hooks").glob("*.py"))
    assert len(scripts) == 9
    for script in scripts:
        assert '"Dynamic Tool Router" section of CLAUDE.md' in ast.get_docstring(
            ast.parse(script.read_text())
        )
