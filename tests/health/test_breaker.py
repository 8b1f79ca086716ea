import itertools

import pytest

from tests.support.agent import MORPH, Agent

files = (f"file{number}" for number in itertools.count())


@pytest.fixture
def agent(box):
    return Agent(box, "morph")


def fail(agent, error="Connection closed"):
    agent.edit(MORPH, next(files), error=error)


def is_named(agent):
    return agent.edit(name=next(files)).named == MORPH


def test_two_transport_failures_in_a_row_open_it(agent):
    fail(agent)
    agent.edit(MORPH)
    fail(agent)
    assert is_named(agent)
    fail(agent)
    assert not is_named(agent)


def test_mistakes_never_count(agent):
    for _ in range(4):
        fail(agent, "ENOENT")
    assert is_named(agent)


def test_the_wait_grows_by_thirty_seconds_up_to_five_minutes(agent):
    fail(agent)
    for wait in [*range(30, 301, 30), 300]:
        fail(agent)
        agent.now += wait - 1
        assert not is_named(agent)
        agent.now += 1
        assert is_named(agent)


def test_there_is_one_trial_and_its_success_closes_the_breaker(agent):
    fail(agent, "Rate limited")
    assert not is_named(agent)
    agent.now += 30
    assert [is_named(agent), is_named(agent)] == [True, False]
    agent.edit(MORPH)
    assert [is_named(agent), is_named(agent)] == [True, True]


def test_a_trial_that_nobody_takes_lapses(agent):
    fail(agent, "Rate limited")
    agent.now += 30
    assert is_named(agent)
    agent.now += 61
    assert is_named(agent)


def test_auth_opens_it_for_the_session(box, agent):
    fail(agent, "Authentication failed")
    agent.now += 10_000
    assert not is_named(agent)
    assert not is_named(Agent(box, "morph", agent="a1"))
    assert is_named(Agent(box, "morph", session="s2"))


def test_a_clock_that_is_set_back_does_not_hold_it_open(agent):
    fail(agent, "Rate limited")
    agent.now -= 86400
    assert is_named(agent)


def test_a_call_to_an_unhealthy_tool_is_never_blocked(agent):
    fail(agent, "Authentication failed")
    assert agent.edit(MORPH).silent


def test_two_installs_count_one_failure_once(agent):
    call = agent.call(MORPH, **agent.edit_input(MORPH))
    for _ in range(2):
        agent.fire("PostToolUseFailure", **call, error="Connection closed")
    assert is_named(agent)


def test_calls_in_flight_when_it_opens_do_not_lengthen_the_wait(agent):
    for _ in range(5):
        fail(agent)
    agent.now += 30
    assert is_named(agent)


def test_the_job_on_trial_may_be_sent_there_again(box, agent):
    box.configure(mode="strict")
    fail(agent, "Rate limited")
    agent.now += 30
    assert [agent.edit(name=name).named for name in ("trial", "other", "trial")] == [MORPH, None, MORPH]
