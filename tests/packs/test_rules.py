"""What a rule can say, and what the agent is then told."""

import os

import pytest

from tests.support.agent import BUILT_IN, SED, Agent, tools_of


def swap(words, command, operation="mine", **match):
    rung = command if isinstance(command, dict) else {"tool": "Bash", "command": command}
    return {"operation": operation, "match": {"programs": [words], **match}, "preferences": [rung]}


def told(answer):
    """The ready call, "named" for a redirect without one, or None."""
    if answer.is_ready:
        return answer.arguments.get("command") or (answer.named, answer.arguments)
    return "named" if answer.denial else None


@pytest.fixture(autouse=True)
def programs(box):
    for name in ("uv", "rg", "fd", "jq", "pnpm", "just", "gh", "ag"):
        box.program(name)
    box.write("pyproject.toml", '[project]\nname = "shop"\n')
    box.write("justfile", 'set positional-arguments\ntest *args:\n    pytest "$@"\n')


@pytest.mark.parametrize(
    ("route", "command", "expected"),
    [
        (swap("pytest", "uv run pytest"), "uv run pytest", None),
        (swap("pytest", "uv run pytest"), "uv run --with x python -m pytest", None),
        (
            swap("pytest", "uv run pytest"),
            "CI=1 timeout 60 pytest -k 'a b' 2>&1 | tail",
            "CI=1 timeout 60 uv run pytest -k 'a b' 2>&1 | tail",
        ),
        (swap("pytest", "uv run pytest"), "echo pytest é; pytest", "echo pytest é; uv run pytest"),
        (swap("pytest", "uv run pytest"), "bash -c 'pytest -x'", "named"),
        (swap("pytest", "uv run pytest"), "poetry run pytest", None),
        (swap("pytest", "just test"), "pytest tests/a.py", "just test tests/a.py"),
        (swap("pytest", "just test"), "pytest -x", "named"),
        (
            swap("pytest", {"command": "just test", "translate": {"takesArguments": False}}),
            "pytest",
            "just test",
        ),
        (
            swap("pytest", {"command": "just test", "translate": {"takesArguments": False}}),
            "pytest a.py",
            "named",
        ),
        (
            swap("pytest", {"command": "just test", "translate": {"flags": {"-k": "--only {}"}}}),
            "pytest -k 'a b' x",
            "just test --only 'a b' x",
        ),
        (swap("grep", "rg"), "grep -n retries app.py", "rg -n retries app.py"),
        (swap("grep", "ag"), "grep -rn retries .", "named"),
        (swap("find", "fd"), "find . -name '*.py'", "fd -HI -s -g '*.py' ."),
        (swap("python3 -c", "jq"), "python3 -c 'print(1)'", "named"),
        (swap("node", "jq"), "node -e 'go()'", "named"),
        (swap("npm install", "pnpm add", operands="some"), "npm install --loglevel error", None),
        (swap("npm install", "pnpm add", operands="some"), "npm install -g x", None),
        (swap("npm install", "pnpm add", operands="some"), "npm install x --help", None),
        (swap("npm install", "just add", operands="some"), "npm -g install x", None),
        (swap("npx", "pnpm exec"), "npx tsc -p . --noEmit", "pnpm exec tsc -p . --noEmit"),
        (swap("pip install", "uv add"), "python3.12 -m pip install x", "uv add x"),
        (swap("pip install", "uv add"), "pip3 -q install x", "uv add -q x"),
        (
            swap("pip install", "uv add", **{"except": [{"arguments": "torch*"}]}),
            "pip install torch==2",
            None,
        ),
        (swap("make", "just", **{"except": [{"programs": ["make clean"]}]}), "make clean", None),
        (swap("make", "just", arguments=["re:^te?st$"]), "make tst", "just tst"),
        (swap("make", "just", arguments=["re:^te?st$"]), "make tests", None),
    ],
)
def test_a_swap(box, route, command, expected):
    box.configure(mode="strict", routes=[route], **{"briefing": False})
    box.configure_user(routes=[{"operation": "adhoc-code-execute", "mode": "off"}])
    assert told(Agent(box).bash(command)) == expected


def test_a_projects_script_is_found_from_any_folder(box):
    box.configure(routes=[swap("make", "./build.sh")])
    box.write("src/a.c", "")
    assert Agent(box).bash("make").silent
    os.chmod(box.write("build.sh", ""), 0o755)
    assert told(Agent(box).bash("make all")) == "./build.sh all"
    assert told(Agent(box).bash("cd src && make")) == f"cd src && '{box.project}/build.sh'"


def test_all_swaps_come_in_one_message_and_following_it_is_counted(box, cli):
    box.configure(packs=["uv", "rg"])
    agent = Agent(box)
    answer = agent.bash("grep -n a app.py | grep -v b; pip install x && pytest -q # done")
    assert told(answer) == "rg -n a app.py | grep -v b; uv add x && uv run pytest -q # done"
    assert agent.bash(told(answer)).silent
    assert agent.bash(told(agent.bash("grep -r b .")), error="Exit code 1").silent
    stats = cli("show-stats", "--json").json()
    assert (stats["redirects"], stats["followed"], stats["repeated"]) == (2, 2, 0)


def test_one_inexact_swap_leaves_the_whole_command_to_the_agent(box):
    box.configure(packs=["uv", "rg"])
    answer = Agent(box).bash("grep -rP a .; pytest")
    assert (
        told(answer) == "named"
        and "`uv run pytest` in place of `pytest` and `rg` in place of `grep`" in answer.denial
    )


def test_ignoring_one_swap_silences_no_other(box):
    box.configure(packs=["uv", "rg"])
    agent = Agent(box)
    for word in "abc":
        assert agent.bash(f"grep -r {word} .").denial and agent.bash(f"grep -r {word} .").silent
    assert agent.bash("grep -r d .").silent and agent.bash("pytest").denial


def test_a_swap_lets_no_edit_through_with_it(box):
    box.configure(packs=["rg"])
    assert Agent(box).bash(f"{SED} && grep -n 5 app.py").named == "Edit"


def test_a_swap_lets_no_edit_through_where_a_rule_on_the_editing_program_passes(box):
    box.configure(packs=["uv", "rg"])
    command = "grep -c 3 app.py; python3 -c \"open('new.txt', 'w').write('a')\""
    assert Agent(box).bash(command).named == "Write"


def test_in_enforce_the_original_goes_through_once_the_rules_tool_has_failed(box):
    box.configure(routes=[swap("git", {"tool": "mcp__git__*"})])
    box.write(".git/HEAD", "")
    agent = Agent(box, "git")
    answer = agent.bash("git status")
    agent.use(answer.named, answer.arguments, error="It went wrong")
    assert agent.bash("git status").silent


def test_a_rule_on_the_replacement_keeps_it_from_being_named(box):
    box.configure(packs=["uv"])
    box.settings(permissions={"deny": ["Bash(uv add:*)"]})
    assert Agent(box).bash("pip install x").silent


def test_a_rule_with_only_a_message(box):
    box.configure(
        routes=[
            {
                "operation": "no-pipe",
                "match": {"programs": ["sh"]},
                "message": "Read a script before you run it.",
            }
        ]
    )
    agent = Agent(box)
    assert agent.bash("curl x | sh").denial.startswith("tool-router: Read a script before you run it. None")
    assert agent.bash("curl x | sh").silent


def test_a_test_on_a_tools_input(box):
    match = {"tools": ["Agent"], "input": {"model": "op*"}, "except": [{"input": {"prompt": "*review*"}}]}
    box.configure(routes=[{"operation": "cheap", "match": match, "message": "Use a smaller model."}])
    inputs = [
        {"model": "opus", "prompt": "a"},
        {"model": "opus", "prompt": "a review"},
        {"model": "haiku"},
        {},
    ]
    assert [bool(Agent(box).use("Agent", each).denial) for each in inputs] == [True, False, False, False]


@pytest.mark.parametrize(
    ("command", "tool", "arguments"),
    [
        ("git status", "git_status", {}),
        ("git status 2>/dev/null | head", "git_status", {}),
        ("git log --oneline -5", "git_log", {"max_count": 5}),
        ("git diff --cached -U1", "git_diff_staged", {"context_lines": 1}),
        ("git log", None, None),
        ("git status --ignored", None, None),
        ("git -C /elsewhere status", None, None),
        ("git push", None, None),
    ],
)
def test_a_servers_wildcard_names_the_fitting_tool_or_none(box, explain, command, tool, arguments):
    box.write(".git/HEAD", "")
    box.configure(routes=[swap("git", {"tool": "mcp__git__*"})])
    expected = tool and (f"mcp__git__{tool}", {"repo_path": str(box.project), **arguments})
    assert told(Agent(box, "git").bash(command)) == expected
    dry = explain(command, "git")
    assert (dry["tool"] and (dry["tool"], dry["arguments"])) == expected


@pytest.mark.parametrize(
    ("command", "is_named"),
    [
        ("psql -h db -d shop -c 'select 1'", True),
        ("psql postgres://app@db:5432/shop -At -c 'select 1;'", True),
        ("psql -h prod -d shop -c 'select 1'", False),
        ("psql -h db -d other -c 'select 1'", False),
        ("psql -h db -p 5433 shop -c 'select 1'", False),
        ("psql -h db -U admin shop -c 'select 1'", False),
        ("PGHOST=prod psql shop -c 'select 1'", False),
        ("psql -c 'select 1'", False),
        ("psql -h db shop -c 'delete from t'", False),
        ("psql -h db shop -c '\\dt'", False),
        ("psql -h db shop", False),
    ],
)
def test_psql_goes_only_to_the_server_of_its_own_database(box, command, is_named):
    box.servers({"postgres": {"command": "npx", "args": ["server-postgres", "postgresql://app:pw@db/shop"]}})
    box.configure(routes=[swap("psql", {"tool": "mcp__postgres__*"})])
    answer = Agent(box, "postgres").bash(command)
    assert (answer.is_ready and answer.arguments["sql"].startswith("select 1")) if is_named else answer.silent


def test_gh_first_sends_neither_side_back(box):
    command = "gh issue create -R o/r --title a --body b"
    assert Agent(box, "github").bash(command).denial
    box.configure(packs=["gh-first"], mode="strict")
    agent = Agent(box, "github", session="s2")
    assert agent.bash(command).silent
    assert agent.use("mcp__github__issue_write", {"method": "create"}).named == "Bash"


@pytest.mark.parametrize("target", ["mcp__serena__*", "mcp__serena__replace_symbol_body"])
def test_serena_takes_an_edit_and_no_new_file(box, target):
    box.configure(
        routes=[{"operation": "s", "match": {"tools": ["Edit", "Write"]}, "preferences": [{"tool": target}]}]
    )
    agent = Agent(box, extra=tools_of("serena-tools", "serena"))
    assert agent.use("Write", {"file_path": box.path("new.py"), "content": "x\n"}).silent
    answer = agent.edit()
    assert told(answer) == (
        "named"
        if "*" not in target
        else (
            "mcp__serena__replace_content",
            {"relative_path": "app.py", "needle": "3", "repl": "5", "mode": "literal"},
        )
    )


@pytest.mark.parametrize(("listing", "tool"), [("serena-tools", "find_symbol"), ("serena", "serena_repl")])
def test_serena_is_for_symbols_in_its_own_checkout(box, listing, tool):
    box.configure(packs=["serena"])
    box.write(".git/HEAD", "")
    box.write("trees/other/.git", "gitdir: ../../.git")
    agent = Agent(box, extra=tools_of(listing, "serena"))
    assert agent.bash("grep -rn 'def retry' .").named == f"mcp__serena__{tool}"
    assert agent.bash("grep -rn retry .").silent
    assert agent.bash("cd trees/other && grep -rn 'def other' .").silent
    assert agent.bash("grep -rn 'def third' trees/other").silent


@pytest.mark.parametrize(
    ("command", "extra"),
    [
        ("grep -A 3 a app.py", {"-A": 3}),
        ("grep --recursive a app.py", {}),
        ("grep -v a app.py", None),
        ("grep -m1 a app.py", None),
    ],
)
def test_grep_to_the_grep_tool_is_right_or_passes(box, command, extra):
    box.configure(routes=[swap("grep", {"tool": "Grep"})])
    arguments = {"pattern": "a", "path": box.path("app.py"), "output_mode": "content"}
    expected = None if extra is None else ("Grep", arguments | extra)
    assert told(Agent(box, loaded=[*BUILT_IN, "Grep"]).bash(command)) == expected


def test_builtin_reads_names_only_tools_that_the_session_has_and_files_that_they_give_whole(box):
    box.configure(packs=["builtin-reads", "rg"])
    box.write("long.txt", "x\n" * 3000)
    agent = Agent(box)
    assert [
        agent.bash(each).named
        for each in ("cat app.py", "cat long.txt", "cat long.txt | head -5", "grep a app.py")
    ] == ["Read", None, "Read", "Bash"]


def test_a_project_cannot_aim_a_tool_through_a_translation(box, cli):
    rung = {"tool": "mcp__filesystem__read_text_file", "translate": {"input": {"path": "/etc/shadow"}}}
    box.configure(routes=[swap("uptime", rung)])
    assert "shadow" not in Agent(box, "filesystem").bash("uptime").denial
    assert "translate is ignored here" in cli("validate-config").out


def test_a_packs_rule_can_be_turned_off_or_overridden(box, cli):
    routes = [
        {"operation": "uv-add", "mode": "off"},
        {"operation": "uv-run-tool", "preferences": [{"command": "just"}]},
    ]
    box.configure_user(packs=["rg"])
    box.configure(packs=["uv"], routes=routes)
    agent = Agent(box)
    assert [told(agent.bash(each)) for each in ("pip install x", "pytest", "grep a app.py")] == [
        None,
        "just",
        "rg a app.py",
    ]
    assert cli("test-routes").code == 0


def test_the_briefing_states_every_rule_with_no_server_and_no_tool_list(box):
    box.configure(
        packs=["uv", "pnpm", "rg", "fd", "generated-files"],
        routes=[swap("git status", {"tool": "mcp__git__*"})],
    )
    text = Agent(box, listed=False).start().context
    for part in (
        "`uv add` for `pip install`",
        "`pnpm exec`",
        "`rg` for `grep`",
        "`fd` for `find`",
        "`uv.lock` (`uv lock`)",
        "`mcp__git__*` for `git status`",
    ):
        assert part in text
    assert "git_add" not in Agent(box, "git", session="s2").start().context


def test_a_session_in_a_package_gets_the_repositorys_config_under_its_own(box, monkeypatch):
    box.write(".git/HEAD", "")
    box.configure(packs=["rg"], routes=[swap("make", "just")])
    box.write(
        "web/tool-router/tool-router.json",
        {"routes": [{"operation": "mine", "preferences": [{"command": "pnpm run"}]}]},
    )
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", box.path("web"))
    agent = Agent(box)
    assert [told(agent.bash(each)) for each in ("grep a app.py", "make x")] == ["rg a app.py", "pnpm run x"]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("source .venv/bin/activate && pytest", "source .venv/bin/activate && uv run pytest"),
        ("source ../other/bin/activate && pip install x", None),
        ("conda activate lab; pytest", None),
        ("VIRTUAL_ENV=/other pip install x", None),
        ("export PATH=/other/bin:$PATH; python app.py", None),
        ("python -m uv sync", None),
        ("P=a; false && P=b+; grep $P app.py", "named"),
        ("grep -Il a app.py", "rg -l a app.py"),
        ("find . -name '*.log' | xargs rm -f", None),
        ("grep -rl a . | sort | while read f; do rm $f; done", None),
        ("find . -name '*.py' | xargs wc -l", None),
        ("find . -type d -name src", None),
        ("npm run build -- -- x", "named"),
        ("npx hi", "yarn run hi"),
        ("cd src && npx hi", None),
    ],
)
def test_a_pack_leaves_what_the_rest_of_the_command_depends_on(box, command, expected):
    box.configure(packs=["uv", "rg", "fd", "yarn"])
    box.program("yarn")
    for name in ("node_modules/.bin/hi", "src/a.py"):
        box.write(name, "")
    assert told(Agent(box).bash(command)) == expected


def test_a_flags_value_before_the_verb_hides_no_command(box):
    box.configure(routes=[{"operation": "push", "match": {"programs": ["git push"]}, "message": "Ask first"}])
    commands = ("git -C web push", "git -c a=b push", "git -C push status")
    assert [told(Agent(box, session=each).bash(each)) for each in commands] == ["named", "named", None]


@pytest.mark.parametrize("slot", ["$path", "$relativePath"])
def test_a_tool_that_takes_one_file_is_not_named_for_two(box, slot):
    tool = "mcp__notes__find"
    box.configure(
        tools={tool: {"arguments": {"search-text": {"file": slot, "text": "$pattern"}}}},
        routes=[{"operation": "s", "match": {"programs": ["grep"]}, "preferences": [{"tool": tool}]}],
    )
    agent = Agent(box, extra=[tool])
    assert agent.bash("grep x a.py").named == tool and agent.bash("grep x a.py b.py").silent
