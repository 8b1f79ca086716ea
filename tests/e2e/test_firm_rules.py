"""Firm and asking rules in the real Claude Code, with and without a person to ask."""

from tests.support.claude import run_claude
from tests.support.scripted_api import call
from tests.support.terminal import claude_in_terminal
from tests.support.turns import allow, bash

TOUCH = {"operation": "touch", "match": {"programs": ["touch"]}, "message": "Files cost money"}
DOCS = {"operation": "docs", "match": {"writes": ["*.md"]}, "message": "Docs go stale"}


def made(box):
    return sorted(path.name for path in box.project.glob("made*"))


def test_a_firm_rule_holds_against_repeats_and_large_calls(box):
    allow(box)
    box.configure(routes=[TOUCH | {"mode": "never"}, DOCS | {"mode": "never"}])
    large = call("Write", file_path=box.path("made.md"), content="a\n" * 600_000)
    run = run_claude(box, [bash("touch made"), bash("touch made"), large, bash("mkdir made2")])
    assert ["firm" in result for result in run.results] == [True, True, True, False]
    assert made(box) == ["made2"]


def test_with_nobody_to_ask_one_call_passes_after_the_next_prompt(box):
    allow(box)
    box.configure(routes=[TOUCH | {"mode": "ask"}])
    first = run_claude(box, [bash("touch made1"), bash("touch made1")])
    assert all("Ask the user" in result for result in first.results) and made(box) == []
    run_claude(box, [bash("touch made2"), bash("touch made3")], "--continue")
    assert made(box) == ["made2"]


def test_the_end_of_a_background_task_is_not_the_users_reply(box):
    allow(box)
    box.configure(routes=[TOUCH | {"mode": "ask"}])
    waiting = call("Bash", command="until [ -e go ]; do sleep 0.1; done", run_in_background=True)
    run = run_claude(box, [waiting, bash("touch made"), bash("mkdir go; sleep 3"), bash("touch made")])
    assert "task-notification" in run.seen and made(box) == []


def test_a_person_is_asked_in_the_rules_words_although_the_call_is_allowed(box):
    allow(box)
    box.configure(routes=[TOUCH | {"mode": "ask"}, DOCS | {"mode": "ask"}])
    script = [
        bash("touch made1"),
        call("Write", file_path=box.path("made.md"), content="a\n"),
        bash("touch made2"),
    ]
    with claude_in_terminal(box, script) as terminal:
        terminal.answer("Files cost money", b"\r")
        terminal.answer("Docs go stale", b"\r")
        terminal.wait_until(lambda: terminal.shows("Files cost money"))
    assert made(box) == ["made.md", "made1"]


def test_asking_does_not_soften_a_deny_rule_in_a_flag(box):
    allow(box)
    box.configure(routes=[TOUCH | {"mode": "ask"}])
    flags = ["--permission-mode", "default", "--disallowedTools", "Bash(touch:*)"]
    with claude_in_terminal(box, [bash("touch made")], *flags) as terminal:
        terminal.wait_until(lambda: terminal.results)
        assert "denied" in terminal.results[0] and not terminal.shows("Files cost money")
    assert made(box) == []
