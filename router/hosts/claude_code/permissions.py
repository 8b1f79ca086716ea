"""The user's permission rules, sandbox and guard hooks in Claude Code, as they bear on one call.

`Permissions` reads them from the settings. `AskedPermissions` adds Claude Code's own verdicts, which only our
resident process can ask for. The policy knows both as `Protections`, and that protocol explains the methods.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from router.front import system
from router.front.analysis import Analysis
from router.front.calls import (
    BASH,
    EDIT,
    READ,
    WRITE,
    Arguments,
    ToolCall,
    split_tool,
)
from router.front.codec import Json, as_list, as_object, as_text, as_texts, encode, read_object
from router.front.config import Config
from router.front.paths import absolute, matches
from router.front.request import Request
from router.front.shell.command import Command
from router.front.urls import Url
from router.hosts.claude_code import guards
from router.hosts.claude_code.settings import PermissionRule, SettingsFiles, SettingsLayer, checkout_roots
from router.hosts.common.protections import APPROVAL_LOST, approval_lost_unattended, first_reason
from router.hosts.common.settings import Flags
from router.model.setup import CommandRule
from router.policy.safeguards import paths_in

_FILE_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit", "Read")
# In these modes an MCP tool without an allow rule is refused, or goes to a review that the call may not need.
_MODES_WITHOUT_PROMPTS = ("dontAsk", "auto")
# The sections and keys of the sandbox's settings that list closed paths.
_SANDBOX_LISTS = (
    ("filesystem", "denyWrite"),
    ("filesystem", "denyRead"),
    ("filesystem", "deny"),
    ("filesystem", "ask"),
    ("credentials", "files"),
)
# Claude Code asks before it writes these, whatever the mode. The rest of its list starts with a dot.
_PROTECTED_NAMES = ("bunfig.toml", "lefthook*", "*-wrapper.properties", "pyrightconfig.json", ".*")
_CONFINING_KEYS = ("blockReadsOutsideWorkingDirectories", "blockWritesOutsideWorkingDirectories")
_MAX_WRAPPER_WORDS = 12
_MAX_PATHS = 256
# Each question to Claude Code takes a few milliseconds.
_MAX_ASKED_PATHS = 40


class Permissions:
    """The protections that Claude Code's settings files show."""

    def __init__(
        self, files: SettingsFiles, request: Request, config: Config, added_folders: Callable[[], list[str]]
    ) -> None:
        self._files = files
        self._added_folders = added_folders
        self._request = request
        self._config = config
        self._front_matter: list[guards.FrontMatter] | None = None
        self.unreadable = files.unreadable
        self.sandboxed = files.last("sandbox", "enabled") is True
        self._allowing = [rule for rule in self._read_rules("allow") if rule.is_parsed]
        self._restricting = self._read_rules("deny") + self._read_rules("ask")

    def _read_rules(self, kind: str) -> list[PermissionRule]:
        """Return the rules of one kind. A malformed list of restrictions makes its file unreadable."""
        rules = []
        for layer in self._files.layers:
            texts = as_object(layer.settings.get("permissions")).get(kind) or []
            rules += [PermissionRule(kind, text, layer.path) for text in as_texts(texts)]
            if texts != as_texts(texts) and kind != "allow":
                self.unreadable = layer.path
        return rules

    def _sandbox_rules(self) -> list[PermissionRule]:
        """Return a rule for each path that the sandbox closes, since an edit tool runs outside of it."""
        rules = []
        for layer in self._files.layers:
            sandbox = as_object(layer.settings.get("sandbox"))
            for section, key in _SANDBOX_LISTS:
                paths = _closed_paths(as_object(sandbox.get(section)).get(key))
                rules += [PermissionRule("sandbox", f"Edit({path})", layer.path) for path in paths]
        return rules

    def _definitions(self, paths: list[str]) -> list[guards.FrontMatter]:
        """Return the front matter of the skills and subagents. It is read once, for the first paths given."""
        if self._front_matter is None:
            self._front_matter = self._read_definitions(paths)
        return self._front_matter

    def read_definitions_again(self, folders: list[str]) -> None:
        """Take in the skills of these further folders, and of any plugin that has been found since."""
        self._front_matter = self._read_definitions(folders)

    def _read_definitions(self, paths: list[str]) -> list[guards.FrontMatter]:
        return guards.read_front_matter(self._files, self._request, [*paths, *self._added_folders()])

    def _disallowing_rules(self, paths: list[str]) -> list[PermissionRule]:
        return [rule for definition in self._definitions(paths) for rule in definition.deny_rules()]

    # The mode that the session runs in.

    def in_plan_mode(self) -> bool:
        return self._request.caller.permission_mode == "plan"

    def _mode(self) -> object:
        return self._request.caller.permission_mode or self._files.last("permissions", "defaultMode")

    def _is_set(self, key: str) -> bool:
        """Return whether any layer turns on this switch among the permissions."""
        return True in self._files.values("permissions", key)

    def _is_unattended(self) -> bool:
        """Return whether a call that needs approval is refused, since nobody is asked."""
        mode = self._mode()
        if mode == "dontAsk" or self._is_set("denyInsteadOfPrompting"):
            return True
        return mode != "bypassPermissions" and self._is_headless()

    def _is_headless(self) -> bool:
        """Return whether Claude Code says that no person attends this session."""
        return self._request.environment("CLAUDE_CODE_SESSION_ATTENDED") == "0"

    def _sandbox_allows_commands(self) -> bool:
        return self.sandboxed and self._files.last("sandbox", "autoAllowBashIfSandboxed") is not False

    # The rules that deny a call, or ask about it.

    def has_rules(self) -> bool:
        return bool(self._restricting)

    def rule_against_call(self, call: ToolCall, analysis: Analysis) -> str:
        # A skill may not be in use, so one that forbids a whole tool only keeps MCP tools out.
        disallowing = [rule for rule in self._disallowing_rules(_changed_paths(analysis)) if rule.specifier]
        rules = self._restricting + disallowing
        if self.sandboxed and call.command:
            rules += self._sandbox_rules()
        return next((str(rule) for rule in rules if self._may_match(rule, call, analysis)), "")

    def can_prompt(self, call: ToolCall, analysis: Analysis) -> bool:
        """Return whether a person would answer a prompt, and no deny rule may be about the call."""
        if self._is_unattended() or self._is_headless():
            return False
        denying = [rule for rule in self._restricting if rule.kind == "deny"]
        return not any(self._may_match(rule, call, analysis) for rule in denying)

    def rule_against_reading(self, path: str) -> str:
        call = ToolCall(READ, {"file_path": path}).read(self._config, self._request.cwd)
        return self.rule_against_call(call, Analysis())

    def rule_against_tool(self, tool: str, command: str, ready: Arguments | None = None) -> str:
        is_mcp_tool = bool(split_tool(tool)[0])
        for rule in self._restricting:
            # The agent may give an argument that a rule on a parameter forbids.
            is_on_parameter = rule.parameter not in ("", "domain") and tool != BASH
            if rule.names(tool) and (rule.covers_whole_tool or is_on_parameter or is_mcp_tool):
                return str(rule)
            is_on_command = bool(command) and rule.names(BASH)
            if is_on_command and (rule.covers_command(command) or rule.specifier.startswith(command)):
                return str(rule)
        return ""

    def rule_against_suggestion(self, call: ToolCall) -> str:
        """The settings have nothing to add: the tool and its command were judged before being offered."""
        return ""

    def rule_against_counterparts(self, tools: list[str], paths: list[str]) -> str:
        for rule in self._restricting + self._disallowing_rules(paths):
            if rule.covers_whole_tool and any(rule.names(tool) for tool in tools):
                return str(rule)
        if BASH in tools:
            return next((key for key in _CONFINING_KEYS if self._is_set(key)), "")
        return ""

    def rule_hiding_files(self) -> str:
        return next((str(rule) for rule in self._restricting if rule.tool == READ), "")

    def confinement_of(self, call: ToolCall) -> str:
        """Claude Code has no limit beyond those that `sandboxed` and the rules report."""
        return ""

    def protected_part(self, path: str) -> str:
        names = path.lower().strip("/").split("/")
        if names[:2] == [".claude", "worktrees"] and len(names) > 3:
            names = names[3:]
        for name in names:
            if any(matches(pattern, name) for pattern in _PROTECTED_NAMES):
                return name
        return ""

    def _may_match(self, rule: PermissionRule, call: ToolCall, analysis: Analysis) -> bool:
        """Return whether a rule may be about this call: by its input, its command, its files or its URL."""
        command = call.command
        is_named = rule.names(call.tool) or rule.tool == self._config.group_of(call.tool)
        if is_named and rule.covers_input(call.input):
            return True
        if command and (is_named or rule.tool == BASH):
            return any(rule.covers_command(text) for text in _spellings(command, analysis))
        if rule.tool in _FILE_TOOLS:
            return self._may_match_files(rule, call, analysis)
        if is_named and rule.parameter == "domain":
            domain = rule.value.lower().strip("*.")
            return matches(f"*{domain}*", Url(as_text(call.input.get("url"))).host)
        return is_named

    def _may_match_files(self, rule: PermissionRule, call: ToolCall, analysis: Analysis) -> bool:
        if any(work.needs_shell for work in analysis.local):
            return True  # We can't list the files that such work touches.
        cwd = self._request.cwd
        paths = _changed_paths(analysis)
        if path := call.path:
            paths.append(path)
        if not rule.specifier:
            may_read = bool(analysis.commands) and not analysis.adhoc and not analysis.cloud
            if rule.tool == READ and may_read:
                return True
            return rule.names(call.tool) or (bool(paths) and rule.tool in (EDIT, READ))
        for command in analysis.commands:
            if any(word.glob for word in command.words):
                return True
            paths += self._paths_of(command)
        paths = list(dict.fromkeys(paths))
        if len(paths) > _MAX_PATHS:
            return True
        folders = self._files.folders
        roots = list(dict.fromkeys([cwd, folders.project, *checkout_roots(cwd)[:1]]))
        return rule.covers_any([*paths, *map(system.real_path, paths)], roots, folders.home)

    def _paths_of(self, command: Command) -> list[str]:
        """Return the files of a command's redirects, and every path that its arguments may hold."""
        paths = list(command.files)
        for word in command.args:
            for path in paths_in(word[:1024]):
                if path.startswith("~/"):
                    path = self._files.folders.home + path[1:]
                paths.append(absolute(path, command.cwd or self._request.cwd))
        return paths

    # The rules that allow a call.

    def allows(self, tool: str) -> bool:
        """Return whether a rule allows every call of this MCP tool."""
        # Claude Code ignores an allow rule for MCP tools that has a specifier, or a wildcard for the server.
        prefix = f"mcp__{split_tool(tool)[0]}"
        honoured = [rule for rule in self._allowing if not rule.specifier and rule.tool.startswith(prefix)]
        return any(rule.names(tool) for rule in honoured)

    def would_add_prompt(self, call: ToolCall, analysis: Analysis, tool: str) -> bool:
        mode = self._mode()
        if mode == "bypassPermissions" or self.allows(tool):
            return False
        if mode in _MODES_WITHOUT_PROMPTS or self._is_set("denyInsteadOfPrompting"):
            return True
        if mode == "acceptEdits" and analysis.local and not call.server:
            return True
        if self._config.group_of(call.tool) == BASH and self._sandbox_allows_commands():
            return True
        return any(self._approves(rule, call, analysis) for rule in self._allowing)

    def _approves(self, rule: PermissionRule, call: ToolCall, analysis: Analysis) -> bool:
        """Return whether an allow rule may spare this call its prompt."""
        if analysis.commands and rule.tool == BASH and not call.server:
            programs = {work.program for work in analysis.cloud}
            programs |= {work.program for work in analysis.local}
            programs |= {work.program for work in analysis.adhoc}
            working = [command for command in analysis.commands if command.program in programs]
            return any(rule.covers_command(command.text) for command in working or analysis.commands)
        is_editor = self._config.group_of(call.tool) == EDIT and rule.tool == EDIT
        return (is_editor or rule.names(call.tool)) and self._may_match(rule, call, analysis)

    def approval_lost(
        self, proposed: list[Command], suggested: list[Command], ready: Arguments | None = None
    ) -> str:
        if not self._is_unattended() or self._sandbox_allows_commands():
            return ""
        return approval_lost_unattended(self.command_rules(), proposed, suggested)

    def command_rules(self) -> list[CommandRule]:
        rules = []
        for rule in self._allowing + self._restricting + self._rules_in_flags():
            if rule.tool == BASH and rule.is_parsed:
                pattern = re.sub(r":\*$", " *", rule.specifier) or "*"
                rules.append(CommandRule(rule.kind, pattern, rule.source, _spell_command_rule))
        return rules

    def _rules_in_flags(self) -> list[PermissionRule]:
        """Return the allow rules on the command line, where a run with nobody to ask often has them."""
        # Flags that can't be read only hide an approval, which protects nothing, so they silence nothing.
        values = Flags(self._request.environment, "CLAUDE_PID").values("--allowedTools", "--allowed-tools")
        # One value may hold several rules, with spaces between them.
        texts = re.findall(r"[^\s(]+(?:\([^)]*\))?", " ".join(values))
        return [PermissionRule("allow", text, "--allowedTools") for text in texts]

    def verdict_against_rewrite(self, rewritten: ToolCall) -> str:
        """Only a dry run gets here, and the settings have had their say on both calls by now."""
        return ""

    # Other people's hooks.

    def hook_on(self, event: str, tool: str) -> str:
        """Describe a hook that may run on this event for a tool, or return an empty string."""
        if hook := guards.hook_on(self._files, event, tool):
            return hook
        hooking = (each.path for each in self._definitions([]) if each.may_hook(event, [tool]))
        return next((f"the {event} hook in {path}" for path in hooking), "")

    def guard_missing(self, guarded: list[str], tool: str, proposed: str, paths: list[str]) -> str:
        return (
            self.hook_missing("PreToolUse", guarded, tool, proposed, paths)
            or self.hook_missing("PermissionRequest", guarded, tool, proposed, paths)
            or guards.module_missing(self._files)
        )

    def edit_hook_missing(self, editors: list[str], tool: str, paths: list[str]) -> str:
        return self.hook_missing("PostToolUse", editors, tool, EDIT, paths)

    def hook_missing(self, event: str, hooked: list[str], tool: str, proposed: str, paths: list[str]) -> str:
        """Describe a hook that sees one of the `hooked` tools and may miss `tool`, or return nothing."""
        if hook := guards.hook_missing(self._files, event, hooked, tool):
            return hook
        for definition in self._definitions(paths):
            if definition.may_hook(event, [*hooked, proposed]):
                return f"the {event} hook in {definition.path}"
        return ""


def _closed_paths(entries: object) -> list[str]:
    """Return the paths in a list of the sandbox's. An entry that we can't read stands for every path."""
    if not entries:
        return []
    paths = []
    for entry in as_list(entries) or [entries]:
        path = as_object(entry).get("path", entry)
        paths += as_texts(path) or [as_text(path) or "//"]
    return paths


def _changed_paths(analysis: Analysis) -> list[str]:
    return [path for work in analysis.local for path in work.paths]


def _spellings(command: str, analysis: Analysis) -> list[str]:
    """Return the whole text, and each simple command with and without its wrappers, redirects and heredoc."""
    spellings = [command]
    for simple in analysis.commands:
        words = simple.text.split()
        leading = enumerate(words[:_MAX_WRAPPER_WORDS])
        program_at = next((at for at, word in leading if word.endswith(simple.program)), 0)
        texts = [" ".join(words[start:]) for start in range(program_at + 1)]
        texts.append(" ".join([simple.program, *simple.args]))
        spellings += texts
        if simple.stdin and simple.stdin.text:
            spellings += [f"{text} {simple.stdin.text}" for text in texts]
    return spellings


def _spell_command_rule(pattern: str) -> str:
    specifier = re.sub(r" \*$", ":*", pattern)
    return f"Bash({specifier})"


class AskedPermissions(Permissions):
    """Adds Claude Code's own verdicts to our reading of its settings. The verdicts reflect its flags too."""

    def __init__(
        self, files: SettingsFiles, request: Request, config: Config, added_folders: Callable[[], list[str]]
    ) -> None:
        in_flag = read_object(request.environment("TOOL_ROUTER_FLAG_SETTINGS").encode(errors="replace"))
        if in_flag:
            files.layers.append(SettingsLayer("flag", "--settings", in_flag))
        super().__init__(files, request, config, added_folders)
        self._verdicts: dict[str, Json] = {}

    def _verdict(self, tool: str, tool_input: Arguments) -> Json:
        """Ask Claude Code about a call. For a tool that the session lacks, the answer has only an `error`."""
        key = tool + encode(tool_input)
        if key not in self._verdicts and self._request.ask_host:
            self._verdicts[key] = self._request.ask_host(tool, tool_input)
        return self._verdicts.get(key, {})

    def _is_proposal_allowed(self) -> bool:
        return self._request.caller.verdict.get("decision") == "allow"

    def in_plan_mode(self) -> bool:
        verdict = self._verdict(WRITE, {"file_path": f"{self._request.cwd}/any", "content": ""})
        if "plan mode" in as_text(verdict.get("reason")):
            return True
        # The verdict is for the session, and a subagent may have a mode of its own.
        is_settled = verdict.get("decision") in ("allow", "ask") and not self._request.caller.agent
        return not is_settled and super().in_plan_mode()

    def rule_against_call(self, call: ToolCall, analysis: Analysis) -> str:
        rule = super().rule_against_call(call, analysis) or _restriction(self._request.caller.verdict)
        if rule:
            return rule
        changed = list(dict.fromkeys(_changed_paths(analysis)))
        if len(changed) > _MAX_ASKED_PATHS:
            return "a rule on one of its many files"
        read = [*changed, call.path]
        questions = [(EDIT, {"file_path": path, "old_string": "a", "new_string": "b"}) for path in changed]
        questions += [(READ, {"file_path": path}) for path in read if path]
        return first_reason(_restriction(self._verdict(tool, tool_input)) for tool, tool_input in questions)

    def rule_against_tool(self, tool: str, command: str, ready: Arguments | None = None) -> str:
        rule = super().rule_against_tool(tool, command)
        if not rule and ready:
            # This one question covers the tool too, and its answer serves the later checks as well.
            return _restriction(self._verdict(BASH, ready))
        if not rule and command:
            rule = _restriction(self._verdict(BASH, {"command": command}))
        return rule or self._rule_on_whole_tool(tool) or self._absence(tool)

    def can_prompt(self, call: ToolCall, analysis: Analysis) -> bool:
        """The mod shows us no call that Claude Code denies, so deny rules need no second look."""
        return self._request.caller.can_prompt and not self._is_headless() and not self._is_unattended()

    def _rule_on_whole_tool(self, tool: str) -> str:
        verdict = self._verdict(tool, {})
        if verdict.get("rule") or verdict.get("ceiling"):
            return _restriction(verdict)
        return ""

    def _absence(self, tool: str) -> str:
        """Return a reason if the session has no such MCP tool, or else an empty string."""
        is_absent = "no tool named" in as_text(self._verdict(tool, {}).get("error"))
        is_one_mcp_tool = "*" not in tool and bool(split_tool(tool)[0])
        # A subagent may have tools that its session lacks.
        if is_absent and is_one_mcp_tool and not self._request.caller.agent:
            return "the host's list of tools"
        return ""

    def rule_against_suggestion(self, call: ToolCall) -> str:
        verdict = self._verdict(call.tool, call.input)
        if self._is_unattended() and self._is_proposal_allowed() and verdict.get("decision") == "ask":
            return "an approval that nobody can give"
        return _restriction(verdict)

    def verdict_against_rewrite(self, rewritten: ToolCall) -> str:
        """A verdict with a deny or an ask rule has silenced us before this, but a missing one has not."""
        caller = self._request.caller
        new = self._verdict(rewritten.tool, rewritten.input).get("decision")
        if caller.verdict.get("decision") not in ("allow", "ask") or new not in ("allow", "ask"):
            return "Claude Code did not say what its permissions make of the call"
        # The verdicts are the main agent's, and a subagent may have nobody to ask.
        if new == "ask" and (self._is_headless() or self._is_unattended() or caller.agent):
            return "the new command needs an approval that perhaps nobody can give"
        return ""

    def rule_against_counterparts(self, tools: list[str], paths: list[str]) -> str:
        if rule := super().rule_against_counterparts(tools, paths):
            return rule
        return first_reason(self._rule_on_whole_tool(tool) for tool in tools)

    def would_add_prompt(self, call: ToolCall, analysis: Analysis, tool: str) -> bool:
        decision = self._verdict(tool, {}).get("decision")
        if decision == "allow":
            return False
        if decision and self._is_proposal_allowed():
            return True
        return super().would_add_prompt(call, analysis, tool)

    def approval_lost(
        self, proposed: list[Command], suggested: list[Command], ready: Arguments | None = None
    ) -> str:
        if not self._is_unattended() or not self._is_proposal_allowed():
            return ""
        inputs = [{"command": command.text} for command in suggested]
        if ready:
            inputs = [ready]
        decisions = [self._verdict(BASH, tool_input).get("decision") for tool_input in inputs]
        if None in decisions:
            return super().approval_lost(proposed, suggested)
        if any(decision != "allow" for decision in decisions):
            return APPROVAL_LOST
        return ""


def _restriction(verdict: Json) -> str:
    """Describe the restriction that a verdict shows, or return an empty string."""
    decision = verdict.get("decision")
    if decision not in ("deny", "ask"):
        return ""
    for cause in ("rule", "hook", "plugin", "setting"):
        if verdict.get(cause):
            return f"the {decision} {cause} {verdict[cause]} that the host has"
    if decision == "deny":
        return "the deny verdict that the host has"
    return ""  # An `ask` with no cause comes from the mode, and would come for any such call.
