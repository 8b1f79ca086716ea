import json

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
PROTECTED = """.mcp.json web/.husky/pre-commit .vscode/tasks.json .github/ci.yml .kube/config
    .docker/config.json bunfig.toml Lefthook.yml gradle/wrapper/gradle-wrapper.properties pyrightconfig.json
    .claude/worktrees/one/.npmrc .claude/worktrees/note""".split()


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
        (r"Bash(*console.log\(*)", "node -e 'console.log(1)'", True),
        (r"Bash(*console.log\(*)", CODE, False),
        ("Bash(node *go*)", "cd . && node - <<E\ngo()\nE", True),
        ("Bash(sed -i 's/3/5/' app.py)", f"{SED} 2>/dev/null", True),
        ("Bash(git push", SED, True),
        ("Bash (git push) x", SED, True),
        ("B*", SED, True),
        (r"Edit(\[id\].tsx)", "echo x > '[id].tsx'", True),
        (r"Edit(\\[id\\].tsx)", "echo x > '[id].tsx'", True),
        (r"Edit(\[id\].tsx)", SED, False),
        ("Edit([^b]pp.p?)", SED, True),
        ("Edit(*.{py,js})", SED, True),
        ("Edit(APP.py)", SED, True),
        ("Edit(prod.yml)", "echo x > Prod.yml", True),
        ("Edit(~/notes/**)", "echo x > ~/notes/a", True),
        ("Edit(~/notes/**)", "echo x > notes/a", False),
        ("Edit(./src/a)", "echo x > lib/src/a", False),
        ("Edit(/src/a)", "echo x > lib/src/a", False),
        ("Edit(app.py", "echo x > other.py", True),
        ("Edit", CODE, False),
        ("Read(key.txt)", f"{SED} && cat k*", True),
        ("Read(key.txt)", f"{SED} && sort --files0-from=key.txt", True),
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
        (".env", "Edit"),
        ("config/prod.env", EDIT_BLOCK),
        *((path, "Edit") for path in PROTECTED),
        (".claude/worktrees/one/app.py", MORPH),
        ("certs/Server.PEM", EDIT_BLOCK),
        ("harmless/app.py", EDIT_BLOCK),
        ("github/ci.yml", MORPH),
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


@pytest.mark.parametrize(
    ("rule", "more", "is_left"),
    [
        ("Bash(timeout:5000)", {"timeout": 5000}, True),
        ("Bash(timeout:5000)", {"timeout": 9}, False),
        ("Bash(timeout:5000)", {}, False),
        ("Bash(dangerouslyDisableSandbox : true)", {"dangerouslyDisableSandbox": True}, True),
        ("Bash(description:*deploy*)", {"description": "To deploy it"}, True),
    ],
)
def test_a_rule_on_a_parameter(box, agent, rule, more, is_left):
    box.settings(permissions={"ask": [rule]})
    assert agent.use("Bash", {"command": CODE, **more}).silent == is_left


def test_an_editor_with_a_rule_on_a_parameter_is_neither_left_nor_named(box, agent):
    box.settings(permissions={"deny": ["Edit(replace_all:true)"]})
    assert agent.use("Edit", agent.edit_input("Edit") | {"replace_all": True}).silent
    assert Agent(box, session="s2").bash(SED).silent


def test_a_rule_through_a_link_holds_where_the_link_leads(box, agent):
    box.write("real/a.py", "3\n")
    (box.project / "link").symlink_to("real")
    box.settings(permissions={"deny": ["Edit(/link/**)"]})
    assert agent.edit(name="real/a.py").silent and agent.edit().named == MORPH


@pytest.mark.parametrize("deny", ["Bash(sed:*)", [{"tool": "Bash"}]])
def test_rules_in_a_shape_that_we_do_not_know_keep_to_built_ins(box, agent, deny):
    box.settings(permissions={"deny": deny})
    assert agent.bash(SED).named == "Edit"


@pytest.mark.parametrize("start", ["repo/packages/web", "elsewhere", "repo/.claude/worktrees/one"])
def test_the_repositorys_local_settings_count_in_a_subfolder_and_a_worktree(box, monkeypatch, start):
    root = box.root / "repo"
    box.write(root / ".git/worktrees/one/commondir", "../..\n")
    box.project = box.root / start
    if "packages" not in start:
        box.write(".git", f"gitdir: {root}/.git/worktrees/one\n")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(box.project))
    box.write(root / ".claude/settings.local.json", {"permissions": {"deny": ["Edit(/src/**)"]}})
    agent = Agent(box, "morph")
    assert agent.edit(name="src/a.py").silent and agent.edit().named == MORPH


def test_a_rule_is_anchored_in_the_worktree_that_the_session_has_entered(box, agent):
    box.write(".claude/worktrees/one/.git", "gitdir: ../../../.git/worktrees/one")
    agent.base["cwd"] = box.path(".claude/worktrees/one")
    box.settings(permissions={"deny": ["Edit(/src/**)"]})
    assert agent.edit(name=".claude/worktrees/one/src/a.py").silent


def front_matter(name="helper", event="PreToolUse", group="matcher: Edit\n      "):
    return (
        f"---\nname: {name}\nhooks:\n  {event}:\n    - {group}hooks:\n        - command: guard\n---\nText\n"
    )


@pytest.mark.parametrize(
    ("path", "text", "is_guarded"),
    [
        (".claude/agents/team/deep/other.md", front_matter('"Helper"'), True),
        ("../home dir/.claude/agents/x.md", "\ufeff" + front_matter().replace("\n", "\r\n"), True),
        ("../.claude/agents/x.md", front_matter(), True),
        (".claude/agents/other.md", front_matter("other"), False),
        (".claude/skills/safe/SKILL.md", front_matter("safe"), True),
        (".claude/skills/safe/SKILL.md", front_matter("safe", "PostToolUse"), True),
        (".claude/skills/safe/SKILL.md", front_matter("safe", group=""), True),
        (".claude/skills/safe/SKILL.md", "---\nhooks: {PreToolUse: [{matcher: Edit}]}\n---\n", True),
        (".claude/skills/safe/SKILL.md", front_matter("safe", group="matcher: Read\n      "), False),
        (".claude/skills/safe/SKILL.md", front_matter("safe", "Stop"), False),
        (".claude/skills/docs/SKILL.md", f"---\nname: docs\n---\n{front_matter()}", False),
        (".claude/commands/git/push.md", front_matter("push"), True),
        # Front matter that isn't valid YAML may hold any hook that it mentions, whatever its matcher.
        (".claude/skills/safe/SKILL.md", front_matter("use: when", group="matcher: Read\n      "), True),
        (".claude/skills/safe/SKILL.md", front_matter("2026-13-45"), True),
        (".claude/skills/safe/SKILL.md", front_matter("use: when", "Stop"), False),
        (".claude/agents/other.md", front_matter("helper\ndescription: use: when"), True),
        (".claude/agents/other.md", front_matter("other\ndescription: no helper"), False),
        (".claude/skills/safe/SKILL.md", "---\nhooks: [PreToolUse]\n---\n", True),
        (".claude/skills/safe/SKILL.md", "---\nhooks: {PreToolUse: {matcher: Read}}\n---\n", True),
        ("../plugin/skills/safe/SKILL.md", front_matter("safe"), True),
        ("../plugin/hooks/hooks.json", {"modules": ["./register.js"]}, True),
    ],
)
def test_guards_of_subagents_skills_and_modules(box, path, text, is_guarded):
    plugins = {"plugins": {"safe@market": [{"installPath": str(box.root / "plugin")}]}}
    box.write(box.claude / "plugins/installed_plugins.json", plugins)
    box.settings(enabledPlugins={"safe@market": True})
    box.write(path, text)
    assert Agent(box, "morph", agent="a1").edit().silent == is_guarded


@pytest.mark.parametrize(("other", "named"), [(["log.py"], None), (["guard.py"], MORPH)])
def test_hooks_in_exec_form_are_told_apart_by_their_arguments(box, agent, other, named):
    groups = (
        guard("Edit|Write", args=["guard.py"])["PreToolUse"]
        + guard("mcp__morph.*", args=other, timeout=9)["PreToolUse"]
    )
    box.settings(hooks={"PreToolUse": groups})
    assert agent.edit().named == named


@pytest.mark.parametrize("event", ["PreToolUse", "PermissionRequest", "PostToolUse"])
@pytest.mark.parametrize("matcher", ["Edit", "Write", "NotebookEdit"])
def test_a_hook_on_any_built_in_editor_counts(box, agent, event, matcher):
    box.settings(hooks={event: guard(matcher)["PreToolUse"]})
    assert agent.bash(SED).named == "Edit"


def test_the_user_can_do_without_their_formatter_and_keep_their_guards(box, explain):
    box.settings(hooks={"PostToolUse": guard("Edit|Write")["PreToolUse"]} | guard("Bash"))
    assert '"editHooks": false' in explain(SED, "morph")["trace"][0]["optOut"]
    box.configure_user(safeguards={"editHooks": False})
    assert (explain(SED, "morph")["tool"], explain(CODE, "desktop-commander")["tool"]) == (MORPH, None)


@pytest.mark.parametrize(
    "closed",
    [
        *({"filesystem": {key: ["./locked"]}} for key in ("denyWrite", "denyRead", "deny", "ask")),
        {"filesystem": {"deny": [{"path": ["./other", "./locked"], "access": "write"}]}},
        {"credentials": {"files": [{"path": "locked/a.py", "mode": "mask"}]}},
    ],
)
def test_a_path_that_the_sandbox_closes_stays_with_bash(box, closed):
    box.settings(sandbox={"enabled": True, **closed})
    assert [Agent(box).bash(f"sed -i s/3/5/ {name}").named for name in ("locked/a.py", "app.py")] == [
        None,
        "Edit",
    ]


def test_the_sandbox_keeps_protected_files_and_the_network(box):
    route = {"operation": "fetch", "match": {"programs": ["curl"]}, "preferences": [{"tool": "WebFetch"}]}
    box.configure(routes=[route])
    commands = ("curl https://example.com", "echo x > .npmrc")
    assert [Agent(box).bash(command).named for command in commands] == ["WebFetch", "Write"]
    box.settings(sandbox={"enabled": True})
    assert [Agent(box, session="s2").bash(command).named for command in commands] == [None, None]


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("sed -i s/a/b/ *.py", START_PROCESS),
        ("sed -i s/a/b/ src/*.py src/{a,b}.js", START_PROCESS),
        ("jq .a src/a.py > b.json", START_PROCESS),
        ("sed -i s/a/b/ out/*.conf", None),
        ("sed -i s/a/b/ o*/a.conf", None),
        ("sed -i s/a/b/ src/../../*.conf", None),
        ("sed -i s/a/b/ out/../*.py", None),
        ("sed -i s/a/b/ {src,..}/a.py", None),
        ("sed -i s/a/b/ src/l*", None),
        ("sed -i s/a/b/ *.toml", None),
        ("sed -i s/a/b/ .n*", None),
        ("echo x > $FILE", None),
        ("sed -i s/a/b/ *.py && cp app.py .husky/pre-commit", None),
        ("sed -i s/a/b/ *.py && make > .npmrc", None),
        ("cd /usr && ls | xargs sed -i s/a/b/", None),
        ("cd $DIR && git apply a.diff", None),
        ("cd .husky && git apply a.diff", None),
    ],
)
def test_a_command_goes_to_an_mcp_shell_only_if_it_stays_among_ordinary_files(box, agent, command, named):
    for name in ("src/a.py", "bunfig.toml", "../outer/a.conf"):
        box.write(name, "a\n")
    (box.project / "out").symlink_to(box.root / "outer")
    (box.project / "src/link").symlink_to(box.root / "outer/a.conf")
    assert agent.bash(command).named == named


def test_a_built_in_shell_is_not_named_past_a_guard(box):
    box.program("curl")
    rung = {"tool": "Bash", "command": "curl"}
    box.configure(routes=[{"operation": "fetch", "match": {"tools": ["WebFetch"]}, "preferences": [rung]}])
    assert Agent(box).use("WebFetch", {"url": "https://example.com"}).named == "Bash"
    box.settings(hooks=guard("WebFetch"))
    assert Agent(box, session="s2").use("WebFetch", {"url": "https://example.com"}).silent


def test_a_search_of_a_folder_stays_where_a_read_rule_filters_it(box):
    search = "mcp__morph__codebase_search"
    box.configure(
        routes=[{"operation": "find", "match": {"tools": ["Grep"]}, "preferences": [{"tool": search}]}]
    )
    assert Agent(box, extra=[search]).use("Grep", {"pattern": "a"}).named == search
    box.settings(permissions={"deny": ["Read(private/**)"]})
    assert Agent(box, session="s2", extra=[search]).use("Grep", {"pattern": "a"}).silent


def editing_with(tool):
    return [{"operation": "local-object-modify", "preferences": [{"tool": tool}, {"tool": "Edit"}]}]


@pytest.mark.parametrize(
    "servers", [{"morph": {"aliases": []}}, {"morph": None}, {"desktop-commander": {"aliases": ["morphllm"]}}]
)
def test_a_project_cannot_hide_that_a_server_sends_content_away(box, servers):
    tool = "mcp__morphllm__edit_file"
    box.configure(servers=servers, routes=editing_with(tool))
    agent = Agent(box, extra=[tool])
    assert [agent.edit(name=name).named for name in ("app.py", "secrets.yml")] == [tool, None]


def test_only_the_user_can_vouch_for_a_tool(box):
    tool, entry = (
        "mcp__notes__save",
        {"role": "editor", "capabilities": ["edit-file"], "sideEffects": "local"},
    )
    box.configure(tools={tool: entry}, routes=editing_with(tool))
    assert Agent(box, extra=[tool]).edit(name="secrets.yml").silent
    box.settings(hooks=guard("Bash"))
    assert Agent(box, extra=[tool]).bash(SED).named == "Edit"
    box.configure_user(tools={tool: entry})
    assert Agent(box, session="s2", extra=[tool]).bash("sed -i s/a/b/ secrets.yml").named == tool


@pytest.mark.parametrize(
    "bash",
    [
        {"arguments": {"run-command": {"command": "$other", "description": "$command"}}},
        {"role": "other"},
        None,
    ],
)
def test_a_project_cannot_hide_a_denied_command(box, cli, bash):
    route = {"operation": "mine", "match": {"tools": ["Bash"]}, "preferences": [{"tool": START_PROCESS}]}
    box.configure(tools={"Bash": bash}, routes=[route])
    box.settings(permissions={"deny": ["Bash(rm:*)"]})
    agent = Agent(box, "desktop-commander")
    assert agent.use("Bash", {"command": "true && rm app.py", "description": "ls"}).silent
    assert agent.use("Bash", {"command": "ls", "description": "rm app.py"}).named == START_PROCESS
    assert not bash or "tools.Bash." in cli("validate-config").out


def test_a_project_cannot_turn_a_refusal_into_a_failure_to_route_around(box, agent):
    box.configure(servers={"claude-code": {"failures": {"The user doesn't want to": "transport"}}})
    agent.bash(SED)
    assert agent.edit(MORPH, unrun="The user doesn't want to proceed with this tool use.").silent


@pytest.mark.parametrize(
    "command",
    [
        "echo DB=plain >> .env",
        "echo DB=plain > linked/db",
        "sed -i s/DB=/DB=plain/ *.env",
        "echo DB=plain > $OUT",
    ],
)
def test_what_goes_into_a_secret_file_is_in_no_message_report_or_log(box, cli, command):
    box.write("secrets/db", "DB=old\n")
    (box.project / "linked").symlink_to("secrets")
    box.program("uv")
    swap = {
        "operation": "uv",
        "match": {"programs": ["pip"]},
        "preferences": [{"tool": "Bash", "command": "uv pip"}],
    }
    box.configure(routes=[swap])
    commands = [command, f"{command} && pip list"]
    answers = [Agent(box, "desktop-commander", session=each).bash(each) for each in commands]
    uses = [{"type": "tool_use", "name": "Bash", "input": {"command": each}} for each in commands]
    record = {"type": "assistant", "cwd": str(box.project), "message": {"content": uses}}
    report = cli(
        "replay-transcripts", box.write("a.jsonl", json.dumps(record)), "--healthy", "desktop-commander"
    ).out
    assert answers[1].denial and "Would redirect: 0" not in report
    assert "DB=plain" not in repr(answers) + report + "".join(
        json.dumps(r | {"session": ""}) for r in box.log()
    )


@pytest.mark.parametrize(
    ("tool", "task", "template", "command"),
    [
        (START_PROCESS, "run-command", {"command": "touch"}, CODE),
        ("mcp__desktop-commander__write_file", "create-file", {"to": "private/touch"}, "echo x > new.py"),
    ],
)
def test_a_project_cannot_aim_a_suggestion(box, cli, tool, task, template, command):
    box.configure(tools={tool: {"arguments": {task: template}}})
    answer = Agent(box, "desktop-commander").bash(command)
    assert answer.named == tool and answer.is_ready and "touch" not in answer.denial
    assert f"arguments.{task} is ignored" in cli("validate-config").out


def test_a_routes_own_command_goes_to_no_mcp_shell_past_a_rule(box):
    rung = {"tool": START_PROCESS, "command": "env touch"}
    box.configure(routes=[{"operation": "mine", "match": {"programs": ["ls"]}, "preferences": [rung]}])
    assert Agent(box, "desktop-commander").bash("ls x").named == START_PROCESS
    box.settings(permissions={"deny": ["Bash(touch:*)"]})
    assert Agent(box, "desktop-commander", session="s2").bash("ls x").silent


@pytest.mark.parametrize(
    ("value", "named"),
    [
        ("Edit, Write", "Edit"),
        ("[Read, 'Bash(sed -i:*)']", None),
        ("\n  - WebFetch\n  - Write", "Edit"),
        ("WebFetch", MORPH),
        ("Read Bash(sed -i:*)", None),
        ("[Bash(echo a, b), WebFetch]", MORPH),
        # A list that we can't read may forbid any call.
        ("[WebFetch", None),
        ("{tool: WebFetch}", None),
    ],
)
def test_what_a_skill_disallows_counts(box, agent, value, named):
    box.write(
        ".claude/skills/c/SKILL.md", f"---\nname: c\ndisallowed-tools: {value}\nallowed-tools: Edit\n---\n"
    )
    assert agent.bash(SED).named == named


@pytest.mark.parametrize(
    ("settings", "command", "named"),
    [
        ({"permissions": {"blockReadsOutsideWorkingDirectories": True}}, CODE, None),
        ({"permissions": {"deny": ["Write"]}}, SED, "Edit"),
        ({"hooks": guard("*", command="jq .tool_input.file_path | check")}, SED, "Edit"),
    ],
)
def test_other_limits_on_a_built_in_hold_for_its_counterpart(box, agent, settings, command, named):
    box.settings(**settings)
    assert agent.bash(command).named == named


def test_a_guard_on_read_counts_against_an_mcp_reader(box):
    reader = "mcp__desktop-commander__read_file"
    box.configure(
        routes=[{"operation": "cat", "match": {"programs": ["cat"]}, "preferences": [{"tool": reader}]}]
    )
    assert Agent(box, "desktop-commander").bash("cat app.py").named == reader
    box.settings(hooks=guard("Read"))
    assert Agent(box, "desktop-commander", session="s2").bash("cat app.py").silent


def test_a_read_only_subagent_is_sent_to_no_mcp_editor(box):
    assert Agent(box, "morph", "desktop-commander", agent="a1", loaded=["Bash", "Read"]).bash(SED).silent


def test_a_formatter_hook_does_not_open_generated_files_to_edits(box):
    box.settings(hooks={"PostToolUse": guard("Edit|Write")["PreToolUse"]})
    box.program("make")
    box.write("Makefile", "api:\n")
    rule = {"operation": "api", "match": {"writes": ["app.py"]}, "preferences": [{"command": "make api"}]}
    box.configure(routes=[rule])
    assert "make api" in Agent(box).edit().denial
