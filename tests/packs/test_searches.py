"""When a search gets a ready command, when it is only named, and when it is left alone."""

import os

import pytest

from router.rules import search_setting
from tests.support.agent import Agent
from tests.support.programs import link_programs
from tests.support.searches import SHELLS, UNTIDY, agent_for, plant, results_of


@pytest.fixture
def box(box):
    link_programs(box, "rg", "fd")
    box.configure(packs=["rg", "fd"], mode="strict")
    plant(box, UNTIDY)
    return box


def suggestion(agent, command):
    return agent.bash(command).arguments["command"]


def save_snapshot(box, text):
    box.write(box.claude / "shell-snapshots/snapshot-bash-1.sh", f"# Snapshot file\n{text}\n")


@pytest.mark.parametrize("shell", SHELLS)
def test_ordinary_searches_find_the_same_in_an_untidy_tree(box, shell):
    commands = [
        "grep -rn needle .",
        "grep -r needle --include='*.py'",
        "grep -rn needle --include='*.log' .",
        "grep -rn needle logs/",
        "grep -rl needle node_modules .venv/lib",
        "grep -rn needle top.txt",
        "grep -rn needle --exclude-dir=src --include='*' .",
        "grep -rn needle --include='*.none'",
        "cd node_modules/lib && grep -rn needle .",
        "cd missing; grep -rn needle .",
        "grep -rq needle .github && echo used || echo unused",
        "if grep -rq absent .; then echo yes; else echo no; fi",
        "grep -rl needle . | grep -v src | wc -l",
        "timeout 9 grep -rn needle .",
        "time grep -rn needle .",
        "fgrep -rn needle .",
        "find . -name '*.yml'",
        "find . -maxdepth 1 -name '.env*'",
        "find logs node_modules -type f | sort",
        "find . -name '*.js' | wc -l",
        "find . -name '-*'",
        "find . -name absent.txt && echo fine",
    ]
    agent = agent_for(box, shell)
    swapped = [suggestion(agent, command) for command in commands]
    assert results_of(box, shell, swapped) == results_of(box, shell, commands)


def test_the_usual_forms(box):
    assert suggestion(agent_for(box, "system"), "grep -rn needle .") == "rg -n -uuu needle ."
    agent = agent_for(box, "own", session="s2")
    assert suggestion(agent, "grep -rn needle logs") == "rg -n -uu needle logs"
    assert suggestion(agent, "grep -rn needle src") == "rg -n -uu -g '!local.py' needle src"
    assert suggestion(agent, "grep -n needle top.txt") == "rg -n needle top.txt"
    assert suggestion(agent, "find src -name '*.py'") == "fd -HI -s -g '*.py' src"


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize(
    "command",
    [
        "sed -n 1p $(grep -rl needle .)",
        "diff <(grep -rl needle .) /dev/null",
        "grep -rl needle . > found.txt",
        "grep -rl needle . | tee found.txt | wc -l",
        "grep -rl needle . | xargs wc -l",
        "grep -rl needle . | head -1 | cut -d/ -f2",
        'grep -rl needle . | while read -r name; do head -1 "$name"; done',
        "grep -rn needle . | grep -A1 src",
        "grep -rP 'ne+dle' . | wc -l",
        "grep -rP 'ne+dle' . && echo found",
        "list() { grep -rl needle .; }; list | xargs rm",
        "rm $(find . -name '*.log')",
        "find . -name '*.log' | tar czf logs.tgz -T -",
        "find . -mtime -1 | wc -l",
        # These would list or read other files.
        "grep -rz needle .",
        "grep -r needle --include='*.{py,js}' .",
        "grep -r needle --exclude='*.js' .",
        "grep -r needle --exclude-dir=src src",
        "grep needle src",
        "grep -r needle *",
        "find . -name '*.js'",
        "find . -type f ! -name '*.js'",
        "find src",
        "find -L . -name '*.py'",
        "find src missing -name '*.py'",
    ],
)
@pytest.mark.slow
def test_a_search_that_would_not_be_exact_is_left_alone(box, shell, command):
    assert agent_for(box, shell).bash(command).silent


@pytest.mark.parametrize(
    ("shell", "content", "command"),
    [
        ("system", b"needle\0\n", "grep -rn needle src"),
        ("system", b"\xef\xbb\xbfneedle\n", "grep -rn '^needle' src"),
        ("system", b"needle \xe9\n", "grep -rn needle src"),
        ("system", "néedle\n".encode(), "grep -rn n.edle src"),
        ("own", b"text\n" * 30_000 + b"\0\nneedle\n", "grep -rn needle src"),
        ("own", b"needle\0\n", "grep -n needle src/odd.txt"),
        ("own", b"needle\r\n", "grep -rn 'needle$' src"),
        ("own", b"ne\xe9dle\n", "grep -rn ne.dle src"),
    ],
    ids=range(8),
)
def test_text_that_programs_read_differently_matters_only_where_it_may_match(box, shell, content, command):
    box.write("src/odd.txt", content)
    agent = agent_for(box, shell)
    assert agent.bash(command).silent
    assert agent.bash("grep -rn three src").is_ready


@pytest.mark.parametrize("shell", SHELLS)
def test_a_file_named_like_a_flag_runs_no_program(box, shell):
    box.write("scripts/--pre=sh", "")
    box.write("scripts/run", "touch ran\n")
    agent = agent_for(box, shell)
    assert agent.bash("cd scripts && grep -r needle *").silent
    # Here the file is not there yet when the call is judged.
    answer = agent.bash("mv scripts later && cd later && grep -r needle *")
    assert answer.is_ready == (shell == "system")
    if answer.is_ready:
        results_of(box, shell, [answer.arguments["command"]])
        assert sorted(os.listdir(box.path("later"))) == ["--pre=sh", "run"]


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize(
    ("command", "written"),
    [("grep -rP 'ne+dle' src", "rg -P {} 'ne+dle' src"), ("find . -type f -mtime -1", "fd -t f {} . .")],
)
def test_a_redirect_with_no_ready_command_names_flags_that_do_the_job(box, shell, command, written):
    answer = agent_for(box, shell).bash(command)
    assert not answer.is_ready
    flags = answer.denial.partition("End its flags with `")[2].partition("`")[0]
    ours, theirs = results_of(box, shell, [written.format(flags), command])
    assert ours == theirs


@pytest.mark.parametrize("search", ["make && grep -rn needle .", 'grep -rn needle "$WHERE"', "too many"])
def test_files_that_cannot_be_seen_leave_only_what_flags_make_sure(box, monkeypatch, search):
    if search == "too many":
        monkeypatch.setattr(search_setting, "MOST_ENTRIES", 5)
        search = "grep -rn needle ."
    assert agent_for(box, "own", session="s2").bash(search).silent
    agent = agent_for(box, "system")
    assert agent.bash(f"{search} | wc -l").silent
    assert "-uuu" in suggestion(agent, f"{search} | head")


def test_a_subagent_has_the_grep_of_its_session(box):
    agent_for(box, "system")
    assert suggestion(Agent(box, agent="a1"), "grep -r needle src") == "rg -uuu needle src"
    agent_for(box, "own", session="s2")
    assert "local.py" in suggestion(Agent(box, session="s2", agent="a1"), "grep -r needle src")


def test_the_saved_shell_shows_the_grep_of_a_session_without_a_tool_list(box):
    save_snapshot(box, "")
    assert suggestion(Agent(box, listed=False), "grep -r needle src") == "rg -uuu needle src"
    assert agent_for(box, "own", session="s2").bash("grep -r needle src").silent


@pytest.mark.parametrize(
    ("alias", "is_swapped"),
    [("grep='grep --color=auto'", True), ("grep='grep -i'", False), ("rg='rg --smart-case'", False)],
)
def test_an_alias_that_changes_the_results_leaves_a_search_alone(box, alias, is_swapped):
    save_snapshot(box, f"alias -- {alias}")
    assert agent_for(box, "system").bash("grep -r needle src").is_ready == is_swapped


@pytest.mark.parametrize("shell", SHELLS)
def test_awkward_searches_find_the_same(box, shell):
    plant(box, {"src/env.js": "process.env.A = 1.5\n", "src/a.bin": "\0process.env", "#a#": "process.env\n"})
    box.write(".gitignore", box.read(".gitignore") + "\\#*\n")
    commands = ["grep -rn 'process\\.env' . 2>/dev/null | sort", "grep -n self.key src/env.js"]
    swapped = [suggestion(agent_for(box, shell), command) for command in commands]
    assert results_of(box, shell, swapped) == results_of(box, shell, commands)


@pytest.mark.parametrize("command", ["grep -rnE '= [\\d.]+' src", "grep -rn API_KEY=abc src"])
def test_a_search_with_no_ready_command_gets_its_flags(box, command):
    answer = Agent(box).bash(command)
    assert not answer.is_ready and "End its flags with `-uu" in answer.denial and "-r and -E" in answer.denial


@pytest.mark.parametrize("shell", SHELLS)
def test_a_search_among_other_commands_keeps_its_result_if_it_gets_a_ready_command(box, shell):
    commands = [
        "set -o pipefail; grep -rn needle . | sort; echo $?",
        "grep -rq absent .; echo $?",
        "! grep -rq absent . && echo none",
        "for word in needle absent; do grep -rl needle .; done",
        'grep -rl needle . | while read name; do wc -l "$name"; done',
        "LC_ALL=C DEBUG=1 grep -rn needle .",
        "unset -f grep; grep -rn needle .",
        "echo start > /dev/stderr; grep -rn needle .",
        "git --version; grep -rn needle .",
        "sed -n 1p top.txt; grep -rn needle .",
        "find . -name top.txt; grep -rn needle .",
        "if true; then cd logs; fi; grep -rn needle .",
        "true && cd logs; grep -rn needle .",
        "cd missing; cd absent; grep -rn needle .",
        "grep -rn needle [lt]*",
        "grep -rn needle missing/*",
        "grep -rn needle */missing",
        "grep -rn needle . /dev/null",
    ]
    agent = agent_for(box, shell)
    answers = {command: agent.bash(command) for command in commands}
    swaps = {command: answer.arguments["command"] for command, answer in answers.items() if answer.is_ready}
    assert swaps
    assert results_of(box, shell, list(swaps.values())) == results_of(box, shell, list(swaps))
