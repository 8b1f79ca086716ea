"""What failures teach: refused folders and commands, rests, and one session's dead process."""

import time

import pytest

from tests.support.agent import EDIT_BLOCK, MORPH, START_PROCESS, WRITE_FILE, Agent

DC = "desktop-commander"


def write(agent, name, tool="Write", **outcome):
    key = "file_path" if tool == "Write" else "path"
    return agent.use(tool, {key: agent.box.path(name), "content": "x\n"}, **outcome)


def refuse(agent, name, allowed="/elsewhere"):
    listed = f" Must be within one of these directories: {allowed}" if allowed else ""
    return write(agent, name, WRITE_FILE, error=f"Error: Path not allowed: {agent.box.path(name)}.{listed}")


def test_a_refused_folder_turns_the_server_off_there_at_once(box, cli):
    agent = Agent(box, DC)
    agent.now = time.time()
    assert write(agent, "a.txt").named == WRITE_FILE
    answer = refuse(agent, "a.txt")
    assert "Use Write" in answer.context and f"refuses to work in {box.project}" in answer.notice
    assert write(agent, "a.txt").silent and write(agent, "src/b.txt").silent and agent.edit().silent
    other = Agent(box, DC, session="s2")
    other.now = agent.now
    assert write(other, "c.txt").silent
    assert not refuse(agent, "d.txt").notice
    assert list(cli("show-health", "--json").json()["servers"][DC]["refusedFolders"]) == [str(box.project)]


@pytest.mark.parametrize("is_listed", [True, False])
def test_the_server_stays_on_for_other_folders(box, is_listed):
    box.write("open/x", "")
    box.write("shut/x", "")
    agent = Agent(box, DC)
    refuse(agent, "shut/a.txt", box.path("open") if is_listed else "")
    assert [write(agent, f"{name}/b.txt").named for name in ("open", "shut")] == [WRITE_FILE, None]


@pytest.mark.parametrize("end", ["a day", "a success", "clear-registry"])
def test_a_refusal_ends(box, cli, end):
    agent = Agent(box, DC)
    refuse(agent, "a.txt")
    if end == "a day":
        agent.now += 86401
    elif end == "a success":
        write(agent, "b.txt", WRITE_FILE)
    else:
        cli("clear-registry")
    assert write(agent, "c.txt").named == WRITE_FILE


def test_a_refused_command_turns_off_nothing_else(box):
    agent, command = Agent(box, DC), "node -e 'console.log(1)'"
    assert agent.bash(command).named == START_PROCESS
    agent.use(START_PROCESS, {"command": command, "timeout_ms": 1}, error="Error: Command not allowed: node")
    assert agent.bash(command).silent
    assert agent.bash("node -e 'console.log(2)'").named == START_PROCESS
    assert agent.edit().named == EDIT_BLOCK


def fail(agent, times, tool=MORPH):
    return [agent.edit(tool, f"f{agent.now}-{at}.py", error=f"odd error {at}") for at in range(times)]


def named_for(agent, name):
    agent.box.write(name, "retries = 3\n")
    return agent.edit(name=name).named


def test_five_failures_running_rest_a_tool_and_the_user_is_told_once(box):
    agent = Agent(box, "morph", DC)
    assert not any(answer.notice for answer in fail(agent, 4)) and named_for(agent, "a.py") == MORPH
    last, later = fail(agent, 2)
    assert "5 times running, so it rests" in last.notice and not later.notice
    assert named_for(agent, "b.py") == EDIT_BLOCK


def test_a_success_starts_the_count_again(box):
    agent = Agent(box, "morph")
    fail(agent, 4)
    agent.edit(MORPH)
    fail(agent, 4)
    assert named_for(agent, "a.py") == MORPH


def test_a_rest_ends_in_one_trial_and_a_failed_trial_doubles_it(box):
    agent = Agent(box, "morph")
    fail(agent, 5)
    agent.now += 121
    assert [named_for(agent, name) for name in ("a.py", "b.py")] == [MORPH, None]
    agent.edit(MORPH, "a.py", error="odd error")
    agent.now += 239
    assert named_for(agent, "c.py") is None
    agent.now += 2
    assert named_for(agent, "d.py") == MORPH
    agent.edit(MORPH, "d.py")
    assert [named_for(agent, name) for name in ("e.py", "f.py")] == [MORPH, MORPH]


def test_a_rest_is_for_one_tool(box):
    agent = Agent(box, DC)
    fail(agent, 5, EDIT_BLOCK)
    assert named_for(agent, "a.py") is None and write(agent, "new.txt").named == WRITE_FILE


def test_the_reports_say_why_a_tool_rests(box, cli):
    agent = Agent(box, "morph")
    agent.now = time.time()
    agent.prompt("Hello")
    fail(agent, 5)
    assert [rest["tool"] for rest in cli("show-health", "--json").json()["resting"]] == [MORPH]
    assert "5 times running" in " ".join(cli("show-health").out.split())
    assert "5 times running" in str(cli("explain-call", "sed -i s/3/5/ app.py", "--json").json()["trace"])


def test_failing_commands_and_its_own_edits_rest_no_built_in(box):
    agent = Agent(box)
    for at in range(6):
        agent.bash(f"make test{at}", error="Exit code 2")
    fail(agent, 6, "Edit")
    assert agent.bash("sed -i s/3/5/ app.py").named == "Edit"


@pytest.mark.parametrize(
    ("spec", "other"), [({"command": "x"}, MORPH), ({"type": "http", "url": "http://127.0.0.1:1"}, None)]
)
def test_a_dead_process_silences_only_its_own_session(box, spec, other):
    box.servers({"morph": spec})
    dead, live = Agent(box, "morph"), Agent(box, "morph", session="s2")
    for name in ("a.py", "b.py"):
        dead.edit(MORPH, name, error="Connection closed")
    assert (named_for(dead, "c.py"), named_for(live, "d.py")) == (None, other)


def test_a_shell_that_refuses_five_commands_running_rests(box):
    agent = Agent(box, DC)
    for command in (f"node -e 'console.log({at})'" for at in range(5)):
        assert agent.bash(command).named == START_PROCESS
        agent.use(
            START_PROCESS, {"command": command, "timeout_ms": 1}, error="Error: Command not allowed: node"
        )
    assert agent.bash("node -e 'console.log(9)'").named is None


def test_turning_the_registry_off_ends_a_rest(box):
    agent = Agent(box, "morph")
    fail(agent, 5)
    box.configure(registry=False)
    assert named_for(agent, "a.py") == MORPH
