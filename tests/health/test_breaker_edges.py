import itertools

import pytest

from tests.support.agent import MORPH, Agent

files = (f"file{number}" for number in itertools.count())


@pytest.fixture
def agent(box):
    return Agent(box, "morph")


def fail(agent, error="Rate limited"):
    agent.edit(MORPH, next(files), error=error)


def is_named(agent, after=0):
    agent.now += after
    return agent.edit(name=next(files)).named == MORPH


def test_the_longest_wait_holds_from_its_first_moment_to_its_last(agent):
    for _ in range(11):
        agent.now += 300
        fail(agent)
    assert [is_named(agent, after) for after in (0, 299.5, 0.5)] == [False, False, True]


def test_a_trial_holds_other_jobs_off_for_one_minute(agent):
    fail(agent)
    assert [is_named(agent, after) for after in (30, 0, 59.5, 0.5)] == [True, False, False, True]


def test_a_failed_trial_does_not_delay_the_next(agent):
    fail(agent)
    assert is_named(agent, 30)
    fail(agent, "Connection closed")
    assert [is_named(agent, after) for after in (59, 1, 0)] == [False, True, False]


def test_a_success_starts_the_waits_afresh(agent):
    for _ in range(3):
        fail(agent)
        agent.now += 300
    agent.edit(MORPH)
    fail(agent)
    assert [is_named(agent, after) for after in (29, 1)] == [False, True]


def test_another_sessions_lockout_does_not_lift_the_limit_of_one_trial(box, agent):
    fail(Agent(box, "morph", session="s2"), "Authentication failed")
    fail(agent)
    assert [is_named(agent, 30), is_named(agent)] == [True, False]


def test_each_change_of_state_is_logged_once(box, agent):
    for _ in range(3):
        fail(agent, "Connection closed")
    agent.now += 30
    agent.edit(MORPH)
    fail(agent, "Authentication failed")
    assert [record["state"] for record in box.log("health")] == ["open", "closed", "open"]


@pytest.mark.parametrize("listed", [True, False])
def test_a_lockout_shows_outside_the_session_until_a_call_succeeds(box, cli, listed):
    agent = Agent(box, "morph", listed=listed)
    fail(agent, "Authentication failed")
    assert cli("show-health", "--json").json()["servers"]["morph"]["breaker"] == "open"
    agent.edit(MORPH)
    assert cli("show-health", "--json").json()["servers"]["morph"]["breaker"] == "closed"
