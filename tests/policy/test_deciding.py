import pytest

from tests.support.agent import EDIT_BLOCK, MORPH, SED, START_PROCESS, WRITE_FILE, Agent, Answer

LONG_CODE = "python3 - <<'E'\n" + "print(1)\n" * 31 + "E"


@pytest.mark.parametrize(
    ("command", "healthy", "action", "tool"),
    [
        ("git status", "morph", "pass", None),
        ("cat > new.py <<'E'\nx = 1\nE", "", "redirect", "Write"),
        ("cat > new.py <<'E'\nx = 1\nE", "desktop-commander", "redirect", WRITE_FILE),
        ("echo x >> app.py", "", "redirect", "Edit"),
        ("echo x >> missing.py", "", "redirect", "Write"),
        ("sed -i s/a/b/ book.ipynb", "morph,desktop-commander", "redirect", "NotebookEdit"),
        ("echo $! > server.pid", "morph", "pass", None),
        ("find . -name '*.py' | xargs sed -i s/a/b/", "morph", "pass", None),
        ("sort a.txt > b.txt", "morph,desktop-commander", "redirect", START_PROCESS),
        ("echo x > /tmp/scratch.txt", "morph", "pass", None),
        ("cat a.json | python3 -c 'import sys; print(sys.stdin.read())'", "desktop-commander", "pass", None),
        ('node -e "console.log($COUNT)"', "desktop-commander", "pass", None),
        ("make && node -e 'console.log(1)'", "desktop-commander", "pass", None),
        ("cd src && node -e 'console.log(1)'", "desktop-commander", "redirect", START_PROCESS),
        ("python3 -c 'import pandas'", "", "pass", None),
        (LONG_CODE, "desktop-commander", "advise", "Write"),
        ("python3 -c \"open('app.py', 'w').write('x')\"", "", "redirect", "Write"),
        ("sed -i s/a/b/ app.py && curl -X POST https://example.com/hook", "morph", "pass", None),
    ],
)
def test_the_tool_that_is_named(explain, command, healthy, action, tool):
    decision = explain(command, healthy)
    assert (decision["action"], decision["tool"]) == (action, tool)


def test_node_does_not_stand_in_for_python_with_other_imports(box):
    answer = Agent(box, "desktop-commander").bash("python3 -c 'import pandas'")
    assert "( python3 -c 'import pandas' )" in answer.arguments["command"] and "node -e" not in answer.denial


@pytest.mark.parametrize("code", ["import sqlite3", "import sys; print(sys.version)"])
def test_node_does_not_stand_in_for_what_only_python_has(box, code):
    assert "node -e" not in Agent(box, "desktop-commander").bash(f"python3 -c '{code}'").denial


def test_node_is_not_named_when_it_is_missing(box, monkeypatch):
    monkeypatch.setenv("PATH", "/nowhere")
    assert "node -e" not in Agent(box, "desktop-commander").bash("python3 -c 'print(1)'").denial
    assert Agent(box, session="no servers").bash("python3 -c 'print(1)'").silent


def test_a_home_in_the_temp_folder_is_not_scratch(box, explain, monkeypatch):
    monkeypatch.setenv("HOME", str(box.temp / "home"))
    assert explain("echo x >> ~/.zshrc")["classes"] == ["local-modify"]
    monkeypatch.setenv("TMPDIR", str(box.temp / "home/tmp"))
    assert explain("echo x > ~/tmp/note")["classes"] == []


def test_background_commands_stay_in_their_shell(box):
    agent = Agent(box, "desktop-commander")
    assert agent.use("Monitor", {"command": "node -e 'setInterval(tick)'"}).silent
    assert agent.use("Bash", {"command": "node -e 'serve()'", "run_in_background": True}).silent
    assert agent.use("Monitor", {"command": SED}).named == EDIT_BLOCK


def test_an_mcp_shell_is_judged_by_its_command(box):
    agent = Agent(box, "desktop-commander")
    assert agent.use(START_PROCESS, {"command": SED, "timeout_ms": 1}).named == EDIT_BLOCK
    assert agent.use(START_PROCESS, {"command": "node -e 'go()'", "timeout_ms": 1}).silent
    assert agent.use(START_PROCESS, {"command": "echo x > y", "shell": "powershell.exe"}).silent


@pytest.mark.parametrize("server", ["morph-mcp", "filesystem-with-morph", "plugin_tools_morph-mcp", "Morph"])
def test_servers_are_known_under_their_real_names(box, server):
    tool = f"mcp__{server}__edit_file"
    agent = Agent(box, extra=[tool])
    assert agent.edit().named == tool
    assert agent.edit(tool).silent


def test_another_servers_tool_of_the_same_name_is_not_morph(box):
    assert Agent(box, extra=["mcp__filesystem__edit_file"]).edit().silent


def test_a_redirect_is_short_and_complete(box, cli):
    cli("sync-docs")
    prose = Agent(box, "morph").bash(f"{SED} && make").denial.partition("\nArguments")[0]
    assert prose.startswith(f"tool-router: use {MORPH} ") and len(prose.split()) <= 80
    for part in (f"ToolSearch select:{MORPH}", "None of this command ran", "repeat this call", "CLAUDE.md"):
        assert part in prose


def test_a_redirect_cites_no_section_that_is_not_there(box):
    assert "CLAUDE.md" not in Agent(box).bash(SED).denial


def test_a_repeat_passes_and_the_next_job_starts_afresh(box):
    agent = Agent(box)
    assert [agent.bash(SED).named for _ in range(4)] == ["Edit", None, "Edit", None]


def test_a_reworded_call_is_a_repeat_only_after_its_batch(box):
    agent = Agent(box)
    assert agent.propose("Bash", command=SED).named == "Edit"
    assert agent.propose("Bash", command="sed -i s/x/y/ app.py").named == "Edit"
    agent.end_batch()
    assert agent.propose("Bash", command="perl -pi -e s/3/5/ app.py").silent


def test_an_identical_call_is_a_repeat_at_once(box):
    agent = Agent(box)
    assert agent.propose("Bash", command=SED, description="First").named == "Edit"
    assert agent.propose("Bash", command=SED, description="Again").silent


def test_jobs_belong_to_one_session_and_agent(box):
    assert Agent(box).bash(SED).named == "Edit"
    assert Agent(box, agent="a1").bash(SED).named == "Edit"
    assert Agent(box, session="s2").bash(SED).named == "Edit"


def test_a_batch_larger_than_the_job_table_still_passes_when_repeated(box):
    agent, commands = Agent(box), [f"echo x > file{number}" for number in range(80)]
    assert all(agent.propose("Bash", command=command).denial for command in commands)
    agent.end_batch()
    assert not any(agent.propose("Bash", command=command).denial for command in commands)


def test_two_installs_give_one_answer_and_count_once(box, cli):
    agent = Agent(box)
    call = agent.call("Bash", command=SED)
    first, second = agent.fire("PreToolUse", **call), agent.fire("PreToolUse", **call)
    assert Answer(first).denial == Answer(second).denial and Answer(first).named == "Edit"
    assert Answer(first).line and not Answer(second).line
    repeat = agent.call("Bash", command=SED)
    assert agent.fire("PreToolUse", **repeat) == agent.fire("PreToolUse", **repeat) == ""
    stats = cli("show-stats", "--json").json()
    assert (stats["calls"], stats["redirects"], stats["repeated"]) == (2, 1, 1)


def test_a_tool_that_is_ignored_three_times_running_is_dropped(box):
    agent = Agent(box, "morph")

    def ignore(name):
        assert [agent.edit(name=name).named, agent.edit(name=name).named] == [MORPH, None]

    ignore("a")
    ignore("b")
    agent.edit(name="c")
    agent.edit(MORPH, "c")
    for name in "def":
        ignore(name)
    assert agent.edit(name="g").silent


def test_a_large_call_gets_advice_except_in_strict_mode(box):
    write = {"file_path": box.path("big.txt"), "content": "line\n" * 2000}
    answer = Agent(box, "morph").use("Write", write)
    assert not answer.denial and MORPH in answer.context
    box.configure(mode="strict")
    assert Agent(box, "morph").use("Write", write).named == MORPH


def test_strict_mode_redirects_every_repeat(box):
    box.configure(mode="strict")
    agent = Agent(box)
    assert [agent.bash(SED).named for _ in range(5)] == ["Edit"] * 5


def test_advise_shadow_and_off_block_nothing(box):
    box.configure(mode="advise")
    answer = Agent(box).bash(SED)
    assert not answer.denial and "use Edit" in answer.context
    box.configure(mode="shadow")
    assert Agent(box).bash(SED).silent and box.log("call")[-1]["would"] == "redirect"
    box.configure(mode="off")
    assert Agent(box, "morph").edit(MORPH, error="Connection closed").silent
    assert Agent(box).bash(SED).silent and "would" not in box.log("call")[-1]


def test_a_routes_mode_beats_the_top_level_and_the_environment_beats_both(box, monkeypatch):
    box.configure(mode="off", routes=[{"operation": "local-object-modify", "mode": "enforce"}])
    assert Agent(box).bash(SED).named == "Edit"
    monkeypatch.setenv("TOOL_ROUTER_MODE", "OFF")
    assert Agent(box, session="s2").bash(SED).silent


def test_each_advice_comes_once_a_session(box):
    agent = Agent(box)
    script = box.write(box.temp / "two.py", "import os\nprint(os.name)\n")
    for command, advice in (
        (LONG_CODE, "temp folder"),
        ("python3 -c 'print(1)'", "JavaScript"),
        (f"python3 {script}", "delete"),
    ):
        assert advice in agent.bash(command).context
        assert agent.bash(command).silent


def test_path_conditions(box, explain):
    rungs = [{"tool": MORPH, "conditions": {"paths": ["src/**"], "excludePaths": ["*.md"]}}, {"tool": "Edit"}]
    box.configure(routes=[{"operation": "local-object-modify", "preferences": rungs}])
    named = [explain(f"sed -i s/a/b/ {path}", "morph")["tool"] for path in ("src/a.py", "src/a.md", "app.py")]
    assert named == [MORPH, "Edit", "Edit"]


def test_equal_priorities_are_ordered_by_the_pipeline_and_do_not_redirect_each_other(box):
    rungs = [{"tool": MORPH, "priority": 1}, {"tool": "Edit", "priority": 1}]
    box.configure(routes=[{"operation": "local-object-modify", "preferences": rungs}])
    agent = Agent(box, "morph")
    assert agent.bash(SED).named == "Edit"
    assert agent.edit(MORPH, "other.py").silent
