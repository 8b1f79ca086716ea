"""Packs inside the real Claude Code: each suggestion is followed to the letter, and gives the result."""

from tests.support.claude import run_claude
from tests.support.programs import link_programs
from tests.support.turns import allow, bash, named_in, obey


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
    run = run_claude(box, script, "--tools", "Bash,Read,Grep,Glob")
    assert list(map(named_in, run.results[::2])) == ["Read", "Grep", "Glob"]
    for text in run.results[1:4:2]:
        assert "two" in text and "three" in text and "four" not in text and "one" not in text
    assert run.results[5].strip().endswith("src/a.txt")
