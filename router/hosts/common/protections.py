"""A `policy.facts.Protections` from rules that are read coarsely: each covers every call that it might."""

from __future__ import annotations

from router.base.codec import as_text
from router.base.paths import matches
from router.classify.call import shell_command
from router.classify.triggers import command_words
from router.hosts.common.entries import hooks_beyond_file_tools
from router.model.tools import BASH, EDIT, READ

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from router.classify.work import Analysis
    from router.config.compiled import Config
    from router.hosts.common.settings import Files, Flags
    from router.model.command_rule import CommandRule
    from router.model.tools import ToolCall
    from router.shell.command import Command


class Rule:
    """`tool` is a group of the config's, or a pattern. A shell's rule with no `words` covers all commands."""

    __slots__ = ("source", "tool", "words")

    def __init__(self, source: str, tool: str, words: Sequence[Sequence[str]] = ()) -> None:
        self.source = source
        self.tool = tool
        self.words = words  # one of each list must be in the command

    def covers(self, command: str, is_start: bool = False) -> bool:
        """With `is_start`, more words may follow."""
        given = command_words(command)[1]
        needed = self.words[: len(command.split())] if is_start else self.words
        wanted = ([part for word in each for part in command_words(word)[1]] for each in needed)
        return all(not each or not given.isdisjoint(each) for each in wanted)

    def __str__(self) -> str:
        return f"a rule in {self.source}"


def unknown_rule(source: str, kind: str) -> Rule:
    """A kind of rule that we don't know may cover any call."""
    return Rule(f'{source}, of the unknown kind "{kind}",', "*")


def rules_in_unknown_flags(flags: Flags) -> list[Rule]:
    return [] if flags.is_known else [Rule("the host's flags, which can't be read,", "*")]


def words_before_wildcard(pattern: str) -> list[list[str]]:
    """`git push:*` and `git push --fo*` -> the whole words that a command must have."""
    start, wildcard, _ = pattern.replace(":*", " *").partition("*")
    words = start.split()
    return [[word] for word in (words[:-1] if wildcard and not start.endswith(" ") else words)]


class Protections:
    def __init__(self, config: Config) -> None:
        self._config = config
        self.rules: list[Rule] = []
        self.unreadable = ""
        self.confinements: dict[str, str] = {}  # by group; `*` for every built-in
        self.guard = self.after_hook = ""  # someone else's hook before a call, and one after it
        self.outside_guard = ""  # an administrator's or a plugin's hook that may stop a command
        self.unapproved: list[str] = []  # patterns of the MCP tools that would prompt
        self.sandboxed = False
        self.is_unattended = False  # a command that no rule allows is refused, since nobody is asked
        self.allowing_lifts_sandbox = False  # a command that a rule allows runs outside the sandbox
        # Only a swap needs these rules, so they are read when it asks.
        self.read_command_rules: Callable[[], list[CommandRule]] = list
        self.reader_limit: Callable[[str], str] = lambda path: ""  # why the host's reader may refuse a file

    def note_hooks(
        self, files: Files, own: list[str], outside: list[str], before: Sequence[str], after: Sequence[str]
    ) -> None:
        """`own` hold the user's and the project's hooks, and `outside` administrators' and plugins'."""
        self.guard = files.foreign_hook([*own, *outside], before)
        self.after_hook = files.foreign_hook([*own, *outside], after)
        self.outside_guard = files.foreign_hook(outside, before, hooks_beyond_file_tools)

    def _first(self, tool: str, command: str = "", is_start: bool = False) -> str:
        named = (
            rule
            for rule in self.rules
            if matches(rule.tool, self._config.group_of(tool)) or matches(rule.tool, tool)
        )
        return next(
            (str(rule) for rule in named if not rule.words or (command and rule.covers(command, is_start))),
            "",
        )

    def rule_against_call(self, call: ToolCall, analysis: Analysis) -> str:
        if self.unreadable:
            return f"a rule in {self.unreadable}, which can't be read,"
        command = shell_command(call, self._config)
        found = [self._first(call.tool, command), command and self._first(BASH, command)]
        found += [self._first(EDIT), self._first(READ)] if analysis.local else []
        return next(filter(None, found), "")

    def rule_against_tool(self, tool: str, command: str) -> str:
        # We can't see such a hook's verdict, and the user can't fit it to the tools that we name.
        if self.outside_guard and self._config.safeguards["guardHooks"]:
            return self.outside_guard
        return self._first(tool, command, is_start=True) or (
            command and self._first(BASH, command, is_start=True)
        )

    def rule_against_suggestion(self, call: ToolCall) -> str:
        if call.tool == READ:
            return self.reader_limit(as_text(call.input.get("file_path") or call.input.get("path")))
        command = as_text(call.input.get("command") or call.input.get("cmd")) if call.tool == BASH else ""
        return command and self._first(BASH, command)

    def command_rules(self) -> list[CommandRule]:
        return self.read_command_rules()

    def approval_lost(self, proposed: list[Command], suggested: list[Command]) -> str:
        from router.hosts.common import approvals

        rules = self.command_rules()
        if self.is_unattended:
            return approvals.lost_with_nobody_to_ask(rules, proposed, suggested)
        is_outside = self.allowing_lifts_sandbox and approvals.are_all_allowed(rules, proposed)
        if is_outside and not approvals.are_all_allowed(rules, suggested):
            return "a rule lets the command run outside the sandbox, and its replacement would run inside"
        return ""

    def rule_against_counterparts(self, tools: list[str], paths: list[str]) -> str:
        return next(filter(None, map(self._first, tools)), "")

    def rule_against_reading(self, path: str) -> str:
        return self._first(READ)

    def rule_hiding_files(self) -> str:
        return self._first(READ)

    def has_rules(self) -> bool:
        return bool(self.rules)

    def confinement_of(self, call: ToolCall) -> str:
        limit = self.confinements.get(self._config.group_of(call.tool), self.confinements.get("*", ""))
        return "" if call.server else limit

    def would_add_prompt(self, call: ToolCall, analysis: Analysis, tool: str) -> bool:
        return any(matches(pattern, tool) for pattern in self.unapproved)

    def protected_part(self, path: str) -> str:
        return next((name for name in path.split("/") if name.startswith(".")), "")

    def guard_missing(self, guarded: list[str], tool: str, proposed: str, paths: list[str]) -> str:
        return self.guard

    def edit_hook_missing(self, editors: list[str], tool: str, paths: list[str]) -> str:
        return self.after_hook
