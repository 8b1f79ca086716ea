import os
import pty
import subprocess

import pytest

from tests.support.agent import MORPH, SED, Agent
from tests.support.sandbox import COMMAND


def in_terminal(box, *arguments, **env):
    ours, theirs = pty.openpty()
    subprocess.run(
        [COMMAND, *arguments],
        stdout=theirs,
        env=box.env | {"TERM": "xterm", "COLUMNS": "400"} | env,
        check=True,
    )
    output = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    return output


def test_what_became_of_each_redirect(box, cli):
    agent = Agent(box, "morph")
    agent.bash("ls")
    for name, tool, error in (("a", MORPH, None), ("b", "Edit", None), ("c", MORPH, "Rate limited")):
        agent.edit(name=name)
        agent.edit(tool, name, error=error)
    agent.edit(name="c")
    stats = cli("show-stats", "--json").json()
    assert [stats[key] for key in ("calls", "redirects", "followed", "repeated", "failed")] == [8, 3, 2, 1, 1]
    assert stats["routes"]["local-object-modify"]["finishedBy"] == {"Edit": 2, MORPH: 1}
    assert stats["costTiers"] == stats["sessions"]["s1"] == {"1": 2, "2": 1, "4": 2}
    assert [(change["server"], change["state"]) for change in stats["health"]] == [("morph", "open")]
    assert stats["latencyMs"]["median"] > 0
    assert "Jobs finished by\nEdit " in cli("show-stats").out


def test_damaged_lines_are_passed_over(box, cli):
    Agent(box).bash(SED)
    with (box.state / "log.jsonl").open("ab") as log:
        log.write(b'\xff\n[]\n{"v":9}\n{"v":1,"event":"call","ms":"x","t":[],"route":{}}\n{"v":1,"eve')
    Agent(box, session="s2").bash(SED)
    assert cli("show-stats", "--json").json()["redirects"] == 2
    assert cli("show-log").out.count("-> Edit") == 2
    assert len(cli("show-log", "--json", "--limit", "1").json()) == 1


@pytest.mark.parametrize("env", [{}, {"NO_COLOR": "1"}])
def test_text_from_commands_is_shown_as_text(box, env):
    Agent(box).bash("echo x > '[bold]a\x1b]0;title\x07[/b]'")
    output = in_terminal(box, "show-log", **env)
    assert "[bold]a\\x1b]0;title\\x07[/b]" in output
    assert ("\x1b[" in output) == (not env)
