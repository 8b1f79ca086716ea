"""What the config's `flags` say about a program holds for every rule and translation of it."""

import subprocess
import sys

import pytest

from router.config.layers import read_layers
from router.front.errors import UserError
from tests.support.agent import Agent


def swap(words, command, flags):
    rung = {"command": command, "translate": {"flags": flags}}
    return {"operation": "mine", "match": {"programs": [words], "operands": "some"}, "preferences": [rung]}


@pytest.fixture(autouse=True)
def programs(box):
    for name in ("ship", "rg"):
        box.program(name)


def test_a_flag_is_mapped_in_every_spelling_that_the_config_lists(box):
    box.configure(
        flags={"deploy up": {"-e --env": "value"}}, routes=[swap("deploy up", "ship", {"--env": "--to {}"})]
    )
    assert Agent(box).bash("deploy up -e live web").arguments["command"] == "ship --to live web"


def test_the_value_of_a_listed_flag_is_no_operand(box):
    box.configure(flags={"deploy": {"--env": "value"}}, routes=[swap("deploy up", "ship", {})])
    agent = Agent(box)
    assert agent.bash("deploy up --env live").silent
    assert agent.bash("deploy up --env live web").denial


@pytest.mark.parametrize("command", ["deploy --in web up", "git -C web push"])
def test_a_leading_flag_hides_no_subcommand(box, command):
    ban = {"operation": "mine", "match": {"programs": ["deploy up", "git push"]}, "message": "Ask first"}
    box.configure(flags={"deploy": {"--in": "leading"}}, routes=[ban])
    assert Agent(box).bash(command).denial


def test_a_translation_that_maps_a_valued_flag_as_a_switch_loses_no_word(box):
    box.configure(flags={"deploy": {"--env": "value"}}, routes=[swap("deploy", "ship", {"--env": "--to"})])
    assert Agent(box).bash("deploy --env live").arguments["command"] == "ship --to live"


def test_a_flag_that_lacks_its_value_gets_no_ready_command(box):
    box.configure(routes=[swap("deploy", "ship", {"-e": "--to {}"})])
    answer = Agent(box).bash("deploy web -e")
    assert answer.denial and not answer.is_ready


@pytest.mark.parametrize("flags", [{" ": {}}, {"a|": {}}, {"a": {"env": "value"}}, {"a": {"-e": "number"}}])
def test_a_malformed_entry_is_reported(box, flags):
    box.configure(flags=flags)
    with pytest.raises(UserError, match="flags"):
        read_layers([str(box.path("tool-router/tool-router.json"))])


def test_the_search_code_and_the_project_checks_load_only_on_demand():
    code = "import sys, router.policy.matched, router.policy.cloud; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {"router.rules.searches", "router.policy.fit", "tomllib", "pathspec"}.isdisjoint(loaded.split())
