import pytest

from tests.support.agent import EDIT_BLOCK, MORPH, SED, START_PROCESS, Agent

CODE = "node -e 'go()'"
SCOPES = [
    "../home dir/.claude/settings.json",
    ".claude/settings.json",
    ".claude/settings.local.json",
    "../managed/managed-settings.json",
    "../managed/managed-settings.d/10.json",
]


@pytest.fixture
def agent(box):
    return Agent(box, "morph", "desktop-commander")


def guard(matcher, **fields):
    return {
        "PreToolUse": [{"matcher": matcher, "hooks": [{"type": "command", "command": "guard", **fields}]}]
    }


@pytest.mark.parametrize("path", SCOPES)
@pytest.mark.parametrize("kind", ["deny", "ask"])
def test_rules_count_from_every_scope(box, agent, path, kind):
    box.write(path, {"permissions": {kind: ["Bash(sed:*)"]}})
    assert agent.bash(SED).silent


@pytest.mark.parametrize(
    ("rule", "command", "is_left"),
    [
        ("Bash", SED, True),
        ("Bash(sed *)", f"cd . && FOO=1 timeout 5 {SED}", True),
        ("Bash(sed -i*)", f"/usr/bin/{SED}", True),
        ("Bash(git push:*)", f"{SED} && git push", True),
        ("Bash(git push:*)", SED, False),
        ("Edit", SED, True),
        ("Edit(app.py)", SED, True),
        ("Edit(/app.py)", SED, True),
        ("Edit(./*.py)", SED, True),
        ("Edit(src/**)", "cd src/deep && echo x > a.txt", True),
        ("Edit(src/**)", SED, False),
        ("Edit(//srv/**)", "sed -i s/a/b/ /srv/a.conf", True),
        ("Edit(secrets/**)", "sed -i s/a/b/ */*.txt", True),
        ("Read(.env)", f"cat .env && {SED}", True),
        ("Read(.env)", SED, False),
        ("WebFetch", SED, False),
    ],
)
def test_a_call_that_a_rule_may_match_passes_in_silence(box, agent, rule, command, is_left):
    box.settings(permissions={"deny": [rule]})
    assert agent.bash(command).silent == is_left


def test_a_path_rule_follows_a_link(box, agent):
    (box.project / "link.py").symlink_to(box.write("private/a.py", ""))
    box.settings(permissions={"deny": ["Edit(private/**)"]})
    assert agent.edit(name="link.py").silent


@pytest.mark.parametrize("rule", ["mcp__morph", "mcp__morph__*", MORPH])
def test_a_tool_under_a_rule_is_not_named(box, agent, rule):
    box.settings(permissions={"ask": [rule]})
    assert agent.bash(SED).named == EDIT_BLOCK


def test_python_is_not_turned_into_a_denied_node(box, agent):
    box.settings(permissions={"deny": ["Bash(node:*)"]})
    assert "node -e" not in agent.bash("python3 -c 'print(1)'").denial


def test_a_failed_mcp_call_under_a_rule_gets_no_other_tool(box, agent):
    box.settings(permissions={"deny": ["Edit(app.py)"]})
    assert "stop and report" in agent.edit(MORPH, error="Connection closed").context


def test_the_sandbox_keeps_commands_in_bash(box, agent):
    box.settings(
        sandbox={"enabled": True, "filesystem": {"denyWrite": ["./locked"]}},
        permissions={"allow": ["mcp__morph", "mcp__desktop-commander"]},
    )
    assert agent.bash(CODE).silent
    assert agent.bash("sed -i s/a/b/ /srv/a.conf").silent
    assert agent.bash("sed -i s/a/b/ locked/a.py").silent
    assert agent.bash(SED).named == MORPH


@pytest.mark.parametrize(
    ("hooks", "for_code", "for_sed"),
    [
        (guard("Bash"), None, MORPH),
        (guard("Edit|Write"), START_PROCESS, "Edit"),
        (guard("^(Bash|Edit)$"), None, "Edit"),
        (guard("Edit|mcp__desktop-commander__.*"), START_PROCESS, EDIT_BLOCK),
        (guard("*"), START_PROCESS, MORPH),
        (guard("*", **{"if": "Bash(git *)"}), None, MORPH),
        (guard("(unclosed"), None, "Edit"),
        (guard("Read"), START_PROCESS, MORPH),
    ],
)
def test_no_mcp_tool_is_named_that_a_guard_would_miss(box, agent, hooks, for_code, for_sed):
    box.settings(hooks=hooks)
    assert (agent.bash(CODE).named, agent.bash(SED).named) == (for_code, for_sed)


def test_a_plugins_guard_counts_and_our_own_hooks_do_not(box, agent, cli):
    cli("install-hooks")
    box.write(box.root / "plugin/hooks/hooks.json", {"hooks": guard("Edit")})
    box.write(
        box.claude / "plugins/installed_plugins.json",
        {"plugins": {"safe@market": [{"installPath": str(box.root / "plugin")}]}},
    )
    assert agent.edit(name="a").named == MORPH
    box.settings(enabledPlugins={"safe@market": True})
    assert agent.edit(name="b").silent


def test_a_subagents_own_guard_counts(box):
    box.write(".claude/agents/helper.md", "---\nhooks:\n  PreToolUse:\n    - matcher: Edit\n---\n")
    assert Agent(box, "morph", agent="a1").edit().silent


@pytest.mark.parametrize(
    ("settings", "key"),
    [
        ({"hooks": guard("Bash")}, "guardHooks"),
        ({"sandbox": {"enabled": True, "autoAllowBashIfSandboxed": False}}, "sandbox"),
        ({"permissions": {"allow": ["Bash"]}}, "addedPrompts"),
    ],
)
def test_only_the_user_can_opt_out_and_is_shown_how(box, cli, explain, settings, key):
    box.settings(**settings)
    assert (
        f'"safeguards": {{"{key}": false}}' in cli("explain-call", CODE, "--healthy", "desktop-commander").out
    )
    box.configure(safeguards={key: False})
    box.write("tool-router/tool-router.local.json", {"safeguards": {key: False}})
    assert explain(CODE, "desktop-commander")["action"] == "pass"
    box.configure_user(safeguards={key: False})
    assert explain(CODE, "desktop-commander")["tool"] == START_PROCESS


@pytest.mark.parametrize(
    ("path", "named"),
    [
        ("/srv/app.py", "Edit"),
        ("../../../../../../../srv/app.py", "Edit"),
        (".git/config", "Edit"),
        ("sub/.claude/settings.json", "Edit"),
        ("outside/app.py", "Edit"),
        (".env", EDIT_BLOCK),
        ("config/.env.production", EDIT_BLOCK),
        ("certs/Server.PEM", EDIT_BLOCK),
        ("harmless/app.py", EDIT_BLOCK),
        (".github/ci.yml", MORPH),
    ],
)
def test_protected_and_secret_files(box, agent, path, named):
    (box.project / "outside").symlink_to("/srv")
    (box.project / "harmless").symlink_to(box.write("secrets/app.py", "a\n").removesuffix("/app.py"))
    assert agent.bash(f"sed -i s/a/b/ {path}").named == named


def test_an_open_set_outside_the_project_stays_in_bash(agent):
    assert agent.bash("find /srv -name '*.conf' | xargs sed -i s/a/b/").silent
    assert agent.bash("sed -i s/a/b/ .git/hooks/*").silent


def test_a_project_under_a_claude_folder_is_not_itself_protected(box, monkeypatch):
    box.project = box.project / ".claude/worktrees/one"
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(box.project))
    assert Agent(box, "morph").edit().named == MORPH


def test_a_secret_files_content_is_not_echoed(agent):
    assert "plain-value" not in agent.bash("echo plain-value > .env").denial


def test_unreadable_settings_keep_to_built_ins(box, agent):
    box.write(".claude/settings.json", '{"permissions": ')
    assert agent.bash(SED).named == "Edit"


@pytest.mark.parametrize(
    ("mode", "allowed", "named"),
    [
        ("default", [], MORPH),
        ("default", ["Edit"], None),
        ("default", ["Edit(docs/**)"], MORPH),
        ("acceptEdits", [], None),
        ("acceptEdits", ["mcp__*"], None),
        ("acceptEdits", ["mcp__desktop-commander__*"], EDIT_BLOCK),
        ("acceptEdits", [MORPH], MORPH),
        ("dontAsk", [], None),
        ("bypassPermissions", ["Edit"], MORPH),
        ("plan", [MORPH], None),
    ],
)
def test_no_prompt_is_added(box, mode, allowed, named):
    box.settings(permissions={"allow": allowed})
    assert Agent(box, "morph", "desktop-commander", mode=mode).edit().named == named


def test_the_user_is_told_once_which_rule_would_enable_a_tool(box):
    agent = Agent(box, "morph", mode="acceptEdits")
    assert f'add "{MORPH}" to permissions.allow' in agent.edit().notice
    assert agent.edit().silent


def test_the_named_tool_passes_though_it_would_be_redirected_by_itself(box):
    box.settings(permissions={"allow": ["Bash(sed:*)"]})
    agent = Agent(box, "morph")
    assert agent.bash(SED).named == "Edit"
    assert not agent.edit().denial
