import shutil

import pytest

from tests.support.sandbox import stand_in


@pytest.fixture(autouse=True)
def installed(box, cli):
    box.program("claude", "echo '2.1.358 (Claude Code)'")
    cli("install-hooks")
    shutil.rmtree(box.root / "state")  # The installer makes its drafts there.


def problems(cli):
    result = cli("doctor", "--json")
    findings = [finding for finding in result.json()["findings"] if finding["level"] != "ok"]
    assert all(finding["fix"] for finding in findings)
    return result.code, "\n".join(finding["problem"] for finding in findings)


def test_a_good_install_has_no_problems_and_its_check_leaves_no_state(box, cli):
    assert problems(cli) == (0, "")
    assert not (box.root / "state").exists()


@pytest.mark.parametrize(
    ("spoil", "code", "problem"),
    [
        (lambda box, cli: cli("uninstall-hooks"), 1, "the hooks are not installed"),
        (lambda box, cli: (box.claude / "tool-router/env/bin/python").unlink(), 1, "the hooks do nothing"),
        (
            lambda box, cli: box.write(
                box.claude / "tool-router/env/post_tool_use.py", "raise SystemExit(2)"
            ),
            1,
            "PostToolUse hook exits with 2",
        ),
        (lambda box, cli: box.program("claude", "echo 2.1.100"), 1, "2.1.100 is too old"),
        (lambda box, cli: box.settings(disableAllHooks=True), 1, "disableAllHooks"),
        (lambda box, cli: box.configure(mode="loud"), 1, "the config is broken"),
        (lambda box, cli: box.configure(mode="off"), 1, "every route is off"),
        (lambda box, cli: box.write(box.root / "state", ""), 1, "can't be written"),
        (lambda box, cli: box.configure(mode="strict"), 0, "CLAUDE.md has drifted"),
        (lambda box, cli: cli("install-hooks", "--scope", "user"), 0, "duplicate installs: user, project"),
        (lambda box, cli: box.servers({"morph": stand_in("morph")}), 0, "1. mcp__morph__edit_file: unknown"),
        (
            lambda box, cli: box.servers({"morph-mcp": stand_in("morph")}),
            0,
            "mcp__morph-mcp__edit_file would prompt",
        ),
    ],
)
@pytest.mark.slow
def test_each_problem_is_named(box, cli, spoil, code, problem):
    spoil(box, cli)
    found = problems(cli)
    assert found[0] == code and problem in found[1]


@pytest.mark.parametrize("event", ["PreToolUse", "PostToolUse"])
@pytest.mark.slow
def test_hooks_that_an_mcp_editor_would_miss(box, cli, event):
    box.servers({"morph": stand_in("morph")})
    box.settings(
        hooks={event: [{"matcher": "Edit|Write", "hooks": [{"type": "command", "command": "format"}]}]}
    )
    assert f"mcp__morph__edit_file would miss the {event} hook on Edit" in problems(cli)[1]


def test_a_command_that_only_looks_like_ours_is_not_run(box, cli):
    box.write(
        ".claude/settings.json",
        box.read(".claude/settings.json").replace("exit 0", "exit 0; :").replace('"d=', '"touch ran; d='),
    )
    assert "has been changed" in problems(cli)[1] and not (box.project / "ran").exists()
