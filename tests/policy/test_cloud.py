import os
import re
import time
from pathlib import Path

import pytest

from tests.support.agent import MORPH, START_PROCESS, Agent

N8N = "https://acme.app.n8n.cloud/api/v1"
TITAN = "https://api.servicetitan.io/crm/v2/tenant/42"
PUT = f"curl -X PUT {N8N}/workflows/17 -d @flow.json"
READ, UPDATE = "mcp__n8n__n8n_get_workflow", "mcp__n8n__n8n_update_full_workflow"
TITAN_TOOLS = [
    "crm_customers_create",
    "updateCustomer",
    "create_customer_note",
    "list_customers",
    "cancel_job",
]


@pytest.mark.parametrize(
    ("command", "tool"),
    [
        (f"curl {N8N}/workflows -d @flow.json", "n8n__n8n_create_workflow"),
        (f"curl -X DELETE {N8N}/workflows/17", "n8n__n8n_get_workflow"),
        (f"curl -X POST {N8N}/workflows/17/activate", "n8n__n8n_update_partial_workflow"),
        (f'curl -X POST {N8N}/workflows/17/publish -d \'{{"versionId": "3"}}\'', None),
        *(
            (f"curl https://acme.app.n8n.cloud/{path} -d x", None)
            for path in (
                "webhook/workflows",
                "webhook-test/workflows",
                "form/a/workflows",
                "webhook/api/v1/workflows",
            )
        ),
        (f"curl -X POST {N8N}/tags -d x", None),
        (f"curl -X PUT {N8N}/workflows/$ID -d x", None),
        ("curl -X PUT https://n8n.acme.example/base/api/v1/workflows/17 -d x", "n8n__n8n_get_workflow"),
        ('curl "$N8N_API_URL/api/v1/workflows" -d x', "n8n__n8n_create_workflow"),
        (f"python3 -c \"import requests; requests.post('{N8N}/workflows')\"", "n8n__n8n_create_workflow"),
        ("curl https://argo.example.com/api/v1/workflows -d x", None),
        ("curl https://n8n.cloud.evil.example/webhook/1 -d x", None),
        ("curl https://api.elevenlabs.io/v1/convai/agents/create -d x", "elevenlabs__create_agent"),
        ("curl -X PATCH https://api.elevenlabs.io/v1/convai/agents/a1 -d x", "elevenlabs__get_agent"),
        (f"curl {TITAN}/customers -d x", "servicetitan__crm_customers_create"),
        (f"curl -X PATCH {TITAN}/customers/7 -d x", "servicetitan__updateCustomer"),
        (f"curl {TITAN}/customers/7/notes -d x", "servicetitan__create_customer_note"),
        (f"curl -X PUT {TITAN}/jobs/7/cancel", "servicetitan__cancel_job"),
        (f"curl -X DELETE {TITAN}/customers/7", None),
        ("gh pr create --title x --body y", "github__create_pull_request"),
        ("gh api repos/acme/shop/issues -f title=x", "github__create_issue"),
        (
            "gh pr create --title x --body \"$(cat <<'E'\ntext\nE\n)\" | tail -1",
            "github__create_pull_request",
        ),
        ("gh pr merge 12 --squash", None),
        ("gh pr create --title x --label bug", None),
        ('gh pr create --title "$(git log -1 --format=%s)"', None),
        ("git log | gh issue create --title x --body-file -", None),
        ("for t in a b; do gh issue create --title x; done", None),
        (f"ls | xargs -I F curl {N8N}/workflows -d @F", None),
        (f"jq .a flow.json | curl {N8N}/workflows -d @-", None),
        (f'curl {N8N}/workflows -H "X-N8N-API-KEY: $KEY" -d @flow.json', "n8n__n8n_create_workflow"),
        ("gh pr create --title x && gh issue create --title y", None),
        ("kubectl delete pod web", None),
    ],
)
def test_a_call_goes_to_its_own_systems_tool_for_that_operation(box, command, tool):
    extra = [f"mcp__servicetitan__{name}" for name in TITAN_TOOLS] + [
        "mcp__github__create_pull_request",
        "mcp__github__create_issue",
    ]
    assert Agent(box, "n8n", "elevenlabs", extra=extra).bash(command).named == (tool and f"mcp__{tool}")


def test_a_cli_and_an_unknown_system_go_to_no_lower_rung(box):
    agent = Agent(box, "n8n", "morph", "desktop-commander", "scrapling")
    assert agent.bash("gh pr edit 3 --title x", error="Exit code 1").silent
    assert agent.bash("curl https://hooks.example.com/T0/secretpath -d x").silent
    record = box.log("call")[-1]
    assert (record["classes"], record["subject"]) == (["cloud-modify"], "hooks.example.com")


def test_a_self_hosted_system_is_known_by_its_servers_settings(box):
    box.servers(
        {"n8n-mcp": {"command": "n8n-mcp", "env": {"N8N_API_URL": "${UNSET:-http://localhost:5678}"}}}
    )
    agent = Agent(box, "n8n")
    assert agent.bash("curl -X PUT localhost:5678/api/v1/workflows/17 -d x").named == READ
    assert agent.bash("curl -X PUT localhost:3000/api/v1/workflows/18 -d x").silent


def test_a_server_is_not_named_for_another_instance(box):
    box.servers({"n8n": {"command": "n8n-mcp", "env": {"N8N_API_URL": "https://staging.app.n8n.cloud"}}})
    assert Agent(box, "n8n").bash(PUT).silent


def test_a_user_adds_a_system_with_config_alone(box):
    operations = {"update-page": {"http": ["PUT /v2/pages/{id}"], "tools": ["save_page"]}}
    box.configure(
        systems={
            "wiki": {
                "hosts": ["wiki.acme.example"],
                "operations": operations,
                "stored": {"page": {"idArgument": "page_id"}},
            }
        }
    )
    agent, put = (
        Agent(box, extra=["mcp__wiki__get_page", "mcp__wiki__save_page"]),
        "curl -X PUT https://wiki.acme.example/v2/pages/9 -d x",
    )
    answer = agent.bash(put)
    assert (answer.named, answer.arguments) == ("mcp__wiki__get_page", {"page_id": "9"})
    assert "saved this reply for page 9" in agent.use(answer.named, answer.arguments).context
    assert agent.bash(put).named == "mcp__wiki__save_page"


def test_the_servers_own_update_needs_a_read_first_and_creating_does_not(box):
    agent = Agent(box, "n8n")
    assert agent.use("mcp__n8n__n8n_create_workflow", {"name": "New"}).silent
    assert agent.use(UPDATE, {"id": "17"}).named == READ
    agent.use(READ, {"id": "17"}, result='{"success": false, "error": "Workflow not found"}')
    assert agent.use(UPDATE, {"id": "17"}).silent
    assert agent.use(UPDATE, {"id": "18"}).named == READ


def test_an_id_that_looks_like_a_credential_is_not_quoted_and_is_read_only_once(box):
    agent, object_id = Agent(box, "n8n"), "AB12cd34" * 4
    answer = agent.bash(PUT.replace("17", object_id))
    assert "Read the workflow first" in answer.denial and "Arguments" not in answer.denial
    agent.use(READ, {"id": object_id})
    assert agent.bash(PUT.replace("17", object_id)).named == UPDATE


def test_reading_another_object_is_not_the_download(box):
    box.configure(mode="strict")
    agent = Agent(box, "n8n")
    agent.bash(PUT)
    agent.use(READ, {"id": "18"})
    assert agent.bash(PUT).named == READ


def test_a_longer_command_may_have_failed_elsewhere(box):
    assert "another part of the command" in Agent(box).bash(f"{PUT} && make", error="Exit code 2").context


def saved_copy(agent, object_id, text):
    return Path(re.search(r" to (.+\.json)\.", agent.use(READ, {"id": object_id}, result=text).context)[1])


def test_copies_are_private_and_never_overwritten(box):
    agent = Agent(box, "n8n")
    agent.now = time.time()
    good, bad = saved_copy(agent, "17", "good"), saved_copy(agent, "17", "bad")
    assert (good.read_text(), bad.read_text()) == ("good", "bad")
    assert (good.parent.stat().st_mode & 0o777, good.stat().st_mode & 0o777) == (0o700, 0o600)
    assert saved_copy(agent, "../../escape", "x").parent == good.parent


def test_old_copies_are_pruned(box):
    agent = Agent(box, "n8n")
    agent.now = time.time()
    old = saved_copy(agent, "1", "old")
    os.utime(old, (0, agent.now - 8 * 86400))
    assert saved_copy(agent, "2", "new").exists() and not old.exists()


@pytest.mark.faults
def test_nothing_is_saved_into_a_folder_that_someone_else_prepared(box):
    (box.temp / f"tool-router-copies-{os.getuid()}").symlink_to(box.project)
    assert "no copy of workflow 17 could be saved" in Agent(box, "n8n").use(READ, {"id": "17"}).context
    assert not list(box.project.glob("n8n-*"))


def test_the_ladder_falls_rung_by_rung(box):
    agent = Agent(box, "n8n", "morph", "desktop-commander")
    agent.use(READ, {"id": "17"})
    assert agent.bash(PUT).named == UPDATE
    context = agent.use(UPDATE, {"id": "17"}, result='{"success": false, "code": "NO_RESPONSE"}').context
    assert f"Use {MORPH}" in context
    copy = re.search(r" to (\S+\.json)", context)[1]
    assert f"Use {START_PROCESS}" in agent.use(MORPH, {"path": copy}, error="Connection error.").context
    assert agent.use(START_PROCESS, {"command": PUT, "timeout_ms": 1}).silent


def test_the_morph_recipe_is_for_updates_only(box):
    assert (
        Agent(box, "morph", "desktop-commander").bash(f"curl -X DELETE {N8N}/workflows/17").named
        == START_PROCESS
    )


@pytest.mark.parametrize("servers", [("n8n",), ("morph",), ("desktop-commander",), ("scrapling",), ()])
def test_credentials_reach_no_message_and_no_file(box, servers):
    command = (
        "curl -X PUT -u me:SECRET1 -H 'X-Odd: "
        "SECRET2' 'https://me:SECRET3@acme.app.n8n.cloud/api/v1/workflows/17?k=SECRET4' -d SECRET5"
    )
    agent = Agent(box, *servers)
    answers = [agent.bash(command, error="Exit code 22\nSECRET6") for _ in range(2)]
    assert not answers[1].silent
    assert "SECRET" not in repr(answers) + box.stored_text()


@pytest.mark.parametrize(
    "error", ["Exit code 28\ncurl: (28) Operation timed out", "Command timed out after 2m"]
)
def test_a_timed_out_write_is_read_back(box, error):
    assert "read it back before any retry" in Agent(box).bash(PUT, error=error).context
    assert "read it back" in Agent(box).bash("gh pr create --title x", error=error).context


@pytest.mark.parametrize("output", ['{"message":"unauthorized"}', "HTTP/2 500\n"])
def test_a_refusal_that_curl_only_prints_is_a_failed_write(box, output):
    assert "stop and report" in Agent(box).bash(PUT, result=output).context
    assert Agent(box, session="s2").bash(PUT, result='{"id": "17"}').silent
