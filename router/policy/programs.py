"""The programs that the rules name, and that are not on PATH."""

from __future__ import annotations

from router.config.rule_text import better_rungs
from router.model.programs import SHELLS_OWN
from router.policy.modes import is_quiet

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.policy.facts import Facts


def missing_programs(facts: Facts) -> dict[str, list[str]]:
    """Each such program, with the rules that are off for lack of it."""
    missing: dict[str, list[str]] = {}
    for name, _, _, kind in facts.config.triggers:
        route = facts.config.routes[name]
        # A rule on files names a command for each kind of file, and no project has them all.
        if kind == "edit" or is_quiet(route, facts):
            continue
        programs = [(rung["command"] or "").partition(" ")[0] for rung in better_rungs(route)]
        if programs and all(_is_missing(program, facts) for program in programs):
            missing.setdefault(programs[0], []).append(name)
    return missing


def _is_missing(program: str, facts: Facts) -> bool:
    """A path, a word of the shell's own and the matched program itself are not looked for on PATH."""
    is_plain_name = bool(program) and all(letter.isalnum() or letter in "._-+" for letter in program)
    return is_plain_name and program not in SHELLS_OWN and not facts.disk.has_program(program)
