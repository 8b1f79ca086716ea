"""Grep, Glob and Read are named only where they give what the command would."""

import os

import pytest

from tests.support.searches import UNTIDY, agent_for, plant


@pytest.fixture
def agent(box):
    box.configure(packs=["builtin-reads"], mode="strict")
    plant(box, UNTIDY)
    box.write("lib/.hidden.py", "word\n")
    box.write("lib/a.py", "word\n")
    return agent_for(box, "system")


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"lib/a.log": "word\n"}, "grep -r word lib"),
        ({"lib/dist/a.js": "word\n"}, "grep -r word lib"),
        ({"lib/notes.md": "word\n"}, "grep -r word lib"),
        ({"lib/private.py": "word\n"}, "grep -r word lib"),
        ({"lib/.rgignore": "a.*\n"}, "grep -r word lib"),
        ({"../home dir/.config/git/ignore": "a.py\n"}, "grep -r word lib"),
        (
            {"../home dir/.gitconfig": "[core]\nexcludesFile = ~/x\n", "../home dir/x": "*.py"},
            "grep -r word lib",
        ),
        ({".git/HEAD": "word\n"}, "grep -r word ."),
        ({"lib/b.bin": b"word\0"}, "grep -rl word lib"),
        ({"lib/b.py": "word" + "x" * 600}, "grep -r word lib"),
        ({"lib/b.py": "word\n" + "x" * 600}, "grep -r -A1 word lib"),
        ({"lib/b.py/c": ""}, "find lib -name '*.py'"),
        ({f"lib/{number}.py": "" for number in range(101)}, "find lib -name '*.py'"),
        ({"lib/a.py": "word\r\n"}, "cat lib/a.py"),
        ({"lib/a.py": "some words\n" * 5000}, "sed -n '1,4000p' lib/a.py"),
        ({"lib/a.py": ("7 " * 40 + "\n") * 700}, "cat lib/a.py"),
    ],
    ids=range(16),
)
def test_a_command_stays_once_the_tool_would_give_less(box, agent, files, command):
    assert agent.bash(command).is_ready
    plant(box, files)
    assert agent.bash(command).silent


def test_glob_is_not_named_for_a_link(box, agent):
    os.symlink("a.py", box.path("lib/b.py"))
    assert agent.bash("find lib -name '*.py'").silent
    assert agent.bash("find lib -type f -name '*.py'").named == "Glob"


def test_glob_is_not_named_where_a_setting_makes_it_skip_files(agent, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_GLOB_HIDDEN", "false")
    assert agent.bash("find lib -name '*.py'").silent


def test_read_is_not_named_for_an_ending_that_it_refuses(box, agent):
    box.write("points.dat", "1 2\n")
    assert agent.bash("cat points.dat").silent


def test_greps_limit_is_lifted_where_it_could_cut_the_results(box, agent):
    box.write("lib/b.py", "word\n" * 300)
    assert agent.bash("grep -r word lib").arguments["head_limit"] == 0
    assert agent.bash("grep -r word lib | head -5").arguments["head_limit"] == 5


def test_rg_goes_to_grep_only_where_no_hidden_file_would_join_in(box, agent):
    box.configure(
        routes=[{"operation": "s", "match": {"programs": ["rg"]}, "preferences": [{"tool": "Grep"}]}]
    )
    assert agent.bash("rg 'wo?rd' lib").silent
    assert agent.bash("rg -n three src").named == "Grep"
