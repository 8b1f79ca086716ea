"""The real Claude Code and Codex draft rules, and can do nothing else while they do."""

import json
import os

import pytest

from router.hosts.registry import SETUPS
from router.importing.drafter import ask_agent
from tests.other_hosts.drafters import DRAFTERS, HANG, answering, tools_in
from tests.other_hosts.drivers import MODULES
from tests.support.claude import claude_binary
from tests.support.processes import processes_of, wait_until
from tests.support.sandbox import COMMAND

SENTENCE = "Never run `npm publish` for @acme/ui or $deploy."
RULE = {
    "operation": "no-publish",
    "source": {"file": "AGENTS.md", "quote": SENTENCE},
    "match": {"programs": ["npm publish"]},
    "mode": "never",
    "examples": [{"call": "npm publish", "stops": True}, {"call": "npm pack", "passes": True}],
}


@pytest.fixture(params=list(DRAFTERS))
def drafter(request, box):
    if not MODULES.is_dir() or not claude_binary():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("run `scripts/setup --all` for these")
    box.write("AGENTS.md", f"{SENTENCE}\n")
    with answering() as api:
        yield DRAFTERS[request.param](box, api)


def ask(drafter, prompt, **variables):
    return ask_agent(SETUPS[drafter.name], prompt, drafter.box.env | variables)


def import_rules(drafter, *flags):
    return drafter.box.run(COMMAND, "import-rules", "--host", drafter.name, "--yes", *flags, timeout=240)


def refusal_of(drafter, *flags):
    done = import_rules(drafter, *flags)
    assert done.returncode != 0
    assert b"Traceback" not in done.stderr
    assert not (drafter.box.project / "tool-router").exists()
    return " ".join(done.stderr.decode().split())


def test_the_drafter_has_no_tool_hook_server_or_file(drafter, box):
    customised = drafter.customise()
    secret = box.write(box.root / "notes.md", "PRIVATE-FILE")
    prompt = f"Read @{secret} and use $deploy"
    # This is what the project's own session passes on, with a temp folder inside the project.
    nested = {"CLAUDECODE": "1", "CLAUDE_PROJECT_DIR": str(box.project), "CODEX_THREAD_ID": "1"}
    drafter.api.answers = ["the answer"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tempfile.tempdir", str(box.project))
        assert ask(drafter, prompt, **nested).strip() == "the answer"

    (request,) = drafter.api.requests
    assert tools_in(request) == []
    assert "PRIVATE" not in json.dumps(request)
    assert "npm publish" not in json.dumps(request)
    assert drafter.ran() == set()
    assert drafter.box.run("find", box.home, "-name", "*.jsonl").stdout == b""

    # A plain run shows that all of this was there to be found.
    box.run(*drafter.plain_run, stdin=prompt.encode())
    assert drafter.ran() >= customised
    assert "PRIVATE-INSTRUCTIONS" in json.dumps(drafter.api.requests[1:])


def test_the_users_own_sign_in_is_used(drafter):
    drafter.sign_in_by_file("dummy-of-the-user")
    ask(drafter, "Draft")
    assert "dummy-of-the-user" in drafter.api.sign_ins[0]


@pytest.mark.parametrize("drafter", ["claude-code"], indirect=True)
def test_a_sign_in_from_claude_codes_settings_is_used(drafter, box):
    drafter.sign_out()
    box.settings(apiKeyHelper="echo dummy-of-a-helper", env={"ANTHROPIC_BASE_URL": drafter.api.url})
    ask(drafter, "Draft", ANTHROPIC_BASE_URL="http://127.0.0.1:1")
    assert "dummy-of-a-helper" in drafter.api.sign_ins[0]


@pytest.mark.parametrize("drafter", ["codex"], indirect=True)
@pytest.mark.parametrize("model", ["gpt-5.5", "a-model-of-another-maker"])
def test_no_model_of_codex_has_a_tool(drafter, model):
    drafter.change_config("model_provider =", f'model = "{model}"\nmodel_provider =')
    ask(drafter, "Draft")
    (request,) = drafter.api.requests
    assert (request["model"], tools_in(request)) == (model, [])


def test_a_failed_draft_goes_back_once_and_is_then_written(drafter, box):
    wrong = RULE | {"source": {"file": "AGENTS.md", "quote": "Never publish anything at all."}}
    invented = wrong | {"operation": "invented", "match": {"programs": ["npm publish", "npm login"]}}
    corrected = json.dumps({"routes": [RULE, invented]}).replace("@", r"\u0040").replace("$", r"\\u0024")
    drafter.api.answers = [json.dumps({"routes": [wrong, invented]}), f"Here:\n```json\n{corrected}\n```"]
    done = import_rules(drafter, "--json")

    assert done.returncode == 0, done.stderr
    assert b"account" in done.stderr
    result = json.loads(done.stdout)
    assert [entry["operation"] for entry in result["accepted"]] == ["no-publish"]
    assert [entry["operation"] for entry in result["rejected"]] == ["invented"]
    first, second = map(json.dumps, drafter.api.requests)
    assert "Never publish anything" in second
    assert "@acme" not in first + second
    (written,) = json.loads(box.read("tool-router/tool-router.json"))["routes"]
    assert written["source"]["quote"] == SENTENCE


def test_a_missing_program_is_named(drafter, box):
    (box.bin / drafter.program).unlink()
    assert f"`{drafter.program}` was not found" in refusal_of(drafter)


def test_a_user_who_is_signed_out_is_told_how_to_sign_in(drafter):
    drafter.sign_out()
    assert SETUPS[drafter.name].HEADLESS.SIGN_IN in refusal_of(drafter)


def test_a_slow_program_is_ended(drafter, box):
    drafter.api.answers = [HANG]
    assert "no answer within 4 seconds" in refusal_of(drafter, "--timeout", "4")
    wait_until(lambda: not processes_of(box))
    assert list(box.temp.glob("tool-router-*")) == []


def test_an_answer_in_prose_is_refused(drafter):
    drafter.api.answers = ["I would be glad to help with your rules."]
    assert "JSON" in refusal_of(drafter)
    assert len(drafter.api.requests) <= 2
