"""What surrounds a search in its call: which program runs it, and what becomes of its results."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Literal

from router.classify.call import shell_command
from router.model.tools import split_tool
from router.policy.decision import Skip
from router.shell.options import Options

if TYPE_CHECKING:
    from router.classify.command_line import CommandLine
    from router.policy.job import Job
    from router.shell.command import Command

# A function of the host's shell is still reached from inside these. Any other wrapper looks on PATH.
_SAME_SHELL = {"loop", "function", "pipeline", "substitution", "branch", "background", "negation", "eval"}

# Filters that treat each line alike, wherever it stands: (the switches, the options with a value).
_GREP_FILTER = ("-v -i -E -F -w -x -c -q -o", "-e")
_LINE_FILTERS = {
    "grep": _GREP_FILTER,
    "egrep": _GREP_FILTER,
    "fgrep": _GREP_FILTER,
    "rg": _GREP_FILTER,
    "cut": ("", "-d -f -c"),
    "wc": ("-l -c -w", ""),
    "sort": ("-r -u", ""),
    "cat": ("", ""),
}
_AFTER_SORT = ("uniq", "head", "tail", "sort")

_READERS = """cd pwd echo printf true false test [ [[ which ls cat head tail wc grep egrep fgrep rg fd cut tr
    stat file du basename dirname sleep""".split()
_READING_GIT = ("status", "log", "diff", "show", "grep", "rev-parse", "ls-files", "blame")

# What becomes of the results.
# - shown: the agent sees them, perhaps cut short by a closing head or tail.
# - filtered: it sees them after filters to which the order of the lines is nothing.
# - acted on: anything else.
Use = Literal["shown", "filtered", "acted on"]


def would_differ(reason: str) -> Skip:
    """To be raised for a search that is left alone."""
    return Skip(f"can't do the job: {reason}")


class Setting:
    def __init__(self, line: CommandLine, job: Job) -> None:
        self.line = line
        self.job = job
        self.command = line.command
        self.call_text = shell_command(job.call, job.config)
        self.later_stages = _later_stages(self.command, job.analysis.commands)
        self.use = self._use()
        self.is_hosts_own = self._is_hosts_own()

    @property
    def must_be_exact(self) -> bool:
        """Whether more than the agent's eyes depend on the search, which can tell a notice from a result."""
        return self.use != "shown" or self.is_status_used()

    @property
    def earlier_commands(self) -> list[Command]:
        """Those that may have run by the time of the search."""
        commands = self.job.analysis.commands
        if "loop" in self.command.within:
            return [each for each in commands if each is not self.command]
        return commands[: commands.index(self.command)]

    @property
    def meets_todays_files(self) -> bool:
        return all(map(_only_reads, self.earlier_commands))

    def _use(self) -> Use:
        output = [self.command, *self.later_stages][-1].stdout
        if output is not None and output.path != "/dev/null":
            return "acted on"
        if {"substitution", "function"} & set(self.command.within):
            return "acted on"
        filters = list(self.later_stages)
        while filters and filters[-1].program in ("head", "tail"):
            filters.pop()
        is_sorted = False
        for stage in filters:
            if not _is_line_filter(stage) and not (is_sorted and stage.program in _AFTER_SORT):
                return "acted on"
            is_sorted = is_sorted or stage.program == "sort"
        # A loop or xargs on the receiving side acts on each line, whatever program it runs.
        settings = {*self.command.within, "pipeline"}
        if any(not settings.issuperset(stage.within) for stage in self.later_stages):
            return "acted on"
        return "filtered" if filters else "shown"

    def is_status_used(self) -> bool:
        if re.search(r"PIPESTATUS|pipefail|\bset -", self.call_text):
            return True
        if self.later_stages:
            return False
        if "$?" in self.call_text or self.command.stdout is not None:
            return True
        if {"branch", "loop", "negation"} & set(self.command.within):
            return True
        return any(self.command in each.conditions for each in self.job.analysis.commands)

    def _is_hosts_own(self) -> bool:
        """Raises Skip where it can't be told what the program's name stands for."""
        command, facts = self.command, self.job.facts
        if any(not name.startswith(("LC_", "LANG")) for name in command.assigned):
            raise would_differ("it sets variables for the search")
        if re.search(rf"\b(alias|unalias|unset)\b[^\n;]*\b{re.escape(command.program)}\b", self.call_text):
            raise would_differ(f"the call redefines {command.program}")
        # As a pipeline's first word, `time` is the shell's keyword and not a program.
        wrappers = set(command.within) - _SAME_SHELL - ({"time"} if command.argv[0] == "time" else set())
        if wrappers or "/" in command.name or split_tool(self.job.call.tool)[0]:
            return False
        setup = facts.host.shell_setup()
        is_own = command.program in ("grep", "find") and setup.has_own_searches(facts.listing())
        if is_own is None:
            raise would_differ(f"it is not clear which {command.program} this session's shell runs")
        if not is_own and setup.changes_results_of(command.program):
            raise would_differ(f"the shell has an alias or a function for {command.program}")
        return is_own


def _later_stages(command: Command, commands: list[Command]) -> list[Command]:
    """Every command that the output passes through."""
    stages: list[Command] = []
    outputs = [command.stdout]
    for later in commands:
        if later.stdin is not None and later.stdin in outputs:
            stages.append(later)
            outputs.append(later.stdout)
    return stages


def _is_line_filter(command: Command) -> bool:
    if command.program not in _LINE_FILTERS:
        return False
    switches, valued = _LINE_FILTERS[command.program]
    options = Options(command.words, valued)
    takes_pattern = _LINE_FILTERS[command.program] is _GREP_FILTER and not options.has("-e")
    return options.has_only(switches, valued) and len(options.operands) == int(takes_pattern)


def _only_reads(command: Command) -> bool:
    if command.odd_streams or set(command.files) - {"/dev/null"}:
        return False
    if command.program == "git":
        return "".join(command.words[:1]) in _READING_GIT
    if command.program == "sed":
        return command.args[:1] == ["-n"] and bool(re.fullmatch(r"[\d,]+p", "".join(command.words[1:2])))
    if command.program == "find":
        return not any(word.startswith(("-delete", "-f")) for word in command.words)
    return not command.program or command.program in _READERS or _is_line_filter(command)
