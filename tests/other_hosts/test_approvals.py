"""On each real host, a swap costs no command its approval, and a replacement that can't run there rests."""

import pytest

from tests.other_hosts.drivers import obey
from tests.support.packages import set_up_uv


def allow(box, host, *commands):
    """Allow just these commands, in a run where nobody can approve another."""
    if host.name == "codex":
        host.sandbox = "workspace-write"
        rules = "".join(f"prefix_rule(pattern={command.split()})\n" for command in commands)
        box.write(box.home / ".codex/rules/a.rules", rules)
    elif host.name == "gemini":
        host.mode = "default"
        host.flags += [f"--allowed-tools=run_shell_command({command})" for command in commands]
    else:
        host.allowed = [f"--allow-tool=shell({command}:*)" for command in commands]


@pytest.mark.parametrize("is_replacement_allowed", [False, True])
def test_an_allowed_command_stays_unless_its_replacement_is_allowed_too(box, host, is_replacement_allowed):
    for name in ("npm", "pnpm"):
        box.program(name, f'echo {name} ran "$@"')
    box.configure(packs=["pnpm"])
    allow(box, host, "npm test", *["pnpm run"] * is_replacement_allowed)
    run = host.run(host.shell("npm test"), *[obey] * is_replacement_allowed)
    assert ("pnpm ran run test" if is_replacement_allowed else "npm ran test") in run.results[-1]


@pytest.mark.parametrize("name", ["copilot"])
def test_copilots_saved_approvals_count(box, host):
    for name in ("npm", "pnpm"):
        box.program(name, f'echo {name} ran "$@"')
    box.configure(packs=["pnpm"])
    host.allowed = []
    approvals = {"tool_approvals": [{"kind": "commands", "commandIdentifiers": ["npm test"]}]}
    box.write(box.home / ".copilot/permissions-config.json", {"locations": {str(box.project): approvals}})
    assert "npm ran test" in host.run(host.shell("npm test")).results[0]


@pytest.mark.parametrize("name", ["codex"])
def test_uv_rests_once_it_has_failed_in_codexs_sandbox(box, host):
    set_up_uv(box)
    box.configure(packs=["uv"], mode="strict")
    for name in "ab":
        box.write(f"{name}.py", f"print('{name} ran')")
    host.sandbox = "workspace-write"
    run = host.run(host.shell("python3 a.py"), obey, host.shell("python3 a.py"), host.shell("python3 b.py"))
    assert "Read-only file system" in run.results[1]
    assert "a ran" in run.results[2] and "b ran" in run.results[3]
