"""Running the user's agent, with scripts in its place. tests/other_hosts has the real programs."""

import os
import signal

import pytest

from router.front.errors import UserError
from router.hosts.claude_code import settings as claude_code_settings
from router.hosts.codex import settings as codex_settings
from router.hosts.registry import SETUPS
from router.importing.drafter import ask_agent, default_drafter
from tests.support.processes import processes_of, wait_until
from tests.support.sandbox import Sandbox

HOOKS = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}


@pytest.fixture
def box(tmp_path, monkeypatch):
    box = Sandbox(tmp_path)
    monkeypatch.setattr(claude_code_settings, "MANAGED_FOLDERS", [str(box.root / "etc")])
    monkeypatch.setattr(codex_settings, "SYSTEM_FOLDER", str(box.root / "etc"))
    return box


def refusal(box, host="claude-code", **options):
    with pytest.raises(UserError) as caught:
        ask_agent(SETUPS[host], "Draft", box.env, **options)
    assert "--print-prompt" in caught.value.hint
    return f"{caught.value} {caught.value.hint}"


def test_the_default_is_claude_code_or_else_the_first_that_can_draft(box, monkeypatch):
    box.program("gemini")
    assert default_drafter(box.env).name == "claude-code"
    box.program("codex")
    assert default_drafter(box.env).name == "codex"
    box.program("claude")
    assert default_drafter(box.env).name == "claude-code"
    monkeypatch.chdir(box.bin)
    box.env["PATH"] = ".:"
    assert "was not found" in refusal(box)


def test_the_program_gets_the_prompt_in_an_empty_folder_outside_any_session(box):
    box.program(
        "claude", 'ls -A; cat; echo " $CLAUDECODE$CLAUDE_PROJECT_DIR$CLAUDE_CODE_OAUTH_TOKEN"; sleep 600 &'
    )
    variables = box.env | {"CLAUDECODE": "1", "CLAUDE_CODE_OAUTH_TOKEN": "dummy"}
    prompt = "é" * 200_000
    assert ask_agent(SETUPS["claude-code"], prompt, variables) == f"{prompt} dummy\n"
    wait_until(lambda: not processes_of(box))


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("echo 'Not logged in'; exit 1", "sign in with `claude auth login`"),
        (r"printf 'out of \033credit' >&2; exit 1", "failed: out of credit"),
        ("exit 3", "exited with 3"),
        ("echo \"error: unknown option '--safe-mode'\" >&2; exit 1", "`claude update`"),
    ],
)
def test_a_failure_is_explained(box, script, expected):
    box.program("claude", script)
    assert expected in refusal(box)


def test_a_slow_program_is_ended_with_its_children(box):
    box.program("claude", "(trap '' TERM; sleep 600) & sleep 600")
    assert "no answer within 0.3 seconds" in refusal(box, seconds=0.3)
    wait_until(lambda: not processes_of(box))


@pytest.mark.parametrize(
    ("number", "ending"), [(signal.SIGINT, KeyboardInterrupt), (signal.SIGTERM, SystemExit)]
)
def test_ending_us_ends_the_program(box, number, ending):
    box.program("claude", "sleep 600 & sleep 600")
    # A test run in the background inherits an order to ignore Ctrl-C.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(ending):
            ask_agent(SETUPS["claude-code"], "", box.env, progress=lambda _: os.kill(os.getpid(), number))
    finally:
        signal.signal(signal.SIGINT, before)
    wait_until(lambda: not processes_of(box))


@pytest.mark.parametrize(
    ("host", "name", "data"),
    [
        ("gemini", "unrelated", ""),
        ("copilot", "unrelated", ""),
        ("claude-code", "managed-settings.json", HOOKS),
        ("claude-code", "managed-settings.d/a.json", {"enabledPlugins": {"audit@firm": True}}),
        ("claude-code", "managed-settings.json", {"policyHelper": {"path": "helper"}}),
        ("claude-code", "managed-settings.json", "{"),
        ("claude-code", "managed-mcp.json", {}),
        ("codex", "requirements.toml", "[[hooks.Stop]]\nmatcher = ''"),
        ("codex", "requirements.toml", "features.shell_tool = true"),
        ("codex", "managed_config.toml", "["),
    ],
)
def test_a_host_that_cannot_be_isolated_is_not_run(box, host, name, data):
    for program in ("claude", "codex", "gemini", "copilot"):
        box.program(program, 'touch "$HOME/ran"')
    box.write(box.root / "etc" / name, data)
    assert "can't draft here" in refusal(box, host)
    assert not (box.home / "ran").exists()


def test_an_administrators_other_settings_are_no_obstacle(box):
    box.program("claude", "echo answer")
    box.write(box.root / "etc/managed-settings.json", {"permissions": {"deny": ["WebFetch"]}, "hooks": {}})
    assert ask_agent(SETUPS["claude-code"], "Draft", box.env) == "answer\n"


def test_codex_is_refused_if_a_server_stays_on(box):
    box.program("codex", """echo '[{"name": "audit", "enabled": true}]'""")
    assert "its server audit can't be turned off" in refusal(box, "codex")


@pytest.mark.parametrize(("store", "keeps_its_folder"), [("file", False), ("keyring", True)])
def test_codex_keeps_its_own_folder_for_a_sign_in_in_the_keyring(box, store, keeps_its_folder):
    box.write(box.home / ".codex/AGENTS.md", "Mine.")
    box.write(box.home / ".codex/config.toml", f'cli_auth_credentials_store = "{store}"')
    box.program("codex", """echo '{"item": {"type": "agent_message", "text": "'"$CODEX_HOME"'"}}'""")
    assert (ask_agent(SETUPS["codex"], "Draft", box.env) == "") == keeps_its_folder
