"""The catalogue's flags are checked against the programs' own help."""

import os
from functools import cache

import pytest

from router.config.layers import read_layers
from router.front.classify.command_line import known_flags
from router.front.classify.usage import TAKE_A_VALUE, opposite
from tests.support.program_help import flags_in_help
from tests.support.programs import link_programs

pytestmark = pytest.mark.slow

_RUSTUP_HOME = os.environ.get("RUSTUP_HOME") or os.path.expanduser("~/.rustup")
# The help of these flags doesn't show how they take their value.
MISLEADING = {
    "pnpm": "--allow-build --global-dir --package-import-method --trust-policy --resume-from --otp "
    "--publish-branch --filter --reporter",
    "bun": "--inspect --inspect-wait --inspect-brk --bail",
    "cargo": "-W -A -D -F --explain",
}
# These have only a few of their flags in the catalogue, or no help that lists them.
UNCHECKED = ("git", "git diff", "git log", "git grep", "git ls-remote", "git stash", "gh", "pnpm", "bun")
ONLY_WRAPPERS = ("npm exec", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx", "bun x", "poetry run")


@cache
def catalogue():
    return read_layers([]).flags


def commands_of(program):
    described = [
        f"{program} {name}".strip() for name, each in catalogue()[program].items() if "flags" in each
    ]
    described += {"pnpm": ["pnpm run"], "bun": ["bun run"], "git": ["git stash push"]}.get(program, [])
    return [command for command in described if command not in (*UNCHECKED, *ONLY_WRAPPERS)]


@pytest.mark.parametrize(
    "program", ["git", "gh", "npm", "pnpm", "yarn", "bun", "pip", "uv", "poetry", "cargo"]
)
def test_the_flags_are_as_the_help_has_them(box, program):
    link_programs(box, "node", program)
    box.env |= {"RUSTUP_HOME": _RUSTUP_HOME, "COLUMNS": "200"}
    box.run("git", "init")
    wrong = []
    for command in commands_of(program):
        known = known_flags(command, catalogue())
        listed = flags_in_help(box, command)
        shared = {names: kind for names, kind in listed.items() if names[-1] in known}
        # Another release of the program may have a few more flags.
        missing = [names for names in listed if names not in shared and opposite(names[-1]) not in known]
        assert len(missing) <= len(shared) / 2, (command, missing)
        for names, kind in shared.items():
            own_kind, spellings = known[names[-1]]
            agrees = (kind == "value") == (own_kind in TAKE_A_VALUE) and set(names) <= set(spellings)
            if not agrees and set(names).isdisjoint(MISLEADING.get(program, "").split()):
                wrong.append((command, names, kind))
    assert wrong == []
