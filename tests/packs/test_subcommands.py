"""A rule from one program to another hands on a subcommand only if the other program has the same one."""

import json

import pytest

from tests.support.agent import Agent


@pytest.mark.parametrize(
    ("old", "new", "ready", "only_named"),
    [
        ("npm", "pnpm", ["install", "install x", "run build", "test", "uninstall x"], ["ci"]),
        ("npm", "yarn", ["install", "run build", "test"], ["ci", "install x", "uninstall x"]),
        ("npm", "bun", ["install x", "run test"], ["test"]),
        ("yarn", "npm", ["add x", "run build", "test"], ["build"]),
        ("pip", "uv", [], ["install x"]),
        ("pip", "poetry", [], ["install x"]),
        ("docker", "podman", ["run app", "ps"], []),
    ],
)
def test_a_ready_command_has_a_subcommand_of_the_replacement(box, old, new, ready, only_named):
    box.program(new)
    route = {"operation": "swap", "match": {"programs": [old]}, "preferences": [{"command": new}]}
    box.write("tool-router/tool-router.json", {"routes": [route]})
    for number, words in enumerate([*ready, *only_named]):
        denial = Agent(box, session=f"s{number}").bash(f"{old} {words}").denial
        assert f"`{new}`" in denial
        assert (json.dumps({"command": f"{new} {words}"}) in denial) == (words in ready), denial
        assert ("Arguments:" in denial) == (words in ready), denial
