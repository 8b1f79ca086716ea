"""The user's permission rules, sandbox and guard hooks, as they bear on one call."""

from __future__ import annotations

from router.base import system
from router.base.codec import as_list, as_object, as_text, as_texts
from router.base.paths import absolute, matches, paths_in
from router.base.urls import Url
from router.classify.call import named_path, shell_command
from router.classify.work import Analysis
from router.hosts.claude_code.guards import FrontMatter, hook_missing, module_missing
from router.hosts.claude_code.repository import checkout_roots
from router.hosts.claude_code.rules import Rule
from router.model.tools import ToolCall, split_tool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.config.compiled import Config
    from router.hosts.claude_code.settings import SettingsFiles
    from router.model.command_rule import CommandRule
    from router.model.request import Request
    from router.shell.command import Command

_FILE_RULES = ("Edit", "Write", "MultiEdit", "NotebookEdit", "Read")
# In these modes an MCP tool without an allow rule is refused, or goes to a review that the call may not need.
_MODES_WITHOUT_PROMPTS = ("dontAsk", "auto")
_SANDBOX_LISTS = (
    *(("filesystem", key) for key in ("denyWrite", "denyRead", "deny", "ask")),
    ("credentials", "files"),
)
# The host asks before it writes these, whatever the mode. The rest of its list starts with a dot.
_PROTECTED_NAMES = ("bunfig.toml", "lefthook*", "*-wrapper.properties", "pyrightconfig.json", ".*")
_CONFINING = ("blockReadsOutsideWorkingDirectories", "blockWritesOutsideWorkingDirectories")
_ATTENDED = "CLAUDE_CODE_SESSION_ATTENDED"
_MAX_WRAPPER_WORDS = 12
_MAX_PATHS = 256


class Permissions:
    def __init__(self, files: SettingsFiles, request: Request, config: Config) -> None:
        self._files = files
        self._request = request
        self._config = config
        self._front_matter: FrontMatter | None = None
        self.unreadable = files.unreadable
        self.sandboxed = files.last("sandbox", "enabled") is True
        self._allowing = [rule for rule in self._rules("allow") if rule.is_parsed]
        self._restricting = self._rules("deny") + self._rules("ask")

    def _rules(self, kind: str) -> list[Rule]:
        rules = []
        for _, path, settings in self._files.layers:
            texts = as_object(settings.get("permissions")).get(kind) or []
            rules += [Rule(kind, text, path) for text in as_texts(texts)]
            if texts != as_texts(texts) and kind != "allow":
                self.unreadable = path
        return rules

    def _sandbox_rules(self) -> list[Rule]:
        """An edit tool runs outside the sandbox, so a path that the sandbox closes must stay with it."""
        rules = []
        for _, source, settings in self._files.layers:
            for section, key in _SANDBOX_LISTS:
                entries = as_object(as_object(settings.get("sandbox")).get(section)).get(key) or []
                for entry in as_list(entries) or ([entries] if entries else []):
                    path = as_object(entry).get("path", entry)
                    paths = as_texts(path) or [as_text(path) or "//"]
                    rules += [Rule("sandbox", f"Edit({each})", source) for each in paths]
        return rules

    def in_plan_mode(self) -> bool:
        return self._request.caller.permission_mode == "plan"

    def confinement_of(self, call: ToolCall) -> str:
        """`sandboxed` and the rules say it all."""
        return ""

    def rule_against_suggestion(self, call: ToolCall) -> str:
        """Our own reading has judged the tool and its command before they were offered."""
        return ""

    def is_unattended(self) -> bool:
        """Whether a call that needs approval is refused, since nobody is asked."""
        mode = self._mode()
        if mode == "dontAsk" or True in self._files.values("permissions", "denyInsteadOfPrompting"):
            return True
        return mode != "bypassPermissions" and self._request.environment(_ATTENDED) == "0"

    def _mode(self) -> object:
        return self._request.caller.permission_mode or self._files.last("permissions", "defaultMode")

    def _sandbox_allows_commands(self) -> bool:
        return self.sandboxed and self._files.last("sandbox", "autoAllowBashIfSandboxed") is not False

    def approval_lost(self, proposed: list[Command], suggested: list[Command]) -> str:
        if not self.is_unattended() or self._sandbox_allows_commands():
            return ""
        from router.hosts.common.approvals import lost_with_nobody_to_ask

        return lost_with_nobody_to_ask(self.command_rules(), proposed, suggested)

    def command_rules(self) -> list[CommandRule]:
        from router.hosts.claude_code.command_rules import command_rules

        return command_rules([*self._allowing, *self._restricting], self._request.environment)

    def protected_part(self, path: str) -> str:
        """The name in a path, given from the project down, that may make the host ask before a write."""
        names = path.lower().strip("/").split("/")
        if names[:2] == [".claude", "worktrees"] and len(names) > 3:
            names = names[3:]
        return next((name for name in names if any(matches(each, name) for each in _PROTECTED_NAMES)), "")

    def rule_against_call(self, call: ToolCall, analysis: Analysis) -> str:
        paths = [path for work in analysis.local for path in work.paths]
        # A skill may not be in use, so one that forbids a whole tool only keeps MCP tools out.
        rules = self._restricting + [rule for rule in self._definitions(paths).rules() if rule.specifier]
        if self.sandboxed and shell_command(call, self._config):
            rules = rules + self._sandbox_rules()
        return next((str(rule) for rule in rules if self._may_match(rule, call, analysis)), "")

    def rule_against_reading(self, path: str) -> str:
        return self.rule_against_call(ToolCall("Read", {"file_path": path}), Analysis())

    def rule_against_tool(self, tool: str, command: str) -> str:
        for rule in self._restricting:
            # The agent may give an argument that a rule on a parameter forbids.
            is_open = rule.specifier in ("", "*") or (rule.parameter not in ("", "domain") and tool != "Bash")
            if rule.names(tool) and (is_open or split_tool(tool)[0]):
                return str(rule)
            if (
                command
                and rule.names("Bash")
                and (rule.covers_command(command) or rule.specifier.startswith(command))
            ):
                return str(rule)
        return ""

    def rule_against_counterparts(self, tools: list[str], paths: list[str]) -> str:
        """What forbids or confines one of these built-ins as a whole."""
        for rule in self._restricting + self._definitions(paths).rules():
            if rule.specifier in ("", "*") and any(map(rule.names, tools)):
                return str(rule)
        confining = (key for key in _CONFINING if True in self._files.values("permissions", key))
        return next(confining, "") if "Bash" in tools else ""

    def has_rules(self) -> bool:
        return bool(self._restricting)

    def rule_hiding_files(self) -> str:
        """A rule that keeps some files out of a built-in's search of a folder."""
        return next((str(rule) for rule in self._restricting if rule.tool == "Read"), "")

    def would_add_prompt(self, call: ToolCall, analysis: Analysis, tool: str) -> bool:
        mode = self._mode()
        if mode == "bypassPermissions" or self.allows(tool):
            return False
        is_shell = self._config.group_of(call.tool) == "Bash"
        return (
            mode in _MODES_WITHOUT_PROMPTS
            or True in self._files.values("permissions", "denyInsteadOfPrompting")
            or (mode == "acceptEdits" and bool(analysis.local) and not call.server)
            or (is_shell and self._sandbox_allows_commands())
            or any(self._approves(rule, call, analysis) for rule in self._allowing)
        )

    def allows(self, tool: str) -> bool:
        # The host ignores an allow rule for MCP tools that has a specifier, or a wildcard for the server.
        prefix = f"mcp__{split_tool(tool)[0]}"
        return any(
            rule.names(tool) and not rule.specifier and rule.tool.startswith(prefix)
            for rule in self._allowing
        )

    def guard_missing(self, guarded: list[str], tool: str, proposed: str, paths: list[str]) -> str:
        """A hook that may stop one of the `guarded` tools, and would not see `tool`."""
        hooks = (
            self.hook_missing(event, guarded, tool, proposed, paths)
            for event in ("PreToolUse", "PermissionRequest")
        )
        return next(filter(None, hooks), "") or module_missing(self._files)

    def edit_hook_missing(self, editors: list[str], tool: str, paths: list[str]) -> str:
        return self.hook_missing("PostToolUse", editors, tool, "Edit", paths)

    def hook_missing(self, event: str, hooked: list[str], tool: str, proposed: str, paths: list[str]) -> str:
        missing = hook_missing(self._files, event, hooked, tool)
        return missing or self._definitions(paths).hook_missing(event, [*hooked, proposed])

    def _definitions(self, paths: list[str]) -> FrontMatter:
        self._front_matter = self._front_matter or FrontMatter(self._files, self._request, paths)
        return self._front_matter

    def _approves(self, rule: Rule, call: ToolCall, analysis: Analysis) -> bool:
        if analysis.commands and rule.tool == "Bash" and not call.server:
            programs = {
                work.program for works in (analysis.cloud, analysis.local, analysis.adhoc) for work in works
            }
            working = [
                command for command in analysis.commands if command.program in programs
            ] or analysis.commands
            return any(rule.covers_command(command.text) for command in working)
        is_editor = self._config.group_of(call.tool) == "Edit" and rule.tool == "Edit"
        return (is_editor or rule.names(call.tool)) and self._may_match(rule, call, analysis)

    def _may_match(self, rule: Rule, call: ToolCall, analysis: Analysis) -> bool:
        command = shell_command(call, self._config)
        is_named = rule.names(call.tool) or rule.tool == self._config.group_of(call.tool)
        if is_named and rule.covers_input(call.input):
            return True
        if command and (is_named or rule.tool == "Bash"):
            return any(map(rule.covers_command, _spellings(command, analysis)))
        if rule.tool in _FILE_RULES:
            return self._may_match_files(rule, call, analysis)
        if is_named and rule.parameter == "domain":
            host = Url(as_text(call.input.get("url"))).host
            return matches(f"*{rule.specifier.partition(':')[2].strip().lower().strip('*.')}*", host)
        return is_named

    def _may_match_files(self, rule: Rule, call: ToolCall, analysis: Analysis) -> bool:
        cwd, folders = self._request.cwd, self._files.folders
        paths = [path for work in analysis.local for path in work.paths]
        if path := named_path(call, self._config, cwd):
            paths.append(path)
        if any(work.needs_shell for work in analysis.local):
            return True  # we can't list the files that it touches
        if not rule.specifier:
            reads = (
                rule.tool == "Read" and bool(analysis.commands) and not analysis.adhoc and not analysis.cloud
            )
            return rule.names(call.tool) or reads or (bool(paths) and rule.tool in ("Edit", "Read"))
        for command in analysis.commands:
            if any(word.glob for word in command.words):
                return True
            texts = (text for word in command.args for text in paths_in(word[:1024]))
            paths += [*command.files, *(self._path(text, command.cwd or cwd) for text in texts)]
        paths = list(dict.fromkeys(paths))
        if len(paths) > _MAX_PATHS:
            return True
        roots = list(dict.fromkeys([cwd, folders.project, *checkout_roots(cwd)[:1]]))
        return rule.covers_any([*paths, *map(system.real_path, paths)], roots, folders.home)

    def _path(self, word: str, cwd: str) -> str:
        return absolute(self._files.folders.home + word[1:] if word.startswith("~/") else word, cwd)


def _spellings(command: str, analysis: Analysis) -> list[str]:
    """The whole text, and each simple command with and without its wrappers, redirects and heredoc."""
    texts = [command]
    for simple in analysis.commands:
        words = simple.text.split()
        start = next(
            (at for at, word in enumerate(words[:_MAX_WRAPPER_WORDS]) if word.endswith(simple.program)), 0
        )
        own = [*(" ".join(words[at:]) for at in range(start + 1)), " ".join([simple.program, *simple.args])]
        body = simple.stdin.text if simple.stdin else None
        texts += [*own, *(f"{text} {body}" for text in own if body)]
    return texts
