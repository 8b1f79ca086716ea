"""The user's protections on a host whose rules we read coarsely, and the approvals that a swap may lose.

The `settings` modules of Codex, Gemini and Copilot each fill in a `CoarseProtections`. Claude Code's rules
are read exactly, in its `permissions` module, which shares only the part about approvals.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from router.front.analysis import Analysis
from router.front.calls import BASH, EDIT, READ, Arguments, ToolCall
from router.front.codec import Json, as_text
from router.front.config import Config
from router.front.paths import matches
from router.front.rule_filter import command_words
from router.front.shell.command import Command
from router.hosts.common.settings import Files, Flags, hooks_beyond_file_tools, hooks_on, is_ours
from router.model.setup import CommandRule

APPROVAL_LOST = "the command is allowed and its replacement is not, and nobody is there to approve that"
# Hosts run these without asking. Whether they do so for a replacement depends on its flags.
_READ_ONLY = ("grep", "egrep", "fgrep", "find", "cat", "head", "tail", "ls", "wc", "sed", "git", "rg", "diff")


@dataclass(eq=False, repr=False)
class CoarseRule:
    """A rule that denies a call or asks about it. We take it to cover every call that it might cover."""

    source: str
    tool: str  # One of the config's groups of tools, or a pattern for tools' names.
    # A command is covered if it has one word from each of these lists. With no lists, every command is.
    words: Sequence[Sequence[str]] = ()

    def __str__(self) -> str:
        return f"a rule in {self.source}"

    def covers(self, command: str, is_start: bool) -> bool:
        """Return whether the rule may cover a command. With `is_start`, more words may follow."""
        if not self.words:
            return True
        if not command:
            return False
        needed = self.words
        if is_start:
            needed = needed[: len(command.split())]
        given = command_words(command)[1]
        for choices in needed:
            wanted = [part for word in choices for part in command_words(word)[1]]
            if wanted and given.isdisjoint(wanted):
                return False
        return True


def unknown_rule(source: str, kind: str) -> CoarseRule:
    """Return a rule on every call, which stands in for a kind of rule that we don't know."""
    return CoarseRule(f'{source}, of the unknown kind "{kind}",', "*")


def rules_in_unknown_flags(flags: Flags) -> list[CoarseRule]:
    """Return a rule on every call if the host's flags can't be read, since they may hold any rule."""
    if flags.is_known:
        return []
    return [CoarseRule("the host's flags, which can't be read,", "*")]


def words_before_wildcard(pattern: str) -> list[list[str]]:
    """Return the whole words that a command must have to fit a pattern such as `git push --fo*`."""
    start, wildcard, _ = pattern.replace(":*", " *").partition("*")
    words = start.split()
    if wildcard and not start.endswith(" "):
        words = words[:-1]
    return [[word] for word in words]


class CoarseProtections:
    """The policy knows this class as `Protections`. That protocol says what each method means."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self.rules: list[CoarseRule] = []
        self.unreadable = ""
        self.sandboxed = False
        # What limits each group of built-in tools and no MCP tool. The key `*` stands for every group.
        self.confinements: dict[str, str] = {}
        self.guard = ""  # Someone else's hook that runs before a call.
        self.after_hook = ""  # Someone else's hook that runs after a call.
        self.outside_guard = ""  # An administrator's or a plugin's hook that may stop a command.
        self.unapproved: list[str] = []  # Patterns for the MCP tools that would prompt.
        self.is_unattended = False  # A command that no rule allows is refused, since nobody is asked.
        self.allowing_lifts_sandbox = False  # A command that a rule allows runs outside the sandbox.
        # Only a swap needs the rules on commands, so they are read when it asks.
        self.read_command_rules: Callable[[], list[CommandRule]] = list
        # Returns the reason why the host's reader may refuse a file, or an empty string.
        self.reader_limit: Callable[[str], str] = lambda path: ""

    def note_hooks(
        self, files: Files, own: list[str], outside: list[str], before: Sequence[str], after: Sequence[str]
    ) -> None:
        """Look for other people's hooks on the events `before` and `after` a call.

        The files in `own` are the user's and the project's. Those in `outside` are administrators' and
        plugins'.
        """
        self.guard = _foreign_hook(files, own + outside, before, hooks_on)
        self.after_hook = _foreign_hook(files, own + outside, after, hooks_on)
        self.outside_guard = _foreign_hook(files, outside, before, hooks_beyond_file_tools)

    def _rule_on(self, tool: str, command: str = "", is_start: bool = False) -> str:
        """Describe the first rule on this tool or on this shell command, or return an empty string."""
        group = self._config.group_of(tool)
        for rule in self.rules:
            is_named = matches(rule.tool, group) or matches(rule.tool, tool)
            if is_named and rule.covers(command, is_start):
                return str(rule)
        if command and tool != BASH:
            return self._rule_on(BASH, command, is_start)
        return ""

    def has_rules(self) -> bool:
        return bool(self.rules)

    def rule_against_call(self, call: ToolCall, analysis: Analysis) -> str:
        if self.unreadable:
            return f"a rule in {self.unreadable}, which can't be read,"
        if rule := self._rule_on(call.tool, call.command):
            return rule
        if analysis.local:
            return self._rule_on(EDIT) or self._rule_on(READ)
        return ""

    def rule_against_tool(self, tool: str, command: str, ready: Arguments | None = None) -> str:
        # We can't see such a hook's verdict, and the user can't fit it to the tools that we name.
        if self.outside_guard and self._config.safeguards["guardHooks"]:
            return self.outside_guard
        return self._rule_on(tool, command, is_start=True)

    def rule_against_suggestion(self, call: ToolCall) -> str:
        if call.tool == READ:
            return self.reader_limit(as_text(call.input.get("file_path") or call.input.get("path")))
        command = as_text(call.input.get("command") or call.input.get("cmd"))
        if call.tool == BASH and command:
            return self._rule_on(BASH, command)
        return ""

    def rule_against_counterparts(self, tools: list[str], paths: list[str]) -> str:
        return first_reason(self._rule_on(tool) for tool in tools)

    def rule_against_reading(self, path: str) -> str:
        return self._rule_on(READ)

    def rule_hiding_files(self) -> str:
        return self._rule_on(READ)

    def command_rules(self) -> list[CommandRule]:
        return self.read_command_rules()

    def approval_lost(
        self, proposed: list[Command], suggested: list[Command], ready: Arguments | None = None
    ) -> str:
        rules = self.command_rules()
        if self.is_unattended:
            return approval_lost_unattended(rules, proposed, suggested)
        runs_outside = self.allowing_lifts_sandbox and _are_all_allowed(rules, proposed)
        if runs_outside and not _are_all_allowed(rules, suggested):
            return "a rule lets the command run outside the sandbox, and its replacement would run inside"
        return ""

    def would_add_prompt(self, call: ToolCall, analysis: Analysis, tool: str) -> bool:
        return any(matches(pattern, tool) for pattern in self.unapproved)

    def confinement_of(self, call: ToolCall) -> str:
        if call.server:
            return ""
        return self.confinements.get(self._config.group_of(call.tool), self.confinements.get("*", ""))

    def protected_part(self, path: str) -> str:
        return next((name for name in path.split("/") if name.startswith(".")), "")

    def guard_missing(self, guarded: list[str], tool: str, proposed: str, paths: list[str]) -> str:
        """Return another's hook that runs before calls. We can't tell whether it would see the new tool."""
        return self.guard

    def edit_hook_missing(self, editors: list[str], tool: str, paths: list[str]) -> str:
        """Return another's hook that runs after calls. We can't tell whether it would see the new tool."""
        return self.after_hook


def first_reason(reasons: Iterable[str]) -> str:
    """Return the first of these that is not empty, or an empty string. The rest are never worked out."""
    for reason in reasons:
        if reason:
            return reason
    return ""


def _foreign_hook(
    files: Files, paths: list[str], events: Sequence[str], read_hooks: Callable[[Json, str], list[object]]
) -> str:
    """Describe the first hook of someone else's on these events, or return an empty string."""
    for path in paths:
        for event in events:
            if not all(is_ours(hook) for hook in read_hooks(files.read(path), event)):
                return f"the {event} hook in {path}"
    return ""


def approval_lost_unattended(
    rules: list[CommandRule], proposed: list[Command], suggested: list[Command]
) -> str:
    """Return why a swap would fail in a run that refuses what no rule allows, or an empty string."""
    if _are_all_allowed(rules, suggested):
        return ""
    if any(_is_allowed(rules, command) or command.program in _READ_ONLY for command in proposed):
        return APPROVAL_LOST
    return ""


def _are_all_allowed(rules: list[CommandRule], commands: list[Command]) -> bool:
    if not commands:
        return False
    return all(command.program == "cd" or _is_allowed(rules, command) for command in commands)


def _is_allowed(rules: list[CommandRule], command: Command) -> bool:
    """Return whether a rule is sure to allow the command. `npm test *` also allows a bare `npm test`."""
    patterns = [rule.pattern for rule in rules if rule.kind == "allow"]
    for text in (command.text, " ".join(command.argv)):
        if any(matches(pattern, text) or pattern.removesuffix(" *") == text for pattern in patterns):
            return True
    return False
