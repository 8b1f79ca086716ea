"""The user's permission rules, sandbox and guard hooks, as they bear on one call.

Rules are matched generously: a wrong "may match" only costs a redirect.
"""

from __future__ import annotations

from router.base import system
from router.base.codec import as_text, as_texts, encode
from router.base.paths import absolute, matches, matches_glob, parent
from router.classify.call import named_path, shell_command
from router.config.compiled import split_tool
from router.host.settings import matcher_covers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.call import ToolCall
    from router.classify.work import Analysis
    from router.config.compiled import Config
    from router.host.payload import Session
    from router.host.settings import SettingsFiles

_FILE_RULES = ("Edit", "Write", "MultiEdit", "NotebookEdit", "Read")
# In these modes an MCP tool without an allow rule is refused, or goes to a review that the call may not need.
_MODES_WITHOUT_PROMPTS = ("dontAsk", "auto")
_MAX_WRAPPER_WORDS = 12


class Rule:
    __slots__ = ("kind", "source", "specifier", "text", "tool")

    def __init__(self, kind: str, text: str, source: str) -> None:
        self.kind = kind
        self.text = text
        self.source = source
        tool, _, rest = text.strip().partition("(")
        self.tool = tool.strip()
        self.specifier = rest.removesuffix(")").strip()

    def __str__(self) -> str:
        return f"the {self.kind} rule {self.text} in {self.source}"

    def names(self, tool: str) -> bool:
        server = split_tool(tool)[0]
        return matches(self.tool, tool) or (bool(server) and self.tool == f"mcp__{server}")

    def covers_command(self, text: str) -> bool:
        pattern = " ".join(self.specifier.split())
        if pattern.endswith(":*"):
            pattern = pattern[:-2] + "*"
        return matches(pattern or "*", text) or matches(pattern.removesuffix(" *"), text)


class Permissions:
    def __init__(self, files: SettingsFiles, session: Session, config: Config) -> None:
        self._files = files
        self._session = session
        self._config = config
        self.unreadable = files.unreadable
        self.sandboxed = files.last("sandbox", "enabled") is True
        self._allowing = self._rules("allow")
        self._restricting = self._rules("deny") + self._rules("ask")

    def _rules(self, kind: str) -> list[Rule]:
        return [
            Rule(kind, text, path)
            for _, path, settings in self._files.layers
            if isinstance(permissions := settings.get("permissions"), dict)
            for text in as_texts(permissions.get(kind))
        ]

    def rule_against_call(self, call: ToolCall, analysis: Analysis) -> str:
        rules = self._restricting
        if self.sandboxed and shell_command(call, self._config):
            # An edit tool runs outside the sandbox, so a path that the sandbox denies must stay with it.
            denied = [
                *self._files.values("sandbox", "filesystem", "denyWrite"),
                *self._files.values("sandbox", "filesystem", "denyRead"),
            ]
            rules = rules + [
                Rule("sandbox", f"Edit({path})", "your settings")
                for paths in denied
                for path in as_texts(paths)
            ]
        return next((str(rule) for rule in rules if self._may_match(rule, call, analysis)), "")

    def rule_against_tool(self, tool: str, command: str) -> str:
        for rule in self._restricting:
            if rule.names(tool) and (rule.specifier in ("", "*") or split_tool(tool)[0]):
                return str(rule)
            if (
                command
                and rule.tool == "Bash"
                and (rule.covers_command(f"{command} ") or rule.specifier.startswith(command))
            ):
                return str(rule)
        return ""

    def would_add_prompt(self, call: ToolCall, analysis: Analysis, tool: str) -> bool:
        mode = self._session.permission_mode or self._files.last("permissions", "defaultMode")
        if mode == "bypassPermissions" or self.allows(tool):
            return False
        is_shell = self._config.rung_of(call.tool) == "Bash"
        return (
            mode in _MODES_WITHOUT_PROMPTS
            or (mode == "acceptEdits" and bool(analysis.local) and not call.server)
            or (
                is_shell
                and self.sandboxed
                and self._files.last("sandbox", "autoAllowBashIfSandboxed") is not False
            )
            or any(self._approves(rule, call, analysis) for rule in self._allowing)
        )

    def allows(self, tool: str) -> bool:
        # The host ignores an allow rule for MCP tools that has a specifier, or a wildcard for the server.
        prefix = f"mcp__{split_tool(tool)[0]}"
        return any(
            rule.names(tool) and not rule.specifier and rule.tool.startswith(prefix)
            for rule in self._allowing
        )

    def guard_missing(self, guarded: list[str], tool: str) -> str:
        return self.hook_missing("PreToolUse", guarded, tool) or self._agents_own_guard()

    def hook_missing(self, event: str, hooked: list[str], tool: str) -> str:
        """Someone else's hook that sees one of the `hooked` tools and not `tool`."""
        hooks = self._files.foreign_hooks(event)

        def sees(name: str, matcher: str, condition: str) -> bool | None:
            return (
                matcher_covers(matcher, name)
                if not condition or Rule("if", condition, "").names(name)
                else False
            )

        entries = [
            (path, matcher, as_text(hook.get("if")), hook.get("command") or encode(hook))
            for path, matcher, hook in hooks
        ]
        seeing_tool = [
            identity for _, matcher, condition, identity in entries if sees(tool, matcher, condition)
        ]
        for path, matcher, condition, identity in entries:
            name = next((name for name in hooked if sees(name, matcher, condition) is not False), "")
            if name and identity not in seeing_tool:
                return f"the {event} hook on {name} in {path}"
        return ""

    def _agents_own_guard(self) -> str:
        """A subagent's definition can carry hooks. Their matchers are YAML, so any such hook counts."""
        folders = self._files.folders
        for folder in (f"{folders.project}/.claude", folders.claude) if self._session.agent_type else ():
            path = f"{folder}/agents/{self._session.agent_type}.md"
            if b"PreToolUse:" in (system.read_file(path) or b""):
                return f"the PreToolUse hook in {path}"
        return ""

    def _approves(self, rule: Rule, call: ToolCall, analysis: Analysis) -> bool:
        if analysis.commands and rule.tool == "Bash" and not call.server:
            programs = {
                work.program for works in (analysis.cloud, analysis.local, analysis.adhoc) for work in works
            }
            working = [
                command for command in analysis.commands if command.program in programs
            ] or analysis.commands
            return any(rule.covers_command(" ".join(command.text.split())) for command in working)
        is_editor = self._config.rung_of(call.tool) == "Edit" and rule.tool == "Edit"
        return (is_editor or rule.names(call.tool)) and self._may_match(rule, call, analysis)

    def _may_match(self, rule: Rule, call: ToolCall, analysis: Analysis) -> bool:
        command = shell_command(call, self._config)
        if command and (rule.tool == "Bash" or rule.names(call.tool)):
            return any(map(rule.covers_command, _spellings(command, analysis)))
        if rule.tool in _FILE_RULES:
            return self._may_match_files(rule, call, analysis)
        if not rule.names(call.tool):
            return False
        if rule.specifier.startswith("domain:"):
            host = as_text(call.input.get("url")).lower().partition("://")[2].partition("/")[0]
            return matches(f"*{rule.specifier[7:].lower().removeprefix('*.')}*", host)
        return True

    def _may_match_files(self, rule: Rule, call: ToolCall, analysis: Analysis) -> bool:
        cwd = self._session.cwd
        if any(work.needs_shell for work in analysis.local):
            return True  # we can't list the files that it touches
        paths = [path for work in analysis.local for path in work.paths]
        if path := named_path(call, self._config, cwd):
            paths.append(path)
        if not rule.specifier:
            return rule.names(call.tool) or (bool(paths) and rule.tool in ("Edit", "Read"))
        for command in analysis.commands:
            paths += [*command.files, *(self._path(word, command.cwd or cwd) for word in command.args)]
        paths += map(system.real_path, paths[:64])
        return any(matches_glob(pattern, path, "/") for pattern in self._anchored(rule) for path in paths)

    def _path(self, word: str, cwd: str) -> str:
        word = word.rpartition("@")[2]  # as in curl -d @file
        return absolute(self._files.folders.home + word[1:] if word.startswith("~/") else word, cwd)

    def _anchored(self, rule: Rule) -> list[str]:
        """`//x` is absolute and `~/x` is at home. The anchor of other forms varies, so all are tried."""
        pattern, folders = rule.specifier, self._files.folders
        if pattern.startswith("//"):
            return [pattern[1:]]
        if pattern.startswith("~/"):
            return [folders.home + pattern[1:]]
        if pattern.startswith("/"):
            return [folders.project + pattern, parent(rule.source) + pattern, pattern]
        anywhere = (
            []
            if pattern.startswith(("./", "../")) and "/" in pattern[2:]
            else [f"/**/{pattern.removeprefix('./')}"]
        )
        return [absolute(pattern, self._session.cwd), absolute(pattern, folders.project), *anywhere]


def _spellings(command: str, analysis: Analysis) -> list[str]:
    """The whole text, and each simple command with and without its wrappers."""
    texts = [" ".join(command.split())]
    for simple in analysis.commands:
        words = simple.text.split()
        start = next(
            (at for at, word in enumerate(words[:_MAX_WRAPPER_WORDS]) if word.endswith(simple.program)), 0
        )
        texts += [" ".join(words[at:]) for at in range(start + 1)]
        texts.append(" ".join([simple.program, *simple.args]))
    return texts
