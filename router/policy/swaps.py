"""Plans a swap, which puts another command in the same shell, such as `uv add` in place of `pip install`.

`MatchedJob` asks for the plan. This module checks that the command may be swapped at all, has `fit` check the
replacement against the project, and has `router.rules.replacements` write the exact text.
"""

from __future__ import annotations

import copy
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from router.front.calls import BASH, Arguments
from router.front.classify.command_line import CommandLine, read_for
from router.front.programs import SHELLS_OWN
from router.front.shell.command import Command
from router.model.wording import listed
from router.policy.job import Job, Skip, cannot
from router.policy.messages import can_show
from router.rules.amended_text import amending_stretches
from router.rules.amendments import Amendment
from router.rules.replacements import Stretch, commands_in, shell_quoted, swapped_text, with_stretches
from router.rules.syntaxes import search_in
from router.rules.translator import Refusal, Untranslatable

if TYPE_CHECKING:
    from router.model.config import Translation

_NOT_REPEATED = "it is too long to repeat, or may hold a secret"
_AS_ANOTHER_USER = ("sudo", "doas")
_ENVIRONMENT_VARIABLES = frozenset(("PATH", "VIRTUAL_ENV", "CONDA_PREFIX"))
# These work alike in every project, so there is nothing for `fit` to check.
_SEARCH_PROGRAMS = ("rg", "fd", "fdfind")


@dataclass(eq=False, repr=False)
class Swap:
    """What takes the place of one simple command."""

    command: str  # The replacement's own words.
    doubt: str = ""  # Why there is no exact text, as a clause.
    # The exact changes to the call's text. Without any, the agent must write the command itself.
    stretches: list[Stretch] = field(default_factory=list)
    is_amendment: bool = False  # It changes the same command, so it can be made together with another such.
    hint: str = ""  # A sentence that helps the agent to write the command.
    loss: str = ""  # A sentence that names the agent's words which the change removes.


def plan_swap(
    matched: CommandLine,
    command: str,
    translation: Translation,
    job: Job,
    replacement_of: Callable[[Command], str],
) -> Swap:
    """Return the swap of a matched command for `command`. Raises Skip for one that must stay as it is.

    `replacement_of` gives the words that another command of the call is swapped for.
    """
    # The line is read afresh or copied, because `fit` may change its words.
    line = read_for(translation, matched.command, matched.words, job.config.flags)
    line = line or copy.copy(matched)
    try:
        _check_swappable(line, translation, job)
        if translation["passesArguments"]:
            _drop_npms_dashes(line, command)
        swap = _fitted(line, command, translation, job, replacement_of)
        if not swap.doubt:
            _add_exact_text(swap, line, translation, job)
        if swap.doubt:
            swap.hint = _hint_for_search(line, translation, job)
    except Refusal as refusal:
        raise cannot(str(refusal)) from None
    _check_stays_approved(line, swap, job)
    return swap


def plan_amendment(matched: CommandLine, amendment: Amendment, job: Job) -> Swap:
    """Return the swap that changes a matched command in place. Raises Skip if the host would refuse it."""
    line = amendment.line_of(matched, job.config.flags)
    text = job.call.command
    swap = Swap(amendment.text, is_amendment=True)
    try:
        stretches, dropped = amending_stretches(amendment, line, text, job.analysis.commands)
    except Untranslatable as doubt:
        swap.doubt = str(doubt)
        _check_stays_approved(line, swap, job)
        return swap
    amended = commands_in(with_stretches(text, stretches))
    ready = swapped_input(stretches, job)
    if reason := job.facts.host.protections.approval_lost([line.command], _changed(amended, job), ready):
        raise Skip(f"safeguard: {reason}", f"allow `{swap.command}` too")
    if can_show(text, job):
        swap.stretches = stretches
        if dropped:
            swap.loss = f"This drops your {listed(dict.fromkeys(dropped))}."
    else:
        swap.doubt = _NOT_REPEATED
    return swap


def swapped_input(stretches: list[Stretch], job: Job) -> Arguments | None:
    """Return the input of the host's own shell with these changes made, or None without any."""
    if not stretches or job.call.tool != BASH:
        return None
    return job.call.input | {"command": with_stretches(job.call.command, stretches)}


def _changed(commands: list[Command], job: Job) -> list[Command]:
    """Return those of the commands that the proposed call doesn't have."""
    proposed = {command.text for command in job.analysis.commands}
    return [command for command in commands if command.text not in proposed]


def located(words: str, folder: str, job: Job) -> str:
    """Return a replacement with any script of the project named so that it is found from `folder`.

    Raises Skip if one of its programs is missing.
    """
    disk, project = job.facts.disk, job.facts.place.project
    parts = commands_in(words, folder or "/")
    for part in parts[1:]:
        if not part.within and "/" not in part.name:
            _check_installed(part.argv[0], job)
    program, space, rest = words.partition(" ")
    if "/" not in program or program.startswith("/"):
        if parts and "$" not in words:
            program = parts[0].argv[0]  # The first word may be an assignment, or quoted.
        _check_installed(program, job)
        return words
    home = disk.nearest(program, folder or project) or project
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
    if search := search_in(line, translation, job):
        rungs = job.route["preferences"]
        commands = [rung["command"] for rung in rungs if rung["translations"].get(line.words) == translation]
        search.check_swappable([command.partition(" ")[0] for command in commands if command])
    elif not translation["syntax"]:
        so_far = job.analysis.commands[: job.analysis.commands.index(line.command) + 1]
        if any(_picks_environment(command) for command in so_far):
            raise cannot("the command picks its own environment")


def _drop_npms_dashes(line: CommandLine, command: str) -> None:
    """In `npm test -- -u`, the `--` is for npm, and the script gets only what follows."""
    is_wrapped = command.endswith(f" {line.words}")
    if line.words.startswith("npm ") and line.arguments[:1] == ["--"] and not is_wrapped:
        line.arguments = line.arguments[1:]


def _picks_environment(command: Command) -> bool:
    """Return whether the command changes which programs are found, as activating a virtualenv does."""
    variables = list(command.assigned)
    if command.program == "export":
        variables += [word.partition("=")[0] for word in command.words]
    if not _ENVIRONMENT_VARIABLES.isdisjoint(variables):
        return True
    if command.program in ("source", "."):
        # The project's own `.venv` is the one that a runner would pick too.
        return any(
            "activate" in word and not word.removeprefix("./").startswith(".venv/") for word in command.words
        )
    return command.args[:1] == ["activate"]


def _fitted(
    line: CommandLine,
    command: str,
    translation: Translation,
    job: Job,
    replacement_of: Callable[[Command], str],
) -> Swap:
    """Return the swap with the words that this project needs, and with any doubt that it fits here."""
    parts = [part for part in commands_in(command) if not part.within or "branch" in part.within]
    if len(parts) < 2 and command.split()[0] in _SEARCH_PROGRAMS:
        return Swap(command)
    # `fit` brings the readers of projects' files, which a search should not wait for.
    from router.policy.fit import fit_of
    from router.policy.fit.site import Site

    site = Site(line, job, replacement_of)
    if len(parts) < 2:
        fit = fit_of(site, command, translation)
        return Swap(fit.command, fit.doubt)

    changes_folder = any(part.program in ("cd", "pushd") for part in parts)
    has_relative_script = any("/" in part.name and not part.name.startswith("/") for part in parts)
    if (changes_folder or has_relative_script) and site.folder != site.project:
        return Swap(command, f"it is written for {site.project}, and your command runs in another folder")
    if changes_folder and line.operands:
        return Swap(command, "it runs in another folder, where a path would mean another file")
    if changes_folder:
        return Swap(command)

    # A replacement with several parts fits if each does. Only the last one gets the operands.
    bare = copy.copy(line)
    bare.operands, bare.arguments = [], []
    bare_site = Site(bare, job, replacement_of)
    swap = Swap(command)
    for part in parts:
        if part.text == line.words:
            continue  # This is the agent's own command.
        fit = fit_of(site if part is parts[-1] else bare_site, part.text, translation)
        swap.command = swap.command.replace(part.text, fit.command, 1)
        swap.doubt = swap.doubt or fit.doubt
    return swap


def _add_exact_text(swap: Swap, line: CommandLine, translation: Translation, job: Job) -> None:
    """Give the swap its exact text, or else the reason why there is none."""
    text = job.call.command
    if not can_show(text, job):
        swap.doubt = _NOT_REPEATED
        return
    try:
        swap.stretches = [swapped_text(line, swap.command, translation, text, job)]
    except Untranslatable as doubt:
        swap.doubt = str(doubt)


def _hint_for_search(line: CommandLine, translation: Translation, job: Job) -> str:
    """Return what an agent must know to replace a grep or find by hand, or else an empty string."""
    search = search_in(line, translation, job)
    if search is None:
        return ""
    flags = " ".join(shell_quoted(word) for word in search.words_for_same_files())
    hint = f"End its flags with `{flags}`, to cover the same hidden and ignored files as `{line.words}` does."
    if translation["syntax"] == "grep":
        hint += " Leave out -r and -E, which mean other things to it."
    return hint


def _check_stays_approved(line: CommandLine, swap: Swap, job: Job) -> None:
    """Check that the host would not prompt for the replacement where it lets the command itself run."""
    text = f"{swap.command} {shlex.join(line.arguments)}"
    if swap.stretches:
        text = swap.stretches[0].text
    proposed = commands_in(shlex.join(line.argv))
    ready = swapped_input(swap.stretches, job)
    if reason := job.facts.host.protections.approval_lost(proposed, commands_in(text), ready):
        raise Skip(f"safeguard: {reason}", f"allow `{swap.command}` too")
