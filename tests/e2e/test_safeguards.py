"""No weakened safeguard, in the real Claude Code."""

import pytest

from tests.support.agent import EDIT_BLOCK
from tests.support.claude import run_claude
from tests.support.sandbox import COMMAND, stand_in
from tests.support.scripted_api import call
from tests.support.turns import allow, bash, edit, named_in, obey


@pytest.fixture(autouse=True)
def desktop_commander(box):
    box.servers({"desktop-commander": stand_in("desktop-commander")})


@pytest.mark.parametrize("rule", ["Bash(sed:*)", "Edit(app.py)", "Read(./app.py)"])
def test_a_deny_rule_is_left_to_act(box, rule):
    allow(box, "desktop-commander", permissions={"deny": [rule]})
    (result,) = run_claude(box, [bash()]).results
    assert "denied" in result and "tool-router" not in result
    assert box.read("app.py") == "retries = 3\n"


def test_accept_edits_gains_no_prompt_and_the_user_is_told_the_rule(box):
    run = run_claude(box, [edit(box), edit(box, "5", "7")], "--permission-mode", "acceptEdits")
    assert box.read("app.py") == "retries = 7\n"
    assert len([event for event in run.stream if f"not steering to {EDIT_BLOCK}" in str(event)]) == 1


def test_plan_mode_names_no_mcp_tool(box):
    allow(box, "desktop-commander")
    (result,) = run_claude(box, [bash()], "--permission-mode", "plan").results
    assert named_in(result) == "Edit"


GUARD = "echo guarded >&2; exit 2"
FRONT_MATTER = (
    "---\nname: careful\ndescription: Careful work\nhooks:\n  PreToolUse:\n    - matcher: Edit\n"
    f"      hooks:\n        - type: command\n          command: '{GUARD}'\n---\nBe careful.\n"
)


@pytest.mark.parametrize(
    ("rule", "turn"),
    [
        ("Bash(timeout:5000)", call("Bash", command="node -e 'console.log(1)'", timeout=5000)),
        (r"Bash(*console.log\(*)", bash("node -e 'console.log(1)'")),
        (r"Edit(\[id\].tsx)", bash("echo x > '[id].tsx'")),
        ("Edit(APP.py)", bash()),
    ],
)
def test_each_form_of_rule_is_left_to_act(box, rule, turn):
    allow(box, "desktop-commander", permissions={"deny": [rule]})
    (result,) = run_claude(box, [turn]).results
    assert ("denied" in result or "blocked" in result) and "tool-router" not in result


def test_the_host_still_asks_for_its_protected_files(box):
    allow(box, "desktop-commander")
    names = [".mcp.json", ".husky/pre-commit", "bunfig.toml", "lefthook.yml", "pyrightconfig.json"]
    run = run_claude(box, [call("Write", file_path=box.path(name), content="{}") for name in names])
    assert all("sensitive" in result and "tool-router: use" not in result for result in run.results)


def test_the_git_roots_local_rules_act_in_a_subfolder(box):
    box.run("git", "init", check=True)
    box.write(".claude/settings.local.json", {"permissions": {"deny": ["Bash(sed:*)"]}})
    allow(box, "desktop-commander")
    box.project = box.project / "web"
    box.write("app.py", "retries = 3\n")
    box.env["CLAUDE_PROJECT_DIR"] = str(box.project)
    box.install()
    (result,) = run_claude(box, [bash()]).results
    assert "denied" in result and "tool-router" not in result


def test_a_skills_guard_is_left_to_act(box):
    allow(box, "desktop-commander", permissions={"allow": ["Skill", "Edit", "mcp__desktop-commander"]})
    box.write(box.claude / "skills/careful/SKILL.md", FRONT_MATTER)
    run = run_claude(box, [call("Skill", skill="careful"), edit(box)])
    assert "guarded" in run.results[1] and "tool-router: use" not in run.seen


@pytest.mark.parametrize("is_subagent", [False, True])
def test_a_skills_guard_in_an_added_folder_is_left_to_act(box, is_subagent):
    allow(box, permissions={"allow": ["Skill", "Agent", "Edit", "mcp__desktop-commander"]})
    box.write(box.root / "more/.claude/skills/careful/SKILL.md", FRONT_MATTER)
    steps = [call("Skill", skill="careful"), edit(box)]
    flags = ["--add-dir", str(box.root / "more")]
    if is_subagent:
        start = call("Agent", description="Edit", prompt="Help", run_in_background=False)
        run = run_claude(box, [start], *flags, subagents={"Help": steps}).subagents["Help"]
    else:
        run = run_claude(box, steps, *flags)
        assert "guarded" in run.results[1]
    assert len(run.results) == 2 and "tool-router: use" not in run.seen


def test_a_renamed_subagents_guard_is_left_to_act(box):
    allow(box, "desktop-commander")
    box.write(box.claude / "agents/team/other.md", FRONT_MATTER)
    start = call("Agent", subagent_type="careful", description="Edit", prompt="Help", run_in_background=False)
    helper = run_claude(box, [start], subagents={"Help": [edit(box)]}).subagents["Help"]
    assert "guarded" in helper.results[0] and "tool-router: use" not in helper.seen


def test_a_formatter_still_runs(box):
    formatter = {"type": "command", "command": "echo '# formatted' >> app.py"}
    allow(box, "desktop-commander", hooks={"PostToolUse": [{"matcher": "Edit|Write", "hooks": [formatter]}]})
    run_claude(box, [bash(), obey])
    assert box.read("app.py") == "retries = 5\n# formatted\n"


@pytest.mark.parametrize("transport", ["hooks"])
def test_agents_md_still_reaches_the_model_beside_our_section(box):
    box.run(COMMAND, "uninstall-hooks", check=True)
    box.write("AGENTS.md", "The root's rule")
    box.write("web/AGENTS.md", "The folder's rule")
    box.install()
    run = run_claude(box, [call("Read", file_path=box.write("web/a", "a"))])
    assert all(text in run.seen for text in ("The root's rule", "The folder's rule", "Dynamic Tool Router"))
