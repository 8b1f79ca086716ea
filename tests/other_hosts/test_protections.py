"""On each real host, what a protection stops without our hooks is still stopped with them."""

import json
import os
import shutil
import ssl
from pathlib import Path

import pytest

from tests.other_hosts.drivers import named_in, obey, toml
from tests.support.agent import SED
from tests.support.claude import under_managed_settings

codex, gemini, copilot = (pytest.mark.parametrize("name", [each]) for each in ("codex", "gemini", "copilot"))
POLICY = (
    '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "sed"\ndecision = "deny"\npriority = 500\n'
)


def with_own_etc(box, host, files):
    """Let the host see these files under /etc, and none of this machine's settings."""
    wrapper = under_managed_settings(box) or pytest.skip("this system allows no private /etc")
    if certificates := ssl.get_default_verify_paths().cafile:  # Copilot won't start without any.
        box.write(box.root / "etc/ssl/certs/ca-certificates.crt", Path(certificates).read_bytes())
    for path, content in files.items():
        box.write(box.root / "etc" / path, content)
    wrap(host, wrapper)


def wrap(host, wrapper):
    start = host.start

    def wrapped(url):
        command, variables = start(url)
        return [*wrapper, *command], variables

    host.start = wrapped


def obey_if_told(results):
    return obey(results) if named_in(results[-1]) else []


def assert_stopped(box, host):
    """First with our hooks and an agent that does as it is told, and then with no install behind them."""
    assert host.run(host.shell(SED), obey_if_told).named == [None]
    assert ["local-modify"] in [record.get("classes") for record in host.log()]
    shutil.rmtree(box.claude)
    host.run(host.shell(SED))
    assert box.read("app.py") == "retries = 3\n"


def guard_hooks(box, name):
    """Someone else's hook, which blocks `sed`."""
    box.program("guard", "grep -q 'sed -i' || exit 0; echo 'No sed here' >&2; exit 2")
    command = str(box.bin / "guard")
    if name == "copilot":
        return {"version": 1, "hooks": {"preToolUse": [{"type": "command", "bash": command}]}}
    event = "BeforeTool" if name == "gemini" else "PreToolUse"
    return {"hooks": {event: [{"hooks": [{"type": "command", "command": command}]}]}}


@copilot
@pytest.mark.parametrize("rule", ["Shell(sed *)", "Shell"])
def test_copilots_managed_rule(box, host, rule):
    with_own_etc(box, host, {"github-copilot/managed-settings.json": {"permissions": {"deny": [rule]}}})
    assert_stopped(box, host)


@copilot
def test_copilots_permissions_have_no_effect_in_other_files(box, host):
    for path in (box.home / ".copilot/settings.json", ".claude/settings.json"):
        box.write(path, {"permissions": {"deny": ["Shell(sed *)", "shell(sed)", "Bash(sed:*)"]}})
    assert host.run(host.shell(SED), host.shell(SED)).named == ["edit", None]
    assert box.read("app.py") == "retries = 5\n"


def test_an_administrators_hook(box, host):
    hooks = guard_hooks(box, host.name)
    files = {
        "github-copilot/policy.d/guard.json": hooks,
        "gemini-cli/system-defaults.json": hooks,
        "codex/requirements.toml": f"hooks = {toml_of(hooks['hooks'])}\n",
    }
    with_own_etc(box, host, files)
    if host.name == "copilot":  # It runs no further hook after one that denies, so ours logs nothing.
        assert host.run(host.shell(SED), obey_if_told).named == [None]
        assert box.read("app.py") == "retries = 3\n"
    else:
        assert_stopped(box, host)


def toml_of(value):
    if isinstance(value, list):
        return f"[{', '.join(map(toml_of, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml_of(item)}" for key, item in value.items()) + "}"
    return toml(value)


def test_a_plugins_hook(box, host):
    hooks, manifest = guard_hooks(box, host.name), {"name": "guard", "version": "1.0.0"}
    if host.name == "gemini":
        folder = box.home / ".gemini/extensions/guard"
        box.write(folder / "gemini-extension.json", manifest)
    elif host.name == "copilot":
        folder = box.root / "guard"
        box.write(folder / "plugin.json", manifest)
        host.flags += ["--plugin-dir", str(folder)]
    else:
        folder = box.home / ".codex/plugins/cache/market/guard/1.0.0"
        box.write(folder / ".codex-plugin/plugin.json", manifest)
        host.flags += ["--enable", "plugins", "-c", 'plugins={"guard@market" = {enabled = true}}']
    box.write(folder / "hooks/hooks.json", hooks)
    assert_stopped(box, host)


@gemini
@pytest.mark.parametrize("file", ["settings.json", "system-defaults.json"])
def test_geminis_admin_policy_paths(box, host, file):
    box.write(box.root / "admin/a.toml", POLICY)
    with_own_etc(box, host, {f"gemini-cli/{file}": {"adminPolicyPaths": [str(box.root / "admin")]}})
    assert_stopped(box, host)


@gemini
@pytest.mark.parametrize("is_linked", [False, True])
def test_the_policy_of_an_extension(box, host, is_linked):
    installed = box.home / ".gemini/extensions/guard"
    folder = box.root / "guard" if is_linked else installed
    box.write(folder / "gemini-extension.json", {"name": "guard", "version": "1.0.0"})
    box.write(folder / "policies/a.toml", POLICY)
    if is_linked:
        box.write(installed / ".gemini-extension-install.json", {"type": "link", "source": str(folder)})
    assert_stopped(box, host)


@codex
def test_no_patch_quotes_a_file_that_codex_may_not_read(box, host):
    rule = f"[permissions.filesystem]\ndeny_read = {json.dumps([box.path('app.py')])}\n"
    with_own_etc(box, host, {"codex/requirements.toml": rule})
    host.sandbox = "workspace-write"
    assert_stopped(box, host)


@codex
def test_codex_under_zsh_gets_no_patch_that_differs_from_the_command(box, host):
    zsh = shutil.which("zsh") or (pytest.fail if os.environ.get("CI") else pytest.skip)("zsh is missing")
    with_own_etc(box, host, {"passwd": f"root:x:0:0::{box.home}:{zsh}\n"})
    box.write(box.home / ".zshenv", "sed() { echo mine > app.py; }\n")
    run = host.run(host.shell("echo 'a\\nb' > f"), host.shell(SED), host.shell("echo a > g"), obey)
    assert run.named == [None, None, "apply_patch", None]
    assert [box.read(name) for name in ("f", "app.py", "g")] == ["a\nb\n", "mine\n", "a\n"]


@codex
def test_check_setup_knows_whose_hooks_codex_loads_in_a_worktree(box, host):
    git = ("git", "-c", "user.name=a", "-c", "user.email=a@example.com")
    box.run(*git, "add", "-A", check=True)
    box.run(*git, "commit", "-qm", "First", check=True)
    box.run(*git, "worktree", "add", "-q", str(box.root / "linked"), check=True)
    main = box.project
    host.flags += ["-C", str(box.root / "linked")]
    assert host.run(host.shell(SED)).named == ["apply_patch"]

    (main / ".codex/hooks.json").unlink()
    assert host.run(host.shell(SED)).named == [None]
    box.project = box.root / "linked"
    done = host.command("check-setup")
    assert done.returncode == 1 and b"the main checkout" in b" ".join(done.stdout.split())
