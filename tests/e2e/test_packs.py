"""Packs inside the real Claude Code: each suggestion is followed to the letter, and gives the result."""

import pytest

from tests.support.claude import run_claude
from tests.support.programs import link_programs
from tests.support.searches import UNTIDY, plant
from tests.support.turns import allow, bash, named_in, obey

WITH_SEARCH_TOOLS = ("--tools", "Bash,Read,Grep,Glob")


def test_a_compound_command_is_swapped_and_the_model_is_told_the_rules_beforehand(box):
    link_programs(box, "rg", "fd")
    allow(box)
    box.configure(packs=["rg", "fd"])
    box.write("src/a.py", "f(x)\n")
    run = run_claude(
        box, [bash("grep -rn 'retries\\|f(x)' --include='*.py' | sort; find src -name '*.py'"), obey]
    )
    assert list(map(named_in, run.results)) == ["Bash", None]
    assert run.results[1].split() == ["app.py:1:retries", "=", "3", "src/a.py:1:f(x)", "src/a.py"]
    assert "Use `rg` for `grep`" in run.seen
    assert [outcome.get("followed") for outcome in box.log("outcome")] == [True]


def test_the_built_in_readers_take_the_arguments_that_we_give(box):
    allow(box)
    box.configure(packs=["builtin-reads"])
    box.write("src/a.txt", "one\ntwo\nthree\nfour\n")
    commands = [
        "sed -n '2,3p' src/a.txt",
        "grep -ri -A1 TWO src --include='*.txt' | head -5",
        "find . -name '*.txt'",
    ]
    script = [step for command in commands for step in (bash(command), obey)]
    run = run_claude(box, script, *WITH_SEARCH_TOOLS)
    assert list(map(named_in, run.results[::2])) == ["Read", "Grep", "Glob"]
    for text in run.results[1:4:2]:
        assert "two" in text and "three" in text and "four" not in text and "one" not in text
    assert run.results[5].strip().endswith("src/a.txt")


def before_and_after(box, pack, commands, *flags):
    """What each command gives with no pack on, and what following the pack's suggestion gives."""
    allow(box)
    plant(box, UNTIDY)
    box.configure(packs=[])
    before = run_claude(box, list(map(bash, commands)), *flags).results
    box.configure(packs=[pack], mode="strict")
    results = run_claude(box, [step for each in commands for step in (bash(each), obey)], *flags).results
    assert all(map(named_in, results[::2]))
    return before, results[1::2]


def lines_in(result):
    return sorted(result.splitlines())


@pytest.mark.parametrize("flags", [(), WITH_SEARCH_TOOLS], ids=["own", "system"])
@pytest.mark.parametrize(
    ("pack", "commands"),
    [
        ("rg", ["grep -rn needle .", "grep -rq needle logs && grep -rl needle --include='*.py' | wc -l"]),
        ("fd", ["find . -name '*.py'", "find logs node_modules .github -type f | sort"]),
    ],
    ids=["rg", "fd"],
)
def test_a_swapped_search_finds_the_same_in_an_untidy_tree(box, pack, commands, flags):
    link_programs(box, pack)
    before, after = before_and_after(box, pack, commands, *flags)
    assert list(map(lines_in, after)) == list(map(lines_in, before))
    assert "src/.hidden.py" in after[0]


def test_the_built_in_readers_find_the_same_in_an_untidy_tree(box):
    box.write(".github/many.txt", "needle\n" * 300)
    commands = ["grep -rn needle .github", "find . -name '*.py'", "cat logs/app.log"]
    before, after = before_and_after(box, "builtin-reads", commands, *WITH_SEARCH_TOOLS)
    assert lines_in(after[0]) == lines_in(before[0])
    # Glob puts no `./` before a path, and Read numbers the lines.
    assert [f"./{line}" for line in lines_in(after[1])] == lines_in(before[1])
    assert after[2].splitlines()[0] == f"1\t{before[2]}"
