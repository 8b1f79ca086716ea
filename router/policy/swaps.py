"""Plan a swap: another program for the same shell, such as `uv add` in place of `pip install`."""

from __future__ import annotations

import copy
import shlex
from dataclasses import dataclass
from typing import TYPE_CHECKING

from router.classify.call import shell_command
from router.classify.command_line import read_line
from router.model.programs import SHELLS_OWN
from router.policy.decision import Skip
from router.policy.fit.choice import fit_of
from router.policy.fit.site import Fit, Site, cannot
from router.policy.job import shell_quoted
from router.policy.messages import can_show
from router.policy.obeying import commands_in
from router.policy.translate import Untranslatable
from router.policy.translate.to_command import swapped_text

if TYPE_CHECKING:
    from collections.abc import Callable

    from router.classify.command_line import CommandLine
    from router.model.config import Translation
    from router.policy.job import Job
    from router.policy.translate.to_command import Stretch
    from router.shell.command import Command

_AS_ANOTHER_USER = ("sudo", "doas")
_ENVIRONMENT_VARIABLES = frozenset(("PATH", "VIRTUAL_ENV", "CONDA_PREFIX"))


@dataclass(eq=False, repr=False)
class Swap:
    """What takes the place of one simple command."""

    command: str  # The replacement's own words.
    stretch: Stretch | None = None  # The exact text. Without it, the agent must write the command itself.
    doubt: str = ""  # Why there is no exact text, as a clause.
    hint: str = ""  # A sentence that helps the agent to write the command.


def plan_swap(
    matched: CommandLine,
    command: str,
    translation: Translation,
    job: Job,
    replacement_of: Callable[[Command], str],
) -> Swap:
    """Raises Skip for a command that must stay as it is.

    `replacement_of` gives the words that another command of the call is swapped for.
    """
    line = read_line(matched.command, matched.words, translation["valued"], translation["stopsAtOperand"])
    line = line or copy.copy(matched)
    _check_swappable(line, translation, job)
    fit = _fit(Site(line, job, replacement_of), command, translation)
    swap = Swap(fit.command, doubt=fit.doubt)
    if not swap.doubt and not can_show(shell_command(job.call, job.config), job):
        swap.doubt = "it is too long to repeat, or may hold a secret"
    if not swap.doubt:
        try:
            swap.stretch = swapped_text(
                line, fit.command, translation, shell_command(job.call, job.config), job
            )
        except Untranslatable as doubt:
            swap.doubt = str(doubt)
    if swap.doubt and translation["syntax"]:
        from router.policy.searches import hint_for_search

        swap.hint = hint_for_search(line, translation, job)
    _check_stays_approved(line, swap, job)
    return swap


def located(words: str, folder: str, job: Job) -> str:
    """The words, with a project's own script named so that it is found from `folder`. Raises Skip."""
    disk, parts = job.facts.disk, commands_in(words, folder or "/")
    for part in parts[1:]:
        if not part.within and "/" not in part.name:
            _check_installed(part.argv[0], job)
    program, space, rest = words.partition(" ")
    if "/" not in program or program.startswith("/"):
        _check_installed(parts[0].argv[0] if parts and "$" not in words else program, job)
        return words
    home = disk.nearest(program, folder or job.facts.place.project) or job.facts.place.project
    if not disk.has_program(f"{home}/{program}"):
        raise Skip(f"{program} is not in the project, or can't be run")
    if home == folder:
        return words
    return shell_quoted(f"{home}/{program.removeprefix('./')}") + space + rest


def _check_installed(program: str, job: Job) -> None:
    if program not in SHELLS_OWN and not job.facts.disk.has_program(program):
        raise Skip(f"{program} is not installed")


def _check_swappable(line: CommandLine, translation: Translation, job: Job) -> None:
    flags = {flag.name for flag in line.flags}
    if not translation["stopsAtOperand"]:
        flags.update(word.partition("=")[0] for word in line.arguments)
    if exempt := flags.intersection(translation["passes"]):
        raise Skip(f"the rule leaves a command with {min(exempt)} alone")
    if any(name in _AS_ANOTHER_USER for name in line.wrappers):
        raise cannot("the command runs as another user")
    commands = job.analysis.commands
    if translation["syntax"]:
        from router.policy.searches import check_search

        check_search(line, translation, job)
    elif any(map(_picks_environment, commands[: commands.index(line.command) + 1])):
        raise cannot("the command picks its own environment")


def _picks_environment(command: Command) -> bool:
    """The project's own `.venv` is the one that a runner would pick too."""
    exported = [word.partition("=")[0] for word in command.words] if command.program == "export" else []
    if not _ENVIRONMENT_VARIABLES.isdisjoint([*command.assigned, *exported]):
        return True
    if command.program in ("source", "."):
        return any(
            "activate" in word and not word.removeprefix("./").startswith(".venv/") for word in command.words
        )
    return command.args[:1] == ["activate"]


def _fit(site: Site, command: str, translation: Translation) -> Fit:
    """A replacement with several parts fits if each does. The operands go to the last part."""
    parts = [part for part in commands_in(command, site.folder) if not part.within or "branch" in part.within]
    if len(parts) < 2:
        return fit_of(site, command, translation)
    changes_folder = any(part.program in ("cd", "pushd") for part in parts)
    has_relative_script = any("/" in part.name.lstrip("/") and part.name[0] != "/" for part in parts)
    if (changes_folder or has_relative_script) and site.folder != site.project:
        return Fit(command, f"it is written for {site.project}, and your command runs in another folder")
    if changes_folder and site.line.operands:
        return Fit(command, "it runs in another folder, where a path would mean another file")
    if changes_folder:
        return Fit(command)
    bare = copy.copy(site)
    bare.line = copy.copy(site.line)
    bare.line.operands, bare.line.arguments = [], []
    doubt = ""
    for part in parts:
        fit = fit_of(site if part is parts[-1] else bare, part.text, translation)
        command, doubt = command.replace(part.text, fit.command, 1), doubt or fit.doubt
    return Fit(command, doubt)


def _check_stays_approved(line: CommandLine, swap: Swap, job: Job) -> None:
    text = f"{swap.command} {shlex.join(line.arguments)}"
    if swap.stretch:
        text = swap.stretch.text
    proposed = commands_in(shlex.join(line.argv))
    if reason := job.facts.host.protections.approval_lost(proposed, commands_in(text)):
        raise Skip(f"safeguard: {reason}", f"allow `{swap.command}` too")
