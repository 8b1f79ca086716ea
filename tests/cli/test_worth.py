"""What the user is shown of a redirect: one line at once, its story in the log, and its cost in the sums."""

import json
import shlex

import pytest

from tests.support.agent import MORPH, SED, Agent
from tests.support.mod import PluginAgent

RULE = {"operation": "test", "match": {"programs": ["pytest"]}, "preferences": [{"command": "runner {}"}]}
FAILING = "Exit code 1\n1 failed"
MISSING = "Exit code 127\nbash: line 1: runner: command not found"
NO = "The user doesn't want to proceed with this tool use."


@pytest.fixture(autouse=True)
def rule(box):
    box.program("runner")
    box.configure(routes=[RULE | {"source": {"file": "AGENTS.md", "quote": "Use the runner."}}])


def rows(cli):
    return [" ".join(line.split()[2:]) for line in cli("show-log").out.splitlines()[1:]]


def stats(cli):
    return cli("show-stats", "--json").json()


@pytest.mark.parametrize(
    ("route", "command", "line"),
    [
        (RULE, "pytest hunter2", "pytest -> runner pytest (rule x)"),
        (
            {"match": {"programs": ["make deploy*"]}, "mode": "never"},
            "make deploy-hunter2",
            "make deploy* is stopped (rule x)",
        ),
        ({"match": {"programs": ["tox"]}, "message": "No"}, "tox hunter2", "tox is stopped (rule x)"),
        (
            {"match": {"programs": ["git commit"]}, "after": "runner"},
            "git commit -m hunter2",
            "git commit -> runner first (rule x)",
        ),
        (
            {"match": {"writes": ["*.md"]}, "mode": "never"},
            "touch hunter2.md",
            "Bash on *.md is stopped (rule x)",
        ),
        (
            {"match": {"programs": ["pnpm run"]}, "preferences": [{"command": "npm run"}]},
            "pnpm run hunter2 -x",
            "pnpm run -> npm run (rule x)",
        ),
    ],
)
def test_the_line_and_the_log_hold_the_rules_words_and_no_argument(box, cli, route, command, line):
    box.program("npm")
    box.write("package.json", {"scripts": {"hunter2": "true"}})
    box.configure(routes=[route | {"operation": "x"}])
    assert Agent(box).bash(command).line == f"tool-router: {line}"
    assert "hunter2" not in json.dumps(box.log())


def test_a_built_in_route_has_its_line_and_a_call_that_goes_ahead_has_none(box):
    agent = Agent(box)
    assert agent.bash(SED).line == "tool-router: sed -> Edit (rule local-object-modify)"
    assert agent.bash(SED).silent and agent.bash("ls").silent
    box.configure(mode="advise")
    assert Agent(box, session="s2").bash(SED).line == ""


def test_a_rules_name_cannot_draw_on_the_screen(box):
    box.configure(routes=[RULE | {"operation": "a\x1b[2J\nb"}])
    assert Agent(box).bash("pytest").line == "tool-router: pytest -> runner pytest (rule a[2j b)"


@pytest.mark.parametrize(
    ("command", "outcome", "result", "failed"),
    [
        ("runner pytest", {}, "followed, and it ran", 0),
        ("runner pytest", {"error": FAILING}, "followed, and it ran, with an exit code above 0", 0),
        ("runner pytest", {"unrun": NO}, "followed, and you or a rule said no", 0),
        ("runner pytest", {"error": MISSING}, "followed, and it could not run (command not found)", 1),
        ("pytest", {}, "repeated, and let through", 0),
        ("ls", {}, "stopped, and neither followed nor repeated so far", 0),
    ],
)
@pytest.mark.parametrize("kind", [Agent, PluginAgent])
@pytest.mark.slow
def test_the_log_says_what_came_of_a_redirect(box, cli, kind, command, outcome, result, failed):
    agent = kind(box)
    agent.bash("pytest")
    agent.bash(command, **outcome)
    assert rows(cli)[0] == f"redirect pytest -> runner pytest test (project, from AGENTS.md) {result}"
    assert (stats(cli)["routes"]["test"]["failed"], stats(cli)["turns"]) == (failed, 1 + failed)


def test_each_redirect_gets_its_own_result(box, cli):
    agent = Agent(box)
    agent.bash("pytest a"), agent.bash("pytest b"), agent.bash("pytest a")
    assert [row.rpartition(") ")[2][:8] for row in rows(cli)] == ["repeated", "stopped,"]


def test_a_tool_that_fails_is_counted_as_failed(box, cli):
    agent = Agent(box, "morph")
    agent.bash(SED)
    agent.edit(MORPH, error="Connection closed")
    assert stats(cli)["failed"] == 1 and "it failed (Connection closed)" in rows(cli)[0]


def test_a_rewrite_costs_a_turn_only_if_it_cannot_run(box, cli):
    box.configure()
    box.configure_user(routes=[RULE | {"mode": "rewrite"}])
    agent = PluginAgent(box)
    agent.bash("pytest"), agent.bash("pytest", error=FAILING), agent.bash("pytest", error=MISSING)
    assert rows(cli)[0] == "rewrite pytest -> runner pytest test (user) it ran"
    assert [stats(cli)[key] for key in ("rewrites", "redirects", "failed", "turns")] == [3, 0, 1, 1]


def test_calls_that_are_sent_together_lose_one_turn(box, cli):
    agent = Agent(box)
    for name in "abc":
        agent.propose("Bash", command=f"pytest {name}")
    agent.end_batch()
    agent.bash("pytest d")
    assert (stats(cli)["redirects"], stats(cli)["turns"]) == (4, 2)
    assert cli("show-stats").out.split()[:7] == "Rule Redirects Rewrites Followed Repeated Turns lost".split()


def follow(box, times, command="pytest"):
    for number in range(times):
        agent = Agent(box, session=f"{command}{number}")
        answer = agent.bash(command)
        if answer.is_ready:
            agent.bash(answer.arguments["command"])


def advised(cli):
    return [entry["command"] for entry in stats(cli)["advice"]]


def test_a_rule_that_is_mostly_repeated_gets_a_command_that_works(box, cli):
    for number in range(3):
        agent = Agent(box, session=str(number))
        agent.bash("pytest"), agent.bash("pytest")
    assert advised(cli) == ["tool-router set-mode advise test"]
    assert f"\n  {advised(cli)[0]}\n" in cli("show-stats").out
    assert cli(*shlex.split(advised(cli)[0])[1:]).code == 0
    assert not Agent(box).bash("pytest").denial and advised(cli) == []


@pytest.mark.slow
def test_a_rule_that_costs_many_turns_is_led_to_rewriting(box, cli):
    follow(box, 4)
    assert advised(cli) == []
    follow(box, 1, "pytest -q")
    assert advised(cli) == ["tool-router set-mode rewrite test"]
    assert "install-plugin" in stats(cli)["advice"][0]["why"]
    cli("install-plugin"), cli("set-mode", "rewrite", "test")
    assert advised(cli) == ["tool-router allow-rewrites test"]
    assert "rewrite (once you agree)" in cli("list-routes").out
    cli("uninstall-plugin")
    assert advised(cli) == ["tool-router install-plugin"]
    cli("install-plugin")
    cli("allow-rewrites", "test", "--yes")
    assert advised(cli) == []


def test_a_rule_whose_command_cannot_run_is_not_kept_as_advice(box, cli):
    for number in range(3):
        agent = Agent(box, session=str(number))
        agent.bash("pytest"), agent.bash("runner pytest", error=MISSING)
    assert advised(cli) == ["tool-router set-mode off test"]


def test_the_log_says_which_safeguard_let_a_call_pass(box, cli):
    box.settings(permissions={"deny": ["Bash(runner:*)"]})
    Agent(box).bash("pytest")
    assert "the deny rule Bash(runner:*)" in rows(cli)[0]


def test_rewriting_is_not_advised_where_it_would_save_nothing(box, cli):
    ban = {"operation": "ban", "match": {"programs": ["make"]}, "mode": "never"}
    box.configure(routes=[RULE, ban, {"operation": "tox", "match": {"programs": ["tox"]}, "message": "No"}])
    box.settings(hooks={"PreToolUse": [{"hooks": [{"type": "command", "command": "guard"}]}]})
    cli("install-plugin")
    for command in ("pytest", "tox", "make"):
        follow(box, 5, command)
    assert sorted(advised(cli)) == ["tool-router set-mode advise test", "tool-router set-mode advise tox"]


def test_a_replay_gives_the_same_estimate_beforehand(box, cli):
    batches = [[f"pytest {number}"] for number in range(5)] + [["pytest a", "pytest b", SED], ["ls"]]
    records = [
        {
            "type": "assistant",
            "cwd": str(box.project),
            "message": {
                "id": f"m{number}",
                "content": [
                    {"type": "tool_use", "id": command, "name": "Bash", "input": {"command": command}}
                    for command in batch
                ],
            },
        }
        for number, batch in enumerate(batches)
    ]
    agent = Agent(box)
    agent.append(*records)
    report = cli("replay-transcripts", agent.transcript, "--json").json()
    for batch in batches:
        for command in batch:
            agent.propose("Bash", command=command)
        agent.end_batch()
    keys = ("redirects", "rewrites", "turns")
    assert [report[key] for key in keys] == [stats(cli)[key] for key in keys] == [8, 0, 6]
    assert report["turnsWithRewrite"] == stats(cli)["turnsWithRewrite"] == 1
    assert report["advice"] == stats(cli)["advice"] != []
    cli("install-plugin"), cli("set-mode", "rewrite", "--yes")
    assert cli("replay-transcripts", agent.transcript, "--json").json()["routes"]["test"]["rewrites"] == 7


def test_explaining_a_pass_gives_the_reason_of_every_rule_that_matches(box, explain):
    box.configure(routes=[RULE | {"operation": name, "preferences": [{"command": name}]} for name in "ab"])
    assert explain("pytest")["otherRules"] == {"a": "a is not installed"}
