import pytest

from tests.support.agent import MORPH, SED, START_PROCESS, Agent

CODE = "node -e 'go()'"
OPEN_EDIT = "sed -i s/a/b/ *.py"  # no editor takes a glob, so only an MCP shell can be named
FETCH = "mcp__scrapling__s_fetch_page"
READ_FILE = "mcp__desktop-commander__read_file"
PAGE = {"url": "https://example.com/a"}
SKILL = "---\nhooks:\n  PreToolUse:\n    - matcher: Edit\n      hooks:\n        - command: guard\n---\n"


@pytest.fixture
def agent(box):
    return Agent(box, "morph", "desktop-commander", "scrapling")


def prefer(box, tool, command=None, **match):
    rung = {"tool": tool} | ({"command": command} if command else {})
    box.configure(routes=[{"operation": "mine", "match": match, "preferences": [rung]}])


def hook(matcher, **fields):
    return {"matcher": matcher, "hooks": [{"type": "command", "command": "guard", **fields}]}


def enable_plugin(box, **manifest):
    installs = {"safe@market": [{"installPath": str(box.root / "plugin")}]}
    box.write(box.claude / "plugins/installed_plugins.json", {"plugins": installs})
    box.write("../plugin/.claude-plugin/plugin.json", manifest)
    box.settings(enabledPlugins={"safe@market": True})


@pytest.mark.parametrize(
    ("rule", "command", "is_left"),
    [
        ("Bash(make *)", f"{SED} && make", True),
        ("Bash(make:*)", f"{SED} && man ls", False),
        ("Bash(timeout 5 sed *)", f"cd . && FOO=1 timeout 5 {SED}", True),
        ("Bash(/usr/bin/sed *)", f"cd . && timeout 5 /usr/bin/{SED}", True),
        ("Bash(cd . && sed *)", f"cd . && {SED}", True),
        ("Bash(echo (x) y)", SED, False),
        ("Bash(git push) x", SED, True),
        ("Bash git push", SED, True),
        ("Read", SED, True),
        ("Read", CODE, False),
        ("Read(key.txt)", f"{CODE} key.txt", True),
        ("Read(key.txt)", f"{CODE} other.txt", False),
        ("Read(/src/key.txt)", f"cd src && {CODE} key.txt", True),
        ("Read(key.txt)", f"{CODE} @key.txt", True),
        ("Read(/a=b)", f"{CODE} a=b", True),
        ("Read(/a=b)", f"{CODE} -- --from=a=b", True),
        ("Read(~/key.txt)", f"{CODE} -- --from=~/key.txt", True),
        pytest.param("Read(key.txt)", f"{CODE} {' '.join(map(str, range(300)))} key.txt", True, id="many"),
        ("Write(app.py)", SED, True),
        ("MultiEdit(app.py)", SED, True),
        ("NotebookEdit(app.py)", SED, True),
        ("Edit(~)", "echo x > ~/a", True),
        ("Edit(./a.txt)", "echo x > src/a.txt", True),
        ("Edit(src/a.txt)", "echo x > lib/src/a.txt", True),
        ("Edit(/srv/**)", "sed -i s/a/b/ /srv/a.conf", True),
        ("Edit(//app.py)", SED, False),
        ("Edit(a,b)", SED, False),
        ("Edit(a?.txt)", "echo x > a.txt", True),
        ("Edit([ab]pp.py)", "echo x > a.py", False),
        ("Edit(/src/[a]/[b]/[c].txt)", "echo x > 'src/[a]/[b]/[c].txt'", True),
        ("Edit(/src/[a]/lib/[c].txt)", "echo x > 'src/[a]/lib/[c].txt'", True),
        ("Edit(/[l]ib/[s]rc/[^b].txt)", "echo x > lib/src/a.txt", True),
        ("Edit([[]id].txt)", "echo x > '[id].txt'", True),
        ("Edit([[...id]].txt)", "echo x > '[[...id]].txt'", True),
        ("Edit([[:alpha:]]pp.py)", SED, True),
        ("Edit(a[b.txt)", "echo x > 'a[b.txt'", True),
    ],
)
def test_odd_spellings_of_a_rule_or_a_call(box, agent, rule, command, is_left):
    for folder in ("src/[a]/[b]", "src/[a]/lib", "lib/src"):
        (box.project / folder).mkdir(parents=True)
    assert Agent(box, "morph", "desktop-commander", session="no rule").bash(command).denial
    box.settings(permissions={"deny": [rule]})
    assert agent.bash(command).silent == is_left


@pytest.mark.parametrize("rule", ["Bash(description:*at 9:30)", "Bash(timeout:5000)"])
def test_a_parameters_value_may_hold_a_colon_or_be_a_float(box, agent, rule):
    box.settings(permissions={"ask": [rule]})
    assert agent.use("Bash", {"command": CODE, "description": "Go at 9:30", "timeout": 5000.0}).silent


@pytest.mark.parametrize("kind", ["deny", "ask"])
def test_a_rule_still_counts_when_a_later_scope_has_its_own(box, agent, kind):
    box.settings(permissions={kind: ["Bash(sed:*)"]})
    box.write(".claude/settings.json", {"permissions": {kind: ["Bash(rm:*)"]}})
    assert agent.bash(SED).silent


def test_a_bash_rule_covers_a_command_sent_to_an_mcp_shell(box, agent):
    call = {"command": f"cd '{box.project}' && {SED}", "timeout_ms": 5000}
    assert Agent(box, "morph", session="no rule").use(START_PROCESS, call).named == MORPH
    box.settings(permissions={"deny": ["Bash(sed:*)"]})
    assert agent.use(START_PROCESS, call).silent


@pytest.mark.parametrize(
    ("rule", "named"),
    [
        ("WebFetch(domain:*.Example.com)", None),
        ("WebFetch(domain:other.org)", FETCH),
        ("WebFetch(anything else)", None),
    ],
)
def test_a_rule_on_a_domain(box, agent, rule, named):
    prefer(box, FETCH, tools=["WebFetch"])
    box.settings(permissions={"deny": [rule]})
    assert agent.use("WebFetch", PAGE).named == named


@pytest.mark.parametrize(
    ("rule", "named"),
    [("WebFetch", None), ("WebFetch(*)", None), ("WebFetch(domain:other.org)", "WebFetch")],
)
def test_a_built_in_that_is_denied_outright_is_not_named(box, agent, rule, named):
    prefer(box, "WebFetch", programs=["curl"])
    box.settings(permissions={"deny": [rule]})
    assert agent.bash(f"curl {PAGE['url']}").named == named


@pytest.mark.parametrize(
    ("rule", "named"),
    [("Bash(pnpm:*)", None), ("Bash(pnpm publish:*)", None), ("Bash(rm:*)", "Bash"), ("Bash(rm *)", "Bash")],
)
def test_a_command_is_not_swapped_for_one_that_may_be_denied(box, agent, rule, named):
    box.program("pnpm")
    prefer(box, "Bash", "pnpm", programs=["npm"])
    box.settings(permissions={"deny": [rule]})
    assert agent.bash("npm publish").named == named


@pytest.mark.parametrize(("name", "named"), [("key.txt", None), ("other.txt", "Bash")])
def test_a_path_rule_sees_every_part_of_a_longer_command(box, agent, name, named):
    box.program("pnpm")
    prefer(box, "Bash", "pnpm", programs=["npm"])
    box.settings(permissions={"deny": ["Read(key.txt)"]})
    assert agent.bash(f"cat {name} && npm publish").named == named


@pytest.mark.parametrize(("rule", "named"), [("Read", None), ("Edit", READ_FILE)])
def test_a_rule_against_all_reading_covers_a_command_that_reads(box, agent, rule, named):
    prefer(box, READ_FILE, programs=["cat"])
    box.settings(permissions={"deny": [rule]})
    assert agent.bash("cat app.py").named == named


def test_a_rule_against_all_reading_covers_an_edit(box, agent):
    box.settings(permissions={"deny": ["Read"]})
    assert agent.edit().silent


@pytest.mark.parametrize(
    ("settings", "command", "named"),
    [
        ({"permissions": {"allow": ["Bash(sed:*)"]}}, f"cd . && {SED}", "Edit"),
        ({"permissions": {"allow": ["Bash(cd:*)"]}}, f"cd . && {SED}", MORPH),
        ({"permissions": {"allow": ["Edit"]}}, CODE, START_PROCESS),
        ({"permissions": {"allow": ["Bash(sed"]}}, SED, MORPH),
        ({"permissions": {"allow": "Bash"}}, SED, MORPH),
        ({"permissions": {"defaultMode": "dontAsk"}}, SED, "Edit"),
        ({"permissions": {"defaultMode": "auto"}}, SED, "Edit"),
        ({"permissions": {"denyInsteadOfPrompting": True}}, SED, "Edit"),
        ({"sandbox": {"enabled": True}}, SED, "Edit"),
        ({"sandbox": {"enabled": True, "autoAllowBashIfSandboxed": False}}, SED, MORPH),
    ],
)
def test_what_counts_as_approved_beforehand(box, settings, command, named):
    box.settings(**settings)
    assert Agent(box, "morph", "desktop-commander", mode="").bash(command).named == named


@pytest.mark.parametrize(("rule", "named"), [("Edit(*.txt)", None), ("Read(*.txt)", MORPH)])
def test_an_edit_rule_approves_a_write_too(box, agent, rule, named):
    box.settings(permissions={"allow": [rule]})
    assert agent.use("Write", {"file_path": box.path("new.txt"), "content": "x\n"}).named == named


def test_an_allow_rule_approves_a_tool_that_is_no_editor(box, agent):
    prefer(box, FETCH, tools=["WebFetch"])
    box.settings(permissions={"allow": ["WebFetch"]})
    assert not agent.use("WebFetch", PAGE).denial


@pytest.mark.parametrize(
    "closed",
    [
        {"denyWrite": ["./app.py", "./other"], "denyRead": ["./more"]},
        {"denyWrite": "./app.py"},
        {"denyWrite": [{"unknown": "shape"}]},
    ],
)
def test_every_entry_of_the_sandbox_counts_and_only_for_commands(box, agent, closed):
    box.settings(sandbox={"enabled": True, "filesystem": closed})
    assert (agent.bash(SED).named, agent.edit().named) == (None, MORPH)
    box.settings(sandbox={"enabled": False, "filesystem": closed})
    assert Agent(box, session="s2").bash(SED).named == "Edit"


@pytest.mark.parametrize(("path", "named"), [("app.py", "Read"), ("/srv/app.py", None)])
def test_a_sandboxed_read_goes_to_a_built_in_only_inside_the_project(box, agent, path, named):
    prefer(box, "Read", programs=["cat"])
    box.settings(sandbox={"enabled": True})
    assert agent.bash(f"cat {path}").named == named


@pytest.mark.parametrize(
    "settings", [{"sandbox": {"enabled": True}}, {"hooks": {"PreToolUse": [hook("Bash")]}}]
)
def test_an_mcp_shell_answers_to_bashs_protections_whatever_was_proposed(box, agent, settings):
    box.program("curl")
    prefer(box, START_PROCESS, "curl", tools=["WebFetch"])
    assert Agent(box, "desktop-commander", session="s2").use("WebFetch", PAGE).named == START_PROCESS
    box.settings(**settings)
    assert agent.use("WebFetch", PAGE).silent


def test_an_editors_guard_does_not_hold_back_a_shell(box, agent):
    box.settings(hooks={"PreToolUse": [hook("Edit")]})
    assert agent.bash(OPEN_EDIT).named == START_PROCESS


@pytest.mark.parametrize(
    ("match", "tool", "call", "matcher"),
    [
        ({"programs": ["sed"]}, "mcp__notes__save", ("Bash", {"command": SED}), "Write"),
        ({"tools": ["WebFetch"]}, MORPH, ("WebFetch", PAGE), "Write"),
        ({"tools": ["WebFetch"]}, MORPH, ("WebFetch", PAGE), "WebFetch"),
        ({"programs": ["curl"]}, FETCH, ("Bash", {"command": f"curl {PAGE['url']}"}), "Bash"),
    ],
)
def test_guards_count_on_a_route_of_ones_own(box, match, tool, call, matcher):
    prefer(box, tool, **match)
    assert Agent(box, extra=[tool]).use(*call).named == tool
    box.settings(hooks={"PreToolUse": [hook(matcher)]})
    assert Agent(box, extra=[tool], session="s2").use(*call).named != tool


def test_a_guard_that_sees_the_tool_only_on_a_condition_does_not_cover_it(box, agent):
    box.settings(hooks={"PreToolUse": [hook("Edit"), hook(MORPH, **{"if": f"{MORPH}(path:*.md)"})]})
    assert agent.edit().silent


@pytest.mark.parametrize(
    ("command", "is_named"),
    [
        ("make > /dev/null", True),
        ("make > $TMPDIR/log", True),
        ("cp app.py b.py", True),
        ('cp app.py "$(mktemp)"', True),
        ("echo $NAME", True),
        ("awk /nowhere/ app.py", True),
        ("ls *", True),
        ("cat src/a.py", True),
        ("sort --output=b.py", True),
        ("curl -d @app.py localhost", True),
        ("ls {a,b}/x", True),
        ("cp app.py $DEST", False),
        ("make > ../tmp/link", False),
        ("sort --output=.npmrc", False),
        ("sort --output=.a=b", False),
        ("curl -d @.npmrc localhost", False),
        ("cat {src/link,x}", False),
        ("cat {.npmrc,x}", False),
        ("cat {x,.npmrc}", False),
        ("cat */link", False),
        ("cat s*/*i*k", False),
        ("cat src/?i?k", False),
        ("cat src/[kl]ink", False),
        ("cat src/{l,m}ink", False),
        ("sed -i s/a/b/ src/l* src/*.py", False),
        ("echo x > `pick` && sed -i s/a/b/ src/*.py", False),
    ],
)
def test_all_that_a_command_reaches_counts_against_an_mcp_shell(box, agent, command, is_named):
    for name in ("src/a.py", "tests/a.py", ".npmrc", ".a=b"):
        box.write(name, "a\n")
    for link in (box.project / "src/link", box.temp / "link"):
        link.symlink_to(box.project / ".npmrc")
    assert (agent.bash(f"{OPEN_EDIT} && {command}").named == START_PROCESS) == is_named


def test_a_glob_over_too_many_names_stays_in_bash(box, agent):
    (box.project / "data").mkdir()
    for number in range(75):
        (box.project / f"data/{number}").symlink_to(".")
    assert [agent.bash(f"sed -i s/a/b/ data/{glob}").named for glob in ("*/*.py", "*.py")] == [
        None,
        START_PROCESS,
    ]


@pytest.mark.parametrize(
    "command", ["echo DB=plain > `pick`", "sed -i s/DB=/DB=plain/ .e*nv", "make DB=plain > .env && echo > a"]
)
def test_a_write_that_may_reach_a_secret_file_is_not_repeated(box, agent, command):
    box.program("uv")
    prefer(box, "Bash", "uv pip", programs=["pip"])
    denial = agent.bash(f"{command} && pip list").denial
    assert denial and "DB=plain" not in denial


def test_a_glob_over_ordinary_files_gets_a_ready_call(agent):
    assert OPEN_EDIT in agent.bash(OPEN_EDIT).arguments["command"]


@pytest.mark.parametrize(
    ("manifest", "path"),
    [
        ({"skills": "./extra"}, "extra/safe/SKILL.md"),
        ({"commands": ["./a.md", "./b.md"]}, "b.md"),
        ({}, "agents/helper.md"),
    ],
)
def test_a_plugins_guards_are_found_where_its_manifest_puts_them(box, manifest, path):
    enable_plugin(box, **manifest)
    agent = Agent(box, "morph", agent="a1")
    agent.base["agent_type"] = "safe:helper"
    assert agent.edit(name="a").named == MORPH
    box.write(f"../plugin/{path}", SKILL)
    assert agent.edit(name="b").silent


def test_a_hook_module_in_a_plugins_manifest_counts(box, agent):
    enable_plugin(box, hooks={"modules": ["./register.js"]})
    assert agent.edit().silent


@pytest.mark.parametrize(
    ("path", "text", "is_guarded"),
    [
        ("../shared/.claude/skills/safe/SKILL.md", SKILL, True),
        ("../home dir/notes/.claude/skills/safe/SKILL.md", SKILL, True),
        ("web/.claude/skills/safe/SKILL.md", SKILL, True),
        ("web/.claude/skills/safe/SKILL.md", SKILL.replace("Pre", "Post"), True),
        (".claude/commands/a/b/c/d/e/safe.md", SKILL, True),
        (".claude/skills/safe/SKILL.md", SKILL.replace("Edit", "Edit # no more").encode() + b"\xff", True),
        (".claude/skills/docs/example.md", SKILL, False),
        (".claude/commands/plain.md", SKILL.replace("---", "Text", 1), False),
    ],
)
def test_where_a_skills_guard_is_looked_for(box, agent, path, text, is_guarded):
    box.settings(permissions={"additionalDirectories": ["../shared", "~/notes"]})
    box.write(".claude/skills/docs/SKILL.md", "Text\n")
    box.write(path, text)
    assert agent.edit(name="web/a.py").silent == is_guarded


def test_a_skills_guard_counts_from_when_its_folder_is_added_to_the_session(box, agent):
    box.write("../more/.claude/skills/safe/SKILL.md", SKILL)
    assert agent.edit(name="a.py").named == MORPH
    for name, folders in (("b.py", [str(box.root / "more")]), ("c.py", [])):
        snapshot = {"additionalWorkingDirectories": folders}
        agent.append({"type": "attachment", "attachment": {"type": "environment", "snapshot": snapshot}})
        assert agent.edit(name=name).silent
    assert "addedFolders" not in (box.state / "health.json").read_text()


def test_a_skills_guard_on_bash_keeps_an_edit_from_an_mcp_editor(box, agent):
    box.write(".claude/skills/safe/SKILL.md", SKILL.replace("Edit", "Bash"))
    assert agent.bash(SED).named == "Edit"


def test_too_many_definitions_to_read_count_as_a_guard(box, agent):
    for number in range(2001):
        box.write(f".claude/commands/{number}.md", "")
    assert agent.edit().silent


@pytest.mark.parametrize("argument", ["private/a@b", "private/@scope/x", "-fprivate/a", "key=@private/a"])
def test_a_path_rule_sees_a_path_however_the_argument_holds_it(box, argument):
    box.settings(permissions={"deny": ["Read(private/**)"]})
    agent = Agent(box, "desktop-commander")
    assert agent.bash("node -e 'one()' -- public/a@b").denial
    assert agent.bash(f"node -e 'two()' -- {argument}").silent


def test_the_limit_on_definitions_holds_also_at_another_subagents_file(box, monkeypatch):
    monkeypatch.setattr("router.hosts.claude_code.guards._MOST_FILES", 1)
    for name in "ab":
        box.write(f".claude/agents/{name}.md", "A subagent.")
    assert Agent(box, "morph", agent="a1").bash(SED).named == "Edit"
