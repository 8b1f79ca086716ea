"""Which calls count as sent together, in the real Claude Code, over both transports."""

import pytest

from tests.support.claude import run_claude
from tests.support.scripted_api import call
from tests.support.turns import allow, bash, edit, named_in

SUBAGENT = "Do the subagent's job"


@pytest.fixture(autouse=True)
def files(box):
    for name in "fg":
        box.write(name, "1 2 3\n")
    allow(box)


def sed(number, name="f"):
    return bash(f"sed -i s/{number}/9/ {name}")


def read(box, name="f"):
    return call("Read", file_path=box.path(name))


def delegate():
    return call(
        "Agent", description="Job", prompt=SUBAGENT, subagent_type="general-purpose", run_in_background=False
    )


def last_named(conversation, count):
    return [named_in(result) for result in conversation.results[-count:]]


@pytest.mark.parametrize("pause", [0, 0.3])
def test_calls_sent_together_after_other_calls_are_both_redirected(box, pause):
    run = run_claude(box, [read(box), [sed(1), sed(2)], sed(3)], pause=pause)
    assert last_named(run, 3) == ["Edit", "Edit", None]
    assert box.read("f") == "1 2 9\n"


def test_an_earlier_job_and_calls_in_between_change_nothing(box):
    together = [bash("ls"), sed(1), read(box, "g"), sed(2)]
    run = run_claude(box, [sed(1, "g"), read(box, "g"), edit(box, "1", "9", "g"), together], pause=0.1)
    assert last_named(run, 4) == [None, "Edit", None, "Edit"]


def test_a_subagent_has_batches_of_its_own(box):
    subagent = [read(box, "g"), [sed(1, "g"), sed(2, "g")], sed(3, "g")]
    run = run_claude(box, [read(box), [sed(1), delegate(), sed(2)]], subagents={SUBAGENT: subagent})
    assert last_named(run.subagents[SUBAGENT], 3) == ["Edit", "Edit", None]
    assert box.read("f") == "1 2 3\n"


def test_a_busy_subagent_does_not_hide_the_main_agents_repeat(box):
    edits = [edit(box, str(number), str(number + 1), "app.py") for number in range(3, 36)]
    run = run_claude(box, [sed(1), delegate(), sed(2)], subagents={SUBAGENT: [read(box, "app.py"), *edits]})
    assert last_named(run, 1) == [None]


@pytest.mark.parametrize(("between", "named"), [(29, None), (30, "Edit")])
def test_a_job_is_forgotten_after_30_batches_of_any_calls(box, between, named):
    others = [bash(f"echo {number}") for number in range(between)]
    run = run_claude(box, [sed(3), *others, [sed(1), sed(2)]])
    assert last_named(run, 2) == [named, named]


def test_a_job_that_was_let_through_is_forgotten_too(box):
    edits = [edit(box, str(number), str(number + 1), "app.py") for number in range(3, 36)]
    run = run_claude(box, [sed(3), sed(3), read(box, "app.py"), *edits, [sed(1), sed(2)]])
    assert last_named(run, 2) == ["Edit", "Edit"]


def test_calls_of_earlier_turns_change_nothing(box):
    run_claude(box, [sed(1, "g")], prompt="First job")
    run = run_claude(box, [read(box), [sed(1), sed(2)]], "--continue", "--fork-session")
    assert last_named(run, 2) == ["Edit", "Edit"]
