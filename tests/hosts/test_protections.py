"""Where Codex, Gemini and Copilot keep rules and hooks, including the places that only macOS has."""

import base64
import plistlib

import pytest

from router.hosts.codex import settings as codex_managed
from router.hosts.common import settings as account
from router.hosts.copilot import settings as copilot_managed
from router.hosts.gemini import settings as gemini_settings
from tests.support.agent import SED

POLICY = '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "sed"\ndecision = "deny"\n'
TOML_HOOK = '[[hooks.PreToolUse]]\n[[hooks.PreToolUse.hooks]]\ntype = "command"\ncommand = "guard"\n'
DENIAL = {"permissions": {"deny": ["Shell(sed *)"]}}
MANAGED = "system/managed-settings.json"
CODEX_PLUGIN = "~/.codex/plugins/cache/market/guard/1"
COPILOT_PLUGIN = "~/.copilot/installed-plugins/market/guard"


def hooks(event, **more):
    return {"hooks": {event: [{"hooks": [{"type": "command", "command": "guard"}], **more}]}}


def codex_profile(key, text):
    return {
        "profiles/com.openai.codex.plist": plistlib.dumps({key: base64.b64encode(text.encode()).decode()})
    }


def codex_cloud(text):
    bundle = {"requirements_toml": {"enterprise_managed": [{"contents": text}]}}
    return {"~/.codex/cloud-config-bundle-cache.json": {"signed_payload": {"bundle": bundle}}}


@pytest.fixture
def write(box, monkeypatch):
    """`system/` stands for each host's folder in /etc, and `profiles/` for macOS's managed preferences."""
    monkeypatch.setattr(codex_managed, "SYSTEM_FOLDER", str(box.root / "system"))
    monkeypatch.setattr(copilot_managed, "SYSTEM_FOLDERS", [str(box.root / "system")])
    monkeypatch.setattr(gemini_settings, "SYSTEM_FOLDERS", [str(box.root / "system")])
    monkeypatch.setattr(account, "MANAGED_PREFERENCES", str(box.root / "profiles"))

    def write(files):
        for name, content in files.items():
            box.write(box.root / name.replace("~", str(box.home)), content)

    return write


@pytest.fixture
def action(cli):
    return lambda host, command=SED: cli("explain-call", command, "--host", host, "--json").json()["action"]


@pytest.mark.parametrize(
    ("host", "files"),
    [
        ("copilot", {MANAGED: DENIAL}),
        ("copilot", {MANAGED: {"permissions": {"ask": ["Edit(/src/**)"]}}}),
        ("copilot", {MANAGED: {"permissions": {"deny": ["Process(sed)"]}}}),
        ("copilot", {MANAGED: {"permissions": {"deny": [{"shell": "sed"}]}}}),
        ("copilot", {MANAGED: {"permissions": {"forbid": ["Shell(ls)"]}}}),
        ("copilot", {MANAGED: {"policyHelper": {"path": "/opt/rules"}}}),
        ("copilot", {"profiles/com.github.copilot.plist": plistlib.dumps({"permissions.deny": '["Shell"]'})}),
        ("copilot", {"~/Library/Caches/copilot/managed-settings/a.json": {"response": DENIAL}}),
        ("copilot", {"system/policy.d/a.json": hooks("preToolUse")}),
        ("copilot", {f"{COPILOT_PLUGIN}/hooks.json": hooks("PreToolUse", matcher="Bash")}),
        ("copilot", {f"{COPILOT_PLUGIN}/plugin.json": hooks("preToolUse")}),
        ("gemini", {"system/system-defaults.json": {"tools": {"exclude": ["ShellTool(sed)"]}}}),
        ("gemini", {"system/settings.json": {"adminPolicyPaths": ["$HOME/p.toml"]}, "~/p.toml": POLICY}),
        ("gemini", {"~/.gemini/extensions/a/gemini-extension.json": {"excludeTools": ["ShellTool(sed)"]}}),
        ("gemini", {"~/.gemini/policies/a.toml": '[[safety_checker]]\ntoolName = "run_shell_command"\n'}),
        ("gemini", {"~/.gemini/policies/a.toml": '[[limit]]\nprogram = "sed"\n'}),
        ("codex", {"system/requirements.toml": TOML_HOOK}),
        ("codex", {"system/requirements.toml": 'forbidden_programs = ["sed"]'}),
        ("codex", {"system/managed_config.toml": TOML_HOOK}),
        ("codex", codex_profile("requirements_toml_base64", TOML_HOOK)),
        ("codex", codex_profile("config_toml_base64", "not TOML")),
        ("codex", codex_cloud("[rules]\nprefix_rules = []")),
        (
            "codex",
            {
                f"{CODEX_PLUGIN}/.codex-plugin/plugin.json": {"hooks": ["./mine.json"]},
                f"{CODEX_PLUGIN}/mine.json": hooks("PreToolUse"),
            },
        ),
    ],
)
def test_a_call_that_a_protection_may_stop_is_left_to_it(write, action, host, files):
    assert action(host) == "redirect"
    write(files)
    assert action(host) == "pass"


@pytest.mark.parametrize(
    ("host", "files"),
    [
        ("copilot", {MANAGED: {"model": "auto", "permissions": {"deny": ["Shell(rm *)", "Domain(a.test)"]}}}),
        ("copilot", {"~/.copilot/settings.json": {"permissions": {"deny": ["shell(sed)"]}}}),
        ("copilot", {f"{COPILOT_PLUGIN}/hooks.json": hooks("preToolUse", matcher="edit|create")}),
        ("copilot", {f"{COPILOT_PLUGIN}/hooks.json": hooks("postToolUse")}),
        ("gemini", {"~/.gemini/settings.json": hooks("BeforeTool")}),
        ("gemini", {"~/.gemini/extensions/a/gemini-extension.json": {}, "~/.gemini/extensions/b.json": {}}),
        ("codex", codex_cloud('allowed_approval_policies = ["on-request"]')),
        (
            "codex",
            {
                f"{CODEX_PLUGIN}/hooks/hooks.json": hooks("PreToolUse"),
                "~/.codex/config.toml": '[plugins."guard@market"]\nenabled = false\n',
            },
        ),
    ],
)
def test_what_is_known_not_to_stop_the_call_silences_nothing(write, action, host, files):
    write(files)
    assert action(host) == "redirect"


def test_check_setup_names_a_hook_that_silences_us_and_the_user_may_opt_out(box, cli, write, action):
    write({"system/policy.d/a.json": hooks("preToolUse")})
    cli("install-hooks", "--host", "copilot", "--scope", "user")
    assert "policy.d/a.json may stop any call" in errors(cli, "copilot")
    box.configure_user(safeguards={"guardHooks": False})
    assert action("copilot") == "redirect" and errors(cli, "copilot") == ""


def errors(cli, host):
    findings = cli("check-setup", "--host", host, "--json").json()["findings"]
    return " ".join(f"{each['problem']} {each['fix']}" for each in findings if each["level"] == "error")


@pytest.mark.parametrize(
    ("host", "files", "words"),
    [
        ("copilot", {"~/.copilot/settings.json": {"sandbox": {"enabled": True}}}, "sandbox.enabled"),
        ("copilot", {MANAGED: {"sandbox": {"enabled": True}}}, "managed-settings.json turns on"),
        ("copilot", {MANAGED: {"allowManagedHooksOnly": True}}, "only administrators' hooks"),
        ("codex", {"system/requirements.toml": "allow_managed_hooks_only = true"}, "only administrators'"),
        ("gemini", {"system/settings.json": {"tools": {"sandbox": "docker"}}}, "in a container"),
    ],
)
def test_check_setup_says_what_keeps_the_hooks_from_routing(cli, write, host, files, words):
    cli("install-hooks", "--host", host, "--scope", "user")
    write(files)
    assert words in errors(cli, host)


def test_geminis_sandbox_on_macos_needs_the_state_in_the_cache_folder(box, cli, write, monkeypatch):
    cli("install-hooks", "--host", "gemini", "--scope", "user")
    monkeypatch.setattr("sys.platform", "darwin")
    monkeypatch.setenv("GEMINI_SANDBOX", "true")
    assert "set TOOL_ROUTER_HOME" in errors(cli, "gemini")
    monkeypatch.setenv("TOOL_ROUTER_HOME", str(box.home / ".cache/tool-router"))
    assert "sandbox" not in errors(cli, "gemini")


@pytest.mark.parametrize(
    ("shell", "files", "expected"),
    [
        ("zsh", {"~/.zshrc": "sed() { gsed $@; }"}, "pass"),
        ("zsh", {"~/.zprofile": "function sed {\n gsed $@\n}"}, "pass"),
        (
            "zsh",
            {"~/.zshrc": '[ -f ~/.mine ] && source "$HOME/.mine"', "~/.mine": "alias a=b sed=gsed"},
            "pass",
        ),
        ("zsh", {"~/.zshrc": "setopt NO_CLOBBER"}, "pass"),
        ("bash", {"~/.bashrc": "if true; then . ~/.mine; fi", "~/.mine": "sed () { :; }"}, "pass"),
        ("sh", {}, "pass"),
        ("zsh", {"~/.zshrc": "# alias sed=gsed\nused() { sed; }\nalias ls='ls -G'\n. ~/.zshrc"}, "redirect"),
        ("zsh", {"~/.bashrc": "sed() { :; }"}, "redirect"),
    ],
)
def test_codex_leaves_alone_what_the_login_shell_redefines(
    write, action, monkeypatch, shell, files, expected
):
    entry = account.pwd.struct_passwd(("me", "x", 0, 0, "", "/", f"/bin/{shell}"))
    monkeypatch.setattr(account.pwd, "getpwuid", lambda user: entry)
    write(files)
    assert action("codex", f"{SED} && ls") == expected
